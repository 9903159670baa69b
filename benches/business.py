"""Stacks on tables with mixed columns and rare classes, against five small CatBoost models."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import runner
from antlearn import AntStackingClassifier, AntStackingRegressor
from antlearn._stacking import robust_constants
from datasets import load, parser, print_table
from own_model import removed, split
from own_model_peers import catboost_bag
from panel_peers import is_regression

SUITES = {
    "main": [
        "telco-churn",
        "polish-bankruptcy",
        "credit-default",
        "nhefs-death",
        "ames",
        "loan-interest",
    ],
    # No default of a stack was chosen on these.
    "confirm": ["splice", "spambase", "musk", "segment", "ailerons", "bank32nh", "cpu-act", "pol"],
}


def stack(X: pd.DataFrame, y: np.ndarray, seed: int, **constants: Any) -> Callable[..., np.ndarray]:
    kind = AntStackingRegressor if is_regression(y) else AntStackingClassifier
    with patch.dict(vars(robust_constants), constants):
        model = kind(random_state=seed).fit(X, y)
    return model.predict if is_regression(y) else model.predict_proba


METHODS = {
    "antlearn": stack,
    "catboost": catboost_bag,
    # A pool that counts as small is finished whole.
    "no-race": partial(stack, FEW_MEMBERS=1000),
}


def measure(data: Path, method: str, task: str, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = split(*load(data, task), seed)
    predict, seconds = runner.timed(METHODS[method], X, y, seed)
    said, predicting = runner.timed(predict, X_test)
    members = " ".join(getattr(getattr(predict, "__self__", None), "selected_", ()))
    found = {"score": removed(said, y_test, y), "seconds": seconds, "predicting": predicting}
    return found | {"members": members}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--suite", choices=SUITES, default="main")
    options.add_argument("--first-seed", type=int, default=0)
    runner.add_options(options, METHODS, seeds=2)
    args = options.parse_args()
    cells = [
        {"method": method, "task": task, "seed": args.first_seed + seed}
        for task in SUITES[args.suite]
        for seed in range(args.seeds)
        for method in args.methods
    ]
    results = pd.DataFrame(runner.remembered(args, "business", partial(measure, args.data), cells))
    for column in ("score", "seconds", "predicting"):
        table = results.pivot_table(column, "method", "task", sort=False)
        print_table(table.assign(Mean=table.mean(axis=1)).rename_axis(column))


if __name__ == "__main__":
    main()
