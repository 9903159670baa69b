"""For a time to an event, does a panel beat its peers, are its chances true, and is it quick?"""

from functools import partial

import numpy as np
from sksurv.metrics import concordance_index_censored

import runner
import truth_cases
from antlearn import AntPanelClassifier, AntPanelSurvival
from peers import survival as peers

SIZES = (5, 10)
TASKS = ["whas500", "support2", "rhc", "mcl", "ovarian", "dlbcl"]
#: The made-up rows that the calibration fits, and those that it checks.
CALIBRATION_ROWS, NEW_ROWS = 2000, 20_000


def panel(X, y, size, seed, **options):
    """Return a panel's way to predict risks, and the score that it claims."""
    model = AntPanelSurvival(max_features=size, random_state=seed, **options).fit(X, y)
    return model.predict, model.estimated_score_


def _without_claim(peer):
    return lambda X, y, size, seed: (peer(X, y, size, seed), np.nan)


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
        (predict, claimed), seconds = runner.timed(method, X, y, size, seed)
        score = concordance_index_censored(y_test["event"], y_test["time"], predict(X_test))[0]
        optimism = claimed - score
        found.append({"score": 100 * score, "optimism": 100 * optimism, "seconds": seconds})
    return runner.mean_of(found)


def _n_seeds(run, task):
    return 8 if len(run.load(task)[1]) < 1000 else 2


def against_peers(run):
    results = run.measure(measure, run.tasks(TASKS), run.methods(METHODS), partial(_n_seeds, run))
    runner.print_by_task(results, "score", "optimism", "seconds")


def _errors_by_quarter(run, shape, kind, seed):
    random, n_train = np.random.default_rng(seed), CALIBRATION_ROWS
    X = random.normal(size=(n_train + NEW_ROWS, 12))
    margins = X[:, 0] + 0.7 * X[:, 1] if shape == "linear" else 1.5 * truth_cases.effects(X)
    times = (random.exponential(size=len(X)) / np.exp(margins)) ** (1 / 1.5)
    ends, horizon = random.uniform(0, 4, len(X)), np.median(times)
    y = runner.survival_target(times < ends, np.minimum(times, ends))
    model = kind(random_state=seed).fit(X[:n_train], y[:n_train])
    chances = model.predict_survival(X[n_train:], horizon)[:, 0]
    errors = (chances - (times[n_train:] > horizon))[np.argsort(-chances)]
    return {f"quarter {at}": part.mean() for at, part in enumerate(np.split(errors, 4), 1)}


def calibration(run):
    """Print predicted less true survival at the median time, in each quarter of predicted risk."""
    shapes = run.tasks(["linear", "curved"])
    results = run.measure(_errors_by_quarter, shapes, {"antlearn": AntPanelSurvival}, 10)
    runner.print_each(results, digits=3)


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


BENCHMARK = runner.Benchmark(__doc__, [against_peers, calibration, time])

if __name__ == "__main__":
    BENCHMARK.main()
