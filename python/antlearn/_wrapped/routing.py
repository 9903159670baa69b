"""Getting weights, groups and other parameters of `fit` to the step that takes them."""

import inspect
from collections.abc import Collection
from copy import deepcopy
from typing import Any

from sklearn import config_context, get_config
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import RFE, RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV
from sklearn.metrics import check_scoring
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from antlearn._data.target import Target
from antlearn._types import Estimator, Table
from antlearn._wrapped.boosters import adapted
from antlearn._wrapped.fitting import last_step

#: These meta-estimators pass parameters on only while metadata routing is on.
_ROUTERS = (
    *(OneVsRestClassifier, OneVsOneClassifier, OutputCodeClassifier, FixedThresholdClassifier),
    *(VotingClassifier, VotingRegressor, StackingClassifier, StackingRegressor),
    TunedThresholdClassifierCV,
)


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
    if not (is_routed := isinstance(last_step(estimator), _ROUTERS)):
        params = {_argument(estimator, name) or name: value for name, value in params.items()}
    with config_context(enable_metadata_routing=is_routed):
        if is_routed:
            _request(estimator, params)
        model.fit(X, target.y, **params)
    return model


def takes(estimator: Estimator, name: str) -> bool:
    """Return whether a parameter of `fit` would reach anything in the estimator."""
    if _is_requested(estimator, name):
        return True
    if isinstance(last := last_step(estimator), _ROUTERS):
        return all(has_fit_parameter(each, name) for each in _learners(last))
    return _argument(estimator, name) is not None


def _learners(estimator: Estimator) -> list[Estimator]:
    """Return the innermost estimators that make this estimator's predictions."""
    if not isinstance(last := last_step(estimator), _ROUTERS):
        return [last]
    parts = [each for _, each in getattr(last, "estimators", ()) if each != "drop"]
    parts += [getattr(last, name, None) for name in ("estimator", "final_estimator")]
    return [each for part in parts if part is not None for each in _learners(part)]


def _request(estimator: Estimator, names: Collection[str]) -> None:
    """Set routing requests, so that these parameters reach the learners and no transformer."""
    last = last_step(estimator)
    if isinstance(last, StackingClassifier | StackingRegressor) and last.final_estimator is None:
        last.final_estimator = LogisticRegression() if is_classifier(last) else RidgeCV()
    learners = set(map(id, _learners(estimator)))
    for part in (estimator, *estimator.get_params().values()):
        if isinstance(part, TunedThresholdClassifierCV) and "sample_weight" in names:
            scorer = deepcopy(check_scoring(part, part.scoring))
            part.scoring = scorer.set_score_request(sample_weight=True)
        if hasattr(part, "set_fit_request") and not isinstance(part, (Pipeline, *_ROUTERS)):
            own = [name for name in names if has_fit_parameter(part, name)]
            part.set_fit_request(**dict.fromkeys(own, id(part) in learners))


def follows_weights(estimator: Estimator) -> bool:
    """Return whether weighting a class's rows acts on the estimator as changing its share does."""
    if not hasattr(estimator, "get_params") or not takes(estimator, "sample_weight"):
        return False
    params = estimator.get_params().items()
    return not any(name.endswith("class_weight") and value is not None for name, value in params)


def _is_requested(estimator: Estimator, name: str) -> bool:
    if not get_config()["enable_metadata_routing"]:
        return False
    return bool(get_routing_for_object(estimator).consumes("fit", [name]))


def _argument(estimator: Estimator, name: str) -> str | None:
    """Return the name under which `fit` takes a parameter when metadata routing is off, or None."""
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
    """Return whether a wrapper, such as a search, gives unknown parameters to its `estimator`."""
    if isinstance(estimator, RFE):
        return True
    if isinstance(estimator, _ROUTERS):
        return False
    if not (hasattr(estimator, "estimator") and hasattr(estimator, "fit")):
        return False
    last = list(inspect.signature(estimator.fit).parameters.values())[-1]
    return last.kind is last.VAR_KEYWORD and (last.name == "params" or hasattr(estimator, "cv"))


def _splits_by_groups(cv: Any) -> bool:
    return bool(get_routing_for_object(cv).consumes("split", ["groups"]))
