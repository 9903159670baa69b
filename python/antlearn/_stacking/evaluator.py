"""Cross-validation of stacks, over cached out-of-fold predictions."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from numpy.typing import ArrayLike

from antlearn._data.folds import classic_folds
from antlearn._data.inputs import as_table
from antlearn._data.target import check_target
from antlearn._search.candidate import Candidate, Evaluation, EvaluationContext
from antlearn._search.executor import interruptibly
from antlearn._search.failures import check_items, failure
from antlearn._stacking.blends import Blend
from antlearn._stacking.members import NamedEstimators, check_estimators, check_pairs
from antlearn._stacking.problem import StackingProblem
from antlearn._targets.classification.task import Classification
from antlearn._targets.kinds import task_type
from antlearn._types import Table


class StackingEvaluator:
    """Score stacks, each made of some members of a pool and one meta-learner.

    A member is fitted once for each fold, when a candidate first includes it. After that, scoring a
    candidate only fits its meta-learner, which is scored on rows that it was not fitted on. A
    candidate names its meta-learner in ``params["final_estimator"]``. The default is the first of
    `final_estimators`.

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
        Accuracy or R^2 by default. A callable gets the fitted meta-learner, and the members'
        predictions as X.
    groups, sample_weight : array-like of shape (n_samples,), optional
        Groups go to the splitter, and weights to the scorer and the fits that take them.
    n_jobs : int, optional
        The number of fits to run in parallel.
    random_state : int, default=0
        Shuffles the folds when `cv` is a number, and seeds the estimators that have no seed.
    """

    def __init__(
        self,
        estimators: NamedEstimators,
        final_estimators: NamedEstimators,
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
        X = as_table(X, accept_sparse=True)
        first_meta_learner = next(iter(check_pairs("final_estimators", final_estimators).values()))
        kind = task_type(first_meta_learner, Classification)
        check_estimators("estimators", estimators, random_state, kind)
        target = check_target(X.shape[0], y, kind, groups=groups, sample_weight=sample_weight)
        folds = classic_folds(cv, X, target, random_state, None)
        self._problem = StackingProblem(
            estimators,
            final_estimators,
            X,
            folds,
            scoring=scoring,
            n_jobs=n_jobs,
            seed=random_state,
        )

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        """Cross-validate each candidate.

        A candidate whose model raises gets a NaN score, with the exception in ``error``.
        """
        problem, results = self._problem, []
        check_items(candidates, len(problem.members))
        ready: set[int] = set()
        # The workers train the later candidates' members while the earlier ones are scored here.
        with closing(problem.cache.train(i for each in candidates for i in each.items)) as trained:
            for candidate in candidates:
                while not ready.issuperset(candidate.items):
                    ready.add(next(trained))
                results.append(self._cross_validate(candidate))
        return results

    def _cross_validate(self, candidate: Candidate) -> Evaluation:
        problem = self._problem
        meta, inputs = problem.meta_learner(candidate), problem.meta_inputs(candidate.items)
        if isinstance(inputs, Exception):
            return failure(inputs)
        if isinstance(meta, Blend):
            return problem.meta_rows.cross_validate(meta, inputs)
        return interruptibly(problem.meta_rows.cross_validate, meta, inputs)


class SearchedStackingEvaluator(StackingEvaluator):
    """The evaluator that a stack's `fit` uses. It lets a strategy read the members' predictions."""

    def __init__(self, problem: StackingProblem) -> None:
        self.problem = self._problem = problem

    def context(
        self, fitness: Callable[[Candidate, Evaluation], float] | None = None, method: str = ""
    ) -> EvaluationContext:
        return EvaluationContext(self, fitness=fitness, on_replay=self._load_members, method=method)

    def _load_members(self, candidate: Candidate) -> None:
        self._problem.cache.train_all(candidate.items)
