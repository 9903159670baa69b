"""AntPanelClassifier, AntPanelRegressor and AntPanelSurvival."""

import copy
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MethodType
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_number
from antlearn._data.columns import without_arrow
from antlearn._data.folds import with_copies_marked
from antlearn._data.inputs import take_columns
from antlearn._data.profile import profile_of
from antlearn._data.schema import Schema
from antlearn._data.target import Target
from antlearn._data.task import Task
from antlearn._errors import OptionError
from antlearn._estimators.docstrings import with_shared_docs
from antlearn._estimators.own_rows import has_learned_from
from antlearn._estimators.result import FitResult, result_of, set_result
from antlearn._estimators.selector import BaseSelector
from antlearn._panel.builder import PanelBuilder
from antlearn._panel.coefficients import coefficients
from antlearn._panel.family import load_family
from antlearn._panel.formula import formula_text
from antlearn._panel.noise import learn_ranges
from antlearn._panel.options import check_model, has_directions
from antlearn._panel.panel import Panel
from antlearn._panel.readable import Readable, no_formula, readable_steps
from antlearn._panel.recalibration import recalibrated
from antlearn._prediction.calibration import Adjustments
from antlearn._prediction.periods import SurvivalFunction
from antlearn._prediction.steps import Clip, Cuts, Ramps
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.metric import Metric
from antlearn._search.settings import ColonySize, Progress
from antlearn._selection.builder import FittedSelector, ModelBuilder
from antlearn._targets.kinds import task_of
from antlearn._targets.survival.task import SurvivalMixin
from antlearn._text import number, quote_names
from antlearn._types import Array, Floats, Table


class _IfReadable:
    """Makes a method absent from a panel that cannot be read. `available_if` could not say why."""

    def __init__(self, method: Callable[..., str]) -> None:
        self._method = method

    def __get__(self, panel: "BasePanel | None", owner: type) -> Callable[..., str]:
        if panel is None:
            return self._method
        if reason := _why_no_formula(panel):
            raise AttributeError(reason)
        return MethodType(self._method, panel)


def _why_no_formula(panel: "BasePanel") -> str:
    if not panel.__sklearn_is_fitted__():
        first, *others = _families(panel)
        is_readable = not others and load_family(first).is_readable
        unknown = "Fit the panel first: only a linear, additive or points model has a formula"
        return "" if is_readable else unknown
    if result_of(panel).has_formula:
        return ""
    reason, scores = str(OptionError(no_formula(panel.panel_))), panel.model_scores_
    known = [
        name for name in scores if load_family(name).is_readable and not np.isnan(scores[name])
    ]
    if alone := " and ".join(f"{name} scores {number(scores[name])}" for name in known):
        return f"{reason}. On these columns {alone}, against {number(panel.estimated_score_)}"
    return reason


def _families(panel: "BasePanel") -> list[str]:
    return check_model(panel.model, has_directions=has_directions(panel.monotonic_cst))


