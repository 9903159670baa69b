"""A panel in use: its intervals, threshold, added value and export, and the time of one row."""

import argparse
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

import runner
from antlearn import (
    AntPanelClassifier,
    AntPanelRegressor,
    AntPanelSurvival,
    AntSVC,
    export_onnx,
    save_model,
)
from antlearn._data.schema import days_since_1970
from datasets import load, parser, print_table
from own_model import split

#: It runs in an environment that need not have antlearn.
_RUNTIME = """
import pickle, sys, onnxruntime
folder = sys.argv[1]
inputs = pickle.load(open(folder + "/inputs", "rb"))
outputs = onnxruntime.InferenceSession(folder + "/model.onnx").run(None, inputs)
pickle.dump(outputs[-1].tolist(), open(folder + "/outputs", "wb"))
"""


def _growing_noise() -> tuple[pd.DataFrame, np.ndarray]:
    random = np.random.default_rng(0)
    X = random.uniform(size=(6000, 10))
    mean = 6 * X[:, 0] + 4 * X[:, 1] * X[:, 2]
    return pd.DataFrame(X).add_prefix("x"), mean + (0.1 + mean / 4) * random.normal(size=6000)


def _intervals(data: Path, task: str, seed: int) -> dict[str, float]:
    from lightgbm import LGBMRegressor
    from mapie.regression import CrossConformalRegressor

    X, X_test, y, y_test = split(
        *(_growing_noise() if task == "growing noise" else load(data, task)), seed
    )
    model = AntPanelRegressor(max_features=10, random_state=seed).fit(X, y)

    def numbers(table: pd.DataFrame) -> np.ndarray:
        return (
            model.transform(table)
            .apply(lambda c: c.cat.codes if c.dtype == "category" else c)
            .to_numpy()
        )

    peer = CrossConformalRegressor(LGBMRegressor(n_jobs=1, verbose=-1), 0.9, random_state=seed)
    said, bounds = peer.fit_conformalize(numbers(X), y).predict_interval(numbers(X_test))
    found = {}
    ours = model.predict(X_test), model.predict_interval(X_test)
    for name, (predicted, ends) in {"": ours, "MAPIE ": (said, bounds[..., 0])}.items():
        holds = ((ends[:, 0] <= y_test) & (y_test <= ends[:, 1]))[np.argsort(predicted)]
        found[f"{name}holds, %"] = 100 * holds.mean()
        found[f"{name}worst quarter"] = 100 * min(q.mean() for q in np.array_split(holds, 4))
        found[f"{name}width"] = np.diff(ends).mean() / y.std()
    return found


def intervals(args: argparse.Namespace) -> None:
    tasks = ["ailerons", "bank32nh", "cpu-act", "pol", "loan-interest", "growing noise"]
    cells = [{"task": task, "seed": seed} for task in tasks for seed in range(3)]
    results = runner.remembered(args, "use-intervals", partial(_intervals, args.data), cells)
    print_table(pd.DataFrame(results).drop(columns="seed").groupby("task", sort=False).mean())


def _shifted_classes(random: Any, n_rows: int, share: float, shifts: list[float]) -> list[Any]:
    """Training rows and new ones. The positive rows lie higher in the first of 12 columns."""
    y = np.r_[np.arange(n_rows) < share * n_rows, random.random(40_000) < share]
    X = random.normal(size=(len(y), 12)) + y[:, None] * np.pad(shifts, (0, 12 - len(shifts)))
    return [X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]]


def _sensitivity(positives: int, seed: int) -> dict[str, float]:
    X, y, new, truth = _shifted_classes(
        np.random.default_rng(seed), 600, positives / 600, [1, 0.8, 0.6]
    )
    model = AntPanelClassifier(max_features=5, threshold={"sensitivity": 0.9}, random_state=seed)
    return {"sensitivity": model.fit(X, y).predict(new)[truth].mean()}


def threshold(args: argparse.Namespace) -> None:
    cells = [{"positives": count, "seed": seed} for count in (50, 200) for seed in range(25)]
    results = pd.DataFrame(runner.remembered(args, "use-threshold", _sensitivity, cells))
    print_table(results.groupby("positives")["sensitivity"].agg(["mean", "std"]), digits=3)


