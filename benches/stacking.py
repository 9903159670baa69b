"""How does a default stack compare with boosters, AutoGluon, and other ensembles of its pool?"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import train_test_split

import private_names
import runner
import svm_columns
from antlearn import AntStackingClassifier, AntStackingRegressor
from own_model import loss_removed
from peers import models, predictor

# No default of a stack was chosen on either held-out suite.
MIXED_SUITES = {
    "development": [
        *("telco-churn", "polish-bankruptcy", "credit-default", "nhefs-death", "ames"),
        "loan-interest",
    ],
    "held-out": ["splice", "spambase", "musk", "segment", "ailerons", "bank32nh", "cpu-act", "pol"],
}
MIDSIZE_SUITES = {
    "development": ["bank-marketing", "magic", "letter", "eeg-eye-state"],
    "held-out": ["spambase", "waveform-5000", "optdigits", "splice"],
}
GREEDY_STEPS = 25


def stack(X, y, seed, **options):
    """Fit a stack, and return its way to predict probabilities or numbers."""
    kind = AntStackingRegressor if runner.is_regression(y) else AntStackingClassifier
    return predictor(kind(random_state=seed, **options).fit(X, y), y)


def _on_mixed_columns(run, task, method, seed):
    X, X_test, y, y_test = runner.split(*run.load(task), seed)
    predict, seconds = runner.timed(method, X, y, seed)
    return {"score": loss_removed(predict(X_test), y_test, y), "seconds": seconds}


def mixed(run):
    """Print the share of the loss that is removed, on the splits of the own-model benchmark."""
    no_race = partial(private_names.switched_off, private_names.NO_RACE, stack)
    methods = run.methods({"antlearn": stack, "no-race": no_race, "catboost": models.catboost})
    results = run.measure(_on_mixed_columns, run.tasks(MIXED_SUITES), methods, 2)
    runner.print_by_task(results, "score", "seconds")


# Thousands of rows. The seed chooses the rows, and every model has the seed 0.

WITH_LIGHTGBM = {"antlearn": stack, "lightgbm": models.default_lightgbm}


def _classify(method, X, X_test, y, y_test):
    predict, seconds = runner.timed(method, X, y, 0)
    predicted, predicting = runner.timed(predict, X_test)
    return {
        "log loss": log_loss(y_test, predicted),
        "accuracy": 100 * np.mean(predicted.argmax(axis=1) == y_test),
        "fit, s": seconds,
        "predict, s": predicting,
    }


def _on_3000_rows(run, task, method, seed):
    X, y = run.load(task)
    if task == "madelon":
        return _classify(method, *runner.split_in_order(X, y))
    return _classify(method, *runner.split(X, y, seed, most_train=3000, most_test=3000))


def midsize(run):
    """Print the log loss with up to 3,000 rows to fit, and as many to score."""
    methods = run.methods(WITH_LIGHTGBM | {"autogluon": models.autogluon})
    runner.print_each(run.measure(_on_3000_rows, run.tasks(MIDSIZE_SUITES), methods), digits=3)


def _on_whole_table(run, task, method, seed):
    X, y = run.load(task)
    return _classify(method, *train_test_split(X, y, stratify=y, random_state=seed + 1))


def whole(run):
    """Print the log loss with three quarters of a large table to fit, and the rest to score."""
    tasks = run.tasks([*MIDSIZE_SUITES["development"], "credit-default"])
    runner.print_each(run.measure(_on_whole_table, tasks, run.methods(WITH_LIGHTGBM)), digits=3)


def _classify_made_up(method, n_rows, seed):
    X, y = make_classification(
        40_000, 20, n_informative=10, n_clusters_per_class=4, flip_y=0.05, random_state=seed
    )
    X = pd.DataFrame(X).add_prefix("x")
    found = _classify(method, X[:n_rows], X[30_000:], y[:n_rows], y[30_000:])
    return found | {"peak, MB": runner.peak_megabytes()}


def _on_made_up_rows(run, n_rows, method, seed):
    return runner.in_new_process(_classify_made_up, method, int(n_rows), seed)


def growth(run):
    """Print the log loss, time and memory as the rows grow. A task is a number of rows."""
    results = run.measure(_on_made_up_rows, run.tasks([3000, 30_000]), run.methods(WITH_LIGHTGBM))
    runner.print_each(results, digits=3)


def _r2(run, task, method, seed):
    X, X_test, y, y_test = svm_columns.encoded_split(run, task, seed)
    return {"score": 100 * r2_score(y_test, method(X, y, seed)(X_test))}


def regression(run):
    """Print R² times 100, on the splits of the SVMs."""
    methods = run.methods(WITH_LIGHTGBM | {"single-member": partial(stack, max_estimators=1)})
    results = run.measure(_r2, run.tasks(runner.REGRESSION_SETS), methods, 2)
    runner.print_by_task(results, "score", digits=1)


# Other ensembles of the same pool. A method gives the probabilities and members of each ensemble.


def _searched(X, X_test, y, seed, **options):
    model = AntStackingClassifier(random_state=seed, **options).fit(X, y)
    return {"stack": (model.predict_proba(X_test), len(model.selected_))}


def _whole_pool(X, X_test, y, seed):
    """Build four ensembles from every member's calibrated out-of-fold predictions."""
    held_out, new, y = private_names.pool_predictions(X, y, X_test, seed)
    weights = {
        "best single member": _greedy_weights(held_out, y, 1),
        "greedy selection": _greedy_weights(held_out, y, GREEDY_STEPS),
        "Super Learner": private_names.blend_weights(held_out, y),
    }
    found = {name: (np.tensordot(each, new, 1), sum(each > 0)) for name, each in weights.items()}
    # This is the meta-learner of scikit-learn's StackingClassifier.
    meta = LogisticRegression(max_iter=1000).fit(np.hstack(held_out), y)
    predicted = np.zeros_like(new[0])
    predicted[:, meta.classes_] = meta.predict_proba(np.hstack(new))
    return found | {"logistic regression on all": (predicted, len(new))}


