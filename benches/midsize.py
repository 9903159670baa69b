"""Default stacks on thousands of rows: against AutoGluon and LightGBM, and as the rows grow."""

import multiprocessing
import resource
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import panel
import runner
from antlearn import AntStackingClassifier, AntStackingRegressor
from datasets import load, parser, print_table

MAIN = ["bank-marketing", "magic", "letter", "eeg-eye-state"]
#: No design choice was made on these.
CONFIRM = ["spambase", "waveform-5000", "optdigits", "splice"]


def lightgbm(kind: str = "Classifier") -> Any:
    import lightgbm

    return getattr(lightgbm, f"LGBM{kind}")(n_jobs=1, verbose=-1)


def autogluon(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame) -> np.ndarray:
    """Five-fold bags of its boosters, forests, neighbours, linear model and network."""
    from autogluon.tabular import TabularPredictor

    models = {name: {} for name in ("GBM", "CAT", "XGB", "RF", "XT", "KNN", "LR", "NN_TORCH")}
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor("y", eval_metric="log_loss", path=folder, verbosity=0).fit(
            X.assign(y=y),
            hyperparameters=models,
            num_bag_folds=5,
            num_cpus=1,
            time_limit=300,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        return predictor.predict_proba(X_test).to_numpy()


def _classify(X: Any, X_test: Any, y: Any, y_test: Any, *, with_autogluon: bool = False) -> Any:
    model, seconds = runner.timed(AntStackingClassifier(random_state=0).fit, X, y)
    said, predicting = runner.timed(model.predict_proba, X_test)
    names = {name: f"x{at}" for at, name in enumerate(X)}
    booster = lightgbm().fit(X.rename(columns=names), y)
    found = {
        "log loss": log_loss(y_test, said),
        "LightGBM": log_loss(y_test, booster.predict_proba(X_test.rename(columns=names))),
        "accuracy": 100 * np.mean(said.argmax(axis=1) == y_test),
        "fit, s": seconds,
        "predict, s": predicting,
        "members": " ".join(model.selected_),
    }
    if with_autogluon:
        said, seconds = runner.timed(autogluon, X, y, X_test)
        found |= {"AutoGluon": log_loss(y_test, said), "its seconds": seconds}
    return found


def _sets(args: Any, tasks: list[str]) -> pd.DataFrame:
    """Up to 3,000 rows to fit, and as many to score."""
    rows = {}
    for task in tasks:
        X, y = load(args.data, task)
        n_train = min(3000, 2 * len(y) // 3)
        sizes = {"train_size": n_train, "test_size": min(3000, len(y) - n_train)}
        parts = train_test_split(X, y, **sizes, stratify=y, random_state=args.split_seed)
        rows[task] = _classify(*parts, with_autogluon=args.autogluon)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("set")


def midsize(args: Any) -> pd.DataFrame:
    return _sets(args, MAIN)


def confirm(args: Any) -> pd.DataFrame:
    return _sets(args, CONFIRM)


def whole(args: Any) -> pd.DataFrame:
    """Three quarters of each set to fit, and the rest to score."""
    rows = {}
    for task in [*MAIN, "credit-default"]:
        X, y = load(args.data, task)
        parts = train_test_split(X, y, stratify=y, random_state=args.split_seed + 1)
        rows[task] = {"rows": len(parts[0])} | _classify(*parts)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("set")


def madelon(args: Any) -> pd.DataFrame:
    X, y = load(args.data, "madelon")
    return pd.DataFrame([_classify(X[:2000], X[2000:], y[:2000], y[2000:])], ["madelon"])


def regression(args: Any) -> pd.DataFrame:
    """R^2 x 100 on the first two splits of the panel benchmark."""
    rows = []
    for task in panel.SUITES["regression"]:
        for seed in range(args.split_seed, args.split_seed + 2):
            X, y, X_test, y_test, _ = panel.split(args.data, task, seed)
            models = {
                "antlearn": AntStackingRegressor(random_state=seed),
                "best single member": AntStackingRegressor(max_estimators=1, random_state=seed),
                "LightGBM": lightgbm("Regressor"),
            }
            scores = {name: 100 * m.fit(X, y).score(X_test, y_test) for name, m in models.items()}
            rows.append({"task": task} | scores)
    table = pd.DataFrame(rows).groupby("task", sort=False).mean()
    return pd.concat([table, table.mean().to_frame("mean").T]).rename_axis("task")


def _one_size(n_rows: int) -> dict[str, Any]:
    X, y = make_classification(
        40_000, 20, n_informative=10, n_clusters_per_class=4, flip_y=0.05, random_state=0
    )
    X = pd.DataFrame(X).add_prefix("x")
    with threadpool_limits(1):
        found = _classify(X[:n_rows], X[30_000:], y[:n_rows], y[30_000:])
    return {
        "rows": n_rows,
        **found,
        "peak, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10,
    }


def large(args: Any) -> pd.DataFrame:
    """Each size in a new process, so that the peak is its own."""
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        return pd.DataFrame(pool.map(_one_size, [3000, 30_000])).set_index("rows")


def main() -> None:
    parts = {part.__name__: part for part in (midsize, confirm, whole, madelon, regression, large)}
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    options.add_argument("--split-seed", type=int, default=0)
    options.add_argument("--autogluon", action="store_true", help="needs autogluon.tabular")
    args = options.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in args.parts:
            print_table(parts[name](args), digits=3)


if __name__ == "__main__":
    main()
