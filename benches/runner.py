"""What all benchmarks share: their arguments, data, splits, kept results, clocks and tables."""

import argparse
import inspect
import json
import multiprocessing
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold, train_test_split
from threadpoolctl import threadpool_limits

from antlearn.cli._files import read_table

#: The 18 sets of Chen and Wong (2011).
PAPER_SETS = [
    *("balance-scale", "breast-w", "chess", "colic", "credit-a", "credit-g", "glass", "heart-c"),
    *("heart-statlog", "hepatitis", "ionosphere", "iris", "labor", "lymphography", "sonar"),
    *("vehicle", "vote", "wine"),
]
REGRESSION_SETS = ["ailerons", "bank32nh", "cpu-act", "pol", "triazines"]
#: A method that needs one of these is left out, with a message, unless it is installed.
OPTIONAL_PACKAGES = {
    "autogluon",
    "fastcan",
    "hazardous",
    "interpret",
    "ipss",
    "mapie",
    "optbinning",
    "sklearnex",
}


class Benchmark:
    """A script's command line, which runs one of its parts.

    A part is a function that takes a `Run` and prints tables. `options` maps each flag of this
    benchmark alone to its arguments for argparse.
    """

    def __init__(self, question, parts, options=None):
        self.question = question
        self.parts = {part.__name__.replace("_", "-"): part for part in parts}
        self.options = options or {}

    def main(self, arguments=None):
        """Run the part that the arguments name, or else the first."""
        parser = argparse.ArgumentParser(description=self.question)
        add = parser.add_argument
        add("data", type=Path, nargs="?", help="the data folder: see docs/benchmarks")
        add("--part", choices=self.parts, default=next(iter(self.parts)))
        add("--suite", help="a named list of tasks, such as held-out")
        add("--tasks", nargs="+", help="in place of the part's own")
        add("--methods", nargs="+", help="some of the part's own")
        add("--seeds", type=int, help="how many, in place of the part's own number")
        add("--first-seed", type=int, default=0)
        add("--jobs", type=int, default=1, help="fits at once, each on one thread")
        add("--results", type=Path, default=Path("results"), help="delete it to measure again")
        for flag, settings in self.options.items():
            add(flag, **settings)
        options = parser.parse_args(arguments)
        self.parts[options.part](Run(options))


class Run:
    """One run of a part, with the options of its command line."""

    def __init__(self, options):
        self.options = options

    def load(self, task):
        """Return X and y of a table in the data folder."""
        if self.options.data is None:
            sys.exit("This part needs the data folder: see docs/benchmarks/README.md")
        return _load(self.options.data, task)

    def tasks(self, suites):
        """Return the tasks to run, given a list of them or a dict of named suites."""
        if not isinstance(suites, dict):
            suites = {"default": suites}
        first, *_ = _chosen(suites, self.options.suite and [self.options.suite]).values()
        return self.options.tasks or first

    def methods(self, methods):
        """Return those of a dict of methods that were asked for."""
        return _chosen(methods, self.options.methods)

    def measure(self, function, tasks, methods, n_seeds=1, *, keep=True):
        """Return a frame of what `function(run, task, method, seed)` gives for each combination.

        It runs on one thread, and gives a dict of measurements, or None if they do not apply.
        `n_seeds` may be a function of the task, or None for work that no seed changes. With `keep`,
        each result is stored, so that a later run need not measure it again.
        """
        # A worker gets a copy of a script's function, which no longer knows its file.
        folder = self.options.results / Path(inspect.getfile(function)).stem / function.__name__
        calls = [
            delayed(self._row)(function, task, name, method, seed, folder if keep else None)
            for task in tasks
            for seed in self._seeds(n_seeds(task) if callable(n_seeds) else n_seeds)
            for name, method in methods.items()
        ]
        rows = Parallel(self.options.jobs, batch_size=1)(calls)
        return pd.DataFrame([row for row in rows if row is not None])

    def _seeds(self, count):
        if count is None:
            return [0]
        first = self.options.first_seed
        return range(first, first + (self.options.seeds or count))

    def _row(self, function, task, name, method, seed, folder):
        path = folder and folder / f"{name}_{task}_{seed}.json"
        cell = {"task": task, "method": name, "seed": seed}
        if path and path.exists():
            return cell | json.loads(path.read_text())
        try:
            with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                found = function(self, task, method, seed)
        except ModuleNotFoundError as error:
            if error.name not in OPTIONAL_PACKAGES:
                raise
            print(f"Left out {name} on {task}: {error.name} is not installed", file=sys.stderr)
            return None
        if found is None:
            return None
        if path:
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(found))
        return cell | found


def _chosen(choices, names):
    if unknown := [name for name in names or () if name not in choices]:
        sys.exit(f"This part has no {unknown[0]!r}: choose among {', '.join(choices)}")
    return {name: choices[name] for name in names or choices}


# Data and splits


