"""The fit that both selectors share."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from antlearn._colony.space import Space
from antlearn._data.checks import check_choice
from antlearn._data.inputs import (
    Target,
    check_table,
    check_target,
    take_columns,
    warn_of_rare_classes,
)
from antlearn._data.types import Array, Mask, Table
from antlearn._evaluation.fitting import forget_fit
from antlearn._evaluation.workers import interruptibly
from antlearn._search.search import searching
from antlearn._search.settings import ColonySize, Settings
from antlearn._selection import classic, robust
from antlearn._selection.items import Items
from antlearn._selection.problem import Problem

_STRATEGIES = {"robust": robust, "classic": classic}


class BaseSelector(SelectorMixin, BaseEstimator):
    _COLONY_SIZES: ClassVar[dict[str, ColonySize]]
    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Search, and then fit the model on all rows of the chosen columns.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The table.
        y : array-like of shape (n_samples,)
            The target.
        groups : array-like of shape (n_samples,), optional
            Rows of one group never lie on both sides of a split.
        sample_weight : array-like of shape (n_samples,), optional
            Goes to every fit and every score.

        Returns
        -------
        self
        """
        strategy = _STRATEGIES[check_choice("strategy", self.strategy, _STRATEGIES)]
        # A fit that fails must not leave the last fit's model beside this fit's columns.
        forget_fit(self)
        with searching(Settings.of(self, self._COLONY_SIZES[self.strategy])) as search:
            X = self._check(X, reset=True)
            target = check_target(
                X.shape[0],
                y,
                classify=is_classifier(self),
                groups=groups,
                sample_weight=sample_weight,
            )
            warn_of_rare_classes(y, target)
            items = Items(
                X.shape[1],
                getattr(self, "feature_names_in_", None),
                feature_groups=self.feature_groups,
                keep=self.keep,
                min_features=self.min_features,
                max_features=self.max_features,
            )
            problem = self._problem(X, target, items, search.settings)
            space = Space(problem.param_space)
            search.identify(self, X, target, problem.splits, space)
            selection = strategy.select(problem, search)
            search.save()
            chosen = problem.resolve(selection.best)
            fitted = interruptibly(problem.refit, chosen)

        for name, part in fitted.items():
            setattr(self, name, part)
        if target.classes is not None:
            self.classes_ = self.estimator_.classes_
        self.best_params_ = dict(chosen.params)
        self.best_score_ = selection.best_score
        importances = selection.importances[items.partition.owners]
        self.feature_importances_ = importances / importances.sum()
        if estimate := selection.estimate:
            self.estimated_score_ = estimate.score
            self.selection_frequency_ = estimate.frequency[items.partition.owners]
            self.size_curve_ = estimate.curve
        self.support_ = np.isin(np.arange(X.shape[1]), chosen.items)
        search.report(self, space)
        self.trails_["items"] = self.trails_["items"][:, items.partition.owners]
        return self

    def predict(self, X: Table) -> Array:
        """Predict from the chosen columns of X, which has all the columns that `fit` saw."""
        X = self._prepare(X)
        return np.asarray(self.estimator_.predict(X))

    def transform(self, X: Table) -> Table:
        """Keep the chosen columns of X, as they are."""
        check_is_fitted(self)
        checked = self._check(X, reset=False)
        # scikit-learn's own would make one array of a frame, and its numbers text or objects.
        return take_columns(checked, np.flatnonzero(self.support_))

    @abstractmethod
    def _problem(self, X: Table, target: Target, items: Items, settings: Settings) -> Problem: ...

    def _check(self, X: Table, *, reset: bool) -> Table:
        return check_table(self, X, reset=reset, accept_sparse=get_tags(self).input_tags.sparse)

    def _prepare(self, X: Table) -> Table:
        """What `estimator_` takes."""
        check_is_fitted(self)
        return take_columns(self._check(X, reset=False), np.flatnonzero(self.support_))

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
