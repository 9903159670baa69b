"""Made-up populations, so that the true score of any model can be measured on fresh rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import TimeSeriesSplit

from runner import survival_target

FRESH_ROWS = 20_000
BOTH = ("classification", "regression")
EVERY_TASK = (*BOTH, "survival")


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    #: For `fit`: groups or weights.
    extras: dict[str, np.ndarray]


#: Takes a generator, the task and the number of training rows. Gives those, and fresh ones.
Population = Callable[[Generator, str, int], tuple[Rows, Rows]]


def effects(X: np.ndarray) -> np.ndarray:
    """Return two main effects, a product and a curve, with a variance of about 1."""
    return (X[:, 0] + 0.7 * X[:, 1] + 0.6 * X[:, 2] * X[:, 3] + np.sin(2 * X[:, 4])) / 1.5


def _target(random: Generator, task: str, expected: np.ndarray) -> np.ndarray:
    if task == "survival":
        return _times(random, expected / 1.5, 0.4)
    values = expected + random.normal(size=len(expected))
    return values / 2 if task == "regression" else (values > 0).astype(int)


def _times(random: Generator, log_hazards: np.ndarray, censored: float) -> np.ndarray:
    """Follow-up ends at random, and for the given share of the rows before their event."""
    times, ends = random.exponential(np.exp(-log_hazards)), random.random(len(log_hazards))
    ends *= np.quantile(times / ends, 1 - censored)
    return survival_target(times < ends, np.minimum(times, ends))


def _split(X: np.ndarray, y: np.ndarray, n_rows: int, **extras: np.ndarray) -> tuple[Rows, Rows]:
    first, rest = (
        Rows(X[part], y[part], {name: values[part] for name, values in extras.items()})
        for part in (slice(n_rows), slice(n_rows, None))
    )
    return first, rest


def _draw(random: Generator, n_rows: int, n_columns: int = 12) -> tuple[np.ndarray, np.ndarray]:
    """Return X, and a signal that is weak for some seeds and strong for others."""
    X = random.normal(size=(n_rows + FRESH_ROWS, n_columns))
    return X, random.uniform(0.8, 3) * effects(X)


def plain(random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    X, signal = _draw(random, n_rows)
    return _split(X, _target(random, task, signal), n_rows)


def rare(positives: int, random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    fresh = 5 * FRESH_ROWS
    y = np.r_[
        random.permutation(n_rows) < positives, random.random(fresh) < positives / n_rows
    ].astype(int)
    X = random.normal(size=(len(y), 12))
    X[:, :2] += random.uniform(0.8, 2.5) * y[:, None]
    return _split(X, y, n_rows)


def censored(share: float, random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    X, signal = _draw(random, n_rows)
    return _split(X, _times(random, signal / 1.5, share), n_rows)


def times_to_events(
    shape: str, margins: np.ndarray, arm: np.ndarray, other: np.ndarray, random: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the times of the event, of a competing one, and of the end of follow-up."""
    draws, ends = random.exponential(size=(2, len(margins))), random.uniform(0, 6, len(margins))
    times, others = (draws[0] / np.exp(margins)) ** (1 / 1.5), np.full(len(margins), np.inf)
    if shape == "whole years":
        times, ends = np.ceil(1.5 * draws[0] / np.exp(margins)), np.ceil(ends).clip(max=3)
    if shape == "crossing":
        # As for surgery against drugs: one arm has an early risk, and the other a late one.
        times = 2 * draws[0] ** np.where(arm, 2, 1 / 3) * np.exp(-0.4 * margins)
    if shape == "competing":
        times, others = 2 * times, 2 * draws[1] / np.exp(other + 0.5 * arm - 0.3 * margins)
    return times, others, ends


