"""AntSVC and AntSVR."""

from collections.abc import Callable
from functools import update_wrapper
from pathlib import Path
from types import MethodType
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from antlearn._data.target import Target
from antlearn._estimators.docstrings import with_shared_docs
from antlearn._estimators.result import FitResult, result_of
from antlearn._estimators.selector import BaseSelector
from antlearn._search.settings import ColonySize, Progress
from antlearn._selection.builder import FittedSelector, ModelBuilder
from antlearn._svm.builder import SVCBuilder, SVRBuilder, fitted_machine
from antlearn._svm.evaluator import machine_params
from antlearn._types import Array, Floats, Table


def _available_unless(obstacle: Callable[[Any], str | None]) -> Callable[[Callable[..., Any]], Any]:
    """Hide a method, as `available_if` does, if `obstacle` gives a reason. That is the error."""

    class Descriptor:
        def __init__(self, method: Callable[..., Any]) -> None:
            self._method = method
            update_wrapper(self, method)  # type: ignore[arg-type]

        def __get__(self, model: Any, owner: type | None = None) -> Callable[..., Any]:
            if model is None:
                return self._method
            if reason := obstacle(model):
                raise AttributeError(reason)
            return MethodType(self._method, model)

    return Descriptor


class BaseSVM(BaseSelector):
    _COLONY_SIZES: ClassVar = {"robust": ColonySize(16, 20), "classic": ColonySize(30, 30)}

    def predict(self, X: Table) -> Array:
        """Predict from the chosen columns of X. A frame need not have the others."""
        return self._output("predict", X)

    def _set_model(self, fitted: FittedSelector, X: Table, result: FitResult) -> FitResult:
        self.estimator_, self.preprocessor_ = fitted.model, fitted.encoder
        self.best_params_ = machine_params(self.best_params_)
        if found := result.adjustments.calibration:
            terms = "scale", "offsets", "bonus", "shift"
            self.calibration_ = {name: getattr(found, name) for name in terms}
        return result

    def _output(self, method: str, X: Table) -> Array:
        X, result = self._checked_columns(X), self._result_
        columns, calibration = result.schema.positions, result.adjustments.calibration
        fitted = fitted_machine(columns, self.estimator_, self.preprocessor_, calibration)
        return fitted.output(method, X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.preprocess
        return tags


def _why_no_probabilities(model: "AntSVC") -> str | None:
    if model.strategy == "classic":
        cause = "strategy='classic' holds no rows out to calibrate them on: use 'robust'"
    elif not model.__sklearn_is_fitted__() or result_of(model).adjustments.calibration:
        return None
    elif result_of(model).held_out:
        cause = "its fit made no estimate, and so has no held-out rows to calibrate them on"
    else:
        cause = "it comes from an earlier release, or a classic fit: fit it again"
    return f"This AntSVC has no predict_proba. It gives no probabilities, because {cause}"


@with_shared_docs
class AntSVC(ClassifierMixin, BaseSVM):
    """An RBF support vector classifier whose columns, C and gamma are chosen by ants.

    It takes a raw frame, with missing values and categories, and both predicts and transforms.

    Parameters
    ----------
    strategy : {"robust", "classic"}, default="robust"
        "robust" runs a colony for each fold, and lets rows that it never saw decide how far to
        trust it. "classic" is ACO-SVM (Huang 2009): one colony, whose best ant wins.
    engine : {"auto", "native", "sklearn"}, default="auto"
        What cross-validates candidates: see `antlearn.evaluators.SVCEvaluator`.
    multiclass : {"ovo", "ovr"}, default="ovo"
        One-against-one or one-against-all.
    class_weight : dict or "balanced", optional
        As in `sklearn.svm.SVC`. By default a robust search weighs the classes as `scoring` does:
        not at all for accuracy, and evenly for "balanced_accuracy" or "roc_auc". If one of two
        classes has under 15% of the rows, the machine learns from even classes under accuracy
        too, and held-out rows then move its intercept back.
    preprocess : bool, default=True
        Whether to impute, standardise and one-hot encode. A categorical column is kept or dropped
        whole. Without it X must be finite numbers, and is used as given.
    cache_size : float, default=1024
        The most megabytes of kernel, over all threads.
    scoring : str or callable, optional
        Any scorer. Accuracy by default. Under "classic" it cannot ask for probabilities.
    $pos_label
    max_samples : int or None, default=2000
        The most rows of the search, as a stratified sample. The final fit has all rows.
    $subset_options
    $search_options

    Attributes
    ----------
    estimator_ : SVC
        Fitted on all rows. With ``multiclass="ovr"`` and several classes, a
        `OneVsRestClassifier` of them.
    preprocessor_ : transformer or None
        Turns the chosen columns into what `estimator_` takes. It whitens them if y follows a small
        difference between nearly equal ones, as in spectra.
    calibration_ : dict
        The terms that turn its decision values into probabilities.
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = AntSVC(max_features=2, random_state=0).fit(X, y)
    >>> "petal width (cm)" in model.get_feature_names_out()
    True
    """

    def __init__(
        self,
        *,
        strategy: Literal["robust", "classic"] = "robust",
        engine: Literal["auto", "native", "sklearn"] = "auto",
        multiclass: Literal["ovo", "ovr"] = "ovo",
        class_weight: Any = None,
        preprocess: bool = True,
        cache_size: float = 1024,
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
        max_samples: int | None = 2000,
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
        self.strategy = strategy
        self.engine = engine
        self.multiclass = multiclass
        self.class_weight = class_weight
        self.preprocess = preprocess
        self.cache_size = cache_size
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

    def _builder(self, target: Target, seed: int) -> ModelBuilder:
        earlier = self._result_.adjustments.calibration if self.__sklearn_is_fitted__() else None
        return SVCBuilder(self, target, seed, earlier)

    def decision_function(self, X: Table) -> Floats:
        """Give the SVC's decision values, from the chosen columns of X."""
        return self._output("decision_function", X)

    @_available_unless(_why_no_probabilities)
    def predict_proba(self, X: Table) -> Floats:
        """Give the probability of each class. The largest is that of the class that is predicted.

        They are calibrated on the decision values of held-out rows. Under `class_weight`, or a
        `scoring` that weighs the classes, they refer to a population with the classes so weighed,
        in which a rare class is commoner than it is in y.
        """
        return self._output("predict_proba", X)


@with_shared_docs
class AntSVR(RegressorMixin, BaseSVM):
    """An RBF support vector regressor whose columns, C, gamma and epsilon are chosen by ants.

    It takes a raw frame, with missing values and categories, and both predicts and transforms. The
    target needs no scaling: the values of C and epsilon that are tried follow its spread.

    Parameters
    ----------
    strategy : {"robust", "classic"}, default="robust"
        "robust" runs a colony for each fold, and lets rows that it never saw decide how far to
        trust it. "classic" runs one colony, whose best ant wins.
    engine : {"auto", "native", "sklearn"}, default="auto"
        What cross-validates candidates. "sklearn" fits `sklearn.svm.SVR`, and "native" gives its
        answers much faster. "auto" is native unless `scoring` is a plain callable.
    preprocess : bool, default=True
        Whether to impute, standardise and one-hot encode. A categorical column is kept or dropped
        whole. Without it X must be finite numbers, and is used as given.
    cache_size : float, default=1024
        The most megabytes of kernel, over all threads.
    scoring : str or callable, optional
        Any scorer. R^2 by default.
    max_samples : int or None, default=2000
        The most rows of the search, as a random sample. The final fit has all rows.
    $subset_options
    $search_options

    Attributes
    ----------
    estimator_ : SVR
        Fitted on all rows, and on y as it was given.
    preprocessor_ : transformer or None
        Turns the chosen columns into what `estimator_` takes. It whitens them if y follows a small
        difference between nearly equal ones, as in spectra.
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(200, n_features=12, random_state=0)
    >>> AntSVR(random_state=0).fit(X, y).get_support(indices=True)
    array([0, 1, 2, 3, 4])
    """

    def __init__(
        self,
        *,
        strategy: Literal["robust", "classic"] = "robust",
        engine: Literal["auto", "native", "sklearn"] = "auto",
        preprocess: bool = True,
        cache_size: float = 1024,
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
        max_samples: int | None = 2000,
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
        self.strategy = strategy
        self.engine = engine
        self.preprocess = preprocess
        self.cache_size = cache_size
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

    def _builder(self, target: Target, seed: int) -> ModelBuilder:
        return SVRBuilder(self, target, seed)
