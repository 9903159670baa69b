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
from antlearn._discovery.shapes import Floats32
from antlearn._types import Array, Floats, Indices

#: The noise is estimated as if so many more rows had been left wholly unexplained.
_PRIOR_ROWS = 5
#: A row is taken to decide at most this share of its own margin.
_MOST_LEVERAGE = 0.9
#: The prior variance of an item's slope, where the hidden score has 1.
_SLOPE_VARIANCE = 0.1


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

    def start(self, kept: Floats32, typical: Floats32) -> None:
        """Take the features to adjust for, and some typical variables to learn how rows vary."""
        self._kept, self._root_precisions = kept, np.ones(len(self._blocks))
        self._is_whole = len(self._rows) == len(kept)
        self._typical = self._centred(self._own(typical))
        self._expand(*np.zeros((2, len(self._blocks))))

    def whitened(self, values: Floats32) -> Floats32:
        """Return some items' values as this regression has them, where their slopes' prior is 1."""
        return self._adjusted(self._centred(self._own(values)), _SLOPE_VARIANCE)

    def by_row(self, residuals: Floats) -> tuple[Indices | slice, Floats]:
        """Return some rows of the table, and what these residuals weigh each with in a product."""
        own = self._project(residuals) * self._root_precisions
        if self._means is not None:
            return slice(None), np.asarray(own @ self._means)
        return slice(None) if self._is_whole else self._rows, own

    def refit(self, fitted: Floats, variances: Floats) -> None:
        """Follow a model, given the mean and the variance of what it makes of each of `targets`."""
        means, variances = self._cavities(fitted, variances)
        # One step of EM for the variance of the noise.
        gradients, curvatures = _derivatives(self._ends, means, variances + self._noise)
        excess = np.average(np.square(gradients) - curvatures, weights=self._weights)
        noise = self._noise * (1 + self._noise * excess)
        self._noise = (noise * len(gradients) + _PRIOR_ROWS) / (len(gradients) + _PRIOR_ROWS)
        self._expand(means, variances)

    def missed_nats(self, fitted: Floats, variances: Floats) -> float:
        """Return how much more evidence one model has than the quadratic loss gives it.

        This is up to a constant. It is 0 for numbers, and for classes lowest for a model that errs
        on rows which the ants' models are sure of.
        """
        means, variances = self._cavities(fitted, variances)
        true = _ranges(self._ends, means, variances + self._noise)[-1]
        spreads = variances + 1 / self._site_precisions
        assumed = -(np.square(self._site_means - means) / spreads + np.log(spreads)) / 2
        return float((true - assumed) @ (np.square(self._root_precisions) / self._site_precisions))

    def _cavities(self, fitted: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the variance that the other rows leave for each row's margin."""
        precisions = self._weights * self._site_precisions
        errors = self._project(self.targets - fitted) / self._root_precisions
        leverages = variances + np.square(self._basis) @ (1 - np.square(1 - self._shrinkage))
        leverages += precisions / (self._members @ precisions)[self._blocks]
        leverages = leverages.clip(max=_MOST_LEVERAGE)
        means = self._site_means - errors / (1 - leverages)
        return means, leverages / (1 - leverages) / np.square(self._root_precisions)

    def _expand(self, means: Floats, variances: Floats) -> None:
        """Make each row's loss quadratic, over the margins that the other rows leave likely."""
        gradients, curvatures = _derivatives(self._ends, means, variances + self._noise)
        self._site_means = means + gradients / curvatures
        self._site_precisions = curvatures / (1 - variances * curvatures)
        precisions = self._weights * self._site_precisions
        self._root_precisions = np.sqrt(precisions / self._dispersion(gradients, curvatures))
        kept = self._centred(self._own(self._kept)) * self._root_precisions[:, None]
        squares, directions = np.linalg.eigh(kept.T @ kept)
        squares, directions = squares[squares > 1e-6], directions[:, squares > 1e-6]
        self._basis, self._shrinkage = (
            kept @ directions / np.sqrt(squares),
            1 - (1 + squares) ** -0.5,
        )
        self.targets: Floats = self._adjusted(self._centred(self._site_means[:, None]), 1.0)[:, 0]

    def _dispersion(self, gradients: Floats, curvatures: Floats) -> float:
        """Return how many times more the evidence varies by chance than the model says, from 1.

        This is the sandwich correction. Rows with extreme values may also have the larger errors,
        and each group may have trends of its own.
        """
        sums, sizes = self._weights * gradients, self._weights * curvatures
        squares = np.square(self._typical).mean(axis=1) + 1e-9
        found = [1.0, np.square(sums) @ squares / (sizes @ squares)]
        if (n_free := self._members.shape[0] - 1) > 0:
            own = self._members @ (sums[:, None] * self._typical)
            shares = self._members @ (sizes[:, None] * np.square(self._typical)) + 1e-9
            # What all groups share of a variable's slope is no chance.
            own -= shares * own.sum(axis=0) / shares.sum(axis=0)
            ratios = np.square(own).sum(axis=0) / shares.sum(axis=0)
            # The variables that have such trends count most, beyond what chance gives any.
            found.append(ratios @ ratios / (ratios.sum() + 1e-30) * (n_free + 1) / (n_free + 2))
        return float(max(found))

    def _own(self, values: Floats32) -> Floats32:
        if self._means is not None:
            return np.asarray(self._means @ values, dtype=np.float32)
        return values if self._is_whole else values[self._rows]

    def _centred(self, values: Array) -> Array:
        weights = np.square(self._root_precisions).astype(values.dtype)
        if self._members.shape[0] == 1:
            return np.asarray(values - weights @ values / weights.sum())
        means = (self._members * weights) @ values / (self._members @ weights)[:, None]
        return np.asarray(values - means.astype(values.dtype)[self._blocks])

    def _adjusted(self, centred: Array, variance: float) -> Array:
        centred *= (self._root_precisions[:, None] * np.sqrt(variance)).astype(centred.dtype)
        return self._project(centred)

    def _project(self, values: Array) -> Array:
        """Take out what the kept columns explain. Done twice, this gives a ridge's residuals."""
        if not len(self._shrinkage):
            return values
        basis = (self._basis * np.sqrt(self._shrinkage)).astype(values.dtype)
        return np.asarray(values - basis @ (basis.T @ values))


def _ranges(ends: Floats, margins: Floats, noise: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each row's range in standard scores, a sign if it was mirrored, and its log chance."""
    low, high = (ends - margins) / np.sqrt(noise)
    # The normal distribution is computed best in its lower tail.
    sign = np.where(low + high > 0, -1.0, 1.0)
    low, high = np.minimum(sign * low, sign * high), np.maximum(sign * low, sign * high)
    high = np.maximum(high, low + 1e-4)
    below = log_ndtr(high)
    return low, high, sign, below + np.log(-np.expm1(log_ndtr(low) - below))


def _derivatives(ends: Floats, margins: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Return the slope and the negated curvature of the log of each row's chance of its range."""
    low, high, sign, log_chance = _ranges(ends, margins, noise)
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
