"""A default AntFeatureSelector around LightGBM and around ridge regression."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV, Ridge
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import panel
import runner
from antlearn import AntFeatureSelector, AntSVC
from antlearn._data.encoder import TableEncoder
from datasets import load, parser, print_table


def booster() -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_estimators=30, n_jobs=1, verbose=-1)


def _boosted(X: np.ndarray, X_test: np.ndarray, y: Any, y_test: Any, seed: int) -> dict[str, Any]:
    plain = booster()
    one_fit = np.median([runner.timed(plain.fit, X, y)[1] for _ in range(9)])
    model, seconds = runner.timed(AntFeatureSelector(booster(), random_state=seed).fit, X, y)
    return {
        "columns": X.shape[1],
        "all columns": 100 * plain.score(X_test, y_test),
        "kept": model.support_.sum(),
        "selector": 100 * model.score(X_test, y_test),
        "time, in fits": seconds / one_fit,
    }


def boosting(data: Path) -> pd.DataFrame:
    """Up to 1,000 rows to fit, the others to score, and two seeds."""
    rows = []
    for task in ("spambase", "waveform-5000", "bank-marketing", "chess", "musk"):
        table, y = load(data, task)
        X, size = TableEncoder().fit_transform(table), min(1000, 2 * len(y) // 3)
        for seed in range(2):
            parts = train_test_split(X, y, train_size=size, stratify=y, random_state=seed)
            rows.append({"task": task} | _boosted(*parts, seed))
    return pd.DataFrame(rows).groupby("task", sort=False).mean()


def madelon(data: Path) -> pd.DataFrame:
    table, y = load(data, "madelon")
    X = table.to_numpy()
    rows = [_boosted(X[:2000], X[2000:], y[:2000], y[2000:], seed) for seed in range(2)]
    return pd.DataFrame(rows).rename_axis("seed")


def ridge(data: Path) -> pd.DataFrame:
    """On the splits of the panel benchmark. Times are multiples of AntSVC's on credit-g."""
    unit, rows = runner.timed(AntSVC(random_state=0).fit, *load(data, "credit-g"))[1], []
    for task in panel.SUITES["regression"]:
        for seed in panel.seeds(data, task):
            split = panel.split(data, task, seed)
            lasso = LassoCV(max_iter=20_000).fit(split.X, split.y)
            selector = AntFeatureSelector(Ridge(), random_state=seed)
            seconds = runner.timed(selector.fit, split.X, split.y)[1]
            scores = [100 * each.score(split.X_test, split.y_test) for each in (selector, lasso)]
            sizes = selector.support_.sum(), np.count_nonzero(lasso.coef_)
            rows.append((task, *scores, *sizes, seconds / unit))
    names = ["task", "selector", "LassoCV", "selector's columns", "LassoCV's columns", "time"]
    table = pd.DataFrame(rows, columns=names).groupby("task", sort=False).mean()
    return pd.concat([table, table.mean().to_frame("mean").T]).rename_axis("task")


def main() -> None:
    parts = {part.__name__: part for part in (boosting, madelon, ridge)}
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    args = options.parse_args()
    with threadpool_limits(1):
        for name in args.parts:
            print_table(parts[name](args.data))


if __name__ == "__main__":
    main()
