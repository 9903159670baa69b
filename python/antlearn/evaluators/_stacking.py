"""Cross-validation of stacks, over cached out-of-fold predictions."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.metrics import r2_score

from antlearn._candidate import Candidate, Evaluation, failure
from antlearn._data.inputs import as_table, check_target
from antlearn._data.splits import make_splits
from antlearn._fitting import make_scorer
from antlearn._stacking.blends import Blend
from antlearn._stacking.members import Named, adapt_to, check_named, check_pairs
from antlearn._stacking.meta_level import MetaLevel
from antlearn._stacking.store import Store
from antlearn._types import Estimator, Floats, Table
from antlearn._workers import Workers, interruptibly
from antlearn.evaluators._base import BaseEvaluator, check_items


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
        classify = not is_regressor(
            next(iter(check_pairs("final_estimators", final_estimators).values()))
        )
        members = check_named("estimators", estimators, random_state, classify=classify)
        self._members = adapt_to(self._X, members)
        self._metas = check_named(
            "final_estimators", final_estimators, random_state, classify=classify
        )
        self._target = check_target(
            self._X.shape[0], y, classify=classify, groups=groups, sample_weight=sample_weight
        )
        self._splits = make_splits(cv, self._X, self._target, random_state)
        scorer = make_scorer(scoring, "accuracy" if classify else "r2")
        self._level = MetaLevel.over(self._splits, self._target, scorer, random_state)
        self._workers = Workers(n_jobs)
        self._store = Store(self._members, self._X, self._target, self._splits, self._workers)

    def _inputs(self, items: Sequence[int]) -> Floats | Exception:
        """The meta-learner's table, or the error of a member. The members must be trained."""
        found = [self._store[item] for item in items]
        errors = [each for each in found if isinstance(each, Exception)]
        return errors[0] if errors else np.hstack([np.asarray(each) for each in found])

    def _errors(self, item: int) -> Floats:
        """How far a sound member's opinions are from the truth, times the root of the weights."""
        target = self._level.target
        truth = target.y[:, None] if target.classes is None else target.y[:, None] == target.classes
        errors: Floats = np.asarray(self._store[item]) - truth
        return errors if target.weights is None else errors * np.sqrt(target.weights)[:, None]

    def _member_scores(self) -> dict[str, float]:
        """The out-of-fold accuracy or R^2 of each sound member by itself."""
        target, names = self._level.target, list(self._members)

        def score(opinions: Floats) -> float:
            if target.classes is None:
                return float(r2_score(target.y, opinions, sample_weight=target.weights))
            return float(
                np.average(opinions.argmax(axis=1) == target.codes, weights=target.weights)
            )

        return {names[item]: score(np.asarray(self._store[item])) for item in self._store.sound()}

    def _recall(self, candidate: Candidate) -> None:
        for _ in self._store.train(candidate.items):
            pass

    def _meta(self, candidate: Candidate) -> Estimator:
        name = candidate.params.get("final_estimator") or next(iter(self._metas))
        if name not in self._metas:
            raise ValueError(f"final_estimator={name!r} must be one of {list(self._metas)}")
        return self._metas[name]

    def _stream(self, candidates: Sequence[Candidate]) -> Generator[Evaluation, None, None]:
        check_items(candidates, len(self._members))
        ready: set[int] = set()
        with closing(self._store.train(i for each in candidates for i in each.items)) as trained:
            for candidate in candidates:
                while not ready.issuperset(candidate.items):
                    ready.add(next(trained))
                meta, inputs = self._meta(candidate), self._inputs(candidate.items)
                if isinstance(inputs, Exception):
                    yield failure(inputs)
                elif isinstance(meta, Blend):
                    yield self._level.cross_validate((meta, inputs))
                else:
                    yield interruptibly(self._level.cross_validate, (meta, inputs))
