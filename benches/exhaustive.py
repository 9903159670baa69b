"""How near the classic stacking search comes to the best of all its 10,230 configurations."""

import json
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom
from threadpoolctl import threadpool_limits

from antlearn import AntStackingClassifier, Candidate
from antlearn.evaluators import StackingEvaluator
from antlearn.learners import classic_pool
from datasets import load, parser, print_table
from runner import outer_folds
from table2_rivals import accuracy

N_FOLDS = 5


def all_scores(data: Path, task: str, folder: Path) -> np.ndarray:
    """The score of every configuration, best first. Those of each meta-learner are kept."""
    (X, y), pool = load(data, task), classic_pool()
    evaluator = StackingEvaluator(pool, pool, X, y, cv=outer_folds(y, N_FOLDS), scoring=accuracy)
    items = range(len(pool))
    subsets = [subset for size in items for subset in combinations(items, size + 1)]
    scores = []
    for meta, _ in pool:
        path = folder / f"{task}_{meta}.json"
        if not path.exists():
            candidates = [Candidate(subset, {"final_estimator": meta}) for subset in subsets]
            path.write_text(json.dumps([found.score for found in evaluator.evaluate(candidates)]))
        scores += json.loads(path.read_text())
    if failed := np.isnan(scores).sum():
        raise RuntimeError(f"{failed} configurations failed on {task}")
    return np.sort(scores)[::-1]


def search(data: Path, task: str, seed: int, folder: Path) -> dict[str, Any]:
    """One search, on the folds of `all_scores`."""
    path = folder / f"{task}_search_{seed}.json"
    if not path.exists():
        (X, y), pool = load(data, task), classic_pool()
        model = AntStackingClassifier(
            pool, pool, strategy="classic", cv=outer_folds(y, N_FOLDS), random_state=seed
        ).fit(X, y)
        path.write_text(json.dumps({"score": model.best_score_, "tried": model.n_evaluations_}))
    return json.loads(path.read_text())


def best_of_random(scores: np.ndarray, n_tried: int) -> float:
    """The expected best of so many configurations, drawn blindly without replacement."""
    all_missed = hypergeom.pmf(0, len(scores), np.arange(len(scores) + 1), n_tried)
    return float(-np.diff(all_missed) @ scores)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--sets", nargs="+", default=["hepatitis", "heart-statlog", "sonar"])
    options.add_argument("--seeds", type=int, default=10)
    options.add_argument(
        "--results", type=Path, default=Path("results"), help="delete it to measure again"
    )
    args = options.parse_args()
    folder = args.results / "exhaustive"
    folder.mkdir(parents=True, exist_ok=True)
    rows = {}
    for task in args.sets:
        with threadpool_limits(1):
            scores = all_scores(args.data, task, folder)
            runs = pd.DataFrame(search(args.data, task, seed, folder) for seed in range(args.seeds))
        better = runs["score"].map(lambda score, scores=scores: np.sum(scores > score + 1e-12))
        rows[task] = {
            "optimum": 100 * scores[0],
            "ants, mean": 100 * runs["score"].mean(),
            "ants, worst": 100 * runs["score"].min(),
            "found it": f"{sum(better == 0)} of {len(runs)}",
            "median rank": f"{better.median() + 1:g}",
            "tried": round(runs["tried"].mean()),
            "as many at random": 100 * np.mean([best_of_random(scores, n) for n in runs["tried"]]),
            "median of all": 100 * np.median(scores),
        }
    print_table(pd.DataFrame.from_dict(rows, orient="index").rename_axis("set"))


if __name__ == "__main__":
    main()
