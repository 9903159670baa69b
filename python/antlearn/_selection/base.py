"""What the selectors share: the fit, `narrow`, and the way from X to the chosen columns."""

import copy
import math
import warnings
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_choice, check_integer, check_number
from antlearn._data.inputs import (
    Target,
    as_table,
    check_table,
    check_target,
    is_frame,
    take_columns,
    warn_of_rare_classes,
)
from antlearn._data.layout import describe_table
from antlearn._data.predictions import FoldPredictions
from antlearn._data.suspects import warn_of_leaks, warn_of_text
from antlearn._data.types import Array, Estimator, Floats, Indices, Mask, Table
from antlearn._evaluation.column_settings import NOT_BY_ROW, Subset
from antlearn._evaluation.fitting import forget_fit
from antlearn._evaluation.metrics import Metric
from antlearn._evaluation.named_scorers import resolve_scoring
from antlearn._evaluation.process import one_thread
from antlearn._evaluation.workers import interruptibly
from antlearn._search.estimate import (
    held_out_record,
    set_estimate,
    warn_if_trivial,
    warn_of_no_estimate,
)
from antlearn._search.search import searching
from antlearn._search.settings import ColonySize, Settings
from antlearn._selection import classic, robust
from antlearn._selection.importances import shuffled_losses
from antlearn._selection.items import Items
from antlearn._selection.problem import Problem, Selection
from antlearn._selection.robust.substitutes import find_substitutes
from antlearn._selection.size_curve import (
    Point,
    as_columns,
    best_point,
    estimate_of,
    points_within,
    selection_frequency,
)

_STRATEGIES = {"robust": robust, "classic": classic}


