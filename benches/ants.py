"""What do the ants, their trails and the other parts of a search add to its starting subsets?"""

from functools import partial

import numpy as np

import own_model
import private_names
import runner
import svm_columns
from antlearn import AntSVC, Candidate, FeatureColony

#: The options that switch off a part of the search.
SEARCHES = {
    "antlearn": {},
    # The first iteration holds the starting subsets, and with one ant nothing else.
    "starts-alone": {"n_ants": 1, "max_iter": 1},
    # Trails that never change stay equal, so ants go by visibility alone.
    "trails-off": {"evaporation": 0.0},
}
#: The starts, and as many ants as an SVM has by default, all drawn from the heuristic.
RANDOM_SEARCH = {"random-search": {"n_ants": 320, "max_iter": 1}}
#: The rows of a made-up problem that are fitted, and those that are scored.
N_ROWS, N_TEST = 400, 3000


def panels(run):
    """Print the own-model benchmark with parts of the search switched off."""
    methods = {
        name: own_model.each_size(own_model.panel, **options) for name, options in SEARCHES.items()
    }
    own_model.against_peers(run, methods)


def svm(run):
    """Print the SVM's benchmark of 5 and 10 columns with parts of the search switched off."""
    searches = SEARCHES | RANDOM_SEARCH
    methods = {name: partial(svm_columns.ants, **options) for name, options in searches.items()}
    for name, switch in private_names.SVM_SWITCHES.items():
        methods[name] = partial(private_names.switched_off, switch, svm_columns.ants)
    svm_columns.compare(run, methods)


def redundant(random, n_rows):
    """Of five causes, the two strongest have 30 near copies each, which crowd out the others."""
    causes = random.normal(size=(n_rows, 5))
    copies = np.repeat(causes[:, :2], 30, axis=1) + 0.3 * random.normal(size=(n_rows, 60))
    X = np.hstack([causes, copies, random.normal(size=(n_rows, 85))])
    return X, causes @ [1.5, 1.5, 1, 1, 1] + 0.3 * random.normal(size=n_rows) > 0


def crowded(random, n_rows):
    """Each of eight causes of falling strength is seen only through 20 near copies."""
    causes = random.normal(size=(n_rows, 8))
    X = np.repeat(causes, 20, axis=1) + 0.1 * random.normal(size=(n_rows, 160))
    return X, causes @ np.linspace(2, 0.7, 8) > 0


def suppressor(random, n_rows):
    """Four measurements share their error with a column each, which alone says nothing of y."""
    causes, errors = random.normal(size=(2, n_rows, 4))
    X = np.hstack([causes + 1.5 * errors, errors, random.normal(size=(n_rows, 142))])
    return X, causes.sum(axis=1) > 0


def product(random, n_rows):
    """Among 100 columns, one has a main effect, and two pairs matter only as products."""
    X = random.normal(size=(n_rows, 100))
    return X, X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3] * X[:, 4] > 0


def parity(random, n_rows):
    """Three of 30 columns decide the class, and no two of them say anything."""
    X = random.normal(size=(n_rows, 30))
    return X, X[:, :3].prod(axis=1) > 0


PROBLEMS = {each.__name__: each for each in (parity, product, suppressor, redundant, crowded)}


def _on_problem(run, problem, options, seed):
    random = np.random.default_rng(seed)
    X, y = PROBLEMS[problem](random, N_ROWS + N_TEST)
    X = X[:, random.permutation(X.shape[1])]
    model = AntSVC(random_state=seed, **options).fit(X[:N_ROWS], y[:N_ROWS])
    accuracy = 100 * model.score(X[N_ROWS:], y[N_ROWS:])
    return {"accuracy": accuracy, "columns": int(model.support_.sum())}


def structure(run):
    """Print how AntSVC fares on made-up problems where a ranking must fail."""
    searches = run.methods(SEARCHES | RANDOM_SEARCH)
    results = run.measure(_on_problem, run.tasks(list(PROBLEMS)), searches, 8)
    runner.print_by_task(results, "accuracy", "columns", digits=1)


class Overlap:
    """Score a candidate by its Jaccard overlap with 8 planted items of 200."""

    def __init__(self, seed):
        self.planted = set(np.random.default_rng(seed).choice(200, 8, replace=False).tolist())

    def evaluate(self, candidates):
        subsets = [set(candidate.items) for candidate in candidates]
        return [len(self.planted & items) / len(self.planted | items) for items in subsets]


def _overlaps(run, task, kind, seed):
    found = kind(n_features=200, seed=seed).run(Overlap(seed), max_iter=100)
    # Random search is even told the right size.
    random = np.random.default_rng(seed + 100)
    guesses = [random.choice(200, 8, replace=False) for _ in range(found.n_evaluations)]
    by_chance = Overlap(seed).evaluate([Candidate(tuple(each)) for each in guesses])
    return {"colony": found.best_score, "random search": max(by_chance)}


def colony(run):
    """Print whether a bare colony, with no heuristic, learns what random search cannot."""
    results = run.measure(_overlaps, ["8 of 200"], {"antlearn": FeatureColony}, 10)
    runner.print_each(results, digits=3)


BENCHMARK = runner.Benchmark(__doc__, [panels, svm, structure, colony])

if __name__ == "__main__":
    BENCHMARK.main()
