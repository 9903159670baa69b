"""The Rust engine, and the scoring of what it predicts."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from antlearn import _native
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.executor import Executor, count_threads, count_workers
from antlearn._search.failures import failure
from antlearn._svm.setup import NativeLayout, SVMSetup, step_limit
from antlearn._types import Floats, Indices


def native_obstacle(setup: SVMSetup) -> str | None:
    """Return why the native engine might not give the reference's score, or None if it will."""
    if not setup.metric.needs_model:
        return None
    return (
        f"scoring={setup.scoring!r} is a plain callable, which may need the fitted model itself. "
        "Wrap a metric in sklearn.metrics.make_scorer, or use engine='auto'"
    )


class NativeEngine:
    """Holds the threads' kernel memory, and the layout of each setup that it has met."""

    def __init__(self, X: Floats, cache_size: float, n_jobs: int | None) -> None:
        self._arguments = (X, cache_size, n_jobs)
        self._X = X
        self._executor = Executor(n_jobs)
        self._core = _native.Engine(count_threads(n_jobs), int(cache_size * 2**20))
        self._layouts: WeakKeyDictionary[SVMSetup, NativeLayout] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def evaluate(self, setup: SVMSetup, candidates: Sequence[Candidate]) -> list[Evaluation]:
        if not self._executor.is_remote:
            return self.evaluate_here(setup, candidates)
        # A few candidates a job, since one may take less time than its message.
        _, cache_size, n_jobs = self._arguments
        size = max(1, len(candidates) // (2 * count_workers(n_jobs)))
        jobs = [(candidates[at : at + size], cache_size) for at in range(0, len(candidates), size)]
        batches = self._executor.map(_on_a_worker, (self._X, setup), jobs)
        return [result for batch in batches for result in batch]

    def evaluate_here(self, setup: SVMSetup, candidates: Sequence[Candidate]) -> list[Evaluation]:
        if setup not in self._layouts:
            self._layouts[setup] = setup.native_layout()
        layout, limit = self._layouts[setup], step_limit(len(self._X))
        trials = [(each.items, *layout.parameters(each.params)) for each in candidates]
        outcomes = self._core.cross_validate(
            self._X, layout.plan, trials, setup.with_importances, limit
        )
        return [
            failure(ValueError(each))
            if isinstance(each, str)
            else _evaluation(setup, layout, *each)
            for each in outcomes
        ]


def _on_a_worker(
    X: Floats, setup: SVMSetup, job: tuple[Sequence[Candidate], float]
) -> list[Evaluation]:
    candidates, cache_size = job
    engine = NativeEngine(np.require(X, requirements=["F", "A"]), cache_size, 1)
    return engine.evaluate_here(setup, candidates)


def _evaluation(
    setup: SVMSetup,
    layout: NativeLayout,
    codes: Indices,
    margins: Floats,
    decisions: Floats,
    weights: Floats,
) -> Evaluation:
    folds = layout.folds(codes, margins, decisions)
    try:
        score = layout.score(codes, folds)
    except Exception as error:
        return failure(error)
    importances = weights.tolist() if setup.with_importances else None
    return Evaluation(score, importances, predictions=folds)
