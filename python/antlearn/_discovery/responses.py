"""Any kind of target as a few regressions whose noise is normal, with a variance of 1.

Each row is taken to have a hidden normal score, of which y tells only a range: its rank, its side
of the border between two classes, or that it outlasted a time. That is probit regression, and for
numbers one on ranks, so no outlier or skew of y can feign evidence. Its loss is made quadratic for
the models that the ants hold so far, by expectation propagation (Minka, 2001).
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr, ndtri

from antlearn._data.ranks import RankRanges, rank_ranges
from antlearn._data.target import Target
from antlearn._discovery.shapes import Singles
from antlearn._types import Array, Floats, Indices

#: The noise is estimated as if so many more rows had been left wholly unexplained.
_PRIOR_ROWS = 5
#: A row is taken to decide at most this share of its own margin.
_MOST_LEVERAGE = 0.9
#: The prior variances of the slope of an item, and of a kept column's. The hidden score has 1.
_SLOPE_VARIANCE, _KEPT_VARIANCE = 0.1, 1.0


class Response:
    """One regression. It has an intercept for each block, and is adjusted for the kept columns."""

    def __init__(
        self, ranges: RankRanges, weights: Floats, blocks: Indices, means: sparse.csr_array | None
    ) -> None:
        """With `means`, this is a regression of the means that it takes of the table's rows."""
        self._rows, self._means, self._blocks = ranges.rows, means, blocks
        self._ends = ndtri(np.array([ranges.low, ranges.high]).clip(1e-12, 1 - 1e-12))
        # An open end lies far beyond any margin.
        self._ends[np.array([ranges.low <= 0, ranges.high >= 1])] *= 10
        # Kish's rule: uneven weights make for fewer rows in effect.
        self._weights = weights * weights.sum() / (weights @ weights)
        self._noise = 1.0
        self._members = sparse.csr_array((np.ones(len(blocks)), (blocks, np.arange(len(blocks)))))

    def start(self, kept: Singles, sizes: Singles) -> None:
        """Take the kept columns' values, and those of some variables to learn how rows vary."""
        self._kept, self._roots = kept, np.ones(len(self._blocks))
        self._is_whole = len(self._rows) == len(kept)
        self._sizes = np.square(self._centred(self._own(sizes))).mean(axis=1) + 1e-9
        self._expand(*np.zeros((2, len(self._blocks))))

    def whitened(self, values: Singles) -> Singles:
        """Return some items' values as this regression has them, where their slopes' prior is 1."""
        return self._adjusted(self._centred(self._own(values)), _SLOPE_VARIANCE)

    def by_row(self, residuals: Floats) -> tuple[Indices | slice, Floats]:
        """Return some rows of the table, and what these residuals weigh each with in a product."""
        own = self._project(residuals) * self._roots
        if self._means is not None:
            return slice(None), np.asarray(own @ self._means)
        return slice(None) if self._is_whole else self._rows, own

    def refit(self, fitted: Floats, variances: Floats) -> None:
        """Follow a model, given the mean and the variance of what it makes of each of `targets`."""
        precisions = self._weights * self._curvatures
        errors = self._project(self.targets - fitted) / self._roots
        leverages = variances + np.square(self._basis) @ (1 - np.square(1 - self._shrinkage))
        leverages += precisions / (self._members @ precisions)[self._blocks]
        leverages = leverages.clip(max=_MOST_LEVERAGE)
        # What the other rows say of each row's margin.
        means = self._working - errors / (1 - leverages)
        variances = leverages / (1 - leverages) / np.square(self._roots)
        # One step of EM.
        scores, curvatures = _derivatives(self._ends, means, variances + self._noise)
        excess = np.average(np.square(scores) - curvatures, weights=self._weights)
        noise = self._noise * (1 + self._noise * excess)
        self._noise = (noise * len(scores) + _PRIOR_ROWS) / (len(scores) + _PRIOR_ROWS)
        self._expand(means, variances)

    def _expand(self, means: Floats, variances: Floats) -> None:
        """Make each row's loss quadratic, over the margins that the other rows leave likely."""
        scores, curvatures = _derivatives(self._ends, means, variances + self._noise)
        self._working = means + scores / curvatures
        self._curvatures = curvatures / (1 - variances * curvatures)
        # Where the rows with extreme values also have the larger errors, all count for less.
        seen = np.square(self._weights * scores) @ self._sizes
        expected = (self._weights * curvatures) @ self._sizes
        self._roots = np.sqrt(self._weights * self._curvatures / max(seen / expected, 1.0))
        kept = self._centred(self._own(self._kept)) * self._roots[:, None]
        self._basis, lengths, _ = np.linalg.svd(kept, full_matrices=False)
        self._shrinkage = 1 - 1 / np.sqrt(1 + _KEPT_VARIANCE * np.square(lengths))
        self.targets: Floats = self._adjusted(self._centred(self._working[:, None]), 1.0)[:, 0]

    def _own(self, values: Singles) -> Singles:
        if self._means is not None:
            return np.asarray(self._means @ values, dtype=np.float32)
        return values if self._is_whole else values[self._rows]

    def _centred(self, values: Array) -> Array:
        weights = np.square(self._roots).astype(values.dtype)
        if self._members.shape[0] == 1:
            return np.asarray(values - weights @ values / weights.sum())
        means = (self._members * weights) @ values / (self._members @ weights)[:, None]
        return np.asarray(values - means.astype(values.dtype)[self._blocks])

    def _adjusted(self, centred: Array, variance: float) -> Array:
        centred *= (self._roots[:, None] * np.sqrt(variance)).astype(centred.dtype)
        return self._project(centred)

    def _project(self, values: Array) -> Array:
        """Take out what the kept columns explain. Done twice, this gives a ridge's residuals."""
        if not len(self._shrinkage):
            return values
        basis = (self._basis * np.sqrt(self._shrinkage)).astype(values.dtype)
        return np.asarray(values - basis @ (basis.T @ values))


