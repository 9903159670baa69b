"""Fitting the members of a stack: on folds, and at the end on all rows."""

import copy
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import starmap
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR

from antlearn._data.inputs import take_rows
from antlearn._data.samples import sample_rows
from antlearn._data.target import Target
from antlearn._scoring.metric import resolve_scoring
from antlearn._search.candidate import Candidate
from antlearn._search.executor import Executor, interruptibly
from antlearn._search.failures import without_frames
from antlearn._stacking import constants
from antlearn._stacking.defaults import defaults_for
from antlearn._stacking.fold_averages import averaged
from antlearn._stacking.members import Traits, as_default_member, member_predictions, route_params
from antlearn._svm.native import NativeEngine
from antlearn._types import Estimator, Floats, Indices, Split, Table
from antlearn._wrapped.fitting import unfitted_copy
from antlearn._wrapped.routing import fit_estimator

Steps = list[tuple[str, Estimator]]


class _Job(NamedTuple):
    """One fit of one member, as it is sent to a worker."""

    member: Estimator
    train: Indices
    test: Indices
    traits: Traits
    #: Maps each parameter of the stack's `fit` that is for this member to the member's name for it.
    params: Mapping[str, str]
    #: The preprocessed training rows and then test rows, or None if the member takes X itself.
    table: Floats | Exception | None = None


@dataclass(frozen=True)
class _Prepared:
    """Some fitted steps, and what they make of a fold's training rows and then its test rows."""

    steps: Steps
    table: Table


class MemberFits:
    """Fits the members, and shares their preprocessing. An `item` is a position in the pool."""

    def __init__(
        self,
        members: Mapping[str, Estimator],
        traits: Sequence[Traits],
        X: Table,
        target: Target,
        splits: list[Split],
        executor: Executor,
        more_rows: Sequence[Indices] = (),
    ) -> None:
        """Take in `more_rows` a larger training set for each fold, for members that afford it."""
        self._more_rows = more_rows
        self._members, self._traits = list(members.values()), traits
        self._params = route_params(members, target.params)
        self._X, self._target, self._splits, self._executor = X, target, splits, executor
        self._prepared: dict[tuple[object, ...], _Prepared] = {}
        self._kept: dict[tuple[int, int], Estimator] = {}

    def on(self, splits: list[Split]) -> "MemberFits":
        """Return the same members, to be fitted on other folds."""
        other = copy.copy(self)
        vars(other).update(_splits=splits, _more_rows=(), _prepared={}, _kept={})
        return other

    def predict(
        self, asked: Sequence[tuple[int, int]]
    ) -> Generator[Floats | Exception, None, None]:
        """Fit each pair of an item and a fold, and yield its test predictions or its error."""
        heads = []

        def job(item: int, fold: int) -> _Job:
            train, test = self._splits[fold]
            if self._more_rows and self._traits[item].takes_more_rows:
                train = self._more_rows[fold]
            found, head = self._job(item, fold, train, test)
            heads.append(head)
            return found

        shared = self._X, self._target
        with closing(self._executor.map(_predict_fold, shared, starmap(job, asked))) as results:
            for at, (predictions, fitted) in enumerate(results):
                if fitted is not None:
                    self._kept[asked[at]] = self._whole(asked[at][0], heads[at], fitted)
                yield predictions

    def average(self, item: int) -> Estimator:
        """Return the mean of a member's fits on the folds. After a resume, it fits them again."""
        asked = [(item, fold) for fold in range(len(self._splits))]
        for result in self.predict([each for each in asked if each not in self._kept]):
            if isinstance(result, Exception):
                raise result
        return averaged([self._kept[each] for each in asked], self._target.task)

    def refit(self, items: Sequence[int], rows: Indices, seed: int) -> list[Estimator]:
        """Fit some members on these rows, or on as many as their traits allow."""
        target, jobs, heads = self._target, [], []
        self._prepared.clear()
        for item in items:
            job, head = self._job(item, -1, rows, rows[:0])
            if isinstance(job.table, Exception):
                raise job.table
            if len(rows) > (most := self._traits[item].most_rows):
                kept = np.searchsorted(rows, sample_rows(rows, target, int(most), seed, least=1))
                table = None if job.table is None else job.table[kept]
                job = job._replace(train=rows[kept], table=table)
            jobs.append(job)
            heads.append(head)
        fitted = self._executor.map(_fit, (self._X, target), jobs)
        return list(starmap(self._whole, zip(items, heads, fitted, strict=True)))

    def _whole(self, item: int, head: Steps, fitted: Estimator) -> Estimator:
        """Join the fitted shared steps and the fitted rest of a member into one estimator."""
        if not head:
            return fitted
        last = self._members[item].steps[-1][0], fitted
        return Pipeline([*head, *(fitted.steps if isinstance(fitted, Pipeline) else [last])])

    def _job(self, item: int, fold: int, train: Indices, test: Indices) -> tuple[_Job, Steps]:
        """Return the job for a member and a fold, and the fitted shared steps that it skips."""
        member, traits = self._members[item], self._traits[item]
        if not (traits.is_ours and isinstance(member, Pipeline)):
            return _Job(member, train, test, traits, self._params[item]), []
        n_shared = sum(name in constants.SHARED_STEPS for name, _ in member.steps)
        rest = member[n_shared:] if n_shared + 1 < len(member) else member[-1]
        try:
            found = self._prepare(member.steps[:n_shared], fold, train, test)
        except Exception as error:
            return _Job(rest, train, test, traits, {}, without_frames(error)), []
        return _Job(rest, train, test, traits, {}, found.table), found.steps

    def _prepare(self, steps: Steps, fold: int, train: Indices, test: Indices) -> _Prepared:
        """Fit shared steps on a fold, or reuse them. A full cache drops its largest tables."""
        if not steps:
            return _Prepared([], take_rows(self._X, np.concatenate([train, test])))
        key = (fold, *(name for name, _ in steps))
        if (found := self._prepared.get(key)) is None:
            before = self._prepare(steps[:-1], fold, train, test)
            name, step = steps[-1]
            y = self._target.y[train]
            step, table = interruptibly(_transform, clone(step), before.table, y)
            found = _Prepared([*before.steps, (name, step)], table)
        self._prepared[key] = found
        while sum(each.table.nbytes for each in self._prepared.values()) > constants.SHARED_BYTES:
            largest = max(self._prepared, key=lambda each: self._prepared[each].table.nbytes)
            del self._prepared[largest]
        return found


