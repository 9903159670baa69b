"""Time the native engine against scikit-learn on the same candidates, on one thread."""

import importlib.util
import os
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from antlearn import Candidate, _native
from antlearn._data.encoder import TableEncoder
from antlearn.evaluators import SVCEvaluator
from datasets import load, parser, print_table

SETS = ["sonar", "ionosphere", "credit-g", "vehicle", "madelon", "spambase"]
Method = Callable[[Candidate], float]


def draw_candidates(n_columns: int, count: int) -> list[Candidate]:
    random = np.random.default_rng(0)
    candidates = []
    for _ in range(count):
        size = int(random.integers(5, min(30, n_columns) + 1))
        items = tuple(sorted(random.choice(n_columns, size, replace=False).tolist()))
        C, gamma = 2.0 ** random.uniform(-1, 7), 2.0 ** random.uniform(-3, 1) / size
        candidates.append(Candidate(items, {"C": C, "gamma": gamma}))
    return candidates


def methods(X: np.ndarray, y: np.ndarray, rivals: bool) -> dict[str, Method]:
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))

    def plain(model: type) -> Method:
        return lambda c: cross_val_score(model(**c.params), X[:, c.items], y, cv=splits).mean()

    def precomputed(candidate: Candidate) -> float:
        kernel = rbf_kernel(X[:, candidate.items], gamma=candidate.params["gamma"])
        model = SVC(kernel="precomputed", C=candidate.params["C"])
        return cross_val_score(model, kernel, y, cv=splits).mean()

    def native(path: str) -> Method:
        os.environ["ANTLEARN_SIMD"] = path
        evaluator = SVCEvaluator(X, y, cv=splits, engine="native")
        return lambda candidate: evaluator.evaluate([candidate])[0].score

    found = {"scikit-learn": plain(SVC), "antlearn": native(_native.vector_paths()[0])}
    if "avx2" in _native.vector_paths()[1:]:
        found["antlearn, AVX2"] = native("avx2")
    if rivals:
        found["precomputed"] = precomputed
    if rivals and importlib.util.find_spec("sklearnex"):
        found["intelex"] = plain(importlib.import_module("sklearnex.svm").SVC)
    return found


def measure(found: dict[str, Method], candidates: list[Candidate]) -> dict[str, float]:
    seconds = dict.fromkeys(found, 0.0)
    scores: dict[str, list[float]] = {name: [] for name in found}
    # Methods take turns, so that a noisy spell of the machine slows them all.
    for candidate in candidates:
        for name, method in found.items():
            started = time.perf_counter()
            scores[name].append(method(candidate))
            seconds[name] += time.perf_counter() - started
    reference = seconds.pop("scikit-learn")
    gap = np.abs(np.subtract(scores["antlearn"], scores["scikit-learn"])).mean()
    return {
        "scikit-learn, ms": 1000 * reference / len(candidates),
        **{f"{name}, x": reference / spent for name, spent in seconds.items()},
        "score gap, 1e-3": 1000 * gap,
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--candidates", type=int, default=20)
    options.add_argument("--no-rivals", dest="rivals", action="store_false")
    args = options.parse_args()
    rows = {}
    with threadpool_limits(1):
        for name in [*SETS, "segment"]:
            table, y = load(args.data, name)
            X = TableEncoder().fit_transform(table)
            candidates = draw_candidates(X.shape[1], args.candidates)
            rows[name] = measure(methods(X, y, args.rivals), candidates)
    table = pd.DataFrame(rows).T.rename_axis("data")
    table.loc["geometric mean of the first six"] = np.exp(
        np.log(table.loc[SETS].filter(like=", x")).mean()
    )
    print_table(table)


if __name__ == "__main__":
    main()
