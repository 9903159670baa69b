"""The panel benchmark with parts of the colony switched off."""

from functools import partial

import panel

ABLATIONS = {
    # The first iteration holds the starting subsets, and with one ant nothing else.
    "starts-alone": {"n_ants": 1, "max_iter": 1},
    # Trails that never change stay equal, so ants go by visibility alone.
    "trails-off": {"evaporation": 0.0},
    # The starts, and as many ants as the default, all drawn from the heuristic.
    "random-search": {"n_ants": 320, "max_iter": 1},
}

if __name__ == "__main__":
    ablations = {name: partial(panel.ants, **options) for name, options in ABLATIONS.items()}
    panel.run(__doc__, {"antlearn": panel.ants, **ablations})
