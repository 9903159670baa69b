"""Do a fit's estimate, interval and probabilities hold on fresh rows?"""

import inspect
import math
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, log_loss

import private_names
import runner
from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelRegressor,
    AntPanelSurvival,
    AntStackingClassifier,
    AntStackingRegressor,
    AntSVC,
    AntSVR,
)
from truth_cases import CASES

#: The task of each estimator, and how to make it.
ESTIMATORS = {
    "AntPanelClassifier": ("classification", AntPanelClassifier),
    "AntPanelRegressor": ("regression", AntPanelRegressor),
    "AntPanelSurvival": ("survival", AntPanelSurvival),
    "AntSVC": ("classification", AntSVC),
    "AntSVR": ("regression", AntSVR),
    "selector-logistic": ("classification", partial(AntFeatureSelector, LogisticRegression())),
    "selector-ridge": ("regression", partial(AntFeatureSelector, Ridge())),
    "AntStackingClassifier": ("classification", AntStackingClassifier),
    "AntStackingRegressor": ("regression", AntStackingRegressor),
}
_DEFAULT_SCORERS = {"classification": ["accuracy"], "regression": ["r2"], "survival": ["harrell_c"]}


def suits(case, estimator):
    """Tell whether an estimator can be fitted to a case."""
    task, make = ESTIMATORS[estimator]
    has_options = case.options.keys() <= inspect.signature(make).parameters.keys()
    return (
        task in case.tasks and has_options and (not case.narrowed_to or hasattr(make(), "narrow"))
    )


def _true_score(model, task, scorer, fresh):
    weights = {name: values for name, values in fresh.extras.items() if name == "sample_weight"}
    if task != "survival":
        return get_scorer(scorer)(model, fresh.X, fresh.y, **weights)
    if scorer == "harrell_c":
        return model.score(fresh.X, fresh.y, **weights)
    return private_names.survival_score(model, fresh.X, fresh.y, scorer)


def measure(case, estimator, seed, **options):
    """Return the claim and the interval of one fit, and its score on fresh rows."""
    own, (task, make) = CASES[case], ESTIMATORS[estimator]
    # Each estimator gets tables of its own, so that the fits of a case are independent.
    random = np.random.default_rng([seed, *f"{case} {estimator}".encode()])
    (X, y, extras), fresh = own.population(random, task, own.n_rows)
    scorers = (_DEFAULT_SCORERS | own.scorers)[task]
    scorer = scorers[seed % len(scorers)]
    options |= own.options | ({"scoring": scorer} if own.scorers else {})
    model = make(random_state=seed, **options).fit(X, y, **extras)
    if own.narrowed_to:
        model = model.narrow(X, y, max_features=own.narrowed_to)
    low, high = model.estimated_interval_
    true = _true_score(model, task, scorer, fresh)
    claimed = model.estimated_score_
    return {"scorer": scorer, "claimed": claimed, "low": low, "high": high, "true": float(true)}


def summary(results, by):
    """Sum up in points. A missing estimate counts as an interval that does not hold."""
    results = results.assign(
        holds=results["true"].between(results["low"], results["high"]),
        optimism=results["claimed"] - results["true"],
        width=results["high"] - results["low"],
    )
    groups = results.groupby(by, sort=False)
    table = 100 * groups.agg(
        **{"holds, %": ("holds", "mean"), "claimed": ("claimed", "mean")},
        **{"optimism": ("optimism", "mean"), "+-": ("optimism", "sem")},
        **{"median width": ("width", "median")},
    )
    return table.assign(fits=groups.size())


def _measure(run, case, estimator, seed):
    return measure(case, estimator, seed)


def intervals(run):
    """Print how often the intervals hold. The fits of a case are shared among the estimators."""
    found = []
    for case in run.tasks(list(CASES)):
        suited = {name: name for name in run.methods(ESTIMATORS) if suits(CASES[case], name)}
        if suited:
            n_fits = min(CASES[case].n_fits, run.options.most_fits)
            found.append(run.measure(_measure, [case], suited, math.ceil(n_fits / len(suited))))
    results = pd.concat(found).rename(columns={"task": "case", "method": "estimator"})
    for by in ("case", "estimator", "scorer", ["case", "estimator"]):
        runner.print_table(summary(results, by), digits=1)


def _probabilities(run, task, kind, seed):
    X, X_test, y, y_test = runner.split(*run.load(task), seed, most_train=200, most_test=3000)
    model = kind(random_state=seed).fit(X, y)
    predicted = model.predict_proba(X_test)
    found = {
        "overconfidence": predicted.max(axis=1).mean() - model.score(X_test, y_test),
        "log loss": log_loss(y_test, predicted),
    }
    if kind is AntSVC:
        train, test = (model.preprocessor_.transform(model.transform(each)) for each in (X, X_test))
        peer = CalibratedClassifierCV(clone(model.estimator_), cv=min(5, np.bincount(y).min()))
        found["peer's log loss"] = log_loss(y_test, peer.fit(train, y).predict_proba(test))
    return found


def probabilities(run):
    """Print how well the probabilities of a fit on 200 real rows hold on 3,000 others."""
    tasks = run.tasks(["bank-marketing", "magic", "letter", "eeg-eye-state"])
    kinds = {kind.__name__: kind for kind in (AntPanelClassifier, AntSVC, AntStackingClassifier)}
    runner.print_each(run.measure(_probabilities, tasks, run.methods(kinds), 5), digits=3)


BENCHMARK = runner.Benchmark(
    __doc__,
    [intervals, probabilities],
    {"--most-fits": {"type": int, "default": 300, "help": "of each case"}},
)

if __name__ == "__main__":
    BENCHMARK.main()
