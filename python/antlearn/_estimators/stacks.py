"""AntStackingClassifier and AntStackingRegressor."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from antlearn._estimators.docstrings import with_shared_docs
from antlearn._estimators.stack import BaseStack
from antlearn._search.settings import Progress
from antlearn._stacking.members import NamedEstimators, meta_predictions
from antlearn._targets.kinds import task_of
from antlearn._types import Floats, Table


@with_shared_docs
class AntStackingClassifier(ClassifierMixin, BaseStack):
    """A stack of classifiers whose members and meta-learner are chosen by ants.

    X may have missing values and categorical columns. Only the chosen members are kept, so only
    they run at prediction time.

    Parameters
    ----------
    estimators : list of (str, classifier), optional
        The pool that the members are chosen from. A pipeline gets X unchanged. Any other estimator
        gets X imputed, standardised and one-hot encoded if it cannot handle X's missing values or
        categories. The default is up to 100 classifiers that suit the table, or
        `antlearn.learners.classic_pool` for "classic".
    final_estimators : list of (str, classifier), optional
        The meta-learners to choose from. The defaults are a plain average and a weighted average
        with non-negative weights, or the classic pool for "classic".
    strategy : {"robust", "classic"}, default="robust"
        "robust" calibrates the members, finishes only those that promise to help, and favours
        members that make different errors. "classic" is ACO-Stacking (Chen and Wong 2011).
    scoring : str or callable, optional
        By default stacks are compared by the log loss, and `best_score_` is the negated Brier
        score. For "classic" both are accuracy. A metric of labels, such as "f1", moves the
        threshold of a robust stack's `predict`.
    $pos_label
    $threshold
    $stack_options
    $search_options

    Attributes
    ----------
    $threshold_attribute
    $stack_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.dummy import DummyClassifier
    >>> pool = [("guess", DummyClassifier()), ("bayes", GaussianNB())]
    >>> AntStackingClassifier(pool, random_state=0).fit(*load_wine(return_X_y=True)).selected_
    ['bayes']
    """

    def __init__(
        self,
        estimators: NamedEstimators | None = None,
        final_estimators: NamedEstimators | None = None,
        *,
        strategy: Literal["robust", "classic"] = "robust",
        extra_estimators: NamedEstimators | None = None,
        max_estimators: int | None = None,
        max_samples: int | Literal["auto"] | None = "auto",
        n_ants: int | None = None,
        max_iter: int | None = None,
        evaporation: float = 0.1,
        cv: Any = 5,
        scoring: Any = None,
        pos_label: Any = None,
        threshold: float | Mapping[str, float] | None = None,
        n_iter_no_change: int | None = None,
        max_time: float | None = None,
        callback: Callable[[Progress], object] | None = None,
        checkpoint: str | Path | None = None,
        error_score: float | Literal["raise"] = np.nan,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            estimators=estimators,
            final_estimators=final_estimators,
            strategy=strategy,
            extra_estimators=extra_estimators,
            max_estimators=max_estimators,
            max_samples=max_samples,
            n_ants=n_ants,
            max_iter=max_iter,
            evaporation=evaporation,
            cv=cv,
            scoring=scoring,
            n_iter_no_change=n_iter_no_change,
            max_time=max_time,
            callback=callback,
            checkpoint=checkpoint,
            error_score=error_score,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.pos_label = pos_label
        self.threshold = threshold

    @property
    def threshold_(self) -> float | None:
        return self._result_.threshold(task_of(self))

    def predict_proba(self, X: Table) -> Floats:
        """Give the meta-learner's probability of each class."""
        inputs = self._meta_inputs(X)
        return meta_predictions(self.final_estimator_, inputs, task_of(self))


@with_shared_docs
class AntStackingRegressor(RegressorMixin, BaseStack):
    """A stack of regressors whose members and meta-learner are chosen by ants.

    X may have missing values and categorical columns. Only the chosen members are kept, so only
    they run at prediction time.

    Parameters
    ----------
    estimators : list of (str, regressor), optional
        The pool that the members are chosen from. A pipeline gets X unchanged. Any other estimator
        gets X imputed, standardised and one-hot encoded if it cannot handle X's missing values or
        categories. The default is up to 100 regressors that suit the table.
    final_estimators : list of (str, regressor), optional
        The meta-learners to choose from. The defaults are a plain average and a weighted average
        with non-negative weights.
    strategy : {"robust", "classic"}, default="robust"
        "robust" finishes only the members that promise to help, and favours those that make
        different errors. "classic" is ACO-Stacking (Chen and Wong 2011), with R^2 in place of
        precision.
    scoring : str or callable, optional
        By default the negated mean squared error, or for "classic" R^2.
    $stack_options
    $search_options

    Attributes
    ----------
    $stack_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.linear_model import Ridge
    >>> pool = [("mean", DummyRegressor()), ("ridge", Ridge(0.1))]
    >>> AntStackingRegressor(pool, random_state=0).fit(*load_diabetes(return_X_y=True)).selected_
    ['ridge']
    """
