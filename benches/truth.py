"""Is the estimate true? Each fit's claim and interval, against its score on fresh rows."""

import argparse
import inspect
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer

import runner
from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelRegressor,
    AntPanelSurvival,
    AntStackingClassifier,
    AntStackingRegressor,
    AntSVC,
    AntSVR,
)
from antlearn._search.held_out import HeldOut
from datasets import print_table
from truth_cases import CASES, Case

#: The task of each estimator, and how to make it.
ESTIMATORS: dict[str, tuple[str, Callable[..., Any]]] = {
    "AntPanelClassifier": ("classification", AntPanelClassifier),
    "AntPanelRegressor": ("regression", AntPanelRegressor),
    "AntPanelSurvival": ("survival", AntPanelSurvival),
    "AntSVC": ("classification", AntSVC),
    "AntSVR": ("regression", AntSVR),
    "selector-logistic": ("classification", partial(AntFeatureSelector, LogisticRegression())),
    "selector-ridge": ("regression", partial(AntFeatureSelector, Ridge())),
    "AntStackingClassifier": ("classification", AntStackingClassifier),
    "AntStackingRegressor": ("regression", AntStackingRegressor),
}
_DEFAULT_SCORERS = {"classification": ["accuracy"], "regression": ["r2"], "survival": ["harrell_c"]}


def suits(case: Case, estimator: str) -> bool:
    task, make = ESTIMATORS[estimator]
    has_options = case.options.keys() <= inspect.signature(make).parameters.keys()
    return (
        task in case.tasks and has_options and (not case.narrowed_to or hasattr(make(), "narrow"))
    )


def _survival_scorer(name: str) -> Callable[..., float]:
    """scikit-survival's would take minutes on so many rows. The tests hold ours to them."""

    def score(model: Any, X: np.ndarray, y: np.ndarray, **weights: Any) -> float:
        if name == "harrell_c":
            return model.score(X, y, **weights)
        rows = HeldOut.of_new_rows(model, X, y)
        return rows.score(rows.metric(name))

    return score


def measure(case: str, estimator: str, seed: int, **options: Any) -> dict[str, Any]:
    own, (task, make) = CASES[case], ESTIMATORS[estimator]
    # Each estimator gets tables of its own, so that the fits of a case are independent.
    random = np.random.default_rng([seed, *f"{case} {estimator}".encode()])
    (X, y, extras), fresh = own.population(random, task, own.n_rows)
    scorers = (_DEFAULT_SCORERS | own.scorers)[task]
    scorer = scorers[seed % len(scorers)]
    options |= own.options | ({"scoring": scorer} if own.scorers else {})
    model = make(random_state=seed, **options).fit(X, y, **extras)
    if own.narrowed_to:
        model = model.narrow(X, y, max_features=own.narrowed_to)
    weights = {name: values for name, values in fresh.extras.items() if name == "sample_weight"}
    low, high = model.estimated_interval_
    true = (_survival_scorer if task == "survival" else get_scorer)(scorer)(
        model, fresh.X, fresh.y, **weights
    )
    claimed = model.estimated_score_
    return {"scorer": scorer, "claimed": claimed, "low": low, "high": high, "true": float(true)}


def cells(
    cases: Iterable[str], estimators: list[str], first_seed: int, most: int = 300
) -> list[dict[str, Any]]:
    found = []
    for case in cases:
        suited = [each for each in estimators if suits(CASES[case], each)]
        for seed in range(math.ceil(min(CASES[case].n_fits, most) / len(suited)) if suited else 0):
            found += [{"case": case, "estimator": e, "seed": first_seed + seed} for e in suited]
    return found


def summary(results: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    """In points. A missing estimate counts as an interval that does not hold."""
    results = results.assign(
        holds=results["true"].between(results["low"], results["high"]),
        optimism=results["claimed"] - results["true"],
        width=results["high"] - results["low"],
    )
    groups = results.groupby(by, sort=False)
    table = 100 * groups.agg(
        **{"holds, %": ("holds", "mean"), "claimed": ("claimed", "mean")},
        **{"optimism": ("optimism", "mean"), "+-": ("optimism", "sem")},
        **{"median width": ("width", "median")},
    )
    return table.assign(fits=groups.size())


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--cases", nargs="+", default=list(CASES), choices=CASES)
    options.add_argument("--first-seed", type=int, default=0)
    options.add_argument("--most-fits", type=int, default=300, help="of each case")
    runner.add_options(options, ESTIMATORS)
    args = options.parse_args()
    asked = cells(args.cases, args.methods, args.first_seed, args.most_fits)
    results = pd.DataFrame(runner.remembered(args, "truth", measure, asked))
    for by in ("case", "estimator", "scorer", ["case", "estimator"]):
        print_table(summary(results, by), digits=1)


if __name__ == "__main__":
    main()
