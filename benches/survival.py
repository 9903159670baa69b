"""For a time to an event, does a panel beat its peers, are its chances true, and is it quick?"""

from functools import partial

import numpy as np
import pandas as pd
from sksurv.metrics import concordance_index_censored
from sksurv.nonparametric import CensoringDistributionEstimator

import private_names
import runner
import truth_cases
from antlearn import AntPanelClassifier, AntPanelSurvival
from peers import survival as peers

SIZES, BRIER = (5, 10), "neg_integrated_brier_score"
TASKS = ["whas500", "support2", "rhc", "mcl", "ovarian", "dlbcl"]
#: The made-up rows that the calibration fits, and those that it checks.
CALIBRATION_ROWS, NEW_ROWS = 2000, 20_000


def panel(X, y, size, seed, **options):
    """Return a panel's way to predict risks, and the panel."""
    model = AntPanelSurvival(max_features=size, random_state=seed, **options).fit(X, y)
    return model.predict, model


def _without_claim(peer):
    return lambda X, y, size, seed: (peer(X, y, size, seed), None)


METHODS = {
    "antlearn": panel,
    **{family: partial(panel, model=family) for family in ("linear", "trees")},
    "no-kernel": partial(panel, model=["linear", "trees"]),
    "score-test": _without_claim(peers.score_test),
    "coxnet": _without_claim(peers.coxnet),
    "xgboost": _without_claim(peers.xgboost),
}


def measure(run, task, method, seed):
    """Return Harrell's C, the optimism and the seconds of a fit, as means over the sizes."""
    X, X_test, y, y_test = runner.split(*run.load(task), seed)
    found = []
    for size in SIZES:
        (predict, model), seconds = runner.timed(method, X, y, size, seed)
        score = concordance_index_censored(y_test["event"], y_test["time"], predict(X_test))[0]
        own = {"score": 100 * score, "optimism": np.nan, "brier": np.nan, "seconds": seconds}
        if model is not None:
            own["optimism"] = 100 * (model.estimated_score_ - score)
            own["brier"] = -100 * private_names.survival_score(model, X_test, y_test, BRIER)
        found.append(own)
    return runner.mean_of(found)


def _n_seeds(run, task):
    return 8 if len(run.load(task.split(" ")[0])[1]) < 1000 else 2


def against_peers(run):
    results = run.measure(measure, run.tasks(TASKS), run.methods(METHODS), partial(_n_seeds, run))
    runner.print_by_task(results, "score", "optimism", "brier", "seconds")


def _errors(run, shape, kind, seed):
    """Return predicted less true chances of the event, in each quarter of risk and in each arm."""
    random, n_train = np.random.default_rng(seed), CALIBRATION_ROWS
    X = random.normal(size=(n_train + NEW_ROWS, 12))
    X[:, 11] = arm = X[:, 11] > 0
    margins = 1.5 * truth_cases.effects(X) if shape == "curved" else X[:, 0] + 0.7 * X[:, 1]
    times, others, ends = truth_cases.times_to_events(shape, margins, arm, X[:, 2], random)
    y = truth_cases.followed(times, others, ends)
    model = kind(random_state=seed, cause=1 if shape == "competing" else None).fit(
        X[:n_train], y[:n_train]
    )
    horizons = [1, 3] if shape == "whole years" else np.quantile(y["time"], [0.25, 0.8])
    has_had = (times < others)[n_train:, None] & (times[n_train:, None] <= horizons)
    errors, found = (said := model.predict_incidence(X[n_train:], horizons)) - has_had, {}
    for at, when in enumerate(["early", "late"]):
        quarters = np.split(errors[np.argsort(said[:, at]), at], 4)
        found |= {f"{when} {number}": own.mean() for number, own in enumerate(quarters, 1)}
        found |= {f"{when} arm {own}": errors[arm[n_train:] == own, at].mean() for own in (0, 1)}
    spared = np.minimum(times, others)[n_train:, None] > horizons
    of_any = (said := model.predict_survival(X[n_train:], horizons)[:, 1]) - spared[:, 1]
    worst_of_any = np.abs(of_any[np.argsort(said)].reshape(4, -1).mean(axis=1)).max()
    changes = (
        100.0 * ("change with time" in model.formula()) if hasattr(model, "formula") else np.nan
    )
    worst = max(map(abs, found.values()))
    return found | {"worst": worst, "worst of no event": worst_of_any, "changes, %": changes}


def calibration(run):
    """Print predicted less true chances, and the mean of each fit's worst."""
    shapes = run.tasks(["linear", "curved", "whole years", "crossing", "competing"])
    results = run.measure(_errors, shapes, {"antlearn": AntPanelSurvival}, 10)
    runner.print_table(
        results.drop(columns=["method", "seed"]).groupby("task", sort=False).mean().T, 3
    )


def _competing_panel(X, codes, times, cause, size, seed):
    model = AntPanelSurvival(cause=cause, max_features=size, random_state=seed)
    return model.fit(X, pd.DataFrame({"event": codes, "time": times})).predict_incidence


def _brier(run, task, method, seed):
    table, cause = task.split(" ")
    X, y = run.load(table)
    X, X_test, y, y_test = runner.split(X, y, seed)
    horizons, found = np.quantile(y["time"][y["event"] > 0], np.linspace(0.1, 0.9, 9)), []
    followed = CensoringDistributionEstimator().fit(
        runner.survival_target(y["event"] > 0, y["time"])
    )
    ended = np.minimum(y_test["time"][:, None], horizons)
    weights = 1 / followed.predict_proba(ended.ravel()).reshape(ended.shape)
    weights *= (y_test["event"][:, None] > 0) | (y_test["time"][:, None] > horizons)
    has_had = (y_test["event"] == int(cause))[:, None] & (y_test["time"][:, None] <= horizons)
    for size in SIZES:
        predict, seconds = runner.timed(method, X, y["event"], y["time"], int(cause), size, seed)
        errors = (weights * np.square(predict(X_test, horizons) - has_had)).mean(axis=0)
        score = 100 * np.trapezoid(errors, horizons) / np.ptp(horizons)
        found.append({"brier": score, "seconds": seconds})
    return runner.mean_of(found)


def competing(run):
    """Print 100 times the integrated Brier score of one cause among competing ones."""
    methods = {
        "antlearn": _competing_panel,
        "cause-specific-cox": peers.cause_specific_cox,
        "survival-boost": peers.survival_boost,
    }
    tasks = run.tasks(["pbc 2", "rotterdam 1", "rotterdam 2", "flchain 1", "flchain 2"])
    n_seeds = partial(_n_seeds, run)
    runner.print_by_task(
        run.measure(_brier, tasks, run.methods(methods), n_seeds), "brier", "seconds"
    )


def _seconds(run, task, kind, seed):
    X, _, y, _ = runner.split(*run.load(task), seed)
    options = {"max_features": 10, "random_state": seed}
    _, seconds = runner.timed(kind(**options).fit, X, y)
    _, classifying = runner.timed(AntPanelClassifier(**options).fit, X, y["event"])
    return {"seconds": seconds, "over a classification": seconds / classifying}


def time(run):
    """Print the time of a fit, beside that of classifying whether the event was seen."""
    methods = {"antlearn": AntPanelSurvival}
    runner.print_each(run.measure(_seconds, run.tasks(TASKS), methods, keep=False))


BENCHMARK = runner.Benchmark(__doc__, [against_peers, calibration, competing, time])

if __name__ == "__main__":
    BENCHMARK.main()
