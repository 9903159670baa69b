"""Fitting and scoring users' estimators."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

from sklearn import config_context
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from antlearn._types import Array, Estimator, Floats, Table

Scorer: TypeAlias = Callable[..., float]


def is_catboost(estimator: Estimator) -> bool:
    return any(each.__module__.startswith("catboost.") for each in type(estimator).__mro__)


def unfitted_copy(estimator: Estimator) -> Estimator:
    """`clone` refuses a CatBoost model with a list among its settings, since that copies them."""
    return type(estimator)(**estimator.get_params()) if is_catboost(estimator) else clone(estimator)


def seeded(estimator: Estimator, seed: int) -> Estimator:
    """Clone an estimator and seed what is unseeded in it, so that it has one answer."""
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
    """An unfitted copy of a seeded estimator with other parameters, which may be estimators too."""
    if not params:
        return unfitted_copy(estimator)
    return seeded(unfitted_copy(estimator).set_params(**clone(dict(params), safe=False)), seed)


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


def may_take_nan(estimator: Estimator) -> bool:
    """The tags of a wrapper often deny it, and other libraries' estimators often do not say."""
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
    """Refuse at once what could only fail, or hang, in every fit of a search."""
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


def make_scorer(scoring: Any) -> Scorer:
    if not (isinstance(scoring, str) or callable(scoring)):
        raise TypeError(f"scoring={scoring!r} must be the name of one scorer, or a callable")
    scorer: Scorer = get_scorer(scoring)
    return scorer


def score_weighted(
    scorer: Scorer, estimator: Estimator, X: Table, y: Array, weights: Floats | None
) -> float:
    if weights is None:
        return float(scorer(estimator, X, y))
    with config_context(enable_metadata_routing=False):
        return float(scorer(estimator, X, y, sample_weight=weights))
