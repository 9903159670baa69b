"""Prediction intervals for y, from the errors on held-out rows with a similar prediction.

This is conformal prediction within bands of the prediction, on errors in units of their usual size.
"""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from antlearn._errors import OptionError
from antlearn._types import Floats

#: The held-out rows are cut by their predictions into at most `_MOST_BANDS` bands, each so large
#: that `_ROWS_OUTSIDE` of its rows lie outside an interval. benches/use.py measures how they hold.
_MOST_BANDS, _ROWS_OUTSIDE = 10, 12


@dataclass(frozen=True)
class HeldOutErrors:
    """The predictions, true values and weights of held-out rows, sorted by prediction."""

    predicted: Floats
    truth: Floats
    weights: Floats

    def interval(self, predicted: Floats, coverage: float) -> Floats:
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise OptionError("`coverage={!r}` must lie between 0 and 1, as 0.9 does", coverage)
        if (n_rows := len(self.truth)) < (needed := round(1 / (1 - coverage)) - 1):
            raise OptionError(
                "`coverage={!r}` needs {} held-out rows, and there are {}", coverage, needed, n_rows
            )
        n_bands = np.clip(round(n_rows * (1 - coverage) / _ROWS_OUTSIDE), 1, _MOST_BANDS)
        # Equal predictions share a band.
        edges = np.unique(self.predicted[np.arange(1, n_bands) * n_rows // n_bands])
        edges = edges[edges > self.predicted[0]]
        errors = (self.truth - self.predicted) / self._usual_error(self.predicted)
        bands = np.split(np.arange(n_rows), self.predicted.searchsorted(edges))
        ends = np.array([_ends(errors[each], self.weights[each], coverage) for each in bands])
        reach = ends[edges.searchsorted(predicted, "right")]
        bounds = predicted[:, None] + reach * self._usual_error(predicted)[:, None]
        # A y that was never negative is taken for an amount, so its bounds stop at 0.
        if (least := self.truth.min()) >= 0:
            # If y is often 0, an interval below 0 stays there: [0, 0] would cover y too often.
            bounds = np.where((least > 0) | (bounds[:, 1:] >= 0), np.maximum(bounds, 0), bounds)
        return np.asarray(bounds)

    def _usual_error(self, predicted: Floats) -> Floats:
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
