"""The 95% interval of a held-out score.

A jackknife over rows or groups, with Student's t, says how many independent observations the score
is worth. The interval is Wilson's score interval for a proportion of so many trials, or that of a
loss on the log scale, so it stays within the metric's range.
"""

import math

import numpy as np
from scipy import special

from antlearn._data.target import Target
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._types import Array, Indices

#: The jackknife leaves out each of this many blocks of rows in turn.
_BLOCKS = 40
#: Each fold's model learns from the other folds' test rows, so their errors move together, and the
#: delivered model is yet another (Bates, Hastie and Tibshirani, 2024). So the variance of
#: independent rows is multiplied by this. benches/truth.py measures how intervals hold with it.
_SHARED_TRAINING = 1.5
#: Models fitted on few rows differ more, so this number divided by the number of rows is added to
#: `_SHARED_TRAINING`. Accuracy is exempt, since an error rate is bounded.
_UNSTEADY_ROWS = 40
#: The share of its error that a stack may well lose when its training rows double.
_GAIN_OF_DOUBLING = 0.02
_Z = 1.96


def interval(held_out: HeldOut, metric: Metric, score: float) -> tuple[float, float]:
    """Return the lower and upper ends of the 95% interval of `score`."""
    if math.isnan(score):
        return math.nan, math.nan
    scale = _Scale(metric, score)
    low, high = scale.bounds(1 / _variance(held_out, scale))
    if math.isfinite(metric.perfect) and high < metric.perfect:
        high += (metric.perfect - high) * (1 - (1 - _GAIN_OF_DOUBLING) ** held_out.log2_more_rows)
    if held_out.are_periods:
        high = max(
            high, float(np.fmin(high + _extrapolated_gain(held_out, metric), metric.perfect))
        )
    return low, high


def _extrapolated_gain(held_out: HeldOut, metric: Metric) -> float:
    """Return what the delivered model gains over the periods' models, if their trend goes on.

    The learning curve is a line in one over the number of periods that a model learned from.
    """
    scores = held_out.fold_scores(metric)
    if (known := np.isfinite(scores)).sum() < 3:
        return 0.0
    inverses = 1 / (np.flatnonzero(known) + 1)
    slope = np.polyfit(inverses, scores[known], 1)[0]
    mean = np.average(inverses, weights=held_out.fold_weights[known])
    return float(slope * (1 / (len(scores) + 1) - mean))


def _variance(held_out: HeldOut, scale: "_Scale") -> float:
    """Return the variance of the score, in units of that of one independent observation.

    It has three parts: which rows were held out, which rows the models learned from, and how much
    the folds differ beyond that.
    """
    units = number_units(held_out.rows, held_out.target)
    n_folds, between_folds = _between_folds(held_out, scale)
    by_rows, sampling = _sampling_variances(held_out, scale)
    if math.isnan(sampling) and between_folds:
        sampling = between_folds / n_folds * _for_few(n_folds)
    elif math.isnan(sampling):
        sampling = 1 / _n_rarest(held_out.rows, units, held_out.target)
    if len(held_out.folds) == 1:
        return sampling

    # The models of a few large groups are as steady as their many rows make them.
    has_large_groups = units.max() < _BLOCKS and not math.isnan(by_rows)
    n_trained = len(units) if has_large_groups else units.max() + 1
    factor = _SHARED_TRAINING - 1 + (0 if scale.metric.is_accuracy else _UNSTEADY_ROWS / n_trained)
    training = factor * (by_rows if has_large_groups else sampling)

    within_a_fold = sampling * len(held_out.folds)
    excess = max(between_folds - within_a_fold, 0.0)
    if held_out.are_periods:
        # The next period is a single one, so none of the difference between periods averages out.
        return float(within_a_fold / n_folds + training + excess)
    return float(sampling + training + excess / n_folds)


def _sampling_variances(held_out: HeldOut, scale: "_Scale") -> tuple[float, float]:
    """Return the variance if the rows were independent, and that given their groups or copies."""
    metric, target = scale.metric, held_out.target
    if not (pooled := held_out.pooled(metric)):
        return math.nan, math.nan
    by_rows = _jackknife(pooled, pooled.rows, scale)
    if metric.class_factors is not None:
        # Such a metric leans on its rarest class, whose few rows may agree by chance. Among k
        # classes, their share of hits alone gives a mean over the classes this variance.
        least = 1 / (_n_rarest(held_out.rows, held_out.rows, target) * target.task.n_strata**2)
        by_rows = float(np.maximum(by_rows, least))
    if target.units is None:
        return by_rows, by_rows
    # A few groups may agree by chance, but never make a score surer than its rows do.
    return by_rows, float(np.fmax(by_rows, _jackknife(pooled, target.units[pooled.rows], scale)))