def followed(times: np.ndarray, others: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return y, whose event is 0 for the end of follow-up, 1 for the event and 2 for another."""
    first = np.minimum(times, others)
    codes = np.select([ends < first, times <= others], [0, 1], 2)
    return np.rec.fromarrays([codes, np.minimum(first, ends)], names="event,time")


def timed(shape: str, random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    X, signal = _draw(random, n_rows)
    X[:, 11] = X[:, 11] > 0
    y = followed(*times_to_events(shape, signal / 1.5, X[:, 11], X[:, 5], random))
    return _split(X, y, n_rows)


def many_classes(random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    """There are twelve classes, and the commonest has four times the rows of the rarest."""
    shares = np.geomspace(1, 4, 12)
    y = random.choice(12, n_rows + FRESH_ROWS, p=shares / shares.sum())
    X = random.normal(size=(len(y), 12))
    X[:, :5] += random.uniform(1, 2.5) * random.normal(size=(12, 5))[y]
    return _split(X, y, n_rows)


def skewed(random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    """As with prices, the logarithm of y has a standard deviation of about 0.7."""
    X, signal = _draw(random, n_rows)
    logarithm = _target(random, task, signal)
    return _split(X, np.exp(0.7 * logarithm / logarithm.std()), n_rows)


def grouped(random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    """Ten rows of a subject are alike in X, and share a part of y that X cannot explain."""
    X, strength = random.normal(size=(n_rows + FRESH_ROWS, 12)), random.uniform(0.8, 3)
    groups = np.arange(len(X)) // 10
    X = (X + random.normal(size=X.shape)[groups]) / np.sqrt(2)
    own = 0.7 * random.normal(size=len(X))[groups]
    return _split(X, _target(random, task, strength * effects(X) + own), n_rows, groups=groups)


def drifting(random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    """The last column is the time, and y drifts. The fresh rows are of the next period."""
    X, signal = _draw(random, n_rows)
    X[:, -1] = np.r_[np.linspace(0, 6, n_rows), random.uniform(6, 7, FRESH_ROWS)]
    drift = random.uniform(0, 0.3 if task == "classification" else 1) * (X[:, -1] - 3.5)
    return _split(X, _target(random, task, signal + drift), n_rows)


def weighted(random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    """The rows that count most are the hardest."""
    X, signal = _draw(random, n_rows)
    weights = np.exp(0.7 * X[:, 5])
    y = _target(random, task, signal / np.sqrt(weights))
    return _split(X, y, n_rows, sample_weight=weights)


def noise(random: Generator, task: str, n_rows: int) -> tuple[Rows, Rows]:
    """There is nothing to learn, and many columns to be lucky in. The classes are even."""
    X = random.normal(size=(n_rows + FRESH_ROWS // 4, random.choice([10, 40, 200])))
    y = np.arange(len(X)) % 2 if task == "classification" else random.normal(size=len(X))
    y = _times(random, np.zeros(len(X)), 0.4) if task == "survival" else y
    return _split(X, y, n_rows)


@dataclass(frozen=True)
class Case:
    population: Population
    n_rows: int = 400
    tasks: tuple[str, ...] = EVERY_TASK
    #: For each task, the scorers that the seeds take in turn.
    scorers: dict[str, list[str]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    #: With this bound the fit is narrowed, and it is the narrowed model that is measured.
    narrowed_to: int | None = None
    #: Shared among the estimators.
    n_fits: int = 100


_OF_A_RARE_CLASS = ["roc_auc", "f1", "balanced_accuracy", "average_precision", "accuracy"]
_RARE = {"tasks": BOTH[:1], "scorers": {"classification": _OF_A_RARE_CLASS}}
_TIMED = {
    "tasks": EVERY_TASK[2:],
    "scorers": {"survival": ["harrell_c", "neg_integrated_brier_score"]},
}
_COMMON = {
    "classification": [*_OF_A_RARE_CLASS[:-1], "neg_log_loss", "neg_brier_score", "recall"],
    "regression": [f"neg_{name}_error" for name in ("mean_absolute", "root_mean_squared")],
    "survival": ["uno_c", "neg_integrated_brier_score"],
}

CASES = {
    "40 rows": Case(plain, 40),
    "400 rows": Case(plain),
    "4,000 rows": Case(plain, 4000, n_fits=30),
    "50,000 rows": Case(plain, 50_000, n_fits=12),
    "5 positives": Case(partial(rare, 5), 100, **_RARE),
    "50 positives": Case(partial(rare, 50), 600, **_RARE),
    "12 classes": Case(many_classes, tasks=BOTH[:1]),
    "skewed target": Case(skewed, tasks=BOTH[1:]),
    "20 events": Case(partial(censored, 0.8), 100, tasks=EVERY_TASK[2:]),
    "80% censored": Case(partial(censored, 0.8), tasks=EVERY_TASK[2:]),
    "whole years": Case(partial(timed, "whole years"), **_TIMED),
    "crossing hazards": Case(partial(timed, "crossing"), **_TIMED),
    "competing events": Case(partial(timed, "competing"), options={"cause": 1}, **_TIMED),
    "groups": Case(grouped),
    "time": Case(drifting, 600, options={"cv": TimeSeriesSplit(5)}),
    "weights": Case(weighted),
    "other metrics": Case(plain, scorers=_COMMON),
    "narrow": Case(plain, narrowed_to=3),
    "noise": Case(noise, 60, n_fits=300),
    "noise, at most 10": Case(noise, 60, options={"max_features": 10}, n_fits=300),
    "noise, narrow": Case(noise, 60, narrowed_to=5, n_fits=300),
}
