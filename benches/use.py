"""Do a panel's ranges, threshold, added value and export hold in use, and how quick is one row?"""

import subprocess
import sys
import timeit
from functools import partial
from tempfile import TemporaryDirectory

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
from peers import lightgbm

#: The time of one row is the least of so many tries: in Python, and from the command line.
TRIES_IN_PYTHON, TRIES_OF_COMMAND = 30, 3
#: This program runs in an environment that need not have antlearn.
_RUNTIME = """
import pickle, sys, onnxruntime
folder = sys.argv[1]
inputs = pickle.load(open(folder + "/inputs", "rb"))
outputs = onnxruntime.InferenceSession(folder + "/model.onnx").run(None, inputs)
pickle.dump(outputs[-1].tolist(), open(folder + "/outputs", "wb"))
"""


def _growing_noise():
    random = np.random.default_rng(0)
    X = random.uniform(size=(6000, 10))
    mean = 6 * X[:, 0] + 4 * X[:, 1] * X[:, 2]
    return pd.DataFrame(X).add_prefix("x"), mean + (0.1 + mean / 4) * random.normal(size=6000)


def _own_ranges(panel, X, y, X_test, seed):
    return panel.predict(X_test), panel.predict_interval(X_test)


def _mapie_ranges(panel, X, y, X_test, seed):
    """Conformalise LightGBM on the columns that the panel chose."""
    from mapie.regression import CrossConformalRegressor

    def numbers(table):
        chosen = panel.transform(table)
        return chosen.apply(lambda c: c.cat.codes if c.dtype == "category" else c).to_numpy()

    peer = CrossConformalRegressor(lightgbm(y), 0.9, random_state=seed)
    predicted, bounds = peer.fit_conformalize(numbers(X), y).predict_interval(numbers(X_test))
    return predicted, bounds[..., 0]


def _coverage(run, task, method, seed):
    table = _growing_noise() if task == "growing noise" else run.load(task)
    X, X_test, y, y_test = runner.split(*table, seed)
    panel = AntPanelRegressor(max_features=10, random_state=seed).fit(X, y)
    predicted, ends = method(panel, X, y, X_test, seed)
    holds = ((ends[:, 0] <= y_test) & (y_test <= ends[:, 1]))[np.argsort(predicted)]
    return {
        "holds, %": 100 * holds.mean(),
        "worst quarter": 100 * min(quarter.mean() for quarter in np.array_split(holds, 4)),
        "width": np.diff(ends).mean() / y.std(),
    }


def ranges(run):
    """Print how often the 90% range of a predicted number holds."""
    tasks = run.tasks(["ailerons", "bank32nh", "cpu-act", "pol", "loan-interest", "growing noise"])
    methods = run.methods({"antlearn": _own_ranges, "mapie": _mapie_ranges})
    runner.print_each(run.measure(_coverage, tasks, methods, 3))


def _shifted_classes(seed, n_rows, share, shifts):
    """Return X, X_test, y and y_test. The positive rows lie higher in the first of 12 columns."""
    random = np.random.default_rng(seed)
    y = np.r_[np.arange(n_rows) < share * n_rows, random.random(40_000) < share]
    X = random.normal(size=(len(y), 12)) + y[:, None] * np.pad(shifts, (0, 12 - len(shifts)))
    return X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:]


def _sensitivity(run, positives, aim, seed):
    X, X_test, y, y_test = _shifted_classes(seed, 600, int(positives) / 600, [1, 0.8, 0.6])
    model = AntPanelClassifier(max_features=5, threshold={"sensitivity": aim}, random_state=seed)
    return {"sensitivity": model.fit(X, y).predict(X_test)[y_test].mean()}


def threshold(run):
    """Print the sensitivity on new rows where 0.9 was asked. A task is a number of positives."""
    results = run.measure(_sensitivity, run.tasks([50, 200]), {"antlearn": 0.9}, 25)
    runner.print_table(results.groupby("task")["sensitivity"].agg(["mean", "std"]), digits=3)


