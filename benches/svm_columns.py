"""Do AntSVC and AntSVR choose better columns for an RBF machine than other methods do?"""

from functools import partial

import numpy as np

import runner
from antlearn import AntSVC, AntSVR
from peers import Encoder
from peers import svm as peers

SIZES = (5, 10)
# No design choice of selection was made on either held-out suite.
BOUNDED_SUITES = {
    "development": [
        *("sonar", "ionosphere", "musk", "spambase", "waveform-5000", "madelon", "semeion"),
        *("mfeat-fourier", "libras", "optdigits", "colon", "leukemia", "warpAR10P"),
        *("Prostate-GE", "TOX-171"),
    ],
    "held-out": [
        *("vehicle", "segment", "splice", "chess", "credit-g", "letter"),
        *("eeg-eye-state", "bank-marketing", "vehicle+noise", "segment+noise", "magic+noise"),
    ],
}
UNBOUNDED_SUITES = {
    "development": [
        *("sonar", "ionosphere", "hepatitis", "heart-statlog", "colic", "vote", "wine", "musk"),
        *("colon", "leukemia", "sonar+noise", "ionosphere+noise", "heart-statlog+noise"),
        "wine+noise",
    ],
    "held-out": [
        *("breast-w", "credit-a", "diabetes", "glass", "heart-c", "labor", "lymphography"),
        *("vehicle", "credit-a+noise", "glass+noise", "lymphography+noise"),
    ],
}


def _outcome(fitted, claimed, X_test, y_test, seconds):
    score = fitted.score(X_test, y_test)
    return {"score": 100 * score, "optimism": 100 * (claimed - score), "seconds": seconds}


# With a bound on the columns, or on their cost


def encoded_split(run, task, seed):
    """Split off up to 600 and 2,000 rows, as the standardised numbers that every method gets."""
    X, X_test, y, y_test = runner.split(*run.load(task), seed, most_train=600, most_test=2000)
    encoder = Encoder().fit(X)
    return encoder.transform(X), encoder.transform(X_test), y, y_test


def n_seeds(run, task):
    return 8 if len(run.load(task)[1]) < 400 else 3


def ants(rows, size, seed, **options):
    X, X_test, y, y_test = rows
    kind = AntSVR if runner.is_regression(y) else AntSVC
    model, seconds = runner.timed(kind(max_features=size, random_state=seed, **options).fit, X, y)
    found = _outcome(model, model.estimated_score_, X_test, y_test, seconds)
    return found | {"columns": model.support_.sum()}


def peer(choose, rows, size, seed):
    """Only the choice of columns is timed, and not the tuning of the machine that scores them."""
    X, X_test, y, y_test = rows
    columns, seconds = runner.timed(choose, X, y, size, seed)
    fitted = peers.tune(X, y, np.sort(columns), seed)
    return _outcome(fitted, fitted.claimed, X_test, y_test, seconds) | {"columns": len(columns)}


def _costs_and_budget(X, size, seed):
    """Draw log-uniform costs from 1 to 100. The budget buys `size` columns of the median cost."""
    return 100 ** np.random.default_rng(seed).random(X.shape[1]), 10.0 * size


def _ants_on_a_budget(rows, size, seed):
    costs, most = _costs_and_budget(rows[0], size, seed)
    return ants(rows, None, seed, feature_costs=costs, max_cost=most)


def _gain_per_cost(X, y, size, seed):
    return peers.gain_per_cost(X, y, *_costs_and_budget(X, size, seed), seed)


FOR_ANY_TARGET = {
    "antlearn": ants,
    "extra-trees-rfe": partial(peer, peers.extra_trees_rfe),
    "lightgbm-gain": partial(peer, peers.lightgbm_gain),
    "fastcan": partial(peer, peers.fastcan),
    "f-score": partial(peer, peers.f_score),
}
FOR_CLASSES = {"forward": partial(peer, peers.forward), "mrmr": partial(peer, peers.mrmr)}


