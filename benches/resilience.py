"""Kills, Ctrl-C, workers and memory. It needs Linux and the dask extra, and no data."""

import argparse
import gc
import multiprocessing
import os
import signal
import tempfile
import threading
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import psutil
from distributed import LocalCluster
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelRegressor,
    AntStackingClassifier,
    AntSVC,
    AntSVR,
)
from datasets import print_table

N_KILLS = 20


def outcome(model: Any, X: np.ndarray) -> tuple[Any, ...]:
    history = model.history_
    return history["items"], history["params"], history["score"].tolist(), model.predict(X).tolist()


def timed_fit(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[Any, float]:
    started = time.perf_counter()
    return outcome(model.fit(X, y), X), time.perf_counter() - started


def robust_fits(prefix: str) -> list[tuple[Any, np.ndarray, np.ndarray]]:
    X, y = make_classification(600, 30, n_informative=6, shuffle=False, random_state=0)
    fits = [
        (AntPanelClassifier(random_state=0), X, y),
        (AntPanelRegressor(random_state=0), X, X[:, 0] * X[:, 1] + y),
        (AntSVC(random_state=0), X, y),
        (AntSVR(random_state=0), X, X[:, 0] * X[:, 1] + y),
        (AntFeatureSelector(RandomForestClassifier(20), random_state=0), X, y),
        (AntStackingClassifier(random_state=0), X, y),
    ]
    return [fit for fit in fits if type(fit[0]).__name__.startswith(prefix)]


def kills(prefix: str) -> pd.DataFrame:
    """Each process is killed at a random moment, soon after it has caught up with the last."""
    random, rows = np.random.default_rng(0), {}
    for model, X, y in robust_fits(prefix):
        expected, seconds = timed_fit(model, X, y)
        with tempfile.TemporaryDirectory() as folder:
            path, killed, stored = Path(folder, "run"), 0, set()
            model.checkpoint = path
            for _ in range(N_KILLS):
                before = path.stat().st_mtime_ns if path.exists() else None
                child = multiprocessing.get_context("fork").Process(target=model.fit, args=(X, y))
                child.start()
                while child.is_alive() and (not path.exists() or path.stat().st_mtime_ns == before):
                    time.sleep(0.002)
                time.sleep(random.uniform(0, seconds / N_KILLS))
                child.kill()
                child.join()
                killed += child.exitcode == -signal.SIGKILL
                stored.add(path.read_bytes())
            rows[type(model).__name__] = {
                "killed": killed,
                "different checkpoints": len(stored),
                "same result": timed_fit(model, X, y)[0] == expected,
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("estimator")


def interrupts(prefix: str) -> pd.DataFrame:
    """Ctrl-C after a second, on overlapping unscaled classes."""
    random = np.random.default_rng(0)
    X, y = 100 * random.normal(size=(6000, 2)), random.integers(2, size=6000)
    slow = SVC(C=1e4, gamma=1e-3, max_iter=100_000)
    models = {
        "AntPanelClassifier": AntPanelClassifier(max_samples=None, cv=100),
        "AntPanelRegressor": AntPanelRegressor(max_samples=None, cv=100),
        "AntSVC": AntSVC(preprocess=False, max_samples=None, heuristic=None),
        "AntFeatureSelector": AntFeatureSelector(slow, heuristic=None),
        "AntStackingClassifier": AntStackingClassifier([("svc", slow)]),
    }
    signal.signal(signal.SIGINT, signal.default_int_handler)
    delays = {}
    for name, model in (each for each in models.items() if each[0].startswith(prefix)):
        due = time.perf_counter() + 1
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            model.fit(X, y)
        except KeyboardInterrupt:
            delays[name] = 1000 * (time.perf_counter() - due)
    return pd.Series(delays, name="delay, ms").rename_axis("estimator").to_frame()


def two_dask_workers() -> LocalCluster:
    return LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def workers(prefix: str) -> pd.DataFrame:
    """A slow estimator on a large table. The bytes are all that cross the loopback interface."""
    X, y = make_classification(4000, 500, n_informative=6, random_state=0)
    forest = RandomForestClassifier(10, max_depth=8)
    options = {"strategy": "classic", "max_features": 30, "heuristic": "f_score", "random_state": 0}
    model = AntFeatureSelector(forest, n_ants=16, max_iter=4, **options)
    expected, serial = timed_fit(model, X, y)
    rows = {}

    def measure(name: str, **options: Any) -> None:
        before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        found, seconds = timed_fit(model.set_params(**options), X, y)
        sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before
        rows[name] = [serial / seconds, found == expected, sent / 2**20]

    # The processes start before the clock does, as a cluster's have.
    AntFeatureSelector(forest, n_ants=4, max_iter=1, n_jobs=2, **options).fit(X[:99], y[:99])
    measure("2 processes", n_jobs=2)
    with two_dask_workers() as local, local.get_client() as client, joblib.parallel_config("dask"):
        client.run(exec, "import antlearn.evaluators, sklearn.ensemble")
        measure("2 Dask workers", n_jobs=None)
        victim = next(iter(client.run(os.getpid).values()))
        threading.Timer(serial / 4, os.kill, (victim, signal.SIGKILL)).start()
        measure("2 Dask workers, one killed")
    print(f"{model.n_evaluations_} evaluations, {serial:.0f} s serially, X {X.nbytes >> 20} MB\n")
    columns = ["speed-up", "same result", "sent, MB"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("workers")


def dask(prefix: str) -> pd.DataFrame:
    """Default fits on two Dask workers, against the same fits in one process."""
    fits = {type(fit[0]).__name__: fit for fit in robust_fits(prefix)}
    expected = {name: timed_fit(*fit)[0] for name, fit in fits.items()}
    with two_dask_workers() as local, local.get_client(), joblib.parallel_config("dask"):
        same = {name: timed_fit(*fit)[0] == expected[name] for name, fit in fits.items()}
    return pd.Series(same, name="same result").rename_axis("estimator").to_frame()


def memory(prefix: str) -> pd.DataFrame:
    """Resident megabytes after so many fits in one process."""
    X, y = make_classification(200, 20, random_state=0)
    pool, rows = [("bayes", GaussianNB()), ("logistic", LogisticRegression())], {}
    kinds = AntPanelClassifier, AntPanelRegressor, AntSVC, partial(AntStackingClassifier, pool)
    for model in (kind(max_iter=2) for kind in kinds):
        if not type(model).__name__.startswith(prefix):
            continue
        row = rows[type(model).__name__] = {}
        for count in range(1, 201):
            model.fit(X, y)
            if count in (10, 50, 100, 200):
                gc.collect()
                row[count] = psutil.Process().memory_info().rss / 2**20
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("estimator")


def main() -> None:
    # Freed memory of an earlier part would hide growth, and abandoned solves disturb a later one.
    parts = {part.__name__: part for part in (memory, kills, workers, dask, interrupts)}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    options.add_argument("--prefix", default="", help="of the estimators' names, except in workers")
    warnings.simplefilter("ignore", UserWarning)
    args = options.parse_args()
    for name in args.parts:
        print_table(parts[name](args.prefix))


if __name__ == "__main__":
    main()