class BaseSelector(SelectorMixin, BaseEstimator):
    _COLONY_SIZES: ClassVar[dict[str, ColonySize]]
    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}

    # A model that was saved before these options existed finds them here.
    feature_costs: Any = None
    max_cost: float | None = None
    pos_label: Any = None

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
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
        **fit_params
            For the `fit` of an `AntFeatureSelector`'s estimator. One with a value for each row is
            split with the rows, and an ``eval_set`` gets each subset's columns.

        Returns
        -------
        self
        """
        # A fit that fails must not leave the last fit's model beside this fit's columns.
        forget_fit(self)
        strategy = _STRATEGIES[check_choice("strategy", self.strategy, _STRATEGIES)]
        with one_thread():
            X = self._check(X, reset=True)
            given: dict[str, Any] = {"groups": groups, "sample_weight": sample_weight}
            target = check_target(X.shape[0], y, classify=is_classifier(self), **given)
            target = target.with_params(fit_params, NOT_BY_ROW)
            warn_of_rare_classes(y, target)
            self._layout_ = describe_table(X, y)
            selection = self._search(strategy, X, target)
            columns = np.array(selection.best.items)
            if curve := selection.curve:
                self.baseline_score_ = curve.baseline_score
                self._set_estimates(X, target, columns, curve.points, curve.chosen)
            self._set_model(X, target, columns, selection.best.params)
        return self

    def _search(self, strategy: ModuleType, X: Table, target: Target) -> Selection:
        """Search, and report on it. The search's memory is free afterwards."""
        with searching(Settings.of(self, self._COLONY_SIZES[self.strategy])) as search:
            items = Items(
                X.shape[1],
                getattr(self, "feature_names_in_", None),
                feature_groups=self.feature_groups,
                keep=self.keep,
                min_features=self.min_features,
                max_features=self.max_features,
                feature_costs=self.feature_costs,
                max_cost=self.max_cost,
            )
            problem = self._problem(X, target, items, search.settings)
            search.identify(self, X, target, problem.folds.plain, problem.space)
            if self._encodes_text():
                warn_of_text(X)
            warn_of_leaks(X, problem.target)
            selection: Selection = strategy.select(problem, search)

        if selection.curve:
            self._keep_held_out(problem, selection.curve.chosen, ran_out=search.budget.ran_out)
        self._seed_, self._is_weighted_ = search.settings.seed, target.weights is not None
        self.best_score_ = selection.best_score
        importances = selection.importances[items.partition.owners]
        self.feature_importances_ = importances / importances.sum()
        search.report(self, problem.space)
        self.trails_["items"] = self.trails_["items"][:, items.partition.owners]
        return selection

    def _keep_held_out(self, problem: Problem, chosen: Point | None, *, ran_out: bool) -> None:
        """Keep what the estimate of any point of the curve needs, and warn of a poor one."""
        set_estimate(self, *estimate_of(chosen), problem.target)
        self._training_rows_ = [train for train, _ in problem.splits]
        self._calibrator_ = asdict(problem.calibrator) if problem.calibrator else {}
        if chosen is None:
            warn_of_no_estimate(ran_out=ran_out)
        else:
            metric = Metric(problem.scoring, problem.target)
            warn_if_trivial(*estimate_of(chosen), metric, problem.target)

    def narrow(
        self,
        X: Table,
        y: ArrayLike,
        *,
        max_features: int | None = None,
        max_cost: float | None = None,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit the best model of `size_curve_` within tighter bounds, with no new search.

        Parameters
        ----------
        X, y : array-like or frame
            What `fit` was given.
        max_features : int, optional
            The most columns.
        max_cost : float, optional
            The most that they may cost together, by `feature_costs`.
        sample_weight : array-like of shape (n_samples,), optional
            What `fit` was given.
        **fit_params
            Likewise, with any ``groups`` that the estimator itself needs.

        Returns
        -------
        model
            A new fitted estimator, with that point's estimate. This one is left as it is.
        """
        check_is_fitted(self)
        if not getattr(self, "_points_", None):
            raise ValueError(
                "narrow needs the size curve of a robust fit that had the time to finish, and of "
                "this release: fit again with strategy='robust'"
            )
        bounds: dict[str, Any] = {}
        if max_features is not None:
            bounds["max_features"] = check_integer("max_features", max_features, 1)
        if max_cost is not None:
            bounds["max_cost"] = check_number("max_cost", max_cost, 0)
        points = points_within(self._points_, max_features, max_cost)
        best = best_point(points)
        X = self._check(X, reset=False)
        given = {"groups": fit_params.pop("groups", None), "sample_weight": sample_weight}
        target = check_target(X.shape[0], y, classify=is_classifier(self), **given)
        target = target.with_params(fit_params, NOT_BY_ROW)
        if self._is_weighted_ and sample_weight is None:
            warnings.warn("fit had sample_weight, and narrow has none: pass it again", stacklevel=2)

        model: Self = copy.copy(self)
        for name, bound in bounds.items():
            own = getattr(self, name)
            setattr(model, name, bound if own is None else min(bound, own))
        model.best_score_ = best["search_score"]
        with one_thread():
            BaseSelector._set_estimates(model, X, target, best["columns"], points, best)
            BaseSelector._set_model(model, X, target, best["columns"], best["params"])
        return model

    def held_out_importances(self, X: Table, y: ArrayLike) -> Floats:
        """Measure how much the score on held-out rows falls when each column is shuffled.

        Each fold's model has the columns that were chosen without that fold, so a column that was
        chosen by luck gets about 0. One that some folds replaced by a substitute gets less than it
        would alone. It takes one fit for each fold.

        Parameters
        ----------
        X, y : array-like or frame
            What `fit` was given.

        Returns
        -------
        importances : ndarray of shape (n_features,)
            In the unit of `estimated_score_`.
        """
        check_is_fitted(self)
        if (record := held_out_record(self)) is None:
            raise ValueError("held_out_importances needs a robust fit that made an estimate")
        X, classes = self._check(X, reset=False), getattr(self, "classes_", None)
        given = check_target(X.shape[0], y, classify=is_classifier(self))
        if not np.array_equal(given.y, record["y"]):
            raise ValueError("y differs from what fit was given: pass the same rows, in order")
        target = Target(record["y"], classes, record["groups"], record["weights"])
        scoring = resolve_scoring(self.scoring, self.pos_label, target, as_released=False)

        def fitted_on(part: Table, columns: Indices, rows: Indices) -> Estimator:
            """A selector whose whole input is these columns."""
            model: Estimator = copy.copy(self)
            subset = Subset.of(X, columns.tolist())
            check_table(model, part, reset=True)
            model.__dict__ |= self._fit_model(part, target.take(rows), self.best_params_, subset)
            model.support_ = np.ones(len(columns), dtype=bool)
            return model

        point = next(p for p in self._points_ if len(p["columns"]) == self.support_.sum())
        tests = [fold["rows"] for fold in point["folds"]]
        folds = zip(point["fold_columns"], self._training_rows_, tests, strict=True)
        with one_thread():
            return shuffled_losses(X, list(folds), fitted_on, Metric(scoring, target), self._seed_)

    def predict(self, X: Table) -> Array:
        """Predict from the chosen columns of X. A frame need not have the others."""
        X = self._prepare(X)
        return np.asarray(self.estimator_.predict(X))

    def transform(self, X: Table) -> Table:
        """Keep the chosen columns of X, as they are. A frame need not have the others."""
        # scikit-learn's own would make one array of a frame, and its numbers text or objects.
        return self._chosen_columns(X)

    @abstractmethod
    def _problem(self, X: Table, target: Target, items: Items, settings: Settings) -> Problem: ...

    @abstractmethod
    def _fit_model(
        self, X: Table, target: Target, params: Mapping[str, Any], subset: Subset
    ) -> dict[str, Estimator]:
        """Fit the delivered model on X, which has only the chosen columns, as named attributes."""

    def _set_model(
        self, X: Table, target: Target, columns: Indices, params: Mapping[str, Any]
    ) -> None:
        chosen, subset = take_columns(X, columns), Subset.of(X, columns.tolist())
        fitted = interruptibly(self._fit_model, chosen, target, params, subset)
        for name, part in fitted.items():
            setattr(self, name, part)
        if target.classes is not None:
            self.classes_ = self.estimator_.classes_
        self.best_params_ = dict(params)
        self.support_ = np.isin(np.arange(X.shape[1]), columns)

    def _set_estimates(
        self, X: Table, target: Target, columns: Indices, points: list[Point], chosen: Point | None
    ) -> None:
        n_columns, names = X.shape[1], getattr(self, "feature_names_in_", None)
        names = np.array([f"x{at}" for at in range(n_columns)]) if names is None else names
        self._points_ = points
        self.size_curve_ = as_columns(points, names)
        if chosen and (record := held_out_record(self)):
            estimate, folds = estimate_of(chosen)
            seen = Target(record["y"], target.classes, record["groups"], record["weights"])
            set_estimate(self, estimate, self._with_probabilities(folds), seen)
        self.selection_frequency_ = (
            selection_frequency(chosen, n_columns) if chosen else np.full(n_columns, math.nan)
        )
        found = find_substitutes(X, target, columns.tolist(), self._seed_)
        self.substitutes_ = {str(names[at]): names[others].tolist() for at, others in found.items()}

    def _with_probabilities(self, folds: list[FoldPredictions]) -> list[FoldPredictions]:
        """A model that gives only margins learns its calibration here."""
        return folds

    def _encodes_text(self) -> bool:
        return False

    def _check(self, X: Table, *, reset: bool) -> Table:
        return check_table(self, X, reset=reset, accept_sparse=get_tags(self).input_tags.sparse)

    def _chosen_columns(self, X: Table) -> Table:
        check_is_fitted(self)
        fitted = getattr(self, "feature_names_in_", ())
        if not (is_frame(X) and len(X.columns) < len(fitted) and set(X.columns) <= set(fitted)):
            return take_columns(self._check(X, reset=False), np.flatnonzero(self.support_))
        given, needed = list(X.columns), self.get_feature_names_out().tolist()
        if absent := [name for name in needed if given.count(name) != 1]:
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                "Feature names seen at fit time, yet now missing:\n"
                + "".join(f"- {name}\n" for name in absent)
                + "X needs each of the chosen columns once, and may lack the others."
            )
        return take_columns(as_table(X), [given.index(name) for name in needed])

    def _prepare(self, X: Table) -> Table:
        """What `estimator_` takes."""
        return self._chosen_columns(X)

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
