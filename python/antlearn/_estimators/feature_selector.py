"""AntFeatureSelector."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.metaestimators import available_if

from antlearn._data.columns import as_pandas, is_frame, is_survival
from antlearn._data.inputs import is_sparse
from antlearn._data.target import Target
from antlearn._estimators.docstrings import with_shared_docs
from antlearn._estimators.result import FitResult
from antlearn._estimators.selector import BaseSelector
from antlearn._search.settings import ColonySize, Progress
from antlearn._selection.builder import FittedSelector, ModelBuilder
from antlearn._targets.kinds import task_type
from antlearn._targets.survival.task import Survival
from antlearn._types import Array, Estimator, Floats, Table
from antlearn._wrapped.builder import WrappedBuilder
from antlearn._wrapped.fitting import may_take_nan


def _estimator_has(method: str) -> Callable[[Estimator], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


@with_shared_docs
class AntFeatureSelector(MetaEstimatorMixin, BaseSelector):
    """Any estimator, with its columns and parameters chosen together by ants.

    Frames reach the estimator as frames, and sparse input stays sparse. It both predicts and
    transforms.

    Parameters
    ----------
    estimator : estimator
        A classifier, a regressor, a scikit-survival model or a pipeline. Its settings that name
        columns, such as a `ColumnTransformer`'s, refer to X, and follow them into each subset.
    param_space : dict, optional
        For each parameter, a list of levels or a scipy distribution. Numbers in order count as
        ordered levels, and anything else as categories. A distribution becomes 16 quantiles.
    strategy : {"robust", "classic"}, default="robust"
        "robust" runs a colony for each fold, and lets rows that it never saw decide how far to
        trust it. "classic" runs one colony, whose best ant wins.
    scoring : str or callable, optional
        Any scorer. Accuracy, R^2 or Harrell's C by default.
    $pos_label
    max_samples : int or None, default=None
        The most rows of the search, as a stratified sample. The final fit has all rows.
    $subset_options
    $search_options

    Attributes
    ----------
    estimator_ : estimator
        Fitted on all rows of the chosen columns, with `best_params_`.
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> X, y = make_friedman1(200, n_features=12, random_state=0)
    >>> space = {"n_neighbors": [3, 5, 9]}
    >>> model = AntFeatureSelector(KNeighborsRegressor(), space, max_features=5, random_state=0)
    >>> model.fit(X, y).get_support(indices=True)
    array([0, 1, 2, 3, 4])
    """

    # Fewer than AntSVC's, since each evaluation costs several fits of an unknown estimator.
    _COLONY_SIZES: ClassVar = {"robust": ColonySize(5, 2), "classic": ColonySize(20, 20)}

    def __init__(
        self,
        estimator: Estimator,
        param_space: Mapping[str, Any] | None = None,
        *,
        strategy: Literal["robust", "classic"] = "robust",
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
        max_samples: int | None = None,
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
        self.estimator = estimator
        self.param_space = param_space
        self.strategy = strategy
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
        self.pos_label = pos_label
        self.n_iter_no_change = n_iter_no_change
        self.max_time = max_time
        self.callback = callback
        self.checkpoint = checkpoint
        self.error_score = error_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def predict(self, X: Table) -> Array:
        """Predict from the chosen columns of X. A frame need not have the others."""
        return self._output("predict", X)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Table) -> Floats:
        """Give the estimator's probabilities, from the chosen columns of X."""
        return self._output("predict_proba", X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Table) -> Floats:
        """Give the estimator's decision values, from the chosen columns of X."""
        return self._output("decision_function", X)

    @available_if(_estimator_has("predict_survival_function"))
    def predict_survival_function(self, X: Table, **options: Any) -> Array:
        """Give a scikit-survival estimator's curves, from the chosen columns of X."""
        X = self._checked_columns(X)
        return np.asarray(self.estimator_.predict_survival_function(X, **options))

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give accuracy, R^2 or Harrell's C, whatever `scoring` is, as other estimators do."""
        return float(task_type(self).mixin.score(self, X, y, sample_weight))

    def _builder(self, target: Target, seed: int) -> ModelBuilder:
        return WrappedBuilder(self, target, seed)

    def _set_model(self, fitted: FittedSelector, X: Table, result: FitResult) -> FitResult:
        self.estimator_ = fitted.model
        return result

    def _output(self, method: str, X: Table) -> Array:
        X = self._checked_columns(X)
        return FittedSelector(self._result_.schema.positions, self.estimator_).output(method, X)

    def _check_target(self, X: Table, y: ArrayLike, *rest: Any) -> Target:
        # Detect a survival model here, since its tags say nothing, or call it a regressor.
        self._estimator_type_ = None
        if is_survival(y):
            parts = self.estimator, *self.estimator.get_params().values()
            is_of_sksurv = any(type(each).__module__.startswith("sksurv.") for each in parts)
            if is_of_sksurv or get_tags(self).estimator_type is None:
                self._estimator_type_ = Survival.estimator_type
        return super()._check_target(X, y, *rest)

    def _check(self, X: Table, *, reset: bool) -> Table:
        X = super()._check(X, reset=reset)
        # Refuse NaN now, or the search would quietly avoid every column that has a missing value.
        if not get_tags(self).input_tags.allow_nan:
            _require_finite(X, type(self.estimator).__name__)
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if not hasattr(self.estimator, "__sklearn_tags__"):
            return tags
        inner = get_tags(self.estimator)
        tags.estimator_type = getattr(self, "_estimator_type_", None) or inner.estimator_type
        tags.classifier_tags = deepcopy(inner.classifier_tags)
        tags.regressor_tags = deepcopy(inner.regressor_tags)
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = False
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.positive_only = inner.input_tags.positive_only
        tags.input_tags.allow_nan = may_take_nan(self.estimator)
        return tags


def _require_finite(X: Table, estimator: str) -> None:
    if is_frame(X) and len(lacking := (frame := as_pandas(X)).columns[frame.isna().any()]):
        raise ValueError(
            f"Column {lacking[0]!r} contains NaN, which {estimator} cannot take: put an imputer "
            "before it in a pipeline, or use an estimator that takes missing values"
        )
    assert_all_finite(
        X if is_sparse(X) else np.asarray(X), estimator_name=estimator, input_name="X"
    )
