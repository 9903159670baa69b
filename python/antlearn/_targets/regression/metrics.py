"""scikit-learn's metrics of numbers, without the checks of the input that take most of its time."""

import math

import numpy as np

from antlearn._data.task import NamedScorer, ScoredRows
from antlearn._types import Array


def _r2(rows: ScoredRows) -> float:
    if len(rows.truth) < 2:
        return math.nan
    error = _squared_error(rows)
    variance = _mean(np.square(rows.truth - _mean(rows.truth, rows)), rows)
    return 1 - error / variance if variance else float(not error)


def _neg_squared_error(rows: ScoredRows) -> float:
    return -_squared_error(rows)


def _neg_root_squared_error(rows: ScoredRows) -> float:
    return -math.sqrt(_squared_error(rows))


def _neg_absolute_error(rows: ScoredRows) -> float:
    return -_mean(np.abs(rows.truth - rows.output), rows)


def _squared_error(rows: ScoredRows) -> float:
    return _mean(np.square(rows.truth - rows.output), rows)


def _mean(values: Array, rows: ScoredRows) -> float:
    return float(values @ rows.weights / rows.weights.sum())


SCORERS = (
    NamedScorer("r2", _r2, "numbers"),
    NamedScorer("neg_mean_squared_error", _neg_squared_error, "numbers"),
    NamedScorer("neg_root_mean_squared_error", _neg_root_squared_error, "numbers"),
    NamedScorer("neg_mean_absolute_error", _neg_absolute_error, "numbers"),
)
