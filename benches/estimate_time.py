"""The share of a default fit that goes to its estimate, interval, probabilities and warnings."""

import cProfile
import pstats
from statistics import median
from typing import Any

import pandas as pd

from antlearn import AntStackingClassifier, AntSVC
from datasets import load, parser, print_table

#: None of these functions calls another.
STEPS = {
    *("measure", "_set_estimates", "_estimate"),
    *("warn_of_leaks", "warn_of_text", "find_originals"),
}


def added_time(model: Any, X: Any, y: Any) -> float:
    """In percent of the rest of the fit. The profiler slows these steps most, so it errs high."""
    with cProfile.Profile() as profile:
        model.fit(X, y)
    calls = pstats.Stats(profile).get_stats_profile()
    spent = sum(each.cumtime for name, each in calls.func_profiles.items() if name in STEPS)
    return 100 * spent / (calls.total_tt - spent)


def main() -> None:
    data = parser(__doc__).parse_args().data
    table = {
        kind.__name__: {
            task: median(added_time(kind(random_state=s), *load(data, task)) for s in range(3))
            for task in ("sonar", "colon", "credit-g", "vehicle")
        }
        for kind in (AntSVC, AntStackingClassifier)
    }
    print_table(pd.DataFrame(table).rename_axis("set"), digits=1)


if __name__ == "__main__":
    main()