class _Scale:
    """How the variance of one observation depends on the score, given the metric's range."""

    def __init__(self, metric: Metric, score: float) -> None:
        self.metric, self.score = metric, score
        # A scorer may rate a real model above flawless predictions.
        self._best = metric.perfect if score <= metric.perfect + 1e-12 else math.inf
        self._worst = metric.lowest if metric.lowest <= score <= self._best + 1e-12 else -math.inf

    def variance(self, score: float) -> float:
        if math.isinf(self._best):
            return self.score**2 or 1.0
        loss = max(self._best - score, 0.0)
        return loss * (loss if math.isinf(self._worst) else max(score - self._worst, 0.0))

    def bounds(self, count: float) -> tuple[float, float]:
        best, worst, score = self._best, self._worst, self.score
        if math.isinf(best):
            half = _Z * math.sqrt(self.variance(score) / count)
            return score - half, score + half
        if best == worst:
            # Rows that lack the positive class give every model the same F1.
            return math.nan, math.nan
        if math.isinf(worst):
            factor = math.exp(min(_Z / math.sqrt(count), 20))
            return best - (best - score) * factor, best - (best - score) / factor
        low, high = _wilson((score - worst) / (best - worst), count)
        return min(worst + low * (best - worst), score), max(worst + high * (best - worst), score)


def _wilson(share: float, count: float) -> tuple[float, float]:
    """Return Wilson's interval, which stays within 0 and 1, and has a width even at 0 or 1."""
    pull = _Z**2 / count
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def _for_few(n_observations: float) -> float:
    """Return Student's t correction for a variance that is estimated from few observations."""
    return (float(special.stdtrit(max(n_observations, 2) - 1, 0.975)) / _Z) ** 2


def number_units(rows: Indices, target: Target) -> Indices:
    """Return, for each row, the number from 0 of the independent observation that it belongs to."""
    return np.unique(rows if target.units is None else target.units[rows], return_inverse=True)[1]


def _jackknife(fold: FoldPredictions, ids: Array, scale: _Scale) -> float:
    """Return `_variance` by leaving out blocks of the rows that share an id, or NaN if unknown."""
    metric, units = scale.metric, np.unique(ids, return_inverse=True)[1]
    if (n_blocks := min(int(units.max()) + 1, _BLOCKS)) < 2:
        return math.nan
    try:
        centre = metric.score(fold)
        scores = np.array([metric.score(fold.take(units % _BLOCKS != b)) for b in range(n_blocks)])
    except Exception:
        return math.nan
    n_rarest = _n_rarest(fold.rows, units, metric.target)
    if scale.variance(centre) == 0 or np.ptp(scores) <= 1e-12 * abs(centre):
        cells = np.unique([units, metric.target.strata[fold.rows]], axis=1)
        if cells.shape[1] > 1.5 * (units.max() + 1):
            # Most groups hold several classes, so their rows each had a chance to go wrong.
            return math.nan
        # No block moves the score, so it is as certain as a proportion of the rows that decide it.
        weights = np.bincount(units, metric.target.weights_or_ones(fold.rows))
        return float(weights @ weights / weights.sum() ** 2) if metric.is_accuracy else 1 / n_rarest
    n_known = n_blocks if metric.class_factors is None else min(n_blocks, n_rarest)
    return float((n_blocks - 1) * scores.var() * _for_few(n_known) / scale.variance(centre))


def _n_rarest(rows: Indices, units: Indices, target: Target) -> int:
    """Return the number of the rows' `units` that hold a row of the rarest class."""
    strata = target.strata[rows]
    return min(len(np.unique(units[strata == each])) for each in np.unique(strata))


def _between_folds(held_out: HeldOut, scale: _Scale) -> tuple[float, float]:
    """Return how many folds of equal weight the score is worth, and the `_variance` of just one."""
    scores, unit = held_out.fold_scores(scale.metric), scale.variance(scale.score)
    weights = held_out.fold_weights[known := ~np.isnan(scores)]
    if len(weights) < 2 or not unit * np.ptp(scores[known]):
        return max(len(weights), 1), 0.0
    n_folds = weights.sum() ** 2 / (weights @ weights)
    return n_folds, float(np.cov(scores[known], aweights=weights)) / unit
