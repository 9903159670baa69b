"""A range for each row's y, from the errors on held-out rows with a similar prediction."""

import math
from dataclasses import dataclass

import numpy as np

from antlearn._data.checks import check_number
from antlearn._data.types import Floats

#: The ends of an interval come from this share of the held-out rows, and from enough of them that
#: so many lie outside it. benches/use.py measures how often the intervals hold.
_NEARBY_SHARE, _ROWS_OUTSIDE = 0.125, 15
#: The predictions at which the ends are computed. Between them, they are interpolated.
_KNOTS = 33


@dataclass(frozen=True)
class Errors:
    """Of held-out rows, by ascending prediction."""

    predicted: Floats
    truth: Floats
    weights: Floats

    def interval(self, predicted: Floats, coverage: float) -> Floats:
        if not 0 < check_number("coverage", coverage, -math.inf) < 1:
            raise ValueError(f"coverage={coverage!r} must lie between 0 and 1, as 0.9 does")
        if (n_rows := len(self.truth)) < (needed := round(1 / (1 - coverage)) - 1):
            raise ValueError(
                f"coverage={coverage!r} needs {needed} held-out rows, and there are {n_rows}"
            )
        size = min(n_rows, round(max(_NEARBY_SHARE * n_rows, _ROWS_OUTSIDE / (1 - coverage))))
        errors = (self.truth - self.predicted) / self._usual_error(self.predicted)
        firsts = np.unique(np.linspace(0, n_rows - size, _KNOTS).astype(int))
        windows = [slice(first, first + size) for first in firsts]
        knots = [np.median(self.predicted[each]) for each in windows]
        ends = np.array([_ends(errors[each], self.weights[each], coverage) for each in windows])
        reach = np.column_stack([np.interp(predicted, knots, each) for each in ends.T])
        bounds = predicted[:, None] + reach * self._usual_error(predicted)[:, None]
        # Such a y is an amount, which cannot be negative.
        return np.asarray(np.maximum(bounds, 0) if self.truth.min() >= 0 else bounds)

    def _usual_error(self, predicted: Floats) -> Floats:
        """A line in the prediction, so that the largest ones get wider ranges than their window."""
        sizes = np.abs(self.truth - self.predicted)
        halves = [np.array_split(each, min(2, len(each))) for each in (self.predicted, sizes)]
        (left, right), (low, high) = ([each[0].mean(), each[-1].mean()] for each in halves)
        slope = (high - low) / (right - left) if right > left else 0.0
        return np.asarray(np.maximum(low + slope * (predicted - left), min(low, high) / 2 or 1.0))


def _ends(errors: Floats, weights: Floats, coverage: float) -> Floats:
    """A new error falls below the k-th lowest of n with a chance of k / (n + 1)."""
    order, outside = np.argsort(errors), (1 - coverage) / 2
    own = weights[order] / weights.mean()
    shares = (np.cumsum(own) + (1 - own) / 2) / (len(own) + 1)
    return np.asarray(np.interp([outside, 1 - outside], shares, errors[order]))
