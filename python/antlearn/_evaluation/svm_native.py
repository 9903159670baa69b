"""The Rust engine, and the scoring of what it predicts."""

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from antlearn import _native
from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Floats, Indices
from antlearn._evaluation.failures import failure
from antlearn._evaluation.svm_task import SVMTask, spread_of, step_limit
from antlearn._evaluation.workers import Workers, cluster, count_threads, count_workers


def native_obstacle(task: SVMTask) -> str | None:
    """Why the native engine might not give the reference's score, if it might not."""
    if not task.metric.needs_model:
        return None
    return (
        f"scoring={task.scoring!r} is a plain callable, which may need the fitted model itself. "
        "Wrap a metric in sklearn.metrics.make_scorer, or use engine='auto'"
    )


class NativeEngine:
    """Holds the threads' kernel memory, and the layout of each task that it has met."""

    def __init__(self, X: Floats, cache_size: float, n_jobs: int | None) -> None:
        self._arguments = (X, cache_size, n_jobs)
        self._X = X
        self._workers = Workers(n_jobs)
        self._core = _native.Engine(count_threads(n_jobs), int(cache_size * 2**20))
        self._layouts: WeakKeyDictionary[SVMTask, _Classes | _Amounts] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def evaluate(self, task: SVMTask, candidates: Sequence[Candidate]) -> list[Evaluation]:
        if cluster() is None:
            return self.evaluate_here(task, candidates)
        # A few candidates a job, since one may take less time than its message.
        _, cache_size, n_jobs = self._arguments
        size = max(1, len(candidates) // (2 * count_workers(n_jobs)))
        jobs = [(candidates[at : at + size], cache_size) for at in range(0, len(candidates), size)]
        batches = self._workers.map(_on_a_worker, (self._X, task), jobs)
        return [result for batch in batches for result in batch]

    def evaluate_here(self, task: SVMTask, candidates: Sequence[Candidate]) -> list[Evaluation]:
        if task not in self._layouts:
            self._layouts[task] = _Amounts(task) if task.target.classes is None else _Classes(task)
        layout, limit = self._layouts[task], step_limit(len(self._X))
        trials = [(each.items, *layout.parameters(each.params)) for each in candidates]
        outcomes = self._core.cross_validate(self._X, layout.plan, trials, task.weigh, limit)
        return [
            failure(ValueError(each)) if isinstance(each, str) else _evaluation(task, layout, *each)
            for each in outcomes
        ]


class _Classes:
    """A task's folds as Rust wants them, and where each fold lies in the arrays that it returns."""

    def __init__(self, task: SVMTask) -> None:
        target, codes = task.target, task.target.codes
        self.plan = _native.Plan(codes.tolist(), _plain_splits(task), task.one_vs_rest)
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

    def parameters(self, params: Mapping[str, Any]) -> tuple[float, float, float]:
        return params.get("C", 1.0), params["gamma"], 0.0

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


class _Amounts:
    """The same for a regression. Rust works in single precision, so it gets a standardised y."""

    def __init__(self, task: SVMTask) -> None:
        y, self._tests = task.target.y, [test for _, test in task.splits]
        self._mean, self._unit = float(np.median(y)), spread_of(y)
        standardised = (y - self._mean) / self._unit
        self.plan = _native.Plan.regression(standardised.tolist(), _plain_splits(task))

    def parameters(self, params: Mapping[str, Any]) -> tuple[float, float, float]:
        return params["C"] / self._unit, params["gamma"], params["epsilon"] / self._unit

    def split(self, codes: Indices, margins: Floats, decisions: Floats) -> list[FoldPredictions]:
        ends = np.cumsum([len(test) for test in self._tests])
        amounts = np.split(self._mean + self._unit * decisions, ends[:-1])
        return [
            FoldPredictions(test, None, {"predict": own})
            for test, own in zip(self._tests, amounts, strict=True)
        ]


def _plain_splits(task: SVMTask) -> list[tuple[list[int], list[float], list[int]]]:
    return [(a.tolist(), task.costs(a).tolist(), b.tolist()) for a, b in task.splits]


def _on_a_worker(
    X: Floats, task: SVMTask, job: tuple[Sequence[Candidate], float]
) -> list[Evaluation]:
    candidates, cache_size = job
    engine = NativeEngine(np.require(X, requirements=["F", "A"]), cache_size, 1)
    return engine.evaluate_here(task, candidates)


def _evaluation(
    task: SVMTask,
    layout: _Classes | _Amounts,
    codes: Indices,
    margins: Floats,
    decisions: Floats,
    weights: Floats,
) -> Evaluation:
    folds = layout.split(codes, margins, decisions)
    try:
        if task.metric.is_accuracy:
            # Rounded, so that equal counts of errors tie whichever rows they fall on.
            score = round(float(task.row_shares[codes == task.test_codes].sum()), 14)
        else:
            score = float(np.mean([task.score(fold) for fold in folds]))
    except Exception as error:
        return failure(error)
    result = Evaluation(score, weights.tolist() if task.weigh else None, predictions=folds)
    return task.with_losses(result)
