"""Whole default fits: on both engines, on two threads, and on tall and wide tables."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from antlearn import AntSVC
from antlearn._data.encoder import TableEncoder
from antlearn.evaluators import SVCEvaluator
from datasets import load, parser, print_table
from engine import draw_candidates

SHAPES = [(2_000, 100), (20_000, 100), (200, 10_000), (200, 100_000)]


def fit(X: Any, y: Any, **options: Any) -> tuple[AntSVC, float]:
    started = time.perf_counter()
    return AntSVC(random_state=0, **options).fit(X, y), time.perf_counter() - started


def engines(data: Path) -> pd.DataFrame:
    rows = {}
    for name in ("sonar", "credit-g"):
        (ours, native), (theirs, reference) = (
            fit(*load(data, name), engine=engine) for engine in ("native", "sklearn")
        )
        rows[name] = {
            "native, s": native,
            "sklearn, s": reference,
            "speed-up": reference / native,
            "evaluations": f"{ours.n_evaluations_} and {theirs.n_evaluations_}",
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("data")


def threads(data: Path) -> pd.DataFrame:
    """One and two threads take turns three times, and the fastest of each counts."""
    rows = {}
    for name in ("sonar", "credit-g", "vehicle"):
        table, y = load(data, name)
        X = TableEncoder().fit_transform(table)
        candidates = draw_candidates(X.shape[1], 300)
        seconds, answers = np.zeros((3, 2, 2)), set()
        for turn, n_jobs in np.ndindex(3, 2):
            evaluator, started = SVCEvaluator(X, y, n_jobs=n_jobs + 1), time.perf_counter()
            scores = [each.score for each in evaluator.evaluate(candidates)]
            seconds[turn, n_jobs, 0] = time.perf_counter() - started
            model, seconds[turn, n_jobs, 1] = fit(table, y, n_jobs=n_jobs + 1)
            answers.add((*scores, *model.history_["score"]))
        one, two = seconds.min(axis=0)
        rows[name] = [*(one / two), len(answers) == 1]
    columns = ["300 candidates, x", "whole fit, x", "identical"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("data")


def one_size(n_rows: int, n_columns: int) -> dict[str, Any]:
    """Five columns matter, and one pair of them as a product."""
    X = np.random.default_rng(0).standard_normal((n_rows, n_columns))
    model, seconds = fit(X, X[:, :3].sum(axis=1) + X[:, 3] * X[:, 4] > 0)
    return {
        "rows": n_rows,
        "columns": n_columns,
        "X, MB": round(X.nbytes / 2**20),
        "seconds": seconds,
        "peak, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "kept": int(model.support_.sum()),
        "of the 5": int(model.support_[:5].sum()),
    }


def sizes(data: Path) -> pd.DataFrame:
    """Each in a new process, so that the peak is its own. It includes Python and X."""
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("forkserver"), max_tasks_per_child=1
    ) as pool:
        return pd.DataFrame(pool.map(one_size, *zip(*SHAPES, strict=True))).set_index("rows")


def main() -> None:
    parts = {part.__name__: part for part in (engines, threads, sizes)}
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    args = options.parse_args()
    for name in args.parts:
        print_table(parts[name](args.data))


if __name__ == "__main__":
    main()
