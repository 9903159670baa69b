"""Runs methods on outer folds, and keeps each result so that a long benchmark can resume."""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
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
    cells = [
        {"method": method, "task": task, "seed": seed, "fold": fold}
        for seed, task, method, fold in product(
            range(args.seeds), tasks, args.methods, range(n_folds)
        )
        if seed == 0 or method not in one_seed
    ]
    return pd.DataFrame(
        remembered(args, benchmark, partial(_measure, args.data, methods, n_folds), cells)
    )


def _measure(
    data: Path,
    methods: dict[str, Method],
    n_folds: int,
    method: str,
    task: str,
    seed: int,
    fold: int,
) -> dict[str, Any]:
    X, y = load(data, task)
    train, test = outer_folds(y, n_folds)[fold]
    return methods[method](X.iloc[train], y[train], X.iloc[test], y[test], seed)


def remembered(
    args: argparse.Namespace,
    benchmark: str,
    measure: Callable[..., dict[str, Any]],
    cells: list[dict[str, Any]],
) -> list[dict[str, Any]]:
    """Each cell with what `measure(**cell)` gives on one thread, or gave in an earlier run."""
    folder = args.results / benchmark
    folder.mkdir(parents=True, exist_ok=True)
    return Parallel(args.jobs, batch_size=1)(
        delayed(_remembered)(folder, measure, cell) for cell in cells
    )


def _remembered(
    folder: Path, measure: Callable[..., dict[str, Any]], cell: dict[str, Any]
) -> dict[str, Any]:
    path = folder / ("_".join(map(str, cell.values())) + ".json")
    if not path.exists():
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            path.write_text(json.dumps(measure(**cell)))
    return cell | json.loads(path.read_text())


def timed(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result, and the processor seconds that it took, which other programs disturb little."""
    started = time.process_time()
    return work(*args), time.process_time() - started


def mean_over_tasks(results: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    by_task = results.groupby(["method", "task"], sort=False)[columns].mean()
    return by_task.groupby("method", sort=False).mean()
