"""The Rust engine, and the scoring of what it predicts."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from antlearn import _native
from antlearn._candidate import Candidate, Evaluation, failure
from antlearn._fitting import score_weighted
from antlearn._types import Array, Floats, Indices
from antlearn._workers import Workers, cluster, count_threads, count_workers
from antlearn.evaluators._margins import graded
from antlearn.evaluators._svc_task import SVCTask, step_limit

#: About how long one call into Rust should take. A search can stop only between calls.
_SECONDS_A_CALL = 0.2


def native_obstacle(task: SVCTask) -> str | None:
    """Why the native engine might not give the reference's score, if it might not."""
    if isinstance(task.scorer, type(get_scorer("accuracy"))):
        return None
    return (
        f"scoring={task.scoring!r} is a plain callable, which may need the fitted SVC itself. "
        "Wrap a metric in sklearn.metrics.make_scorer, or use engine='auto'"
    )


class NativeEngine:
    """Holds the threads' kernel memory, and the layout of each task that it has met."""

    def __init__(self, X: Floats, cache_size: float, n_jobs: int | None) -> None:
        self._arguments = (X, cache_size, n_jobs)
        self._X = X
        self._workers = Workers(n_jobs)
        self._n_threads = count_threads(n_jobs)
        self._core = _native.Engine(self._n_threads, int(cache_size * 2**20))
        self._layouts: WeakKeyDictionary[SVCTask, tuple[_native.Plan, Indices]]
        self._layouts = WeakKeyDictionary()
        self._per_thread = 1

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def stream(
        self, task: SVCTask, candidates: Sequence[Candidate]
    ) -> Generator[Evaluation, None, None]:
        if cluster() is None:
            yield from self._here(task, candidates)
            return
        # A few candidates a job, since one may take less time than its message.
        _, cache_size, n_jobs = self._arguments
        size = max(1, len(candidates) // (2 * count_workers(n_jobs)))
        jobs = [(candidates[at : at + size], cache_size) for at in range(0, len(candidates), size)]
        with closing(self._workers.map(_on_a_worker, (self._X, task), jobs)) as results:
            for batch in results:
                yield from batch

    def _here(
        self, task: SVCTask, candidates: Sequence[Candidate]
    ) -> Generator[Evaluation, None, None]:
        if task not in self._layouts:
            codes = task.target.codes
            folds = [(a.tolist(), task.costs(a).tolist(), b.tolist()) for a, b in task.splits]
            plan = _native.Plan(codes.tolist(), folds, task.one_vs_rest)
            self._layouts[task] = plan, codes[task.test_rows]
        plan, truth = self._layouts[task]
        trials = [(c.items, c.params.get("C", 1.0), c.params["gamma"]) for c in candidates]
        while trials:
            count = self._per_thread * self._n_threads
            batch, trials = trials[:count], trials[count:]
            started = time.perf_counter()
            limit = step_limit(len(self._X))
            outcomes = self._core.cross_validate(self._X, plan, batch, task.weigh, limit)
            each = (time.perf_counter() - started) / -(-len(batch) // self._n_threads)
            fitting = int(_SECONDS_A_CALL / max(each, 1e-6))
            self._per_thread = max(1, min(fitting, 8 * self._per_thread, 256))
            for outcome in outcomes:
                if isinstance(outcome, str):
                    yield failure(ValueError(outcome))
                else:
                    yield _evaluation(task, truth, *outcome)


def _on_a_worker(
    X: Floats, task: SVCTask, job: tuple[Sequence[Candidate], float]
) -> list[Evaluation]:
    candidates, cache_size = job
    engine = NativeEngine(np.require(X, requirements=["F", "A"]), cache_size, 1)
    return list(engine._here(task, candidates))


def _evaluation(
    task: SVCTask,
    truth: Indices,
    predictions: Indices,
    margins: Floats,
    decisions: Floats,
    weights: Floats,
) -> Evaluation:
    try:
        if task.scoring in (None, "accuracy"):
            # Rounded, so that equal counts of errors tie whichever rows they fall on.
            score = round(float(task.row_shares[predictions == truth].sum()), 14)
        else:
            score = _apply_scorer(task, predictions, decisions)
    except Exception as error:
        return failure(error)
    result = Evaluation(score, weights.tolist() if task.weigh else None)
    return graded(result, margins, task.loss_shares) if task.grade else result


def _apply_scorer(task: SVCTask, predictions: Indices, decisions: Floats) -> float:
    target, scores = task.target, []
    labels = np.asarray(target.classes)[predictions]
    for train, test in task.splits:
        classes = np.unique(target.y[train])
        shape = (len(test),) if len(classes) == 2 else (len(test), len(classes))
        fold_labels, labels = np.split(labels, [len(test)])
        fold_decisions, decisions = np.split(decisions, [int(np.prod(shape))])
        model = _Answers(classes, fold_labels, fold_decisions.reshape(shape))
        weights = target.weights_of(test)
        scores.append(score_weighted(task.scorer, model, test, target.y[test], weights))
    return float(np.mean(scores))


class _Answers(ClassifierMixin, BaseEstimator):
    """Stands before a scorer in place of the SVC of one fold."""

    def __init__(self, classes: Array, labels: Array, decisions: Floats) -> None:
        self.classes_ = self.classes = classes
        self.labels = labels
        self.decisions = decisions

    def predict(self, X: object) -> Array:
        return self.labels

    def decision_function(self, X: object) -> Floats:
        return self.decisions
