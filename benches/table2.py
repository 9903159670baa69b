"""Table 2 of Chen and Wong (2011), with ten-fold cross-validation around each whole search."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

import runner
import table2_rivals as rivals
from antlearn import AntStackingClassifier
from antlearn.learners import classic_pool
from datasets import PAPER_SETS, parser, print_table

#: WEKA's AdaBoost misses the paper's figure on these files, so they may be other editions.
DOUBTFUL = ["balance-scale", "breast-w", "colic", "credit-a", "glass", "heart-c"]
ANTS = "aco_stacking"


def ants(X: Any, y: Any, X_test: Any, y_test: Any, seed: int) -> dict[str, Any]:
    model = AntStackingClassifier(
        classic_pool(), classic_pool(), strategy="classic", random_state=seed
    )
    predicted, seconds = runner.timed(lambda: model.fit(X, y).predict(X_test))
    return {
        "correct": int(np.sum(predicted == y_test)),
        "rows": len(y_test),
        "seconds": seconds,
        "claimed": model.best_score_,
        "members": model.selected_,
        "evaluations": model.n_evaluations_,
    }


def rival(method: Callable[..., Any], X: Any, y: Any, X_test: Any, y_test: Any, seed: int) -> Any:
    predicted, seconds = runner.timed(method, X, y, X_test, seed)
    return {"correct": int(np.sum(predicted == y_test)), "rows": len(y_test), "seconds": seconds}


METHODS: dict[str, runner.Method] = {
    "bagging": partial(rival, rivals.bagging),
    "adaboost": partial(rival, rivals.adaboost),
    "random_forest": partial(rival, rivals.random_forest),
    "stacking_c": partial(rival, rivals.stacking_c),
    "ga_ensemble": partial(rival, rivals.ga_ensemble),
    ANTS: ants,
}


def summary(accuracy: pd.DataFrame) -> pd.DataFrame:
    """The means of each method, and how ACO-Stacking fares against it."""
    comparable = accuracy[~accuracy.index.isin(DOUBTFUL)]
    rows = {
        f"mean of {len(accuracy)}": accuracy.mean(),
        f"mean of {len(comparable)} comparable": comparable.mean(),
    }
    if ANTS in accuracy:
        leads = accuracy.drop(columns=ANTS).rsub(accuracy[ANTS], axis=0).round(8)
        rows["win/tie/loss"] = leads.apply(
            lambda lead: f"{sum(lead > 0)}/{sum(lead == 0)}/{sum(lead < 0)}"
        )
        rows["RAI, %"] = 100 * leads.div(accuracy[ANTS], axis=0).sum()  # Eq. 3
        rows["Wilcoxon p"] = leads.apply(lambda lead: wilcoxon(lead).pvalue if lead.any() else 1.0)
    return pd.DataFrame(rows, index=accuracy.columns).astype(object).fillna("").T


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--paper", type=Path, help="the paper's table: a CSV of `dataset` and each method"
    )
    options.add_argument("--sets", nargs="+", default=PAPER_SETS, choices=PAPER_SETS)
    runner.add_options(options, METHODS, seeds=1)
    args = options.parse_args()
    paper = args.paper and pd.read_csv(args.paper, index_col="dataset").loc[args.sets, args.methods]
    results = runner.run(args, "table2", METHODS, args.sets, n_folds=10)

    totals = results.groupby(["task", "method"], sort=False)[["correct", "rows"]].sum()
    accuracy = (100 * totals["correct"] / totals["rows"]).unstack()[args.methods]
    table = pd.concat([accuracy, summary(accuracy)])
    if paper is not None:
        print("In brackets: the paper's accuracies, and what follows from them.\n")
        table = table.combine(pd.concat([paper, summary(paper)]), _beside).loc[table.index]
    print_table(table.rename_axis("set"))
    print_table(results.groupby("method", sort=False)[["seconds"]].sum(), digits=0)

    if ANTS in args.methods:
        searches = results[results["method"] == ANTS]
        searches = searches.assign(
            claimed=100 * searches["claimed"], members=searches["members"].map(len)
        )
        details = searches.groupby("task")[["claimed", "members", "evaluations", "seconds"]].mean()
        details.insert(0, "unseen rows", accuracy[ANTS])
        if paper is not None:
            details.insert(0, "paper", paper[ANTS])
        details.loc["mean"] = details.mean()
        print_table(details.rename(columns={"claimed": "own score"}).rename_axis("set"))


def _beside(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    def text(value: Any) -> str:
        return value if isinstance(value, str) else f"{value:.2f}"

    return ours.combine(theirs, lambda a, b: text(a) and f"{text(a)} ({text(b)})")


if __name__ == "__main__":
    main()
