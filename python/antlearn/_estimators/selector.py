"""What the selectors share: the fit, `narrow`, and the way from X to the chosen columns."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_choice, check_integer, check_number
from antlearn._data.columns import is_frame
from antlearn._data.inputs import as_table, check_table, take_columns
from antlearn._data.profile import profile_of
from antlearn._data.schema import check_like_training, describe_table
from antlearn._data.suspects import warn_of_leaks
from antlearn._data.target import Target, check_target
from antlearn._estimators.prediction_intervals import IntervalMixin
from antlearn._scoring.added import paired_gain
from antlearn._scoring.estimate import (
    Estimate,
    set_estimate,
    warn_of_a_poor_estimate,
    warn_of_no_estimate,
)
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._search.executor import interruptibly
from antlearn._search.fingerprint import short_digest
from antlearn._search.process import one_thread
from antlearn._search.search import searching
from antlearn._search.settings import ColonySize, Settings
from antlearn._selection import classic, robust
from antlearn._selection.builder import ModelBuilder
from antlearn._selection.fitted import FittedPanel
from antlearn._selection.importances import shuffled_losses
from antlearn._selection.items import ColumnLookup, Items
from antlearn._selection.problem import Selection
from antlearn._selection.size_curve import FoldPoint, SizeCurve, selection_frequency
from antlearn._selection.substitutes import find_substitutes
from antlearn._targets.kinds import task_type
from antlearn._types import Array, Floats, Indices, Mask, Table
from antlearn._wrapped.column_settings import NOT_BY_ROW
from antlearn._wrapped.fitting import forget_fit

_STRATEGIES = {"robust": robust, "classic": classic}


class BaseSelector(IntervalMixin, SelectorMixin, BaseEstimator):
    _BUILDER: ClassVar[Any]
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
            target = self._check_target(X, y, groups, sample_weight, fit_params)
            target.task.warn_of_rare_values(y, target.y)
            self._describe(X, y)
            builder, searched, selection = self._search(strategy, X, target)
            columns, calibration = np.array(selection.best.items), None
            if curve := selection.curve:
                self._digest_ = short_digest(X)
                folds = curve.chosen_without_each_fold()
                calibration = self._set_estimates(builder, curve, folds, searched, is_new=True)
                self._set_substitutes(X, target, columns)
            self._fit_panel(builder, X, columns, selection.best.params, calibration)
        return self

    def _search(
        self, strategy: ModuleType, X: Table, target: Target
    ) -> tuple[ModelBuilder, Target, Selection]:
        """Search, and report on it. The target that it gives has the weights of any sample."""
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
            builder = self._builder(target, search.settings.seed)
            problem = builder.problem(X, items)
            search.identify(self, X, target, problem.folds.plain, problem.space)
            warn_of_leaks(X, problem.target)
            selection: Selection = strategy.select(builder, problem, search)

        self._seed_, self._is_weighted_ = search.settings.seed, target.weights is not None
        self.best_score_ = selection.best_score
        importances = selection.importances[items.partition.owners]
        self.feature_importances_ = importances / importances.sum()
        search.report(self, problem.space)
        self.trails_["items"] = self.trails_["items"][:, items.partition.owners]
        return builder, problem.target, selection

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
            A new fitted estimator. Its estimate repeats this choice without each fold, as that of
            `fit` does. This one is left as it is.
        """
        check_is_fitted(self)
        if not getattr(self, "_curve_", {}).get("points"):
            raise ValueError(
                "narrow needs the size curve of a robust fit that had the time to finish, and of "
                "this release: fit again with strategy='robust'"
            )
        if max_features is not None:
            max_features = check_integer("max_features", max_features, 1)
        if max_cost is not None:
            max_cost = check_number("max_cost", max_cost, 0)
        curve = SizeCurve.from_plain(self._curve_)
        curve = replace(curve, rule=curve.rule.narrowed(max_features, max_cost))
        point, folds = curve.chosen(), curve.chosen_without_each_fold()
        X = self._check(X, reset=False)
        target = self._check_target(X, y, fit_params.pop("groups", None), sample_weight, fit_params)
        searched = HeldOut.stored_in(self).target
        if target.task.n_strata != searched.task.n_strata:
            raise ValueError("y has other classes than fit was given: pass the same rows")
        if self._is_weighted_ and sample_weight is None:
            warnings.warn("fit had sample_weight, and narrow has none: pass it again", stacklevel=2)
        if not self._was_fitted_on(X, target):
            folds = {}
            warn_of_no_estimate("X or y differs from what fit was given. Pass the same rows")
        elif not folds:
            warn_of_no_estimate("no fold has a model within max_cost. Fit again with this max_cost")

        model: Self = copy.copy(self)
        model.max_features, model.max_cost = curve.rule.max_features, curve.rule.max_cost
        model.best_score_ = point["search_score"]
        BaseSelector._describe(model, X, y)
        with one_thread():
            builder = BaseSelector._builder(model, target, self._seed_)
            calibration = BaseSelector._set_estimates(model, builder, curve, folds, searched)
            BaseSelector._set_substitutes(model, X, target, point["columns"])
            BaseSelector._fit_panel(
                model, builder, X, point["columns"], point["params"], calibration
            )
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
        if (held_out := HeldOut.of_fit(self)) is None:
            raise ValueError("held_out_importances needs a robust fit that made an estimate")
        X = self._check(X, reset=False)
        if not np.array_equal(self._check_target(X, y, None, None, {}).y, held_out.target.y):
            raise ValueError("y differs from what fit was given: pass the same rows, in order")
        curve, metric = SizeCurve.from_plain(self._curve_), held_out.metric(self.scoring)
        builder = self._builder(held_out.target, self._seed_)

        def panel(columns: Indices, fold: int) -> FittedPanel:
            rows, calibration = curve.training_rows[fold], self._panel().calibration
            return builder.fit(X, columns, curve.chosen()["params"], rows, calibration)

        folds = (
            (panel(columns, fold), own.rows)
            for (fold, columns), own in zip(self._fold_columns_, held_out.folds, strict=True)
            if metric.tells_apart(own.rows)
        )
        with one_thread():
            return shuffled_losses(X, folds, metric, self._seed_)

    def predict(self, X: Table) -> Array:
        """Predict from the chosen columns of X. A frame need not have the others."""
        return self._output("predict", X)

    def transform(self, X: Table) -> Table:
        """Keep the chosen columns of X, as they are. A frame need not have the others."""
        # scikit-learn's own would make one array of a frame, and its numbers text or objects.
        return self._chosen_columns(X)

    def _output(self, method: str, X: Table) -> Array:
        X = self._chosen_columns(X)
        # A model of the first release has no layout.
        if layout := getattr(self, "_layout_", None):
            check_like_training(X, layout, np.flatnonzero(self.support_).tolist())
        return self._panel().output(method, X)

    def _panel(self) -> FittedPanel:
        """Its parts are public attributes, which are also what a saved model holds."""
        return FittedPanel(np.flatnonzero(self.support_), self.estimator_)

    def _set_panel(self, panel: FittedPanel) -> None:
        self.estimator_ = panel.model
        self.support_ = np.isin(np.arange(self.n_features_in_), panel.columns)

    def _fit_panel(
        self,
        builder: ModelBuilder,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        calibration: dict[str, Any] | None,
    ) -> None:
        panel = interruptibly(builder.fit, X, columns, params, None, calibration)
        task_type(self).of_model(panel.model).set_attributes(self)
        self.best_params_, self._profile_ = dict(params), profile_of(take_columns(X, columns))
        self._set_panel(panel)

    def _set_estimates(
        self,
        builder: ModelBuilder,
        curve: SizeCurve,
        folds: dict[int, FoldPoint],
        searched: Target,
        *,
        is_new: bool = False,
    ) -> dict[str, Any] | None:
        """Set what comes from the held-out rows, and give the calibration that they teach."""
        held_out, calibration = curve.held_out(folds.values(), searched), None
        if folds:
            held_out, calibration = builder.calibrated(held_out)
        elif curve.points:
            _, calibration = builder.calibrated(curve.held_out(curve.chosen()["folds"], searched))
        metric = Metric(builder.scoring, searched)
        estimate = set_estimate(self, held_out, metric)
        self._curve_ = curve.as_plain()
        self._fold_columns_ = [(fold, each["columns"]) for fold, each in folds.items()]
        self.size_curve_ = curve.as_columns(self._names(), estimate)
        self.selection_frequency_ = selection_frequency(folds.values(), self.n_features_in_)
        if self._kept():
            added = self._added(builder, curve, folds, held_out)
            self.added_score_ = float(added.score)
            self.added_interval_ = float(added.low), float(added.high)
        if is_new:
            has_all = bool(curve.points) and len(curve.chosen()["columns"]) == self.n_features_in_
            self.baseline_score_ = float(estimate.score if has_all else curve.baseline_score)
            ran_out = self.stop_reason_ == "max_time"
            or_by = builder.telling_scorer
            warn_of_a_poor_estimate(estimate, held_out, metric, ran_out=ran_out, or_by=or_by)
        return calibration

    def _added(
        self,
        builder: ModelBuilder,
        curve: SizeCurve,
        folds: dict[int, FoldPoint],
        held_out: HeldOut,
    ) -> Estimate:
        if not (folds and curve.kept):
            return Estimate()
        if len(curve.chosen()["columns"]) == len(curve.kept[0]["columns"]):
            return Estimate(0.0, 0.0, 0.0)
        alone = curve.held_out([curve.kept[fold] for fold in folds], held_out.target)
        metric = Metric(builder.scoring, held_out.target)
        return paired_gain(held_out, builder.calibrated(alone)[0], metric)

    def _builder(self, target: Target, seed: int) -> ModelBuilder:
        builder: ModelBuilder = self._BUILDER(self, target, seed)
        return builder

    def _kept(self) -> list[int]:
        lookup = ColumnLookup(self.n_features_in_, getattr(self, "feature_names_in_", None))
        return [] if self.keep is None else lookup.positions("keep", self.keep)

    def _describe(self, X: Table, y: ArrayLike) -> None:
        self._layout_ = describe_table(X, y)

    def _set_substitutes(self, X: Table, target: Target, columns: Indices) -> None:
        found, names = find_substitutes(X, target, columns.tolist(), self._seed_), self._names()
        found |= {at: found[at][:0] for at in self._kept()}
        self.substitutes_ = {str(names[at]): names[others].tolist() for at, others in found.items()}

    def _was_fitted_on(self, X: Table, target: Target) -> bool:
        # A model of an earlier release has no digest of X.
        is_same = self._digest_ in (None, short_digest(X))
        return is_same and np.array_equal(target.y, HeldOut.stored_in(self).target.y)

    def _names(self) -> Array:
        names = getattr(self, "feature_names_in_", None)
        return np.array([f"x{at}" for at in range(self.n_features_in_)]) if names is None else names

    def _check_target(
        self, X: Table, y: ArrayLike, groups: Any, weights: Any, params: Mapping[str, Any]
    ) -> Target:
        target = check_target(X.shape[0], y, task_type(self), groups=groups, sample_weight=weights)
        return target.with_params(params, NOT_BY_ROW)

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
