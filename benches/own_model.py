"""Whole tools compared: each picks at most 5 or 10 raw columns, and fits its own model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import own_model_peers as peers
import runner
from antlearn import AntPanelClassifier, AntPanelRegressor, AntSVC, AntSVR
from datasets import load, parser, print_table
from panel_peers import is_regression

SIZES = (5, 10)
SUITES = {
    "main": [
        *("telco-churn", "polish-bankruptcy", "credit-default", "nhefs-death", "bank-marketing"),
        *("ames", "loan-interest", "pol", "triazines", "spambase", "musk", "madelon"),
        *("colon", "TOX-171", "coffee"),
    ],
    # No default of a panel was chosen on these.
    "confirm": [
        *("credit-g", "magic", "eeg-eye-state", "splice", "waveform-5000", "vehicle", "sonar"),
        *("ailerons", "bank32nh", "cpu-act", "leukemia", "Prostate-GE"),
    ],
}
#: Takes X, y, the most columns and a seed. Gives what predicts probabilities or numbers.
Method = Callable[[pd.DataFrame, np.ndarray, int, int], Callable[[pd.DataFrame], np.ndarray]]


def ants(kinds: Any, X: pd.DataFrame, y: np.ndarray, size: int, seed: int, **options: Any) -> Any:
    model = kinds[is_regression(y)](max_features=size, random_state=seed, **options).fit(X, y)
    return model.predict if is_regression(y) else model.predict_proba


panel = partial(ants, (AntPanelClassifier, AntPanelRegressor))
METHODS: dict[str, Method] = {
    "antlearn": panel,
    **{name: partial(panel, model=name) for name in ("linear", "trees", "kernel")},
    # The first iteration holds the starting subsets, and with one ant nothing else.
    "starts-alone": partial(panel, n_ants=1, max_iter=1),
    "trails-off": partial(panel, evaporation=0.0),
    "svm": partial(ants, (AntSVC, AntSVR)),
    "lasso": peers.lasso,
    "stepwise": peers.stepwise,
    "boosted": peers.boosted,
}


def removed(said: np.ndarray, y: np.ndarray, y_train: np.ndarray) -> float:
    """The share of a trivial model's log loss or squared error that is removed, times 100."""
    if is_regression(y):
        return 100 * (1 - np.square(said - y).sum() / np.square(y_train.mean() - y).sum())
    shares = np.bincount(y_train) / len(y_train)
    own = np.maximum(said[np.arange(len(y)), y], 1e-4)
    return 100 * (1 - np.log(own).sum() / np.log(shares[y]).sum())


def split(X: pd.DataFrame, y: np.ndarray, seed: int) -> list[Any]:
    n_train = min(2000, 2 * len(y) // 3)
    sizes = {"train_size": n_train, "test_size": min(4000, len(y) - n_train)}
    strata = None if is_regression(y) else y
    return train_test_split(X, y, **sizes, stratify=strata, random_state=seed)


def measure(data: Path, method: str, task: str, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = split(*load(data, task), seed)
    fits = [runner.timed(METHODS[method], X, y, size, seed) for size in SIZES]
    return {
        "rows": len(y),
        "score": np.mean([removed(predict(X_test), y_test, y) for predict, _ in fits]),
        "seconds": np.mean([seconds for _, seconds in fits]),
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--suite", choices=SUITES, default="main")
    options.add_argument("--tasks", nargs="+", help="in place of a suite")
    options.add_argument("--first-seed", type=int, default=0)
    runner.add_options(options, METHODS)
    args = options.parse_args()
    cells = [
        {"method": method, "task": task, "seed": args.first_seed + seed}
        for task in args.tasks or SUITES[args.suite]
        for seed in range(5 if len(load(args.data, task)[1]) < 400 else 2)
        for method in args.methods
    ]
    results = pd.DataFrame(runner.remembered(args, "own-model", partial(measure, args.data), cells))
    scores, seconds, rows = (
        results.pivot_table(column, "task", "method", sort=False)
        for column in ("score", "seconds", "rows")
    )
    scores = scores.clip(lower=0)
    means = {"Mean": scores.mean(), "From 1,000 rows": scores[rows >= 1000].mean()}
    table = pd.concat([scores, pd.DataFrame(means | {"Seconds": seconds.mean()}).T])
    print_table(table.rename_axis("task"))


if __name__ == "__main__":
    main()
