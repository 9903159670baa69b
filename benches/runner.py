"""Runs methods on outer folds, and keeps each result so that a long benchmark can resume."""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from datasets import load

#: Takes the training rows, the test rows and a seed, and gives named measurements.
Method = Callable[[pd.DataFrame, np.ndarray, pd.DataFrame, np.ndarray, int], dict[str, Any]]


def add_options(parser: argparse.ArgumentParser, methods: Iterable[str], seeds: int = 0) -> None:
    parser.add_argument("--methods", nargs="+", default=list(methods), choices=list(methods))
    if seeds:
        parser.add_argument("--seeds", type=int, default=seeds, help="seeds of each method")
    parser.add_argument("--jobs", type=int, default=1, help="fits at once, each on one thread")
    parser.add_argument(
        "--results", type=Path, default=Path("results"), help="delete it to measure again"
    )


def outer_folds(y: np.ndarray, n_folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return list(StratifiedKFold(n_folds, shuffle=True, random_state=1).split(y, y))


def run(
    args: argparse.Namespace,
    benchmark: str,
    methods: dict[str, Method],
    tasks: Iterable[str],
    *,
    n_folds: int = 5,
    one_seed: Iterable[str] = (),
) -> pd.DataFrame:
    """One row for each method, task, seed and fold. Those in `one_seed` are too slow for more."""
    folder = args.results / benchmark
    folder.mkdir(parents=True, exist_ok=True)
    cells = [
        {"method": method, "task": task, "seed": seed, "fold": fold}
        for seed, task, method, fold in product(
            range(args.seeds), tasks, args.methods, range(n_folds)
        )
        if seed == 0 or method not in one_seed
    ]
    measure = delayed(_measure)
    rows = Parallel(args.jobs, batch_size=1)(
        measure(args.data, folder, methods[cell["method"]], cell, n_folds) for cell in cells
    )
    return pd.DataFrame(rows)


def _measure(
    data: Path, folder: Path, method: Method, cell: dict[str, Any], n_folds: int
) -> dict[str, Any]:
    path = folder / ("_".join(map(str, cell.values())) + ".json")
    if not path.exists():
        X, y = load(data, cell["task"])
        train, test = outer_folds(y, n_folds)[cell["fold"]]
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = method(X.iloc[train], y[train], X.iloc[test], y[test], cell["seed"])
        path.write_text(json.dumps(found))
    return cell | json.loads(path.read_text())


def timed(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result, and the processor seconds that it took, which other programs disturb little."""
    started = time.process_time()
    return work(*args), time.process_time() - started


def mean_over_tasks(results: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    by_task = results.groupby(["method", "task"], sort=False)[columns].mean()
    return by_task.groupby("method", sort=False).mean()