def _transform(step: Estimator, table: Table, y: Floats) -> tuple[Estimator, Floats]:
    with as_default_member(True):
        step.fit(take_rows(table, np.arange(len(y))), y)
        return step, np.asfortranarray(step.transform(table))


def _fit(X: Table, target: Target, job: _Job) -> Estimator:
    part = take_rows(X, job.train) if job.table is None else np.asarray(job.table)[: len(job.train)]
    # The options of our members assume weights with a mean of 1.
    own = (target.with_unit_weights() if job.traits.is_ours else target).take(job.train)
    with as_default_member(job.traits.is_quiet):
        params = {job.params[key]: value for key, value in own.params.items() if key in job.params}
        return fit_estimator(unfitted_copy(job.member), part, replace(own, params=params))


def _predict_fold(X: Table, target: Target, job: _Job) -> tuple[Floats | Exception, Estimator]:
    """Run a job. Return its test predictions or error, and the model if it will be averaged."""
    if isinstance(job.table, Exception):
        return job.table, None
    try:
        if job.table is None:
            part = take_rows(X, job.test)
        elif isinstance(job.member, SVC | SVR) and job.member.kernel == "rbf":
            return _predict_natively(job.table, target, job), None
        else:
            part = job.table[len(job.train) :]
        fitted = _fit(X, target, job)
        with as_default_member(job.traits.is_quiet):
            said = member_predictions(fitted, part, target.task)
        return said, fitted if job.traits.is_averaged else None
    except Exception as error:
        return without_frames(error), None


def _predict_natively(table: Floats, target: Target, job: _Job) -> Floats:
    """Fit an RBF machine on the native engine, and return what `member_predictions` would."""
    own = target.with_unit_weights().take(np.concatenate([job.train, job.test]))
    train, test = np.split(np.arange(len(table)), [len(job.train)])
    scoring = resolve_scoring(None, None, own, prefer_sklearn=False)
    setup = defaults_for(own.task).svm_setup(own, [(train, test)], scoring)
    params = {name: getattr(job.member, name) for name in setup.PARAMETERS}
    asked = Candidate(tuple(range(table.shape[1])), params)
    engine = NativeEngine(np.require(table, requirements=["F", "A"]), constants.SVM_CACHE_SIZE, 1)
    [result] = engine.evaluate_here(setup, [asked])
    if result.error or not result.predictions:
        raise result.error or ValueError("the machine gave no predictions")
    return own.task.expected_in(result.predictions[0])
