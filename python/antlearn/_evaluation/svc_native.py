"""The Rust engine, and the scoring of what it predicts."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from antlearn import _native
from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Floats, Indices
from antlearn._evaluation.failures import failure
from antlearn._evaluation.margins import with_margin_losses
from antlearn._evaluation.svc_task import SVCTask, step_limit
from antlearn._evaluation.workers import Workers, cluster, count_threads, count_workers


def native_obstacle(task: SVCTask) -> str | None:
    """Why the native engine might not give the reference's score, if it might not."""
    if not task.metric.needs_model:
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
        self._core = _native.Engine(count_threads(n_jobs), int(cache_size * 2**20))
        self._layouts: WeakKeyDictionary[SVCTask, _Layout] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def evaluate(self, task: SVCTask, candidates: Sequence[Candidate]) -> list[Evaluation]:
        if cluster() is None:
            return self.evaluate_here(task, candidates)
        # A few candidates a job, since one may take less time than its message.
        _, cache_size, n_jobs = self._arguments
        size = max(1, len(candidates) // (2 * count_workers(n_jobs)))
        jobs = [(candidates[at : at + size], cache_size) for at in range(0, len(candidates), size)]
        batches = self._workers.map(_on_a_worker, (self._X, task), jobs)
        return [result for batch in batches for result in batch]

    def evaluate_here(self, task: SVCTask, candidates: Sequence[Candidate]) -> list[Evaluation]:
        if task not in self._layouts:
            self._layouts[task] = _Layout(task)
        layout, limit = self._layouts[task], step_limit(len(self._X))
        trials = [(c.items, c.params.get("C", 1.0), c.params["gamma"]) for c in candidates]
        outcomes = self._core.cross_validate(self._X, layout.plan, trials, task.weigh, limit)
        return [
            failure(ValueError(each)) if isinstance(each, str) else _evaluation(task, layout, *each)
            for each in outcomes
        ]


class _Layout:
    """A task's folds as Rust wants them, and where each fold lies in the arrays that it returns."""

    def __init__(self, task: SVCTask) -> None:
        target, codes = task.target, task.target.codes
        splits = [(a.tolist(), task.costs(a).tolist(), b.tolist()) for a, b in task.splits]
        self.plan = _native.Plan(codes.tolist(), splits, task.one_vs_rest)
        self.truth = codes[task.test_rows]
        self._labels = np.asarray(target.classes)
        self._folds = []
        row = value = margin = 0
        for train, test in task.splits:
            classes = np.unique(target.y[train])
            shape = (len(test),) if len(classes) == 2 else (len(test), len(classes))
            rows, values = slice(row, row + len(test)), slice(value, value + int(np.prod(shape)))
            margins = slice(margin, margin + len(test) * len(classes))
            self._folds.append((test, classes, rows, values, shape, margins))
            row, value, margin = rows.stop, values.stop, margins.stop

    def split(self, codes: Indices, margins: Floats, decisions: Floats) -> list[FoldPredictions]:
        labels = self._labels[codes]
        return [
            FoldPredictions(
                test,
                classes,
                {"predict": labels[rows], "decision_function": decisions[values].reshape(shape)},
                margins[own].reshape(len(test), -1),
            )
            for test, classes, rows, values, shape, own in self._folds
        ]


def _on_a_worker(
    X: Floats, task: SVCTask, job: tuple[Sequence[Candidate], float]
) -> list[Evaluation]:
    candidates, cache_size = job
    engine = NativeEngine(np.require(X, requirements=["F", "A"]), cache_size, 1)
    return engine.evaluate_here(task, candidates)


def _evaluation(
    task: SVCTask,
    layout: _Layout,
    codes: Indices,
    margins: Floats,
    decisions: Floats,
    weights: Floats,
) -> Evaluation:
    folds = layout.split(codes, margins, decisions)
    try:
        if task.scoring in (None, "accuracy"):
            # Rounded, so that equal counts of errors tie whichever rows they fall on.
            score = round(float(task.row_shares[codes == layout.truth].sum()), 14)
        else:
            score = task.metric.mean_score(folds)
    except Exception as error:
        return failure(error)
    result = Evaluation(score, weights.tolist() if task.weigh else None, predictions=folds)
    return with_margin_losses(result, task.target.y, task.loss_shares) if task.margins else result
