"""Does a default AntFeatureSelector keep the score of the estimator that it wraps?"""

from functools import partial

import numpy as np
from sklearn.linear_model import LassoCV, Ridge

import runner
import svm_columns
from antlearn import AntFeatureSelector
from peers import Encoder, lightgbm


def _around_lightgbm(run, task, kind, seed):
    table, y = run.load(task)
    X = Encoder().fit_transform(table)
    X, X_test, y, y_test = runner.split(X, y, seed, most_train=1000, most_test=len(y))
    plain = lightgbm(y, n_estimators=30)
    selector, seconds = runner.timed(kind(plain, random_state=seed).fit, X, y)
    one_fit = np.median([runner.timed(plain.fit, X, y)[1] for _ in range(9)])
    return {
        "columns": X.shape[1],
        "kept": int(selector.support_.sum()),
        "accuracy with all": 100 * plain.score(X_test, y_test),
        "with those kept": 100 * selector.score(X_test, y_test),
        "time, in fits": seconds / one_fit,
    }


def boosting(run):
    """Print what the selector does to LightGBM on up to 1,000 rows."""
    tasks = run.tasks(["spambase", "waveform-5000", "bank-marketing", "chess", "musk", "madelon"])
    results = run.measure(_around_lightgbm, tasks, {"antlearn": AntFeatureSelector}, 2)
    runner.print_each(results, digits=1)


def _selected_ridge(X, y, seed):
    model = AntFeatureSelector(Ridge(), random_state=seed).fit(X, y)
    return model, model.support_


def _lasso(X, y, seed):
    model = LassoCV(max_iter=20_000).fit(X, y)
    return model, model.coef_ != 0


def _linear(run, task, method, seed):
    X, X_test, y, y_test = svm_columns.encoded_split(run, task, seed)
    model, chosen = method(X, y, seed)
    return {"score": 100 * model.score(X_test, y_test), "columns": int(chosen.sum())}


def ridge(run):
    """Print the selector around ridge regression beside the lasso, on the splits of the SVMs."""
    tasks = run.tasks(runner.REGRESSION_SETS)
    methods = run.methods({"antlearn": _selected_ridge, "lasso": _lasso})
    results = run.measure(_linear, tasks, methods, partial(svm_columns.n_seeds, run))
    runner.print_by_task(results, "score", "columns", digits=1)


BENCHMARK = runner.Benchmark(__doc__, [boosting, ridge])

if __name__ == "__main__":
    BENCHMARK.main()
