"""Planted problems where a ranking must fail: do the ants beat their starts and random search?"""

import argparse

import numpy as np
import pandas as pd

from antlearn import AntSVC
from datasets import print_table
from panel_ablations import ABLATIONS

N_ROWS, N_TEST = 400, 3000
Problem = tuple[np.ndarray, np.ndarray]


def redundant(random: np.random.Generator, n: int) -> Problem:
    """Five causes. The two strongest have 30 near copies each, which crowd out the other three."""
    causes = random.normal(size=(n, 5))
    copies = np.repeat(causes[:, :2], 30, axis=1) + 0.3 * random.normal(size=(n, 60))
    X = np.hstack([causes, copies, random.normal(size=(n, 85))])
    return X, causes @ [1.5, 1.5, 1, 1, 1] + 0.3 * random.normal(size=n) > 0


def crowded(random: np.random.Generator, n: int) -> Problem:
    """Eight causes of falling strength, each seen only through 20 near copies."""
    causes = random.normal(size=(n, 8))
    X = np.repeat(causes, 20, axis=1) + 0.1 * random.normal(size=(n, 160))
    return X, causes @ np.linspace(2, 0.7, 8) > 0


def suppressor(random: np.random.Generator, n: int) -> Problem:
    """Four measurements share their error with a column each, which alone says nothing of y."""
    causes, errors = random.normal(size=(2, n, 4))
    X = np.hstack([causes + 1.5 * errors, errors, random.normal(size=(n, 142))])
    return X, causes.sum(axis=1) > 0


def product(random: np.random.Generator, n: int) -> Problem:
    """One main effect, and two pairs that matter only as products, among 100 columns."""
    X = random.normal(size=(n, 100))
    return X, X[:, 0] + X[:, 1] * X[:, 2] + X[:, 3] * X[:, 4] > 0


def parity(random: np.random.Generator, n: int) -> Problem:
    """Three of 30 columns, of which no two say anything."""
    X = random.normal(size=(n, 30))
    return X, X[:, :3].prod(axis=1) > 0


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    methods = {"antlearn": {}, **ABLATIONS}
    options.add_argument("--methods", nargs="+", default=list(methods), choices=list(methods))
    names, rows = options.parse_args().methods, []
    for make in (redundant, crowded, suppressor, product, parity):
        for seed in range(8):
            random = np.random.default_rng(seed)
            X, y = make(random, N_ROWS + N_TEST)
            X = X[:, random.permutation(X.shape[1])]
            for name in names:
                model = AntSVC(random_state=seed, **methods[name]).fit(X[:N_ROWS], y[:N_ROWS])
                accuracy = 100 * model.score(X[N_ROWS:], y[N_ROWS:])
                rows.append((make.__name__, name, accuracy, model.support_.sum()))
    table = pd.DataFrame(rows, columns=["problem", "method", "accuracy", "columns"])
    for column in ("accuracy", "columns"):
        print_table(table.pivot_table(column, "problem", "method", sort=False), digits=1)


if __name__ == "__main__":
    main()