def _at_both_sizes(run, task, method, seed):
    """Return the means over the sizes, except for the seconds, which are their sum."""
    rows = encoded_split(run, task, seed)
    found = runner.mean_of([method(rows, size, seed) for size in SIZES])
    return found | {"seconds": len(SIZES) * found["seconds"]}


def compare(run, methods, suites=BOUNDED_SUITES):
    """Print the scores at 5 and 10 columns, and the lead of the first method."""
    tasks = run.tasks(suites)
    results = run.measure(_at_both_sizes, tasks, run.methods(methods), partial(n_seeds, run))
    runner.print_by_task(results, "score", digits=1)
    runner.print_by_method(results)
    runner.print_leads(results, "score")


def bounded(run):
    compare(run, FOR_ANY_TARGET | FOR_CLASSES)


def regression(run):
    compare(run, FOR_ANY_TARGET, runner.REGRESSION_SETS)


def budget(run):
    greedy = partial(peer, _gain_per_cost)
    compare(run, {"antlearn-budget": _ants_on_a_budget, "gain-per-cost": greedy})


# With no bound


def _unbounded_ants(X, X_test, y, y_test, seed, **options):
    """Return the outcome, and which input columns were chosen."""
    model, seconds = runner.timed(AntSVC(random_state=seed, **options).fit, X, y)
    claimed = model.best_score_ if model.strategy == "classic" else model.estimated_score_
    return _outcome(model, claimed, X_test, y_test, seconds), model.support_


def _unbounded_peer(fit, X, X_test, y, y_test, seed):
    encoder = Encoder()
    fitted, seconds = runner.timed(lambda: fit(encoder.fit_transform(X), y, seed))
    chosen = np.isin(np.arange(X.shape[1]), encoder.sources_[fitted.columns])
    return _outcome(fitted, fitted.claimed, encoder.transform(X_test), y_test, seconds), chosen


STRATEGIES = {"antlearn": _unbounded_ants, "classic": partial(_unbounded_ants, strategy="classic")}
UNBOUNDED_PEERS = {
    "tuned-svc": partial(_unbounded_peer, peers.tuned_svc),
    "random-forest": partial(_unbounded_peer, peers.random_forest),
    "f-percentile": partial(_unbounded_peer, peers.f_percentile),
    "rfecv": partial(_unbounded_peer, peers.rfecv),
}


def stability(chosen):
    """Return the index of Nogueira, Sechidis and Brown (2018), which is 1 for equal subsets."""
    by_chance = chosen.mean() * (1 - chosen.mean())
    return 1 - chosen.var(axis=0, ddof=1).mean() / by_chance if by_chance else np.nan


def _over_folds(run, task, method, seed):
    fits = [method(*rows, seed) for rows in runner.outer_splits(*run.load(task), 5)]
    found = runner.mean_of([outcome for outcome, _ in fits])
    chosen = np.array([columns for _, columns in fits])
    return found | {"kept, %": 100 * chosen.mean(), "stability": stability(chosen)}


def unbounded(run):
    methods = run.methods(STRATEGIES | UNBOUNDED_PEERS)
    results = run.measure(_over_folds, run.tasks(UNBOUNDED_SUITES), methods, 3)
    runner.print_by_task(results, "score", digits=1)
    runner.print_by_method(results)


def _on_last_rows(run, task, method, seed):
    outcome, chosen = method(*runner.split_in_order(*run.load(task)), seed)
    return outcome | {"columns": int(chosen.sum())}


def madelon(run):
    """Print each seed's result on Madelon's usual split."""
    results = run.measure(_on_last_rows, run.tasks(["madelon"]), run.methods(STRATEGIES), 3)
    runner.print_table(results.set_index("task"))
    runner.print_by_method(results)


BENCHMARK = runner.Benchmark(__doc__, [bounded, regression, budget, unbounded, madelon])

if __name__ == "__main__":
    BENCHMARK.main()