def _greedy_weights(members, y, steps):
    """Select an ensemble with replacement (Caruana et al. 2004), by the Brier score."""
    errors = members - np.eye(members.shape[2])[y]
    counts = np.zeros(len(members))
    for _ in range(steps):
        with_one_more = np.tensordot(counts, errors, 1) + errors
        counts[np.square(with_one_more).sum(axis=(1, 2)).argmin()] += 1
    return counts / steps


def _over_folds(run, task, method, seed):
    rows = []
    for X, X_test, y, y_test in runner.outer_splits(*run.load(task), 5):
        ensembles, seconds = runner.timed(method, X, X_test, y, seed)
        for name, (predicted, n_members) in ensembles.items():
            of_true_class = np.maximum(predicted[np.arange(len(y_test)), y_test], 1e-15)
            accuracy = 100 * np.mean(predicted.argmax(axis=1) == y_test)
            found = {"accuracy": accuracy, "log loss": -np.log(of_true_class).mean()}
            rows.append({"ensemble": name, **found, "members": int(n_members), "seconds": seconds})
    return {"rows": rows}


def pool(run):
    """Print the stack beside other ways to use its pool, on the paper's 18 small sets."""
    trails_off = partial(_searched, evaporation=0.0)
    methods = {"antlearn": _searched, "trails-off": trails_off, "whole-pool": _whole_pool}
    cells = run.measure(_over_folds, run.tasks(runner.PAPER_SETS), run.methods(methods))
    results = pd.DataFrame(
        {"task": cell.task, "method": cell.method, "seed": cell.seed, **row}
        for cell in cells.itertuples()
        for row in cell.rows
    )
    results["method"] += ": " + results.pop("ensemble")
    runner.print_by_task(results, "accuracy", digits=1)
    runner.print_by_method(results, digits=3)


BENCHMARK = runner.Benchmark(__doc__, [mixed, midsize, whole, growth, regression, pool])

if __name__ == "__main__":
    BENCHMARK.main()
