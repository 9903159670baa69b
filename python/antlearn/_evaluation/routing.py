"""Getting weights, groups and other parameters of `fit` to the step that takes them."""

import inspect
from typing import Any

from sklearn import config_context, get_config
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE, RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from antlearn._data.types import Estimator, Table
from antlearn._evaluation.boosters import adapted
from antlearn._tasks.target import Target

#: These pass parameters on only while metadata routing is on.
_ROUTERS = OneVsRestClassifier | OneVsOneClassifier


def fit_estimator(estimator: Estimator, X: Table, target: Target) -> Estimator:
    """Fit, and give the fitted model, which may be a wrapper around the estimator.

    Weights and groups go where routing requests say, or else to the last step if it can take them.
    """
    if isinstance(estimator, FrozenEstimator):
        return estimator
    given = {"sample_weight": target.weights, "groups": target.groups}
    params = {k: v for k, v in given.items() if v is not None and takes(estimator, k)}
    params |= target.params
    is_routed = all(_is_requested(estimator, name) for name in params)
    model = adapted(estimator, X, target.y)
    if is_routed:
        model.fit(X, target.y, **params)
        return model
    if not (is_routed := isinstance(estimator, _ROUTERS)):
        params = {_argument(estimator, name) or name: value for name, value in params.items()}
    with config_context(enable_metadata_routing=is_routed):
        if is_routed:
            estimator.estimator.set_fit_request(**dict.fromkeys(params, True))
        model.fit(X, target.y, **params)
    return model


def takes(estimator: Estimator, name: str) -> bool:
    """Whether a parameter of `fit` would reach anything in the estimator."""
    if isinstance(estimator, _ROUTERS) and has_fit_parameter(estimator.estimator, name):
        return True
    return _is_requested(estimator, name) or _argument(estimator, name) is not None


def follows_weights(estimator: Estimator) -> bool:
    """Whether weights on the rows of a class act as its share in the table would."""
    if not hasattr(estimator, "get_params") or not takes(estimator, "sample_weight"):
        return False
    params = estimator.get_params().items()
    return not any(name.endswith("class_weight") and value is not None for name, value in params)


def _is_requested(estimator: Estimator, name: str) -> bool:
    if not get_config()["enable_metadata_routing"]:
        return False
    return bool(get_routing_for_object(estimator).consumes("fit", [name]))


def _argument(estimator: Estimator, name: str) -> str | None:
    """The name under which `fit` takes a parameter when metadata routing is off."""
    if isinstance(estimator, Pipeline):
        step, final = estimator.steps[-1]
        inner = _argument(final, name)
        return inner and f"{step}__{inner}"
    if has_fit_parameter(estimator, name):
        return name
    if isinstance(estimator, TransformedTargetRegressor):
        regressor = LinearRegression() if estimator.regressor is None else estimator.regressor
        return _argument(regressor, name)
    if not _passes_on(estimator):
        return None
    if name == "groups" and _splits_by_groups(getattr(estimator, "cv", None)):
        return name
    return None if isinstance(estimator, RFECV) else _argument(estimator.estimator, name)


def _passes_on(estimator: Estimator) -> bool:
    """Whether it is a search, or the like, that gives unknown parameters to its `estimator`."""
    if isinstance(estimator, RFE):
        return True
    if not (hasattr(estimator, "estimator") and hasattr(estimator, "fit")):
        return False
    last = list(inspect.signature(estimator.fit).parameters.values())[-1]
    return last.kind is last.VAR_KEYWORD and (last.name == "params" or hasattr(estimator, "cv"))


def _splits_by_groups(cv: Any) -> bool:
    return bool(get_routing_for_object(cv).consumes("split", ["groups"]))
