"""Does a result survive kills and several workers? Does Ctrl-C act at once, and memory stay level?

It needs Linux and the dask extra, and no data.
"""

import gc
import multiprocessing
import os
import signal
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
from distributed import LocalCluster
from sklearn.base import clone, is_regressor
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import runner
from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelRegressor,
    AntStackingClassifier,
    AntSVC,
    AntSVR,
)

N_KILLS = 20
SECONDS_TO_INTERRUPT = 1.0
#: Memory is read after so many fits.
FIT_COUNTS = (10, 50, 100, 200)
#: The rows and columns of the table for default fits, and of that for the slow estimator.
SHAPE, LARGE_SHAPE = (600, 30), (4000, 500)


def _named(*models):
    return {type(model).__name__: model for model in models}


DEFAULT_MODELS = _named(
    AntPanelClassifier(),
    AntPanelRegressor(),
    AntSVC(),
    AntSVR(),
    AntFeatureSelector(RandomForestClassifier(20)),
    AntStackingClassifier(),
)


def _seeded_problem(model, seed):
    """Return a copy of the model with this seed, and a made-up X and y that suit it."""
    X, y = make_classification(*SHAPE, n_informative=6, shuffle=False, random_state=seed)
    y = X[:, 0] * X[:, 1] + y if is_regressor(model) else y
    return clone(model).set_params(random_state=seed), X, y


def _timed_outcome(model, X, y):
    """Fit, and return all that must not depend on how the search ran, and the seconds."""
    _, seconds = runner.timed(model.fit, X, y, clock=time.perf_counter)
    history = model.history_
    search = history["items"], history["params"], history["score"].tolist()
    return (search, model.predict(X).tolist()), seconds


def _print(results):
    runner.print_table(results.drop(columns=["task", "seed"]).set_index("method"))


def _written(path):
    return path.stat().st_mtime_ns if path.exists() else None


def _kill_and_resume(run, task, model, seed):
    """Each process is killed at a random moment, soon after it has caught up with the last."""
    model, X, y = _seeded_problem(model, seed)
    expected, seconds = _timed_outcome(model, X, y)
    random, n_killed, stored = np.random.default_rng(seed), 0, set()
    with tempfile.TemporaryDirectory() as folder:
        path = model.checkpoint = Path(folder, "run")
        for _ in range(N_KILLS):
            before = _written(path)
            child = multiprocessing.get_context("fork").Process(target=model.fit, args=(X, y))
            child.start()
            while child.is_alive() and _written(path) == before:
                time.sleep(0.002)
            time.sleep(random.uniform(0, seconds / N_KILLS))
            child.kill()
            child.join()
            n_killed += child.exitcode == -signal.SIGKILL
            stored.add(path.read_bytes())
        is_same = _timed_outcome(model, X, y)[0] == expected
    return {"killed": n_killed, "different checkpoints": len(stored), "same result": is_same}


def kills(run):
    """Print whether a fit that is killed and resumed many times ends as an undisturbed one does."""
    _print(run.measure(_kill_and_resume, ["made up"], run.methods(DEFAULT_MODELS), keep=False))


def _interrupt(run, task, model, seed):
    random = np.random.default_rng(seed)
    X, y = 100 * random.normal(size=(6000, 2)), random.integers(2, size=6000)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(SECONDS_TO_INTERRUPT, os.kill, (os.getpid(), signal.SIGINT))
    due = time.perf_counter() + SECONDS_TO_INTERRUPT
    try:
        timer.start()
        model.fit(X, y)
    except KeyboardInterrupt:
        return {"delay, ms": 1000 * (time.perf_counter() - due)}
    finally:
        timer.cancel()
    raise RuntimeError(f"{type(model).__name__} ended without a KeyboardInterrupt")


def interrupts(run):
    """Print the delay of Ctrl-C in a slow fit, on overlapping classes that are not scaled."""
    slow = SVC(C=1e4, gamma=1e-3, max_iter=100_000)
    models = _named(
        AntPanelClassifier(max_samples=None, cv=100),
        AntPanelRegressor(max_samples=None, cv=100),
        AntSVC(preprocess=False, max_samples=None, heuristic=None),
        AntFeatureSelector(slow, heuristic=None),
        AntStackingClassifier([("svc", slow)]),
    )
    _print(run.measure(_interrupt, ["made up"], run.methods(models), keep=False))


def _loopback_megabytes():
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent / 2**20


def kill_worker(process_id):
    os.kill(process_id, signal.SIGKILL)


def workers(run):
    """Print whether several workers give the result of one, and what they gain on a slow model."""
    X, y = make_classification(*LARGE_SHAPE, n_informative=6, random_state=0)
    forest = RandomForestClassifier(10, max_depth=8)
    options = {"strategy": "classic", "max_features": 30, "heuristic": "f_score", "random_state": 0}
    slow = AntFeatureSelector(forest, n_ants=16, max_iter=4, **options)
    expected, serial = _timed_outcome(slow, X, y)
    print(f"{slow.n_evaluations_} evaluations, {serial:.0f} s serially, X {X.nbytes >> 20} MB\n")

    def against_serial(n_jobs=None):
        before = _loopback_megabytes()
        found, seconds = _timed_outcome(slow.set_params(n_jobs=n_jobs), X, y)
        sent = _loopback_megabytes() - before
        return {"speed-up": serial / seconds, "same result": found == expected, "sent, MB": sent}

    # The processes start before the clock does, as a cluster's have.
    AntFeatureSelector(forest, n_ants=4, max_iter=1, n_jobs=2, **options).fit(X[:99], y[:99])
    rows = {"2 processes": against_serial(n_jobs=2)}
    fits = {
        name: partial(_timed_outcome, *_seeded_problem(model, 0))
        for name, model in run.methods(DEFAULT_MODELS).items()
    }
    alone = {name: fit()[0] for name, fit in fits.items()}
    cluster = LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, cluster.get_client() as client, joblib.parallel_config("dask"):
        is_same = {name: fit()[0] == alone[name] for name, fit in fits.items()}
        client.run(exec, "import antlearn.evaluators, sklearn.ensemble")
        rows["2 Dask workers"] = against_serial()
        victim = next(iter(client.run(os.getpid).values()))
        killer = threading.Timer(serial / 4, kill_worker, [victim])
        killer.start()
        rows["2 Dask workers, one killed"] = against_serial()
        killer.join()
    runner.print_table(pd.Series(is_same, name="same result on Dask").rename_axis("estimator"))
    runner.print_table(pd.DataFrame.from_dict(rows, orient="index").rename_axis("workers"))


def _resident_megabytes(run, task, model, seed):
    X, y = make_classification(200, 20, random_state=seed)
    found = {}
    for count in range(1, max(FIT_COUNTS) + 1):
        model.fit(X, y)
        if count in FIT_COUNTS:
            gc.collect()
            found[count] = psutil.Process().memory_info().rss / 2**20
    return found


def memory(run):
    """Print the resident megabytes after so many fits in one process."""
    pool = [("bayes", GaussianNB()), ("logistic", LogisticRegression())]
    kinds = AntPanelClassifier, AntPanelRegressor, AntSVC, partial(AntStackingClassifier, pool)
    models = _named(*(kind(max_iter=2) for kind in kinds))
    _print(run.measure(_resident_megabytes, ["made up"], run.methods(models), keep=False))


BENCHMARK = runner.Benchmark(__doc__, [kills, interrupts, workers, memory])

if __name__ == "__main__":
    BENCHMARK.main()