class BasePanel(BaseSelector):
    _COLONY_SIZES: ClassVar = {"robust": ColonySize(16, 8)}
    strategy = "robust"

    def __init__(
        self,
        *,
        model: str | Sequence[str] = "auto",
        monotonic_cst: Any = None,
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
        max_samples: int | Literal["auto"] | None = "auto",
        n_ants: int | None = None,
        max_iter: int | None = None,
        evaporation: float = 0.1,
        cv: Any = 5,
        scoring: Any = None,
        n_iter_no_change: int | None = None,
        max_time: float | None = None,
        callback: Callable[[Progress], object] | None = None,
        checkpoint: str | Path | None = None,
        error_score: float | Literal["raise"] = np.nan,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.model = model
        self.monotonic_cst = monotonic_cst
        self.heuristic = heuristic
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.feature_groups = feature_groups
        self.feature_costs = feature_costs
        self.max_cost = max_cost
        self.max_samples = max_samples
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.evaporation = evaporation
        self.cv = cv
        self.scoring = scoring
        self.n_iter_no_change = n_iter_no_change
        self.max_time = max_time
        self.callback = callback
        self.checkpoint = checkpoint
        self.error_score = error_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def predict(self, X: Table) -> Array:
        """Predict from the chosen columns. A frame may have them in any order, and lack others."""
        X = self._rows(X)
        return self.panel_.predict(X)

    @_IfReadable
    def formula(self) -> str:
        """Give the whole model as text, from which a reader can work out a prediction by hand.

        A linear model has its coefficients, an additive one its curves, and a card its points. Any
        other has no such method. There are no p-values, which the choice of columns makes false.
        """
        check_is_fitted(self)
        return formula_text(self.panel_)

    def explain(self, X: Table) -> Floats:
        """Give each chosen column's part in each row's score, beside that of an average row.

        A row's parts and one constant sum to its log odds of the second class, its prediction, or
        its risk. For a model of the logarithm of y, they sum to the logarithm of the prediction.
        They are exact for a formula, curves or a card, and Shapley values for trees and kernels.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        parts : ndarray of shape (n_samples, n_chosen) or (n_samples, n_chosen, n_classes)
            In the order of `get_feature_names_out`. The last axis is for more than two classes.
        """
        X = self._rows(X)
        return self.panel_.explain(X)

    def recalibrate(
        self,
        X: Table,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Give a copy whose offset, scale, ranges and threshold suit another cohort.

        The columns and their relative effects stay. A survival panel gets the cohort's baseline
        hazard and follow-up.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The cohort. A frame needs only the chosen columns.
        y : array-like of shape (n_samples,)
            Its outcomes.
        groups, sample_weight : array-like of shape (n_samples,), optional
            As for `fit`.

        Returns
        -------
        model
            Its `estimated_score_` is for this cohort, where each row is predicted after a
            recalibration on other rows. It has no `size_curve_`, and cannot be narrowed.
        """
        X, result = self._rows(X), result_of(self)
        target = self._check_target(X, y, groups, sample_weight, {}).with_unit_weights()
        if (known := task_of(self)).classes is not None:
            if unknown := {*np.asarray(target.task.classes).tolist()} - {*known.classes.tolist()}:
                raise ValueError(
                    f"y holds {quote_names([*unknown])}, which the model cannot predict"
                )
            target = replace(target, task=known)
        if not result.is_recalibrated and has_learned_from(result, X, target.y):
            warnings.warn(
                "These are the training rows, which the model suits already: it stays as it is",
                stacklevel=2,
            )
            return copy.copy(self)
        places = np.array(result.schema.places(X))
        columns, target = take_columns(X, places), with_copies_marked(X, target)
        builder = PanelBuilder(self, target, 0)
        metric, is_directed = Metric(builder.scoring, target), has_directions(self.monotonic_cst)
        panel, rows = recalibrated(
            self.panel_, X, metric, builder.decision, is_directed=is_directed
        )
        schema = panel.schema
        ranges = learn_ranges(rows, X, places, schema) if "numbers" in known.predicts else None
        if (limits := result.schema.limits) is not None:
            # A value that is usual in either cohort is no cause for a warning.
            own = np.asarray(replace(schema, positions=places).with_limits(X).limits)
            schema = replace(
                schema, limits=np.array([np.fmin(limits, own)[0], np.fmax(limits, own)[1]])
            )
        result = FitResult(
            schema,
            result.file_settings,
            profile_of(columns),
            result.search,
            Adjustments(),
            rows.to_keep(target.task.positive_label(self.pos_label)),
            Estimate.of(rows, metric),
            ranges=ranges,
            is_recalibrated=True,
            earlier_profiles=[*result.earlier_profiles, *filter(None, [result.profile])],
        )
        builder.decision.warn_if_missed(result.scored_rows, panel.decision)
        panel = replace(panel, schema=schema, ranges=ranges)
        return copy.copy(self)._moved_to(panel, result, target.task)  # noqa: SLF001

    def _moved_to(self, panel: Panel, result: FitResult, task: Task) -> Self:
        """Take on a recalibrated panel, and drop the scores that are of the training rows."""
        for name in ("size_curve_", "cost_curve_", "added_score_", "added_interval_"):
            self.__dict__.pop(name, None)
        task.set_attributes(self)
        set_result(self, self._with_panel(panel, result))
        return self

    @property
    def panel_(self) -> Panel:
        """The fitted model as plain data. Its fields may change from one release to the next."""
        panel = self._result_.panel
        assert panel is not None
        return panel

    def _builder(self, target: Target, seed: int) -> ModelBuilder:
        return PanelBuilder(self, target, seed)

    def _rows(self, X: Table) -> Table:
        """Return X, validated unless it is in a usual form: that is slower than a prediction."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        schema, X = self._result_.schema, without_arrow(X)
        is_plain = type(X) is np.ndarray and X.dtype == float and X.shape[1:] == (schema.n_columns,)
        is_usual = (is_plain and not schema.has_names) or schema.reads_names_of(X)
        return X if is_usual and X.shape[0] else self._check(X, reset=False)

    def _chosen_columns(self, X: Table) -> Table:
        X = self._rows(X)
        return take_columns(X, self._result_.schema.places(X))

    def _set_model(self, fitted: FittedSelector, X: Table, result: FitResult) -> FitResult:
        schema = replace(Schema.of(X, fitted.columns, all_texts=True), limits=result.schema.limits)
        return self._with_panel(
            replace(fitted.model.panel, schema=schema, ranges=result.ranges), result
        )

    def _with_panel(self, panel: Panel, result: FitResult) -> FitResult:
        """Set the attributes that come from the panel, and return the result with it."""
        self.calibration_ = {"scale": panel.calibration.scale, "factors": panel.decision.factors}
        if panel.classes is not None:
            self.threshold_ = panel.decision.cut(len(panel.classes))
        self._set_readable_attributes(panel)
        families = _families(self)
        self.model_weights_ = {name: float(panel.weights.get(name, 0)) for name in families}
        self.model_scores_ = dict.fromkeys(families, np.nan)
        if (rows := result.scored_rows) and result.columns:
            perfect = rows.metric(self.scoring).perfect
            for name, gain in result.columns.curve.chosen()["variants"].items():
                score = float(result.estimate.score + gain)
                self.model_scores_[name] = perfect if score > perfect and gain > 0 else score
        return replace(result, schema=panel.schema, panel=panel)

    def _set_readable_attributes(self, panel: Panel) -> None:
        # `narrow` starts from a copy, whose model may have been of another kind.
        for name in ("coefficients_", "intercept_", "curves_", "points_"):
            self.__dict__.pop(name, None)
        match readable_steps(panel):
            case Clip(), *_:
                self.coefficients_, self.intercept_ = coefficients(panel)
            case Ramps(), *_:
                readable = Readable.of(panel)
                self.curves_ = readable.curves_attribute()
                intercept = readable.sign * readable.intercept
                self.intercept_ = float(intercept[0]) if len(intercept) == 1 else intercept
            case Cuts(), *_:
                self.points_ = Readable.of(panel).points_attribute()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@with_shared_docs
class AntPanelClassifier(ClassifierMixin, BasePanel):
    """A few columns, and the best classifier of them: a formula, curves, a card or a blend.

    It takes a raw frame, with missing values and categories, and both predicts and transforms. Its
    probabilities can be taken at face value under any `scoring`.

    Parameters
    ----------
    $panel_options
    class_weight : dict or "balanced", optional
        What `predict` multiplies each class's probability by, before it takes the largest. By
        default that follows `scoring`.
    scoring : str or callable, optional
        Any scorer. By default the panel is chosen by its log loss, and the estimate is of accuracy.
        A metric of labels, such as "f1", moves the threshold of `predict`.
    $pos_label
    $threshold
    $subset_options
    $search_options

    Attributes
    ----------
    $threshold_attribute
    $panel_attributes
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = AntPanelClassifier(max_features=2, random_state=0).fit(X, y)
    >>> all(name.startswith("petal") for name in model.get_feature_names_out())
    True
    """

    def __init__(
        self,
        *,
        model: str | Sequence[str] = "auto",
        class_weight: Any = None,
        monotonic_cst: Any = None,
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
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
            model=model,
            monotonic_cst=monotonic_cst,
            heuristic=heuristic,
            min_features=min_features,
            max_features=max_features,
            keep=keep,
            feature_groups=feature_groups,
            feature_costs=feature_costs,
            max_cost=max_cost,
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
        self.class_weight = class_weight
        self.pos_label = pos_label
        self.threshold = threshold

    def predict_proba(self, X: Table) -> Floats:
        """Give the probability of each class, calibrated on held-out rows."""
        X = self._rows(X)
        return self.panel_.predict_proba(X)

    def decision_function(self, X: Table) -> Floats:
        """Give the log odds minus the threshold's, or for over two classes a margin for each."""
        X = self._rows(X)
        return self.panel_.decision_function(X)


@with_shared_docs
class AntPanelRegressor(RegressorMixin, BasePanel):
    """A few columns, and the best regressor of them: a formula, curves, a card or a blend.

    It takes a raw frame, with missing values and categories, and both predicts and transforms. If
    y is positive and skewed, it also tries the logarithm, and still predicts the mean.

    Parameters
    ----------
    $panel_options
    scoring : str or callable, optional
        Any scorer. R^2 by default.
    $subset_options
    $search_options

    Attributes
    ----------
    $panel_attributes
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(300, random_state=0)
    >>> AntPanelRegressor(max_features=5, random_state=0).fit(X, y).get_support(indices=True)
    array([0, 1, 2, 3, 4])
    """


@with_shared_docs
class AntPanelSurvival(SurvivalMixin, BasePanel):
    """A few columns, and the best model of a time to an event: a formula, curves or a blend.

    y is a structured array of (event, time), as in scikit-survival, or a frame with the columns
    ``event`` and ``time``. The event is False where follow-up ended first. `predict` gives a risk:
    the log of a row's hazard over that of an average row. The chances by a time also allow for
    effects that change with time, where the rows clearly show them.

    Parameters
    ----------
    $panel_options
    cause : label, optional
        For competing events. The event is then 0 where follow-up ended first, and else a code for
        its kind, and this is the kind of interest. The risk and the scores are of its incidence,
        and the formula has subdistribution hazard ratios, as in the model of Fine and Gray.
    scoring : {"harrell_c", "uno_c", "neg_integrated_brier_score"} or callable, optional
        What is estimated, by default Harrell's C. Under any of these names, the panel is chosen by
        the Cox loss.
    $subset_options
    $search_options

    Attributes
    ----------
    follow_up_ : float
        The longest time in training, and the last for which `predict_survival` has an answer.
    $panel_attributes
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(300, 8))
    >>> time = random.exponential(np.exp(X[:, 2] - X[:, 5]))
    >>> y = pd.DataFrame({"event": time < 2, "time": time.clip(max=2)})
    >>> model = AntPanelSurvival(max_features=2, random_state=0).fit(X, y)
    >>> model.get_support(indices=True)
    array([2, 5])
    >>> model.predict_survival(X, [0.5, 1]).shape
    (300, 2)
    """

    def __init__(
        self,
        *,
        model: str | Sequence[str] = "auto",
        cause: Any = None,
        monotonic_cst: Any = None,
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
        max_samples: int | Literal["auto"] | None = "auto",
        n_ants: int | None = None,
        max_iter: int | None = None,
        evaporation: float = 0.1,
        cv: Any = 5,
        scoring: Any = None,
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
            model=model,
            monotonic_cst=monotonic_cst,
            heuristic=heuristic,
            min_features=min_features,
            max_features=max_features,
            keep=keep,
            feature_groups=feature_groups,
            feature_costs=feature_costs,
            max_cost=max_cost,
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
        self.cause = cause

    def predict_survival(self, X: Table, times: ArrayLike, survived: ArrayLike = 0) -> Floats:
        """Give the chance of no event of any kind by each time, calibrated on held-out rows.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows.
        times : float or array-like of shape (n_times,)
            In the unit of y, from the start. One that is past `follow_up_` is refused.
        survived : float or array-like of shape (n_samples,), default=0
            A time up to which a row is known to have had no event. Its chance until then is 1.

        Returns
        -------
        chances : ndarray of shape (n_samples, n_times)
        """
        X = self._rows(X)
        return self.panel_.predict_survival(X, times, survived)

    def predict_incidence(self, X: Table, times: ArrayLike) -> Floats:
        """Give the chance of the event by each time. With `cause`, that is of this kind alone.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows.
        times : float or array-like of shape (n_times,)
            As for `predict_survival`.

        Returns
        -------
        chances : ndarray of shape (n_samples, n_times)
        """
        X = self._rows(X)
        return self.panel_.predict_incidence(X, times)

    def predict_time(self, X: Table, quantile: float = 0.5) -> Floats:
        """Give the time by which the chance of the event reaches a share, by default the median.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows.
        quantile : float, default=0.5
            The chance, as `predict_incidence` gives it.

        Returns
        -------
        times : ndarray of shape (n_samples,)
            Infinite where that chance is not reached within the follow-up.
        """
        X = self._rows(X)
        return self.panel_.chances(X).time(check_number("quantile", quantile, 0, 1))

    def predict_survival_function(self, X: Table, return_array: bool = False) -> Array:
        """Give each row's whole curve of `predict_survival`, as scikit-survival's models do.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows.
        return_array : bool, default=False
            Whether to give the chances at `unique_times_`, in place of functions.

        Returns
        -------
        curves : ndarray of shape (n_samples,) or (n_samples, n_times)
            Each function is called with times, and has the attributes ``x`` and ``y``.
        """
        chances = self.predict_survival(X, times := self.unique_times_)
        if return_array:
            return chances
        curves = (SurvivalFunction(times, each, (0.0, self.follow_up_)) for each in chances)
        return np.fromiter(curves, object)

    @property
    def unique_times_(self) -> Floats:
        """The times at which a chance can fall, and last the end of follow-up."""
        check_is_fitted(self)
        return np.union1d(self.panel_.baseline.times, self.follow_up_)
