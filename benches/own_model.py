"""When each tool picks at most 5 or 10 raw columns and delivers its own model, which is best?"""

from functools import partial

import numpy as np

import runner
from antlearn import AntPanelClassifier, AntPanelRegressor, AntSVC, AntSVR
from peers import models, predictor

SIZES = (5, 10)
SUITES = {
    "development": [
        *("telco-churn", "polish-bankruptcy", "credit-default", "nhefs-death", "bank-marketing"),
        *("ames", "loan-interest", "pol", "triazines", "spambase", "musk", "madelon"),
        *("colon", "TOX-171", "coffee"),
    ],
    # No default of a panel was chosen on these.
    "held-out": [
        *("credit-g", "magic", "eeg-eye-state", "splice", "waveform-5000", "vehicle", "sonar"),
        *("ailerons", "bank32nh", "cpu-act", "leukemia", "Prostate-GE"),
    ],
}


def panel(X, y, size, seed, **options):
    kind = AntPanelRegressor if runner.is_regression(y) else AntPanelClassifier
    return predictor(kind(max_features=size, random_state=seed, **options).fit(X, y), y)


def svm(X, y, size, seed):
    kind = AntSVR if runner.is_regression(y) else AntSVC
    return predictor(kind(max_features=size, random_state=seed).fit(X, y), y)


def each_size(fit, **options):
    """Make a method of a function that fits one size."""
    return lambda X, y, sizes, seed: [fit(X, y, size, seed, **options) for size in sizes]


#: Each takes X, y, the sizes and a seed, and returns for each size a function that predicts.
METHODS = {
    "antlearn": each_size(panel),
    **{
        family: each_size(panel, model=family)
        for family in ("linear", "additive", "trees", "kernel")
    },
    "svm": each_size(svm),
    "lasso": each_size(models.lasso),
    "stepwise": each_size(models.stepwise),
    "boosted": models.boosted,
}


def loss_removed(predicted, y, y_train):
    """Return the percentage of a trivial model's log loss or squared error that is removed."""
    if runner.is_regression(y):
        return 100 * (1 - np.square(predicted - y).sum() / np.square(y_train.mean() - y).sum())
    shares = np.bincount(y_train) / len(y_train)
    of_true_class = np.maximum(predicted[np.arange(len(y)), y], 1e-4)
    return 100 * (1 - np.log(of_true_class).sum() / np.log(shares[y]).sum())


def measure(run, task, method, seed, most_train=2000):
    """Return the score and the seconds of a fit, as means over the sizes."""
    X, X_test, y, y_test = runner.split(*run.load(task), seed, most_train)
    fits, seconds = runner.timed(method, X, y, SIZES, seed)
    score = np.mean([loss_removed(predict(X_test), y_test, y) for predict in fits])
    return {"rows": len(y), "score": score, "seconds": seconds / len(SIZES)}


def _n_seeds(run, task):
    return 5 if len(run.load(task)[1]) < 400 else 2


def against_peers(run, methods=METHODS, suites=SUITES):
    """Print each method's score on each task, no lower than 0, and its mean time."""
    results = run.measure(measure, run.tasks(suites), run.methods(methods), partial(_n_seeds, run))
    scores = runner.by_task(results, "score").clip(lower=0)
    table = scores.copy()
    table.loc["Mean"] = scores.mean()
    table.loc["From 1,000 rows"] = scores[runner.by_task(results, "rows") >= 1000].mean()
    table.loc["Seconds"] = runner.by_task(results, "seconds").mean()
    runner.print_table(table)


def _on_a_whole_table(run, task, method, seed):
    return measure(run, task, method, seed, most_train=10**9)


def whole(run):
    """Print the same with two thirds of a large table's rows for training."""
    tasks = ["bank-marketing", "credit-default", "adult", "loan-interest", "pol", "eeg-eye-state"]
    methods = run.methods({name: METHODS[name] for name in ("antlearn", "boosted")})
    results = run.measure(_on_a_whole_table, run.tasks(tasks), methods)
    table = runner.by_task(results, "score")
    table.loc["Mean"] = table.mean()
    table.loc["Seconds"] = runner.by_task(results, "seconds").mean()
    runner.print_table(table)


def _unbounded(run, task, method, seed):
    X, X_test, y, y_test = runner.split(*run.load(task), seed)
    kind = AntPanelRegressor if runner.is_regression(y) else AntPanelClassifier
    model, seconds = runner.timed(kind(random_state=seed).fit, X, y)
    score = loss_removed(predictor(model, y)(X_test), y_test, y)
    return {"score": score, "columns": int(model.support_.sum()), "seconds": seconds}


def no_bound(run):
    """Print the score and the size of a default panel that may take any number of columns."""
    tasks, methods = run.tasks(SUITES), {"antlearn": None}
    results = run.measure(_unbounded, tasks, methods, partial(_n_seeds, run))
    table = results.groupby("task", sort=False)[["score", "columns", "seconds"]].mean()
    table.loc["Mean"] = table.mean()
    runner.print_table(table)


BENCHMARK = runner.Benchmark(__doc__, [against_peers, whole, no_bound])

if __name__ == "__main__":
    BENCHMARK.main()
