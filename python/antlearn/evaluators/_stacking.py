"""Cross-validation of stacks, over cached out-of-fold predictions."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_regressor

from antlearn._candidate import Candidate, Evaluation
from antlearn._data.inputs import Target, as_table, check_target, take_rows
from antlearn._data.splits import make_splits, shuffled_folds, usable
from antlearn._fitting import Scorer, fit_weighted, make_scorer, score_weighted
from antlearn._stacking.members import Named, adapt_to, check_named, opinions
from antlearn._types import Estimator, Floats, Indices, Split, Table
from antlearn._workers import spread
from antlearn.evaluators._base import BaseEvaluator, check_items, failure


class StackingEvaluator(BaseEvaluator):
    """Score subsets of a pool, each under a meta-learner.

    A member is fitted once for each fold, when a candidate first wants it. After that a candidate
    costs only its meta-learner, which is scored on rows that it was not fitted on. A candidate
    names its meta-learner in ``params["final_estimator"]``. Without one it gets the first.

    Parameters
    ----------
    estimators : list of (str, estimator)
        The pool: all classifiers, or all regressors.
    final_estimators : list of (str, estimator)
        The meta-learners.
    X : array-like or frame of shape (n_samples, n_features)
        The table.
    y : array-like of shape (n_samples,)
        The target.
    cv : int, splitter or iterable of splits, default=5
        A number means shuffled folds that are stratified and keep groups whole.
    scoring : str or callable, optional
        Accuracy or R^2 by default. It is given the meta-learner and its inputs.
    groups, sample_weight : array-like of shape (n_samples,), optional
        Groups go to the splitter, and weights to the scorer and the fits that take them.
    n_jobs : int, optional
        The fits made at once.
    random_state : int, default=0
        Shuffles the folds when `cv` is a number, and seeds the estimators that have no seed.
    """

    def __init__(
        self,
        estimators: Named,
        final_estimators: Named,
        X: Table,
        y: ArrayLike,
        *,
        cv: Any = 5,
        scoring: Any = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self._X = as_table(X, accept_sparse=True)
        classify = not (final_estimators and is_regressor(final_estimators[0][1]))
        members = check_named("estimators", estimators, random_state, classify=classify)
        self._members = adapt_to(self._X, members)
        self._metas = check_named(
            "final_estimators", final_estimators, random_state, classify=classify
        )
        self._target = check_target(
            self._X.shape[0], y, classify=classify, groups=groups, sample_weight=sample_weight
        )
        self._splits = make_splits(cv, self._X, self._target, random_state)
        self._level = _MetaLevel.over(
            self._splits,
            self._target,
            make_scorer(scoring, "accuracy" if classify else "r2"),
            random_state,
        )
        self._n_jobs = n_jobs
        #: Each member's out-of-fold opinions, fold after fold, or why it has none.
        self._cache: dict[int, Floats | Exception] = {}

    def _train(self, items: Iterable[int]) -> Generator[int, None, None]:
        """Fit the members that are not cached yet, and yield each item once it is."""
        wanted = list(dict.fromkeys(items))
        pool = list(self._members.values())
        new = [item for item in wanted if item not in self._cache]
        jobs = [(pool[item], self._target, split) for item in new for split in self._splits]
        with closing(spread(_fit_fold, self._X, jobs, self._n_jobs)) as results:
            for item in wanted:
                if item in new:
                    folds = [next(results) for _ in self._splits]
                    errors = [fold for fold in folds if isinstance(fold, Exception)]
                    arrays = [fold for fold in folds if not isinstance(fold, Exception)]
                    self._cache[item] = errors[0] if errors else np.concatenate(arrays)
                yield item

    def _inputs(self, items: Sequence[int]) -> Floats | Exception:
        """The meta-learner's table, or the error of a member."""
        columns = []
        for item in self._train(items):
            if isinstance(cached := self._cache[item], Exception):
                return cached
            columns.append(cached)
        return np.hstack(columns)

    def _meta(self, candidate: Candidate) -> Estimator:
        name = candidate.params.get("final_estimator") or next(iter(self._metas))
        if name not in self._metas:
            raise ValueError(f"final_estimator={name!r} must be one of {list(self._metas)}")
        return self._metas[name]

    def _stream(self, candidates: Sequence[Candidate]) -> Generator[Evaluation, None, None]:
        check_items(candidates, len(self._members))
        for candidate in candidates:
            meta, inputs = self._meta(candidate), self._inputs(candidate.items)
            if isinstance(inputs, Exception):
                yield failure(inputs)
            else:
                yield self._level.cross_validate(meta, inputs)


@dataclass(frozen=True)
class _MetaLevel:
    """The rows that meta-learners see: every fold's test rows, fold after fold."""

    rows: Indices
    target: Target
    splits: list[Split]
    scorer: Scorer

    @classmethod
    def over(cls, splits: list[Split], target: Target, scorer: Scorer, seed: int) -> "_MetaLevel":
        rows = np.concatenate([test for _, test in splits])
        blocks = np.split(np.arange(len(rows)), np.cumsum([len(test) for _, test in splits])[:-1])
        stacked = target.take(rows)
        # A fold's meta-learner may learn from exactly the rows that its members learned from.
        # That keeps groups apart, the future out of the past, and repeats of a row on one side.
        inherited = [
            (np.flatnonzero(np.isin(rows, train)), block)
            for (train, _), block in zip(splits, blocks, strict=True)
        ]
        own = usable(inherited, stacked) or shuffled_folds(blocks[0], stacked, 5, seed)
        if not own:
            raise ValueError(
                f"cv holds out {len(rows)} rows, too few to both fit and score a meta-learner"
            )
        return cls(rows, stacked, own, scorer)

    def fit(self, meta: Estimator, inputs: Floats, rows: Indices) -> Estimator:
        y, weights = self.target.y[rows], self.target.weights_of(rows)
        return fit_weighted(clone(meta), inputs[rows], y, weights)

    def cross_validate(self, meta: Estimator, inputs: Floats) -> Evaluation:
        scores = []
        try:
            for train, test in self.splits:
                model = self.fit(meta, inputs, train)
                y, weights = self.target.y[test], self.target.weights_of(test)
                scores.append(score_weighted(self.scorer, model, inputs[test], y, weights))
        except Exception as error:
            return failure(error)
        return Evaluation(round(float(np.mean(scores)), 14))


def _fit_fold(X: Table, job: tuple[Estimator, Target, Split]) -> Floats | Exception:
    member, target, (train, test) = job
    try:
        y, weights = target.y[train], target.weights_of(train)
        fitted = fit_weighted(clone(member), take_rows(X, train), y, weights)
        return opinions(fitted, take_rows(X, test), target.classes)
    except Exception as error:
        return error