def _added_value(run, gain, scoring, seed):
    """Two kept columns have an AUC of 0.7, and two others add the gain."""
    kept, whole = ndtri([0.7, 0.7 + float(gain)])
    shifts = np.repeat([kept, np.sqrt(whole**2 - kept**2)], 2)
    X, _, y, _ = _shifted_classes(seed, 500, 0.4, shifts)
    model = AntPanelClassifier(keep=[0, 1], max_features=5, scoring=scoring, random_state=seed)
    model.fit(X, y)
    return {"added": 100 * model.added_score_, "above 0, %": 100.0 * (model.added_interval_[0] > 0)}


def added(run):
    """Print what a panel says that its other columns add. A task is the true gain in AUC."""
    scorings = run.methods({name: name for name in ("roc_auc", "accuracy")})
    runner.print_each(run.measure(_added_value, run.tasks([0.0, 0.1]), scorings, 100), digits=1)


def onnx_inputs(X):
    """Return the columns of a frame as an exported panel takes them."""

    def values(column):
        if column.dtype.kind == "M":
            since_1970 = pd.to_datetime(column, utc=True) - pd.Timestamp("1970-01-01", tz="UTC")
            return (since_1970 / pd.Timedelta(days=1)).to_numpy(float)
        if pd.api.types.is_numeric_dtype(getattr(column.dtype, "categories", column)):
            return column.to_numpy(float)
        return column.astype(object).fillna("").map(str).to_numpy(object)

    return {name: values(column)[:, None] for name, column in X.items()}


def _export_error(run, task, family, seed):
    X, new, y, _ = runner.split(*run.load(task), seed)
    if runner.is_survival(y):
        kind = AntPanelSurvival
    else:
        kind = AntPanelRegressor if runner.is_regression(y) else AntPanelClassifier
    model = kind(model=family, max_features=10, random_state=seed).fit(X, y)
    new, random = model.transform(new), np.random.default_rng(seed)
    for name in new.select_dtypes("category"):
        new[name] = new[name].astype(object).mask(random.random(len(new)) < 0.05, "unseen")
    new = new.mask(random.random(new.shape) < 0.05)
    with TemporaryDirectory() as folder:
        export_onnx(model, f"{folder}/model.onnx")
        pd.to_pickle(onnx_inputs(new), f"{folder}/inputs")
        subprocess.run([run.options.runtime, "-I", "-c", _RUNTIME, folder], check=True)
        exported = np.array(pd.read_pickle(f"{folder}/outputs"))
    expected = getattr(model, "predict_proba", model.predict)(new)
    unit = y.std() if runner.is_regression(y) else 1
    return {"largest difference": np.abs(exported - expected).max() / unit}


def export(run):
    """Print the largest difference between a panel and its export to ONNX."""
    tasks = run.tasks(["telco-churn", "splice", "ames", "support2"])
    families = run.methods({name: name for name in ("linear", "trees", "kernel", "auto")})
    results = run.measure(_export_error, tasks, families, keep=False)
    runner.print_table(runner.by_task(results, "largest difference"), digits=8)


def _time_of_one_row(run, task, kind, seed):
    X, X_test, y, _ = runner.split(*run.load(task), seed)
    model, row = kind(max_features=10, random_state=seed).fit(X, y), X_test[:1]
    twenty_calls = timeit.repeat(partial(model.predict, row), number=20, repeat=TRIES_IN_PYTHON)
    with TemporaryDirectory() as folder:
        save_model(model, folder)
        row.to_csv(f"{folder}/row.csv", index=False)
        command = [sys.executable, "-m", "antlearn.cli", "predict", folder, f"{folder}/row.csv"]
        predict = partial(subprocess.run, command, check=True, capture_output=True)
        commands = timeit.repeat(predict, number=1, repeat=TRIES_OF_COMMAND)
    return {"Python, ms": 1000 * min(twenty_calls) / 20, "command line, s": min(commands)}


def one_row(run):
    """Print the time to predict one row."""
    tasks = run.tasks(["sonar", "spambase", "telco-churn"])
    kinds = run.methods({"panel": AntPanelClassifier, "svm": AntSVC})
    runner.print_each(run.measure(_time_of_one_row, tasks, kinds, keep=False))


BENCHMARK = runner.Benchmark(
    __doc__,
    [ranges, threshold, added, export, one_row],
    {"--runtime": {"default": sys.executable, "help": "a Python with onnxruntime"}},
)

if __name__ == "__main__":
    BENCHMARK.main()
