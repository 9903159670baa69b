"""The options that every estimator has, validated once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state

from antlearn._data.checks import check_integer, check_number
from antlearn._search.executor import count_workers
from antlearn._types import Estimator


@dataclass(frozen=True)
class Progress:
    """What a callback is told after each iteration."""

    #: The number of complete iterations.
    iteration: int
    max_iter: int
    #: The scores of the colonies' best ants, averaged. It is optimistic.
    best_score: float
    n_evaluations: int
    #: Seconds since the fit began.
    elapsed: float


class ColonySize(NamedTuple):
    """A strategy's defaults for `n_ants` and `max_iter`, where the user leaves them at None."""

    n_ants: int
    max_iter: int


@dataclass(frozen=True)
class Settings:
    n_ants: int
    max_iter: int
    evaporation: float
    n_iter_no_change: int | None
    max_time: float
    callback: Callable[[Progress], object] | None
    checkpoint: Any
    error_score: float | Literal["raise"]
    n_jobs: int | None
    seed: int
    #: Whether the user fixed the seed. If not, a checkpoint's own seed takes its place.
    seeded: bool
    verbose: bool

    @classmethod
    def of(cls, model: Estimator, size: ColonySize) -> Self:
        def given(name: str, default: int, most: int = 2**62) -> int:
            value = getattr(model, name)
            return default if value is None else check_integer(name, value, 1, most)

        if not (model.callback is None or callable(model.callback)):
            raise TypeError(f"callback={model.callback!r} must be callable")
        if not (isinstance(model.error_score, Real) or model.error_score == "raise"):
            raise ValueError(f"error_score={model.error_score!r} must be a number or 'raise'")
        count_workers(model.n_jobs)
        return cls(
            n_ants=given("n_ants", size.n_ants, 100_000),
            max_iter=given("max_iter", size.max_iter),
            evaporation=check_number("evaporation", model.evaporation, 0, 1),
            n_iter_no_change=given("n_iter_no_change", 0) or None,
            max_time=(
                math.inf if model.max_time is None else check_number("max_time", model.max_time, 0)
            ),
            callback=model.callback,
            checkpoint=model.checkpoint,
            error_score=model.error_score,
            n_jobs=model.n_jobs,
            seed=seed_of(model.random_state),
            seeded=isinstance(model.random_state, Integral),
            verbose=bool(model.verbose),
        )


def seed_of(random_state: Any) -> int:
    # Without a seed, a generator of its own leaves the global one untouched.
    random = np.random.RandomState() if random_state is None else check_random_state(random_state)
    return int(random.randint(2**31))