def _derivatives(ends: Floats, margins: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Return the slope and the negated curvature of the log of each row's chance of its range."""
    low, high = (ends - margins) / np.sqrt(noise)
    # The normal distribution is computed best in its lower tail.
    sign = np.where(low + high > 0, -1.0, 1.0)
    low, high = np.sort([sign * low, sign * high], axis=0)
    high = np.maximum(high, low + 1e-4)
    log_chance = log_ndtr(high) + np.log(-np.expm1(log_ndtr(low) - log_ndtr(high)))
    at_low, at_high = np.exp(-np.square([low, high]) / 2 - log_chance) / np.sqrt(2 * np.pi)
    mean = at_low - at_high
    curvatures = np.square(mean) + high * at_high - low * at_low
    return sign * mean / np.sqrt(noise), curvatures.clip(1e-6, 1) / noise


def responses_of(target: Target) -> Iterator[Response]:
    """Yield the regressions that together make up the likelihood of y.

    With groups there are two for each: of the differences within groups, and of the groups' means.
    So what a whole group shares is counted only once.
    """
    weights = target.weights_or_ones(np.arange(len(target.y)))
    for ranges in target.task.rank_ranges(target.y, weights):
        rows, own = ranges.rows, weights[ranges.rows]
        if ranges.low.max() < ranges.high.min() - 1e-12:
            continue
        if target.groups is None:
            yield Response(ranges, own, np.zeros(len(rows), dtype=np.intp), None)
            continue
        groups = np.unique(target.groups[rows], return_inverse=True)[1]
        lows, highs = np.zeros(groups.max() + 1), np.ones(groups.max() + 1)
        np.maximum.at(lows, groups, ranges.low)
        np.minimum.at(highs, groups, ranges.high)
        # Where all of a group's ranges overlap, its intercept explains everything.
        if (varies := (lows >= highs - 1e-12)[groups]).any():
            blocks = np.unique(groups[varies], return_inverse=True)[1]
            yield Response(ranges.take(varies), own[varies], blocks, None)
        totals, sizes = np.bincount(groups, own), np.bincount(groups)
        means = sparse.csr_array(
            (own / totals[groups], (groups, rows)), (len(totals), len(weights))
        )
        middles = np.bincount(groups, own * (ranges.low + ranges.high)) / totals
        if len(np.unique(middles := middles.round(12))) > 1:
            between = rank_ranges(middles, totals / sizes)
            yield Response(between, totals / sizes, np.zeros(len(totals), dtype=np.intp), means)
