"""Panels of at most 5 and at most 10 columns, against peers, scored on rows that none saw."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import panel_peers as peers
import runner
from antlearn import AntSVC, AntSVR
from antlearn._data.encoder import TableEncoder
from datasets import load, parser, print_table
from selection_peers import tune

SIZES = (5, 10)
SUITES = {
    "main": [
        *("sonar", "ionosphere", "musk", "spambase", "waveform-5000", "madelon", "semeion"),
        *("mfeat-fourier", "libras", "optdigits", "colon", "leukemia", "warpAR10P"),
        *("Prostate-GE", "TOX-171"),
    ],
    # No design choice was made on these, in this benchmark or any other of selection.
    "confirm": [
        *("vehicle", "segment", "splice", "chess", "credit-g", "letter"),
        *("eeg-eye-state", "bank-marketing", "vehicle+noise", "segment+noise", "magic+noise"),
    ],
    "regression": ["ailerons", "bank32nh", "cpu-act", "pol", "triazines"],
}


class Split(NamedTuple):
    """Every method gets the same standardised numbers. A category is a column of its own."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    seed: int


def split(data: Path, task: str, seed: int) -> Split:
    X, y = load(data, task)
    n_train = min(600, 2 * len(y) // 3)
    X, X_test, y, y_test = train_test_split(
        X,
        y,
        train_size=n_train,
        test_size=min(2000, len(y) - n_train),
        stratify=None if peers.is_regression(y) else y,
        random_state=seed,
    )
    encoder = TableEncoder()
    return Split(encoder.fit_transform(X), y, encoder.transform(X_test), y_test, seed)


def seeds(data: Path, task: str, first: int = 0) -> range:
    return range(first, first + (8 if len(load(data, task)[1]) < 400 else 3))


def ants(rows: Split, size: int, **options: Any) -> dict[str, Any]:
    kind = AntSVR if peers.is_regression(rows.y) else AntSVC
    model = kind(**{"max_features": size, "random_state": rows.seed} | options)
    _, seconds = runner.timed(model.fit, rows.X, rows.y)
    narrow = partial(model.narrow, max_features=max(1, int(model.support_.sum()) // 2))
    return {
        "narrow, s": runner.timed(narrow, rows.X, rows.y)[1],
        "score": model.score(rows.X_test, rows.y_test),
        "claimed": model.estimated_score_,
        "columns": int(model.support_.sum()),
        "seconds": seconds,
    }


def peer(choose: Callable[..., np.ndarray], rows: Split, size: int) -> dict[str, Any]:
    """Only the choice of columns is timed, and not the tuning of the machine that scores them."""
    columns, seconds = runner.timed(choose, rows.X, rows.y, size, rows.seed)
    fitted = tune(rows.X, rows.y, np.sort(columns), rows.seed)
    return {
        "score": fitted.model.score(rows.X_test[:, fitted.given], rows.y_test),
        "claimed": fitted.claimed,
        "columns": len(columns),
        "seconds": seconds,
    }


Method = Callable[[Split, int], dict[str, Any]]
METHODS: dict[str, Method] = {
    "antlearn": ants,
    "extra-trees-rfe": partial(peer, peers.extra_trees_rfe),
    "forward": partial(peer, peers.forward),
    "lightgbm-gain": partial(peer, peers.lightgbm_gain),
    "fastcan": partial(peer, peers.fastcan),
    "mrmr": partial(peer, peers.mrmr),
    "f-score": partial(peer, peers.f_score),
}


def measure(
    data: Path, methods: dict[str, Method], method: str, task: str, seed: int
) -> dict[str, Any]:
    """The mean of both sizes, except for the seconds, which are their sum."""
    rows = split(data, task, seed)
    found = pd.DataFrame([methods[method](rows, size) for size in SIZES])
    return found.mean().to_dict() | found.filter(regex="seconds|, s").sum().to_dict()


def run(description: str | None, methods: dict[str, Method]) -> pd.DataFrame:
    """Read the command line, measure, and print the tables. The first method is the reference."""
    options = parser(description)
    options.add_argument("--suite", choices=SUITES, default="main")
    options.add_argument("--tasks", nargs="+", help="in place of a suite")
    options.add_argument("--first-seed", type=int, default=0)
    runner.add_options(options, methods)
    args = options.parse_args()
    cells = [
        {"method": method, "task": task, "seed": seed}
        for task in args.tasks or SUITES[args.suite]
        for seed in seeds(args.data, task, args.first_seed)
        for method in args.methods
    ]
    results = pd.DataFrame(
        runner.remembered(args, "panel", partial(measure, args.data, methods), cells)
    )
    results["optimism"] = 100 * (results["claimed"] - results["score"])
    results["score"] *= 100
    print_table(results.pivot_table("score", "task", "method", sort=False), digits=1)
    shown = results.columns.intersection(["score", "optimism", "columns", "seconds", "narrow, s"])
    summary = runner.mean_over_tasks(results, list(shown))
    print_table(summary.join(_gaps(results, args.methods[0])))
    return results


def _gaps(results: pd.DataFrame, reference: str) -> pd.DataFrame:
    """How far the reference leads each method, with the standard error over paired seeds."""
    scores = results.pivot_table("score", ["task", "seed"], "method", sort=False)
    by_task = scores.rsub(scores[reference], axis=0).groupby("task")
    error = np.sqrt((by_task.sem() ** 2).sum()) / by_task.ngroups
    return pd.DataFrame({"lead": by_task.mean().mean(), "+-": error, "least": by_task.mean().min()})


if __name__ == "__main__":
    run(__doc__, METHODS)
