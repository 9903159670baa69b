"""Do subgroups and rivals differ when a report says so? Is the cheapest panel found?"""

from functools import cache

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import private_names
import runner
from antlearn import AntPanelClassifier, AntPanelRegressor, AntPanelSurvival
from own_model import loss_removed

TASKS = ["telco-churn", "nhefs-death", "credit-g", "spambase", "magic", "hmeq", "ames", "cpu-act"]
TASKS += ["bank32nh", "waveform-5000"]
#: The budgets, where a column costs from 1 to 100.
BUDGETS = (5, 15, 40, 100, 250)


def _budgets(run, task, method, seed):
    X, X_test, y, y_test = runner.split(*run.load(task), seed)
    prices = np.random.default_rng(seed).permutation(np.geomspace(1, 100, X.shape[1])).round()
    kind = AntPanelRegressor if runner.is_regression(y) else AntPanelClassifier
    options = {"feature_costs": prices, "random_state": seed}

    def score(model):
        said = model.predict(X_test) if runner.is_regression(y) else model.predict_proba(X_test)
        return loss_removed(said, y_test, y)

    one, seconds = runner.timed(kind(**options).fit, X, y)
    apart = [runner.timed(kind(max_cost=each, **options).fit, X, y) for each in BUDGETS]
    return {
        "one fit": np.mean([score(one.narrow(X, y, max_cost=each)) for each in BUDGETS]),
        "separate fits": np.mean([score(model) for model, _ in apart]),
        "seconds of one": seconds,
        "seconds of five": sum(own for _, own in apart),
    }


def costs(run):
    """Print the mean score at five budgets, by narrowing one fit and by a fit for each."""
    results = run.measure(_budgets, run.tasks(TASKS), {"antlearn": None})
    table = results.drop(columns=["method", "seed"]).groupby("task", sort=False).mean()
    table.loc["Mean"] = table.mean()
    runner.print_table(table)


def _cohort(random, n_rows, task, slopes=1.0):
    X = random.normal(size=(n_rows, 4))
    signal = slopes * X.sum(axis=1) * 0.75
    if task == "numbers":
        return X, signal + random.normal(size=n_rows)
    if task == "survival":
        times, ends = random.exponential(np.exp(-signal / 2)), random.uniform(0, 3, n_rows)
        return X, runner.survival_target(times < ends, np.minimum(times, ends))
    return X, (random.random(n_rows) < expit(signal - 2.6)).astype(int)


@cache
def _model(task, columns=(0, 1, 2, 3)):
    kind = {"numbers": AntPanelRegressor, "survival": AntPanelSurvival}.get(
        task, AntPanelClassifier
    )
    model = kind(model="linear", keep=[*columns], max_features=len(columns), random_state=0)
    return model.fit(*_cohort(np.random.default_rng(0), 5000, task))


@cache
def _true_score(task, slope):
    X, y = _cohort(np.random.default_rng(1), 200_000, task, slope)
    if task == "classes":
        return roc_auc_score(y, _model(task).predict_proba(X)[:, 1])
    return _model(task).score(X, y)


def _subgroups(run, task, case, seed):
    random = np.random.default_rng([seed, 7])
    sizes, slopes = case
    by = np.repeat(np.arange(len(sizes)), sizes)
    X, y = _cohort(random, len(by), task, np.repeat(slopes, sizes))
    differ, intervals = private_names.subgroups(_model(task), X, y, by)
    holds = [
        low <= _true_score(task, s) <= high
        for (low, high), s in zip(intervals, slopes, strict=True)
    ]
    gap = _true_score(task, max(slopes)) - _true_score(task, min(slopes))
    return {"differ, %": 100.0 * differ, "holds, %": 100 * np.mean(holds), "true gap": gap}


def subgroups(run):
    """Print how often subgroups are said to differ, and how often their intervals hold."""
    cases = {
        "two alike": ([700, 700], [1, 1]),
        "six alike": ([900, 400, 200, 200, 100, 60], [1] * 6),
        "a gap": ([750, 1130], [1, 0.485]),
    }
    results = run.measure(
        _subgroups, run.tasks(["classes", "numbers", "survival"]), run.methods(cases), 400
    )
    runner.print_each(results)


def _rivals(run, task, n_rows, seed):
    X, y = _cohort(np.random.default_rng([seed, 8]), n_rows, task)
    # The four columns matter alike, so either half of them does as well.
    low, high = private_names.rivals(_model(task, (0, 1)), _model(task, (2, 3)), X, y)
    return {"one is better, %": 100.0 * (low > 0 or high < 0)}


def rivals(run):
    """Print how often one of two equally good models is said to be better."""
    sizes = run.methods({"200 rows": 200, "1000 rows": 1000})
    runner.print_each(
        run.measure(_rivals, run.tasks(["classes", "numbers", "survival"]), sizes, 400)
    )


BENCHMARK = runner.Benchmark(__doc__, [costs, subgroups, rivals])

if __name__ == "__main__":
    BENCHMARK.main()
