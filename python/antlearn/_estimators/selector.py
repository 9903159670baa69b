"""What the selectors share: the fit, `narrow`, and the way from X to the chosen columns."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_choice, check_integer, check_number
from antlearn._data.columns import is_frame, without_arrow
from antlearn._data.counts import repeated
from antlearn._data.folds import Folds, with_copies_marked
from antlearn._data.holdout import whole_splits
from antlearn._data.inputs import as_table, constant_columns, take_columns
from antlearn._data.likely_codes import warn_of_likely_codes
from antlearn._data.profile import profile_of
from antlearn._data.samples import stream
from antlearn._data.schema import Schema
from antlearn._data.splits import are_independent
from antlearn._data.suspects import warn_of_leaks
from antlearn._data.target import Target
from antlearn._estimators.base import AntEstimator
from antlearn._estimators.result import (
    ColumnChoice,
    FitResult,
    column_names,
    result_of,
    set_result,
    with_ranges,
)
from antlearn._prediction.calibration import Adjustments
from antlearn._scoring.estimate import (
    warn_of_no_estimate,
)
from antlearn._search.executor import interruptibly
from antlearn._search.fingerprint import short_digest
from antlearn._search.process import one_thread
from antlearn._search.progress import stage
from antlearn._search.search import searching
from antlearn._search.settings import ColonySize, Settings
from antlearn._selection import classic, robust
from antlearn._selection.builder import FittedSelector, ModelBuilder
from antlearn._selection.estimates import Estimates, shuffled_losses
from antlearn._selection.items import ColumnLookup, Items
from antlearn._selection.problem import Selection
from antlearn._selection.size_curve import SizeCurve, selection_frequency
from antlearn._selection.substitutes import find_substitutes
from antlearn._targets.kinds import task_type
from antlearn._types import Floats, Indices, Mask, Table

_STRATEGIES = {"robust": robust, "classic": classic}


class BaseSelector(SelectorMixin, AntEstimator):
    _COLONY_SIZES: ClassVar[dict[str, ColonySize]]

    @abstractmethod
    def _builder(self, target: Target, seed: int) -> ModelBuilder: ...

    @abstractmethod
    def _set_model(self, fitted: FittedSelector, X: Table, result: FitResult) -> FitResult:
        """Store the final model in this estimator or in the result, and return the result."""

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
        self._forget_fit()
        strategy = _STRATEGIES[check_choice("strategy", self.strategy, _STRATEGIES)]
        with one_thread():
            X = self._check(X, reset=True)
            target = self._check_target(X, y, groups, sample_weight, fit_params)
            target.task.warn_of_rare_values(y, target.y)
            X, target = repeated(X, target, repeats := self._repeats(X, target))
            if strategy is robust:
                target = with_copies_marked(X, target)
            with searching(Settings.of(self, self._COLONY_SIZES[self.strategy])) as search:
                items = self._items(X)
                builder = self._builder(target, search.settings.seed)
                with stage("looking at the table", self.verbose):
                    problem = builder.problem(X, items := builder.searched_items(X, items))
                    search.identify(self, X, target, problem.folds.plain, problem.space)
                    warn_of_likely_codes(X, target, items.searched)
                    warn_of_leaks(X, problem.target, items.searched)
                selection: Selection = strategy.select(builder, problem, search)

            owners, columns = items.partition.owners, np.array(selection.best.items)
            self.best_score_, importances = selection.best_score, selection.importances[owners]
            self.feature_importances_ = importances / importances.sum()
            record, settings = search.record(problem.space, owners), target.task.file_settings(y)
            result = FitResult(
                Schema.of(X, columns), settings, None, record, Adjustments(), repeats=repeats
            )
            if curve := selection.curve:
                with stage("estimating the score", self.verbose):
                    estimates = self._estimates(
                        builder, curve, problem.folds, X, record.stop_reason
                    )
                estimates.warn_if_poor(ran_out=record.stop_reason == "max_time")
                choice = self._choice(estimates, X, target, columns, short_digest(X))
                result = replace(
                    self._with_estimates(result, estimates, choice),
                    baseline_score=estimates.baseline_score(X.shape[1], problem.target),
                )
            self._deliver(builder, X, columns, selection.best.params, result)
        return self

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
        """Fit the best model that the search found within tighter bounds, with no new search.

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
            What `fit` was given, with any ``groups`` that the estimator itself needs.

        Returns
        -------
        model
            A new fitted estimator. Its estimate repeats this choice without each fold, as that of
            `fit` does. This one is left as it is.
        """
        result = result_of(self)
        if result.is_recalibrated:
            raise ValueError("narrow the model first, and then recalibrate the narrowed one")
        if not ((choice := result.columns) and choice.curve.points and result.held_out):
            raise ValueError(
                "narrow needs the size curve of a robust fit that had the time to finish: "
                "fit again with strategy='robust'"
            )
        if max_features is not None:
            max_features = check_integer("max_features", max_features, 1)
        if max_cost is not None:
            max_cost = check_number("max_cost", max_cost, 0)
        curve = choice.curve.narrowed(max_features, max_cost)
        point, folds = curve.chosen(), curve.chosen_without_each_fold()
        X = self._check(X, reset=False)
        target = self._check_target(X, y, fit_params.pop("groups", None), sample_weight, fit_params)
        X, target = repeated(X, target, result.repeats)
        target, searched = with_copies_marked(X, target), result.held_out.target
        if target.task.n_strata != searched.task.n_strata:
            raise ValueError("y has other classes than fit was given: pass the same rows")
        if choice.weights is not None and sample_weight is None:
            warnings.warn("fit had sample_weight, and narrow has none: pass it again", stacklevel=2)
        if choice.digest not in (None, short_digest(X)) or not np.array_equal(target.y, searched.y):
            folds = {}
            warn_of_no_estimate("X or y differs from what fit was given. Pass the same rows")
        elif not folds:
            warn_of_no_estimate("no fold has a model within max_cost. Fit again with this max_cost")

        model: Self = copy.copy(self)
        model.max_features, model.max_cost = curve.rule.max_features, curve.rule.max_cost
        model.best_score_ = point["search_score"]
        with one_thread():
            builder, columns = model._builder(target, choice.seed), point["columns"]
            estimates = Estimates(builder, curve, folds, searched, X if folds else None)
            narrowed = model._choice(estimates, X, target, columns, choice.digest)
            result = replace(result, schema=Schema.of(X, columns))
            result = result.with_file_settings(result.file_settings)
            result = model._with_estimates(result, estimates, narrowed)
            model._deliver(builder, X, columns, point["params"], result)
        return model

    def held_out_importances(self, X: Table, y: ArrayLike, scoring: Any = None) -> Floats:
        """Measure how much the score on held-out rows falls when each column is shuffled.

        Each fold's model has the columns that were chosen without that fold, so a column that was
        chosen by chance gets about 0. One that some folds replaced by a substitute gets less than
        it would alone. It takes one fit for each fold.

        Parameters
        ----------
        X, y : array-like or frame
            What `fit` was given.
        scoring : str or callable, optional
            By default that of the estimate.

        Returns
        -------
        importances : ndarray of shape (n_features,)
            In the unit of that score.
        """
        result = result_of(self)
        if not ((held_out := result.scored_rows) and (choice := result.columns)):
            raise ValueError("held_out_importances needs a robust fit that made an estimate")
        X = self._check(X, reset=False)
        X, target = repeated(X, self._check_target(X, y, None, None, {}), result.repeats)
        if not np.array_equal(target.y, held_out.target.y):
            raise ValueError("y differs from what fit was given: pass the same rows, in order")
        curve, metric = choice.curve, held_out.metric(self.scoring if scoring is None else scoring)
        # Fit with the user's weights. Those of `held_out` may also correct for a sample.
        builder = self._builder(replace(held_out.target, weights=choice.weights), choice.seed)
        params = self.best_params_
        folds = (
            (builder.fit(X, columns, params, result.adjustments, curve.splits[at][1]), fold.rows)
            for (at, columns), fold in zip(choice.fold_columns, held_out.folds, strict=True)
            if metric.tells_apart(fold.rows)
        )
        with one_thread():
            return shuffled_losses(X, folds, metric, choice.seed)

    def transform(self, X: Table) -> Table:
        """Keep the chosen columns of X, as they are. A frame need not have the others."""
        # scikit-learn's own would make one array of a frame, and its numbers text or objects.
        return self._chosen_columns(X)

    def _items(self, X: Table) -> Items:
        return Items(
            X.shape[1],
            getattr(self, "feature_names_in_", None),
            feature_groups=self.feature_groups,
            keep=self.keep,
            min_features=self.min_features,
            max_features=self.max_features,
            feature_costs=self.feature_costs,
            max_cost=self.max_cost,
            is_constant=constant_columns(X),
        )

    def _estimates(
        self, builder: ModelBuilder, curve: SizeCurve, folds: Folds, X: Table, stop_reason: str
    ) -> Estimates:
        """Score the choice. In a hurry, fit no model again, or after a sample just one."""
        is_hurried, target = stop_reason == "max_time", folds.target
        if folds.whole and curve.points:
            are_alike = are_independent(self.cv, target)
            seed = stream(builder.seed, "holdout")
            whole, target = whole_splits(folds, seed, rows_are_alike=are_alike)
            curve = replace(curve, whole=whole[-1:] if is_hurried else whole)
        table = X if curve.whole or not is_hurried else None
        return Estimates(builder, curve, curve.chosen_without_each_fold(), target, table)

    def _choice(
        self, estimates: Estimates, X: Table, target: Target, columns: Indices, digest: str | None
    ) -> ColumnChoice:
        """Build the size curve, selection frequencies and substitutes of the chosen columns."""
        names, seed, folds = column_names(self), estimates.builder.seed, estimates.folds
        curve = estimates.curve
        lookup = ColumnLookup(len(names), getattr(self, "feature_names_in_", None))
        kept = [] if self.keep is None else lookup.positions("keep", self.keep)
        found = find_substitutes(X, target, columns.tolist(), seed)
        found |= {at: found[at][:0] for at in kept}
        return ColumnChoice(
            curve,
            fold_columns=[(at, each.columns) for at, each in estimates.models.items()],
            by_size=estimates.table(curve.by_size(), names),
            by_cost=estimates.table(curve.by_cost(), names) if curve.of_budgets else None,
            frequency=selection_frequency(folds.values(), len(names)),
            substitutes={str(names[at]): names[others].tolist() for at, others in found.items()},
            added=estimates.added() if kept else None,
            seed=seed,
            weights=target.weights,
            digest=digest,
        )

    def _with_estimates(
        self, result: FitResult, estimates: Estimates, choice: ColumnChoice
    ) -> FitResult:
        rows = estimates.held_out
        return replace(
            result,
            adjustments=estimates.adjustments,
            held_out=rows.to_keep(rows.target.task.positive_label(self.pos_label)),
            estimate=estimates.estimate,
            columns=choice,
        )

    def _deliver(
        self,
        builder: ModelBuilder,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        result: FitResult,
    ) -> None:
        """Fit the final model on all rows, and set every attribute."""
        with stage("fitting the model", self.verbose):
            fitted = interruptibly(builder.fit, X, columns, params, result.adjustments)
        task_type(self).of_model(fitted.model).set_attributes(self)
        self.best_params_ = dict(params)
        self.support_ = np.isin(np.arange(self.n_features_in_), columns)
        result = replace(result, profile=profile_of(take_columns(X, columns)))
        result = replace(result, schema=result.schema.with_limits(X))
        set_result(self, self._set_model(fitted, X, with_ranges(result, X)))
        rule = result.adjustments.decision or builder.decision.rule
        builder.decision.warn_if_missed(result.scored_rows, rule)

    def _chosen_columns(self, X: Table) -> Table:
        schema, fitted = result_of(self).schema, getattr(self, "feature_names_in_", ())
        X = without_arrow(X)
        if is_frame(X) and len(X.columns) < len(fitted) and set(X.columns) <= set(fitted):
            return take_columns(as_table(X), schema.places(X))
        return take_columns(self._check(X, reset=False), schema.positions)

    def _checked_columns(self, X: Table) -> Table:
        chosen = self._chosen_columns(X)
        self._result_.schema.check(chosen)
        return chosen

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
