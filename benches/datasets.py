"""The data sets of the benchmarks, read from a data folder, and the options that all share."""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from antlearn.cli._files import read_table

#: The 18 sets of Chen and Wong (2011).
PAPER_SETS = [
    *("balance-scale", "breast-w", "chess", "colic", "credit-a", "credit-g", "glass", "heart-c"),
    *("heart-statlog", "hepatitis", "ionosphere", "iris", "labor", "lymphography", "sonar"),
    *("vehicle", "vote", "wine"),
]


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder: see docs/benchmarks")
    return parser


@cache
def load(data: Path, task: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Read a set by name. `name+noise` appends four row-shuffled copies of every column."""
    name, _, noise = task.partition("+")
    [path] = data.glob(f"*/{name}.*")
    X = read_table(path)
    y = X.pop(X.columns[0 if name == "wine" else -1])
    X = X.drop(columns="Instance_name", errors="ignore")
    if noise:
        random = np.random.default_rng(0)
        shuffled = {
            f"{column}~{copy}": X[column].array[random.permutation(len(X))]
            for copy in range(4)
            for column in X
        }
        X = pd.concat([X, pd.DataFrame(shuffled)], axis=1)
    if path.parent.name == "regression" or name in ("ames", "loan-interest"):
        return X, y.to_numpy(float)
    return X, pd.factorize(y, sort=True)[0]


def print_table(table: pd.DataFrame, digits: int = 2) -> None:
    """Print as Markdown, ready for the docs."""
    table = table.reset_index()
    cells = table.map(lambda value: f"{value:.{digits}f}" if isinstance(value, float) else value)
    for row in [list(table.columns), ["---"] * table.shape[1], *cells.to_numpy().tolist()]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
