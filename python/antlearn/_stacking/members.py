"""The members of a stack: what is known of each, the input that it gets, and what it predicts."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC, SVR
from sklearn.utils import get_tags

from antlearn._data.columns import find_categories, is_frame, to_codes, without_infinity
from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import is_sparse
from antlearn._data.task import Task
from antlearn._errors import hide_warnings
from antlearn._types import Estimator, Floats, Table
from antlearn._wrapped.boosters import reads_categories
from antlearn._wrapped.fitting import holds_pipeline, last_step, refuse_unusable, seeded
from antlearn._wrapped.routing import takes

NamedEstimators = Sequence[tuple[str, Estimator]]
#: The cells of kernel that are computed at once. They should stay in the processor's cache.
_CELLS = 100_000


def check_pairs(option: str, named: Any) -> dict[str, Estimator]:
    """Check a list of (name, estimator), and give the estimators by name."""
    pairs = isinstance(named, list | tuple) and all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in named
    )
    if not pairs or not named:
        raise ValueError(f"{option} must be a non-empty list of (name, estimator), got {named!r}")
    by_name = {}
    for name, estimator in named:
        if name in by_name:
            raise ValueError(f"{option} has two named {name!r}: names must be unique")
        if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
            raise ValueError(f"{option} has {name!r}: {estimator!r}, which is not an estimator")
        by_name[name] = estimator
    return by_name


def check_estimators(
    option: str, named: Any, seed: int, task: Task | type[Task]
) -> dict[str, Estimator]:
    """Check a list as `check_pairs` does, and the estimators' type. Return seeded clones."""
    by_name, kind = check_pairs(option, named), task.estimator_type
    for name, estimator in by_name.items():
        if get_tags(estimator).estimator_type not in (kind, None):
            raise ValueError(f"{option} has {name!r}: {estimator!r}, which is not a {kind}")
        refuse_unusable(f"{name!r} in {option}", estimator, may_be_frozen=True)
    return {name: seeded(estimator, seed) for name, estimator in by_name.items()}


def with_encoders(
    X: Table, members: dict[str, Estimator], *, keep_categories: bool
) -> dict[str, Estimator]:
    """Put an encoder before each estimator that cannot handle X's missing values or categories.

    A pipeline or a fitted model is assumed to suit X as it is. Without `keep_categories`, a booster
    that could read them gets them encoded too, as it always has in a classic search.
    """
    bare = [
        m for m in members.values() if not (isinstance(m, FrozenEstimator) or holds_pipeline(m))
    ]
    if is_sparse(X) or not bare:
        return members
    categories = find_categories(X)
    most = max(map(len, categories.values()), default=0)
    has_missing = bool(np.isnan(to_codes(without_infinity(X), categories)).any())

    def adapt(member: Estimator) -> Estimator:
        tags = get_tags(member).input_tags
        if keep_categories and is_frame(X) and reads_categories(member, most):
            return member
        if (categories and not tags.categorical) or (has_missing and not tags.allow_nan):
            # Standardising would give negative numbers to a model of counts.
            return make_pipeline(TableEncoder(scale=not tags.positive_only), member)
        return member

    adapted = {id(member): adapt(member) for member in bare}
    return {name: adapted.get(id(member), member) for name, member in members.items()}


def route_params(members: Mapping[str, Estimator], params: Iterable[str]) -> list[dict[str, str]]:
    """Map the parameters of `fit` to each member: ``member__name``, and any that it can take."""
    routes: list[dict[str, str]] = [{} for _ in members]
    for key in params:
        for route, (name, member) in zip(routes, members.items(), strict=True):
            if key.startswith(f"{name}__") or takes(member, key):
                route[key] = key.removeprefix(f"{name}__")
        if not any(key in route for route in routes):
            raise TypeError(f"fit() got the keyword argument {key!r}, which no member takes")
    return routes


@contextmanager
def as_default_member(is_default: bool) -> Iterator[None]:
    """Hide warnings, and pass arrays between steps, if the member is of a default pool."""
    with (
        config_context(transform_output="default" if is_default else None),
        hide_warnings(is_default),
    ):
        yield


