"""Do a fit's estimate, interval and probabilities hold on fresh rows?"""

import inspect
import math
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, log_loss

import populations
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
from peers import models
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


def measure_population(population, seed, **options):
    """Return a panel's claim and interval, and its score on the fresh rows."""
    (X, y, extras), fresh = population.train, population.fresh
    kind = AntPanelRegressor if population.kind == "numbers" else AntPanelClassifier
    model = kind(random_state=seed, **population.options | options).fit(X, y, **extras)
    low, high = model.estimated_interval_
    true = float(_true_score(model, None, population.options["scoring"], fresh))
    return {"claimed": model.estimated_score_, "low": low, "high": high, "true": true}


def _population(run, task, method, seed):
    population = populations.draw(seed, run.options.rows, run.options.widths)
    if method == "points" and population.kind != "numbers" and population.train.y.max() > 1:
        return None
    found, seconds = runner.timed(partial(measure_population, model=method), population, seed)
    (X, y, extras), options = population.train, population.options
    peers = models.plain_models(X, y, extras.get("sample_weight"), options.get("class_weight"))
    peer = max(_true_score(each, None, options["scoring"], population.fresh) for each in peers)
    facts = {"scorer": options["scoring"], "traits": population.traits, "seconds": seconds}
    return found | facts | {"peer": float(peer), "rows": int(population.traits[0].split()[0])}


def gross_failures(results):
    """Return, for each fit, whether it fails in each of three unforgivable ways."""
    true, low, high = results["true"], results["low"], results["high"]
    return pd.DataFrame(
        {
            "far outside": ~true.between(low - 0.05, high + 0.05),
            "says nothing": (high - low > 0.35) & (results["rows"] >= 1200),
            "far behind": true < results["peer"] - 0.1,
        }
    )


def random_populations(run):
    """Print how a default panel does on populations with random traits, and each gross failure."""
    results = run.measure(_population, ["random"], {run.options.model: run.options.model}, 300)
    failures = gross_failures(results)
    results = results.assign(all="all", fails=failures.any(axis=1))
    for by, rows in (("all", results), ("scorer", results), ("traits", results.explode("traits"))):
        groups = rows.drop_duplicates(["seed", by]).sort_values(by)
        table = summary(groups, by).assign(
            lead=100 * (groups["true"] - groups["peer"]).groupby(groups[by]).mean(),
            gross=groups.groupby(by)["fails"].sum(),
            seconds=groups.groupby(by)["seconds"].mean(),
        )
        runner.print_table(table, digits=1)
    shown = ["claimed", "low", "high", "true", "peer", "scorer", "traits"]
    failed = results[results["fails"]].assign(how=failures.idxmax(axis=1))
    runner.print_table(failed.set_index("seed")[["how", *shown]])


def _sites(run, task, scoring, seed):
    random, n_rows = np.random.default_rng(seed), 4000
    # The fresh rows come from a thousand new sites.
    groups = np.r_[random.integers(8, size=n_rows), 8 + np.arange(20_000) // 20]
    X, spread = random.normal(size=(len(groups), 4)), 0.5 * (task == "unlike")
    slopes, levels = spread * random.normal(size=(2, groups.max() + 1))[:, groups]
    y = random.random(len(X)) < expit((1.2 + slopes) * X[:, 0] + 0.8 * X[:, 1] - 1.5 + levels)
    model = AntPanelClassifier(model="linear", scoring=scoring, random_state=seed)
    ignoring = np.ptp(clone(model).fit(X[:n_rows], y[:n_rows]).estimated_interval_)
    low, high = model.fit(X[:n_rows], y[:n_rows], groups=groups[:n_rows]).estimated_interval_
    true = get_scorer(scoring)(model, X[n_rows:], y[n_rows:])
    return {
        "holds": float(low <= true <= high),
        "width": high - low,
        "ratio": (high - low) / ignoring,
    }


def sites(run):
    """Print the interval over eight sites, and its width over that of a fit that ignores them."""
    scorers = run.methods({name: name for name in ("roc_auc", "accuracy")})
    results = run.measure(_sites, run.tasks(["like", "unlike"]), scorers, 30)
    runner.print_each(results, digits=3)
    runner.print_table(results.groupby(["task", "method"])[["ratio"]].max().add_prefix("highest "))


def _pair(run, task, options, seed):
    random = np.random.default_rng([seed, *b"pair"])
    X = random.normal(size=(500, int(task)))
    first, second = random.choice(X.shape[1], 2, replace=False)
    y = (X[:, first] * X[:, second] > 0) ^ (random.random(len(X)) < 0.1)
    model = AntPanelClassifier(random_state=seed, **options).fit(X, y)
    is_found = model.support_[[first, second]].all()
    return {
        "delivered": float(is_found),
        "columns": int(model.support_.sum()),
        "claimed": model.estimated_score_,
    }


def pairs(run):
    """Print how often a pair that says nothing singly is found among 300 columns of 500 rows."""
    bounds = run.methods({"unbounded": {}, "five": {"max_features": 5}})
    runner.print_each(run.measure(_pair, run.tasks(["300"]), bounds, 20))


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
    [random_populations, intervals, sites, pairs, probabilities],
    {
        "--most-fits": {"type": int, "default": 300, "help": "of each case"},
        "--model": {"default": "auto", "help": "of the panels on random populations"},
        "--rows": {"type": int, "nargs": "+", "default": populations.ROWS},
        "--widths": {"type": int, "nargs": "+", "default": populations.WIDTHS},
    },
)

if __name__ == "__main__":
    BENCHMARK.main()
