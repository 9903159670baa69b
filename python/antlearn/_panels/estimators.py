"""AntPanelClassifier, AntPanelRegressor and AntPanelSurvival."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin

from antlearn._data.types import Floats, Table
from antlearn._panels.family import PanelFamily, check_model
from antlearn._search.docstrings import with_shared_docs
from antlearn._search.held_out import HeldOut
from antlearn._search.settings import ColonySize, Progress
from antlearn._selection.base import BaseSelector
from antlearn._selection.panel import FittedPanel
from antlearn._selection.size_curve import SizeCurve
from antlearn._tasks.survival import SurvivalMixin


class BasePanel(BaseSelector):
    _FAMILY = PanelFamily
    _COLONY_SIZES: ClassVar = {"robust": ColonySize(16, 12)}
    strategy = "robust"

    def __init__(
        self,
        *,
        model: str | Sequence[str] = "auto",
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
        max_samples: int | None = 5000,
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

    def _set_panel(self, panel: FittedPanel) -> None:
        self.support_ = np.isin(np.arange(self.n_features_in_), panel.columns)
        self._encoder_, self._model_ = panel.encoder, panel.model
        self.calibration_ = {"scale": panel.model.scale_, "factors": panel.model.factors_}
        names, curve = check_model(self.model), SizeCurve.from_plain(self._curve_)
        self.model_weights_ = {name: float(panel.model.weights_.get(name, 0)) for name in names}
        self.model_scores_ = dict.fromkeys(names, np.nan)
        if held_out := HeldOut.of_fit(self):
            perfect = held_out.metric(self.scoring).perfect
            for name, gain in curve.chosen()["variants"].items():
                score = float(self.estimated_score_ + gain)
                self.model_scores_[name] = perfect if score > perfect and gain > 0 else score

    def _panel(self) -> FittedPanel:
        columns = np.flatnonzero(self.support_)
        return FittedPanel(columns, self._model_, self._encoder_, calibration=self.calibration_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@with_shared_docs
class AntPanelClassifier(ClassifierMixin, BasePanel):
    """A few columns, and the best classifier of them: a formula, trees, a kernel or a blend.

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
    $subset_options
    $search_options

    Attributes
    ----------
    $panel_attributes
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = AntPanelClassifier(max_features=2, random_state=0).fit(X, y)
    >>> "petal width (cm)" in model.get_feature_names_out()
    True
    """

    def __init__(
        self,
        *,
        model: str | Sequence[str] = "auto",
        class_weight: Any = None,
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
        max_samples: int | None = 5000,
        n_ants: int | None = None,
        max_iter: int | None = None,
        evaporation: float = 0.1,
        cv: Any = 5,
        scoring: Any = None,
        pos_label: Any = None,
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

    def predict_proba(self, X: Table) -> Floats:
        """Give the probability of each class, calibrated on held-out rows."""
        return self._output("predict_proba", X)

    def decision_function(self, X: Table) -> Floats:
        """Give the log odds, less those of the threshold. With more classes, a margin for each."""
        return self._output("decision_function", X)


@with_shared_docs
class AntPanelRegressor(RegressorMixin, BasePanel):
    """A few columns, and the best regressor of them: a formula, trees, a kernel or a blend.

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
    """A few columns, and the best model of a time to an event: a Cox formula, trees or a blend.

    y is a structured array of (event, time), as in scikit-survival, or a frame with the columns
    ``event`` and ``time``. The event is False where follow-up ended first. `predict` gives a risk:
    the log of a row's hazard over that of an average row.

    Parameters
    ----------
    $panel_options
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

    def predict_survival(self, X: Table, times: ArrayLike) -> Floats:
        """Give the chance of no event by each time, calibrated on held-out rows.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows.
        times : float or array-like of shape (n_times,)
            In the unit of y. One that is past `follow_up_` is refused.

        Returns
        -------
        chances : ndarray of shape (n_samples, n_times)
        """
        X = self._chosen_columns(X)
        return np.asarray(self._model_.predict_survival(self._panel().encode(X), times))
