"""Fitting and scoring users' estimators."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from antlearn._data.types import Array, Estimator, Floats, Table

Scorer: TypeAlias = Callable[..., float]


def seeded(estimator: Estimator, seed: int) -> Estimator:
    """Clone an estimator and seed what is unseeded in it, so that it has one answer."""
    estimator = clone(estimator)
    unseeded = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return estimator.set_params(**unseeded)


def with_params(estimator: Estimator, params: Mapping[str, Any], seed: int) -> Estimator:
    """An unfitted copy of a seeded estimator with other parameters, which may be estimators too."""
    if not params:
        return clone(estimator)
    return seeded(clone(estimator).set_params(**clone(dict(params), safe=False)), seed)


@contextmanager
def hide_warnings(quiet: bool) -> Iterator[None]:
    """Hide warnings about the data or convergence if `quiet`, and never those of deprecation."""
    if not quiet:
        yield
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


def forget_fit(estimator: Estimator) -> None:
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)


def last_step(estimator: Estimator) -> Estimator:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def holds_pipeline(estimator: Estimator) -> bool:
    """Whether it may preprocess for itself. A pipeline's tags deny NaN even behind an imputer."""
    return any(isinstance(part, Pipeline) for part in (estimator, *estimator.get_params().values()))


def weight_argument(estimator: Estimator) -> str | None:
    """The name under which `fit` takes weights when metadata routing is off."""
    if isinstance(estimator, Pipeline):
        name, final = estimator.steps[-1]
        inner = weight_argument(final)
        return inner and f"{name}__{inner}"
    forwards = hasattr(estimator, "estimator") and has_fit_parameter(estimator, "params")
    return "sample_weight" if forwards or has_fit_parameter(estimator, "sample_weight") else None


def fit_weighted(estimator: Estimator, X: Table, y: Array, weights: Floats | None) -> Estimator:
    """Fit, with weights going where routing requests say, or else to the last step if it can."""
    if weights is not None and _requests_weights(estimator):
        estimator.fit(X, y, sample_weight=weights)
    elif weights is not None and (name := weight_argument(estimator)):
        with config_context(enable_metadata_routing=False):
            estimator.fit(X, y, **{name: weights})
    else:
        estimator.fit(X, y)
    return estimator


def takes_weights(estimator: Estimator) -> bool:
    return _requests_weights(estimator) or weight_argument(estimator) is not None


def follows_weights(estimator: Estimator) -> bool:
    """Whether weights on the rows of a class act as its share in the table would."""
    if not hasattr(estimator, "get_params") or not takes_weights(estimator):
        return False
    params = estimator.get_params().items()
    return not any(name.endswith("class_weight") and value is not None for name, value in params)


def _requests_weights(estimator: Estimator) -> bool:
    if not get_config()["enable_metadata_routing"]:
        return False
    return bool(get_routing_for_object(estimator).consumes("fit", ["sample_weight"]))


def make_scorer(scoring: Any, default: str) -> Scorer:
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise TypeError(f"scoring={scoring!r} must be the name of one scorer, or a callable")
    scorer: Scorer = get_scorer(default if scoring is None else scoring)
    return scorer


def score_weighted(
    scorer: Scorer, estimator: Estimator, X: Table, y: Array, weights: Floats | None
) -> float:
    if weights is None:
        return float(scorer(estimator, X, y))
    with config_context(enable_metadata_routing=False):
        return float(scorer(estimator, X, y, sample_weight=weights))
