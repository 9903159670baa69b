"""Panels for a time to an event: against peers, against the true risks, and their time."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sksurv.metrics import concordance_index_censored

import runner
import survival_peers as peers
import truth_cases
from antlearn import AntPanelClassifier, AntPanelSurvival
from antlearn._tasks.events import as_survival
from antlearn.cli._files import read_table
from datasets import parser, print_table

SIZES = (5, 10)
TASKS = ["whas500", "support2", "rhc", "mcl", "ovarian", "dlbcl"]


def panel(X: pd.DataFrame, y: np.ndarray, size: int, seed: int, **options: Any) -> Any:
    return AntPanelSurvival(max_features=size, random_state=seed, **options).fit(X, y)


#: Each takes X, y, the most columns and a seed, and gives a model that predicts risks.
METHODS: dict[str, Callable[..., Any]] = {
    "antlearn": panel,
    **{name: partial(panel, model=name) for name in ("linear", "trees")},
    "no-kernel": partial(panel, model=["linear", "trees"]),
    "score-test": peers.score_test,
    "coxnet": peers.coxnet,
    "xgboost": peers.xgboost,
}


def load(data: Path, task: str) -> tuple[pd.DataFrame, np.ndarray]:
    X = read_table(data / "survival" / f"{task}.csv.gz")
    return X.drop(columns=["time", "event"]), as_survival(X[["event", "time"]].astype(float))


def split(X: pd.DataFrame, y: np.ndarray, seed: int) -> list[Any]:
    n_train = min(2000, 2 * len(y) // 3)
    sizes = {"train_size": n_train, "test_size": min(4000, len(y) - n_train)}
    return train_test_split(X, y, **sizes, stratify=y["event"], random_state=seed)


def measure(data: Path, method: str, task: str, seed: int) -> dict[str, float]:
    X, X_test, y, y_test = split(*load(data, task), seed)
    found = []
    for size in SIZES:
        model, seconds = runner.timed(METHODS[method], X, y, size, seed)
        risks = model.predict(X_test)
        score = concordance_index_censored(y_test["event"], y_test["time"], risks)[0]
        optimism = getattr(model, "estimated_score_", np.nan) - score
        found.append({"score": 100 * score, "optimism": 100 * optimism, "seconds": seconds})
    return pd.DataFrame(found).mean().to_dict()


def against_peers(args: argparse.Namespace) -> None:
    cells = [
        {"method": method, "task": task, "seed": args.first_seed + seed}
        for task in args.tasks
        for seed in range(8 if len(load(args.data, task)[1]) < 1000 else 2)
        for method in args.methods
    ]
    results = pd.DataFrame(runner.remembered(args, "survival", partial(measure, args.data), cells))
    for column in ("score", "optimism", "seconds"):
        table = results.pivot_table(column, "method", "task", sort=False)
        print_table(table.assign(Mean=table.mean(axis=1)).rename_axis(column))


def _quarters(shape: str, seed: int) -> dict[str, float]:
    """Predicted less true survival at the median time, in each quarter of predicted risk."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(22_000, 12))
    margins = X[:, 0] + 0.7 * X[:, 1] if shape == "linear" else 1.5 * truth_cases.effects(X)
    times = (random.exponential(size=len(X)) / np.exp(margins)) ** (1 / 1.5)
    ends, horizon = random.uniform(0, 4, len(X)), np.median(times)
    y = as_survival(pd.DataFrame({"event": times < ends, "time": np.minimum(times, ends)}))
    model = AntPanelSurvival(random_state=seed).fit(X[:2000], y[:2000])
    said = model.predict_survival(X[2000:], horizon)[:, 0]
    errors = (said - (times[2000:] > horizon))[np.argsort(-said)]
    return {f"quarter {at}": part.mean() for at, part in enumerate(np.split(errors, 4), 1)}


def calibration(args: argparse.Namespace) -> None:
    cells = [{"shape": shape, "seed": s} for shape in ("linear", "curved") for s in range(10)]
    results = pd.DataFrame(runner.remembered(args, "survival-calibration", _quarters, cells))
    print_table(results.drop(columns="seed").groupby("shape").mean(), digits=3)


def _seconds(data: Path, task: str) -> dict[str, float]:
    X, _, y, _ = split(*load(data, task), 0)
    classifier = AntPanelClassifier(max_features=10, random_state=0)
    return {
        "survival": runner.timed(panel, X, y, 10, 0)[1],
        "classification": runner.timed(classifier.fit, X, y["event"])[1],
    }


def time(args: argparse.Namespace) -> None:
    cells = [{"task": task} for task in args.tasks]
    results = runner.remembered(args, "survival-time", partial(_seconds, args.data), cells)
    table = pd.DataFrame(results).set_index("task")
    print_table(table.assign(ratio=table["survival"] / table["classification"]))


PARTS = {"peers": against_peers, "calibration": calibration, "time": time}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options.add_argument("--tasks", nargs="+", default=TASKS)
    options.add_argument("--first-seed", type=int, default=0)
    runner.add_options(options, METHODS)
    args = options.parse_args()
    for part in args.parts:
        PARTS[part](args)


if __name__ == "__main__":
    main()