@cache
def _load(data, task):
    """Read a table by name. `name+noise` appends four row-shuffled copies of every column."""
    name, _, noise = task.partition("+")
    paths = list(data.glob(f"*/{name}.*"))
    if len(paths) != 1:
        sys.exit(f"The folders in {data} must hold one table named {name}, and hold {len(paths)}")
    X, folder = read_table(paths[0]), paths[0].parent.name
    if folder == "survival":
        y = survival_target(X.pop("event").astype(float), X.pop("time"))
    elif folder == "competing":
        y = np.rec.fromarrays([X.pop("event").astype(int), X.pop("time")], names="event,time")
    elif folder == "regression" or name in ("ames", "loan-interest"):
        y = X.pop(X.columns[-1]).to_numpy(float)
    else:
        y = pd.factorize(X.pop(X.columns[0 if name == "wine" else -1]), sort=True)[0]
    X = X.drop(columns="Instance_name", errors="ignore")
    return (_with_noise(X) if noise else X), y


def _with_noise(X):
    random = np.random.default_rng(0)
    shuffled = {
        f"{column}~{copy}": X[column].array[random.permutation(len(X))]
        for copy in range(4)
        for column in X
    }
    return pd.concat([X, pd.DataFrame(shuffled)], axis=1)


def survival_target(events, times):
    """Return the structured array that antlearn and scikit-survival take as y."""
    y = np.empty(len(events), dtype=[("event", bool), ("time", float)])
    y["event"], y["time"] = events, times
    return y


def is_regression(y):
    return y.dtype.kind == "f"


def is_survival(y):
    return y.dtype.names is not None


def strata(y):
    """Return what a split should balance: the classes, the events, or for numbers None."""
    if is_regression(y):
        return None
    return y["event"] if is_survival(y) else y


def split(X, y, seed, most_train=2000, most_test=4000):
    """Return X, X_test, y and y_test. Two thirds of the rows train, unless that is too many."""
    n_train = min(most_train, 2 * len(y) // 3)
    sizes = {"train_size": n_train, "test_size": min(most_test, len(y) - n_train)}
    return train_test_split(X, y, **sizes, stratify=strata(y), random_state=seed)


def split_in_order(X, y):
    """Split as is usual for Madelon, where the last 600 of 2,600 rows are the test rows."""
    return train_test_split(X, y, train_size=len(y) * 2000 // 2600, shuffle=False)


def outer_folds(y, n_folds):
    """Return the positions of the training and test rows of folds that no seed changes."""
    return list(StratifiedKFold(n_folds, shuffle=True, random_state=1).split(y, y))


def outer_splits(X, y, n_folds):
    """Yield X, X_test, y and y_test for each of the outer folds."""
    for train, test in outer_folds(y, n_folds):
        yield X.iloc[train], X.iloc[test], y[train], y[test]


# Time and memory


def timed(work, *arguments, clock=time.process_time):
    """Return the result and its seconds. Other programs disturb processor time little."""
    started = clock()
    result = work(*arguments)
    return result, clock() - started


def in_new_process(work, *arguments):
    """Return what `work` gives in a process of its own, whose peak of memory is then its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_on_one_thread, work, *arguments).result()


def _on_one_thread(work, *arguments):
    with threadpool_limits(1):
        return work(*arguments)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


# Tables


def mean_of(records):
    """Return the mean of each measurement in several dicts."""
    return pd.DataFrame(records).mean().to_dict()


def by_task(results, column):
    """Return a row for each task and a column for each method, with the mean over the seeds."""
    return results.pivot_table(column, "task", "method", sort=False)


def print_by_task(results, *columns, digits=2):
    """Print a table for each measurement, with the mean over the tasks below."""
    for column in columns:
        table = by_task(results, column)
        table.loc["Mean"] = table.mean()
        print_table(table.rename_axis(column), digits)


def print_by_method(results, digits=2):
    """Print each method's mean measurements. Every task counts alike, whatever its seeds."""
    print_table(_over_seeds(results).groupby("method", sort=False).mean(), digits)


def print_each(results, digits=2):
    """Print a row for each task and method, with the mean over the seeds."""
    print_table(_over_seeds(results), digits)


def _over_seeds(results):
    return results.drop(columns="seed").groupby(["task", "method"], sort=False).mean()


def print_leads(results, column):
    """Print how far the first method leads each, with the standard error over paired seeds."""
    scores = results.pivot_table(column, ["task", "seed"], "method", sort=False)
    leads = scores.rsub(scores.iloc[:, 0], axis=0).groupby("task")
    error = np.sqrt((leads.sem() ** 2).sum()) / leads.ngroups
    table = {"lead": leads.mean().mean(), "+-": error, "least": leads.mean().min()}
    print_table(pd.DataFrame(table))


def print_table(table, digits=2):
    """Print a frame as Markdown, ready for the manual."""
    table = table.reset_index()
    cells = table.map(lambda value: f"{value:.{digits}f}" if isinstance(value, float) else value)
    for row in [list(table.columns), ["---"] * table.shape[1], *cells.to_numpy().tolist()]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
