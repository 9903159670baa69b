"""Madelon, fitted on its first 2,000 rows and scored on the last 600."""

import time

import pandas as pd

from antlearn import AntSVC
from datasets import load, parser, print_table


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--strategies", nargs="+", default=["robust", "classic"])
    args = options.parse_args()
    X, y = load(args.data, "madelon")
    rows = []
    for strategy in args.strategies:
        for seed in range(3):
            started = time.perf_counter()
            model = AntSVC(strategy=strategy, random_state=seed).fit(X[:2000], y[:2000])
            seconds = time.perf_counter() - started
            accuracy = 100 * model.score(X[2000:], y[2000:])
            rows.append((strategy, seed, accuracy, int(model.support_.sum()), seconds))
    table = pd.DataFrame(rows, columns=["strategy", "seed", "accuracy", "columns", "seconds"])
    print_table(table.set_index("strategy"))
    print_table(table.drop(columns="seed").groupby("strategy").mean())


if __name__ == "__main__":
    main()