def _added(gain: float, scoring: str, seed: int) -> dict[str, float]:
    """Two kept columns have an AUC of 0.7, and two others add the gain."""
    kept, whole = ndtri([0.7, 0.7 + gain])
    shifts = np.repeat([kept, np.sqrt(whole**2 - kept**2)], 2).tolist()
    X, y, _, _ = _shifted_classes(np.random.default_rng(seed), 500, 0.4, shifts)
    model = AntPanelClassifier(keep=[0, 1], max_features=5, scoring=scoring, random_state=seed)
    model.fit(X, y)
    return {"added": 100 * model.added_score_, "above 0, %": 100.0 * (model.added_interval_[0] > 0)}


def added(args: argparse.Namespace) -> None:
    cases = [(0.0, "roc_auc"), (0.1, "roc_auc"), (0.0, "accuracy"), (0.1, "accuracy")]
    cells = [{"gain": g, "scoring": name, "seed": s} for g, name in cases for s in range(100)]
    results = pd.DataFrame(runner.remembered(args, "use-added", _added, cells))
    print_table(results.drop(columns="seed").groupby(["scoring", "gain"]).mean(), digits=1)


def onnx_inputs(X: pd.DataFrame) -> dict[str, np.ndarray]:
    """The columns as an exported panel takes them."""

    def values(column: pd.Series) -> np.ndarray:
        if column.dtype.kind == "M":
            return days_since_1970(column)
        if pd.api.types.is_numeric_dtype(getattr(column.dtype, "categories", column)):
            return column.to_numpy(float)
        return column.astype(object).fillna("").map(str).to_numpy(object)

    return {name: values(column)[:, None] for name, column in X.items()}


def _export(data: Path, python: str, task: str, family: str) -> dict[str, float]:
    import survival

    is_survival = task in survival.TASKS
    X, new, y, _ = (
        survival.split(*survival.load(data, task), 0)
        if is_survival
        else split(*load(data, task), 0)
    )
    kind = (
        AntPanelSurvival
        if is_survival
        else AntPanelRegressor
        if y.dtype == float
        else AntPanelClassifier
    )
    model = kind(model=family, max_features=10, random_state=0).fit(X, y)
    new, random = model.transform(new), np.random.default_rng(0)
    for name in new.select_dtypes("category"):
        new[name] = new[name].astype(object).mask(random.random(len(new)) < 0.05, "unseen")
    new = new.mask(random.random(new.shape) < 0.05)
    with TemporaryDirectory() as folder:
        export_onnx(model, f"{folder}/model.onnx")
        pd.to_pickle(onnx_inputs(new), f"{folder}/inputs")
        subprocess.run([python, "-I", "-c", _RUNTIME, folder], check=True)
        found = np.array(pd.read_pickle(f"{folder}/outputs"))
    said = getattr(model, "predict_proba", model.predict)(new)
    return {"largest difference": np.abs(found - said).max() / (y.std() if y.dtype == float else 1)}


def export(args: argparse.Namespace) -> None:
    tasks, families = (
        ["telco-churn", "splice", "ames", "support2"],
        ["linear", "trees", "kernel", "auto"],
    )
    cells = [{"task": task, "family": family} for task in tasks for family in families]
    results = runner.remembered(
        args, "use-export", partial(_export, args.data, args.runtime), cells
    )
    print_table(pd.DataFrame(results).pivot(index="task", columns="family").droplevel(0, axis=1), 8)


def one_row(args: argparse.Namespace) -> None:
    found = {}
    for task in ("sonar", "spambase", "telco-churn"):
        X, new, y, _ = split(*load(args.data, task), 0)
        for kind in (AntSVC, AntPanelClassifier):
            model = kind(max_features=10, random_state=0).fit(X, y)
            with TemporaryDirectory() as folder:
                save_model(model, folder)
                new[:1].to_csv(path := f"{folder}/row.csv", index=False)
                command = [sys.executable, "-m", "antlearn.cli", "predict", folder, path]
                run = partial(subprocess.run, command, check=True, capture_output=True)
                found[task, kind.__name__] = {
                    "Python, ms": 50
                    * min(timeit.repeat(partial(model.predict, new[:1]), number=20, repeat=30)),
                    "command line, s": min(timeit.repeat(run, number=1, repeat=3)),
                }
    print_table(pd.DataFrame(found).T.rename_axis(["task", "model"]))


PARTS = {each.__name__: each for each in (intervals, threshold, added, export, one_row)}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options.add_argument("--runtime", default=sys.executable, help="a Python with onnxruntime")
    runner.add_options(options, [])
    args = options.parse_args()
    for part in args.parts:
        PARTS[part](args)


if __name__ == "__main__":
    main()
