"""Cross-validation of any scikit-learn estimator."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline

from antlearn._data.inputs import as_table, take_columns, take_rows
from antlearn._data.splits import make_splits
from antlearn._data.target import Target, check_target
from antlearn._data.task import Task
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.executor import Executor
from antlearn._search.failures import check_items, failure
from antlearn._targets.kinds import task_type
from antlearn._types import Estimator, Split, Table
from antlearn._wrapped.boosters import Adapter
from antlearn._wrapped.column_settings import ColumnSubset
from antlearn._wrapped.fitting import last_step, refuse_unusable, seeded, unfitted_copy, with_params
from antlearn._wrapped.routing import fit_estimator, takes


class EstimatorEvaluator:
    """Score subsets of columns, with any parameters, by cross-validating an estimator.

    Parameters
    ----------
    estimator : estimator
        A classifier, a regressor or a pipeline. A candidate's ``params`` go to its `set_params`.
    X : array-like, sparse matrix or frame of shape (n_samples, n_features)
        The table. It reaches the estimator in the same form.
    y : array-like of shape (n_samples,)
        The target.
    cv : int, splitter or iterable of splits, default=5
        A number means shuffled folds that are stratified and keep groups whole.
    scoring : str or callable, optional
        Accuracy or R^2 by default.
    groups, sample_weight : array-like of shape (n_samples,), optional
        Groups go to the splitter, and weights to the fits and the scorer.
    feature_weights : bool, default=False
        Whether to report the first fold's ``coef_`` or ``feature_importances_``, if it has them.
    n_jobs : int, optional
        The candidates evaluated at once.
    random_state : int, default=0
        Shuffles the folds when `cv` is a number, and seeds the estimator if it has no seed.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from antlearn import Candidate
    >>> evaluator = EstimatorEvaluator(Ridge(), *load_diabetes(return_X_y=True))
    >>> [result] = evaluator.evaluate([Candidate((2, 3, 8), {"alpha": 0.1})])
    >>> round(result.score, 1)
    0.5
    """

    def __init__(
        self,
        estimator: Estimator,
        X: Table,
        y: ArrayLike,
        *,
        cv: Any = 5,
        scoring: Any = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        feature_weights: bool = False,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        check_estimator(estimator, has_weights=sample_weight is not None)
        table, kind = as_table(X, accept_sparse=True), task_type(estimator)
        target = check_target(table.shape[0], y, kind, groups=groups, sample_weight=sample_weight)
        setup = EstimatorSetup(
            estimator=seeded(estimator, random_state),
            seed=random_state,
            target=target,
            splits=make_splits(cv, table, target, random_state),
            metric=Metric(scoring, target),
            with_importances=feature_weights,
        )
        self._X, self._setup, self._executor = table, setup, Executor(n_jobs)

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        """Cross-validate each candidate.

        A candidate whose model raises gets a NaN score, with the exception in ``error``.
        """
        check_items(candidates, self._X.shape[1])
        return list(self._executor.map(_cross_validate, (self._X, self._setup), candidates))


class SharedEstimatorEvaluator(EstimatorEvaluator):
    """An evaluator that the steps of one fit share, each with splits of its own."""

    is_native = False

    def __init__(self, X: Table, setup: "EstimatorSetup", n_jobs: int | None) -> None:
        self._X, self._setup, self._executor = X, setup, Executor(n_jobs)

    def with_splits(self, splits: list[Split], *, with_importances: bool, detailed: bool) -> Self:
        view: Self = copy.copy(self)
        view._setup = replace(
            self._setup, splits=splits, with_importances=with_importances, detailed=detailed
        )
        return view


@dataclass(frozen=True)
class EstimatorSetup:
    estimator: Estimator
    seed: int
    target: Target
    splits: list[Split]
    metric: Metric
    with_importances: bool = False
    detailed: bool = False


def check_estimator(estimator: Estimator, *, has_weights: bool) -> None:
    # A wrapper may hide its `predict` until it is fitted, so its class is asked too.
    last = last_step(estimator)
    if not (hasattr(last, "fit") and (hasattr(last, "predict") or hasattr(type(last), "predict"))):
        raise TypeError(f"estimator={estimator!r} must be a classifier or a regressor")
    refuse_unusable(f"estimator={estimator!r}", estimator, may_be_frozen=False)
    if has_weights and not takes(estimator, "sample_weight"):
        raise ValueError(f"sample_weight was given, and {estimator!r} cannot take it")


def _cross_validate(table: Table, setup: EstimatorSetup, candidate: Candidate) -> Evaluation:
    target = setup.target
    scores: list[float] = []
    folds, weights = [], None
    try:
        X = take_columns(table, candidate.items)
        subset = ColumnSubset.of(table, candidate.items)
        unfitted = subset.adapt(with_params(setup.estimator, candidate.params, setup.seed))
        own = replace(target, params=subset.adapt_params(target.params))
        for train, test in setup.splits:
            model = fit_estimator(unfitted_copy(unfitted), take_rows(X, train), own.take(train))
            if setup.with_importances and not scores:
                weights = _column_weights(model, len(candidate.items))
            X_test = take_rows(X, test)
            fold, score = setup.metric.predict_and_score(model, X_test, test)
            folds.append(
                _with_details(target.task, fold, model, X_test) if setup.detailed else fold
            )
            scores.append(score)
    except Exception as error:
        return failure(error)
    return Evaluation(round(setup.metric.mean(scores, folds), 14), weights, predictions=folds)


def _with_details(task: Task, fold: FoldPredictions, model: Estimator, X: Table) -> FoldPredictions:
    """Add the predictions that the scorer did not need."""
    outputs = dict(fold.outputs)
    for method in ("predict", "predict_proba"):
        if method not in outputs and hasattr(model, method):
            outputs[method] = task.output_of(model, method, X)
    return fold._replace(outputs=outputs, margins=task.margins(model, X, outputs))


def _column_weights(model: Estimator, n_columns: int) -> list[float] | None:
    final = last_step(model.estimator if isinstance(model, Adapter) else model)
    found = getattr(final, "feature_importances_", getattr(final, "coef_", None))
    if found is None or not _keeps_columns(model, n_columns):
        return None
    found = found.toarray() if hasattr(found, "toarray") else found
    weights = np.abs(np.atleast_2d(found)).sum(axis=0)
    usable = weights.shape == (n_columns,) and np.isfinite(weights).all()
    return list(weights.tolist()) if usable else None


def _keeps_columns(model: Estimator, n_columns: int) -> bool:
    """Whether the last step sees the input columns, in order, and not mixtures of them."""
    if not isinstance(model, Pipeline) or len(model) == 1:
        return True
    names = list(getattr(model, "feature_names_in_", [f"x{at}" for at in range(n_columns)]))
    try:
        return list(model[:-1].get_feature_names_out(names)) == names
    except AttributeError:
        return False