def member_predictions(member: Estimator, X: Table, task: Task, *, is_ours: bool = False) -> Floats:
    """Return one member's input to the meta-learner: a column per class, or one in regression.

    A member of the robust default pool (`is_ours`) may compute it in a faster way.
    """
    output = _machine_output(member, X) if is_ours and _is_rbf_machine(member) else None
    values = task.expected(member, X, output)
    if not np.isfinite(values).all():
        raise ValueError(f"{member!r} predicted values that are not finite")
    return values


def meta_predictions(model: Estimator, X: Table, task: Task) -> Floats:
    """Return a meta-learner's probabilities if it has them, or else its predictions as numbers."""
    if hasattr(model, "predict_proba"):
        return member_predictions(model, X, task)
    return task.as_numbers(np.ravel(model.predict(X)))


def _is_rbf_machine(member: Estimator) -> bool:
    """Return whether a member is a pipeline that ends in an RBF SVC or SVR like the pool's."""
    last = member[-1] if isinstance(member, Pipeline) and len(member) > 1 else None
    return (
        last is not None
        and type(last) in (SVC, SVR)
        and last.kernel == "rbf"
        and not isinstance(last.gamma, str)
        and getattr(last, "decision_function_shape", "ovo") == "ovo"
        and isinstance(last.support_vectors_, np.ndarray)
    )


def _machine_output(member: Pipeline, X: Table) -> Floats:
    """Compute an SVR's `predict`, or an SVC's `decision_function`, by matrix products."""
    machine, X = member[-1], np.asarray(member[:-1].transform(X), dtype=float)
    vectors, gamma = machine.support_vectors_, machine.gamma
    # The product of a row of each is -gamma times their squared distance.
    left = np.column_stack([2 * X, -np.square(X).sum(axis=1), -np.ones(len(X))]) * gamma
    right = np.column_stack([vectors, np.ones(len(vectors)), np.square(vectors).sum(axis=1)])
    bands = np.array_split(left, min(len(X), 1 + len(X) * len(vectors) // _CELLS))
    sums = np.concatenate([_sums(machine, np.exp(band @ right.T)) for band in bands])
    return np.asarray(sums + machine.intercept_)


def _sums(machine: Estimator, kernel: Floats) -> Floats:
    coefficients = machine.dual_coef_
    if len(coefficients) == 1:
        return np.asarray(kernel @ coefficients[0])
    # The vectors of a class have a row of coefficients for each of the other classes.
    ends = np.cumsum(machine.n_support_)
    spans = map(slice, ends - machine.n_support_, ends)
    by_class = np.stack([kernel[:, own] @ coefficients[:, own].T for own in spans], axis=1)
    first, second = np.array(list(combinations(range(len(ends)), 2))).T
    return np.asarray(by_class[:, first, second - 1] + by_class[:, second, first])


@dataclass(frozen=True)
class Traits:
    """What the search knows of a member before fitting it: its relatives, costs and limits."""

    #: Members that share a tag are related, and what one scores says something of the others.
    #: The first tag is the group of the learner, such as "forest".
    tags: tuple[str, ...]
    #: The work of one fold, and of the final fit, in fits of a default random forest.
    cost: float = 0.0
    refit_cost: float = 0.0
    #: The work for one fold of preprocessing that members share, by its name.
    shared_costs: Mapping[str, float] = field(default_factory=dict)
    #: Whether it is tried before anything is known of the table.
    is_first: bool = False
    #: Whether it gets all folds at the start, since one fold often hides that it is the best.
    is_anchor: bool = False
    #: Whether it is of the robust default pool. There, steps of equal name are equal, and an RBF
    #: machine runs on the native engine.
    is_ours: bool = False
    #: Whether to hide its warnings. A user cannot act on the warnings of a default pool.
    is_quiet: bool = False
    #: Its final fit takes a sample if the table has more rows than this.
    most_rows: float = math.inf
    #: Whether its folds may learn from more rows than the sample's, since its cost is linear.
    takes_more_rows: bool = False
    #: Whether the mean of its folds' fits may take the place of a final fit.
    is_averaged: bool = False


def unknown_traits(member: Estimator, *, is_extra: bool = False) -> Traits:
    """Return the traits of a user's member. Its cost is unknown, and an extra one is an anchor."""
    return Traits((type(last_step(member)).__name__,), is_first=is_extra, is_anchor=is_extra)
