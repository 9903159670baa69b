"""Feature selection against its peers, with no bound, scored on rows that none saw."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import runner
import selection_peers as peers
from antlearn import AntSVC
from antlearn._data.encoder import TableEncoder
from datasets import load, parser, print_table

PLAIN = "sonar ionosphere hepatitis heart-statlog colic vote wine musk colon leukemia"
NOISY = "sonar+noise ionosphere+noise heart-statlog+noise wine+noise"
OTHERS = "breast-w credit-a diabetes glass heart-c labor lymphography vehicle"
SUITES = {
    "main": f"{PLAIN} {NOISY}".split(),
    # No design choice was made on these, in this benchmark or any other of selection.
    "confirm": f"{OTHERS} credit-a+noise glass+noise lymphography+noise".split(),
}


def ants(options: dict[str, Any], X: Any, y: Any, X_test: Any, y_test: Any, seed: int) -> Any:
    model, seconds = runner.timed(AntSVC(random_state=seed, **options).fit, X, y)
    return {
        "accuracy": model.score(X_test, y_test),
        "claimed": getattr(model, "estimated_score_", model.best_score_),
        "columns": model.get_support(indices=True).tolist(),
        "evaluations": model.n_evaluations_,
        "seconds": seconds,
    }


def peer(fit: Callable[..., Any], X: Any, y: Any, X_test: Any, y_test: Any, seed: int) -> Any:
    encoder = TableEncoder()
    fitted, seconds = runner.timed(lambda: fit(encoder.fit_transform(X), y, seed))
    return {
        "accuracy": fitted.model.score(encoder.transform(X_test)[:, fitted.given], y_test),
        "claimed": fitted.claimed,
        "columns": np.unique(encoder.sources_[fitted.used]).tolist(),
        "seconds": seconds,
    }


METHODS: dict[str, runner.Method] = {
    "antlearn": partial(ants, {}),
    "classic": partial(ants, {"strategy": "classic"}),
    "tuned-svc": partial(peer, peers.tuned_svc),
    "random-forest": partial(peer, peers.random_forest),
    "f-percentile": partial(peer, peers.percentile),
    "rfecv": partial(peer, peers.rfecv),
    "sequential": partial(peer, peers.sequential),
    "genetic": partial(peer, peers.genetic),
    "optuna": partial(peer, peers.optuna),
}
SLOW = ["classic", "sequential", "genetic", "optuna"]


def stability(subsets: pd.Series, n_columns: int) -> float:
    """The index of Nogueira, Sechidis and Brown (2018): 1 for equal subsets, 0 for random ones."""
    chosen = np.array([np.isin(np.arange(n_columns), subset) for subset in subsets])
    by_chance = chosen.mean() * (1 - chosen.mean())
    return 1 - chosen.var(axis=0, ddof=1).mean() / by_chance if by_chance else np.nan


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--suite", choices=SUITES, default="main")
    runner.add_options(options, METHODS, seeds=3)
    args = options.parse_args()
    results = runner.run(args, "selection", METHODS, SUITES[args.suite], one_seed=SLOW)

    widths = {task: load(args.data, task)[0].shape[1] for task in SUITES[args.suite]}
    results["kept, %"] = 100 * results["columns"].map(len) / results["task"].map(widths)
    results["optimism"] = 100 * (results["claimed"] - results["accuracy"])
    results["accuracy"] *= 100
    results["stability"] = results.groupby(["method", "task", "seed"])["columns"].transform(
        lambda subsets: stability(subsets, widths[subsets.name[1]])
    )
    shown = ["accuracy", "kept, %", "optimism", "stability", "seconds"]
    print_table(runner.mean_over_tasks(results, shown))
    for column in ("accuracy", "seconds"):
        print_table(results.pivot_table(column, "task", "method", sort=False), digits=1)


if __name__ == "__main__":
    main()
