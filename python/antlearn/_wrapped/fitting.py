"""Copying, seeding and inspecting users' estimators."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from antlearn._types import Estimator


def is_catboost(estimator: Estimator) -> bool:
    return any(each.__module__.startswith("catboost.") for each in type(estimator).__mro__)


def unfitted_copy(estimator: Estimator) -> Estimator:
    """Clone an estimator, or rebuild a CatBoost one: `clone` refuses it if a setting is a list."""
    return type(estimator)(**estimator.get_params()) if is_catboost(estimator) else clone(estimator)


def seeded(estimator: Estimator, seed: int) -> Estimator:
    """Clone an estimator, and set each `random_state` in it that is None to `seed`."""
    if isinstance(estimator, FrozenEstimator):
        return estimator
    estimator = unfitted_copy(estimator)
    unseeded = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return estimator.set_params(**unseeded)


def with_params(estimator: Estimator, params: Mapping[str, Any], seed: int) -> Estimator:
    """Return an unfitted, seeded copy with other parameters, which may be estimators too."""
    if not params:
        return unfitted_copy(estimator)
    return seeded(unfitted_copy(estimator).set_params(**clone(dict(params), safe=False)), seed)


def last_step(estimator: Estimator) -> Estimator:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def holds_pipeline(estimator: Estimator) -> bool:
    """Return whether it is or holds a pipeline, whose tags deny NaN even behind an imputer."""
    return any(isinstance(part, Pipeline) for part in (estimator, *estimator.get_params().values()))


def may_take_nan(estimator: Estimator) -> bool:
    """Return whether an estimator may take NaN. Tags of wrappers and other libraries may err."""
    if get_tags(estimator).input_tags.allow_nan or holds_pipeline(estimator):
        return True
    if not type(estimator).__module__.startswith("sklearn."):
        return True
    return _wraps_what_takes_nan(estimator)


def _wraps_what_takes_nan(estimator: Estimator) -> bool:
    params = estimator.get_params(deep=False)
    named = params.get("estimators")
    inner = [params.get("estimator"), params.get("regressor"), *(e for _, e in named or ())]
    inner = [each for each in inner if hasattr(each, "__sklearn_tags__")]
    return bool(inner) and all(map(may_take_nan, inner))


def refuse_unusable(name: str, estimator: Estimator, *, may_be_frozen: bool) -> None:
    """Refuse at once an estimator that could only fail, or hang, in every fit of a search."""
    if not hasattr(estimator, "__sklearn_tags__"):
        return
    if isinstance(estimator, FrozenEstimator):
        if not may_be_frozen:
            raise ValueError(f"{name} is frozen, so it cannot be fitted on a subset of the columns")
    elif get_tags(estimator).input_tags.pairwise:
        raise ValueError(
            f"{name} takes a precomputed kernel or distances, whose columns are rows and not "
            "features: give it the features, and a kernel or metric that it computes itself"
        )
