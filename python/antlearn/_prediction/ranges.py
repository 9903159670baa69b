"""Prediction intervals for y, from the errors on held-out rows with a similar prediction.

This is conformal prediction within bands of the prediction, on errors in units of their usual size.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from antlearn._errors import OptionError
from antlearn._types import Floats

#: The held-out rows are cut by their predictions into at most `_MOST_BANDS` bands, each so large
#: that `_ROWS_OUTSIDE` of its rows lie outside an interval. benches/use.py measures how they hold.
_MOST_BANDS, _ROWS_OUTSIDE = 10, 12
#: An extreme of y is a bound if this many times as many rows have it as have the next value.
_PILED = 5


@dataclass(frozen=True)
class HeldOutErrors:
    """The predictions, true values and weights of held-out rows, sorted by prediction."""

    predicted: Floats
    truth: Floats
    weights: Floats
    #: How much larger each row's error was expected to be than is usual for its prediction.
    noise: Floats | float = 1.0

    @classmethod
    def of(
        cls, predicted: Floats, truth: Floats, weights: Floats, noise: Floats | None = None
    ) -> Self:
        order = np.argsort(predicted, kind="stable")
        return cls(
            predicted[order], truth[order], weights[order], 1.0 if noise is None else noise[order]
        )

    def interval(self, predicted: Floats, noise: Floats, coverage: float) -> Floats:
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise OptionError("`coverage={!r}` must lie between 0 and 1, as 0.9 does", coverage)
        # A new error lies beyond either end of n others with a chance of 2 / (n + 1).
        if (n_rows := len(self.truth)) < (needed := math.ceil(2 / (1 - coverage) - 1 - 1e-9)):
            raise OptionError(
                "`coverage={!r}` needs {} held-out rows, and there are {}", coverage, needed, n_rows
            )
        n_bands = np.clip(round(n_rows * (1 - coverage) / _ROWS_OUTSIDE), 1, _MOST_BANDS)
        # Equal predictions share a band.
        edges = np.unique(self.predicted[np.arange(1, n_bands) * n_rows // n_bands])
        edges = edges[edges > self.predicted[0]]
        errors = (self.truth - self.predicted) / (self.usual_error(self.predicted) * self.noise)
        bands = np.split(np.arange(n_rows), self.predicted.searchsorted(edges))
        ends = np.array([_ends(errors[each], self.weights[each], coverage) for each in bands])
        reach = ends[edges.searchsorted(predicted, "right")]
        bounds = predicted[:, None] + reach * (self.usual_error(predicted) * noise)[:, None]
        return np.asarray(bounds.clip(*self._possible()))

    def _possible(self) -> tuple[float, float]:
        """Return the lowest and the highest value that y is taken to allow.

        A y that was never negative is an amount, and one that stayed within 0 and 1 is a share. An
        extreme that many rows have, as a limit of detection or a cap gives, is a bound too.
        """
        low, high = float(self.truth.min()), float(self.truth.max())
        counts = np.unique(self.truth, return_counts=True)[1]
        is_piled = counts[[0, -1]] >= _PILED * counts.take([1, -2], mode="wrap")
        floor = 0.0 if low >= 0 else -math.inf
        cap = 0.0 if high <= 0 else 1.0 if low >= 0 and 0.9 < high <= 1 else math.inf
        return low if is_piled[0] else floor, high if is_piled[1] else cap

    def usual_error(self, predicted: Floats) -> Floats:
        """Return the typical error as a linear function of the prediction, even within a band."""
        sizes = np.abs(self.truth - self.predicted)
        halves = [np.array_split(each, min(2, len(each))) for each in (self.predicted, sizes)]
        (left, right), (low, high) = ([each[0].mean(), each[-1].mean()] for each in halves)
        slope = (high - low) / (right - left) if right > left else 0.0
        return np.asarray(np.maximum(low + slope * (predicted - left), min(low, high) / 2 or 1.0))


def _ends(errors: Floats, weights: Floats, coverage: float) -> Floats:
    """Return the low and high quantiles of the errors that cover a new one with this chance.

    A new error falls below the k-th lowest of n with a chance of k / (n + 1).
    """
    order, outside = np.argsort(errors), (1 - coverage) / 2
    own = weights[order] / weights.mean()
    shares = (np.cumsum(own) + (1 - own) / 2) / (len(own) + 1)
    return np.asarray(np.interp([outside, 1 - outside], shares, errors[order]))
