"""The panel benchmark with parts of robust selection switched off."""

from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import panel
from antlearn._selection.robust import constants
from antlearn._selection.robust.starts import Starts

OPTIONS = {
    # The first iteration holds the starting subsets, and with one ant nothing else.
    "starts-alone": {"n_ants": 1, "max_iter": 1},
    # Trails that never change stay equal, so ants go by visibility alone.
    "trails-off": {"evaporation": 0.0},
    # The starts, and as many ants as the default, all drawn from the heuristic.
    "random-search": {"n_ants": 320, "max_iter": 1},
}


def _no_order(starts: Starts, *_: Any) -> Any:
    return starts._prior.ranking[:1]  # noqa: SLF001


#: What holds a part, its name there, and the value that switches it off.
PARTS = {
    "no-least-squares": (Starts, "_least_squares", _no_order),
    "no-forward": (Starts, "_forward", _no_order),
    "no-gradient": (constants, "WEIGHT_STEP", 0.0),
    "no-narrow-start": (constants, "NARROW_GAMMA", constants.FIRST_LEVELS["gamma"]),
    "no-rank-price": (constants, "RANK_PRICE", 0.0),
    "no-least-noise": (constants, "LEAST_NOISE", 0.0),
    "no-panel-bonus": (constants, "PANEL_BONUS", 0.0),
    "no-tuning": (constants, "WINNER_SETTINGS", 0),
}


def without(part: str, rows: panel.Split, size: int) -> dict[str, Any]:
    with patch.object(*PARTS[part]):
        return panel.ants(rows, size)


if __name__ == "__main__":
    methods: dict[str, Callable[..., Any]] = {"antlearn": panel.ants}
    methods |= {name: partial(panel.ants, **options) for name, options in OPTIONS.items()}
    panel.run(__doc__, methods | {name: partial(without, name) for name in PARTS})
