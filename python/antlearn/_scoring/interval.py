"""The 95% interval of a held-out score.

The variation between rows says how many independent observations the score is worth. The interval
is that of a proportion of so many trials, or of a loss on the log scale, so it stays within the
metric's range.
"""

import math

import numpy as np
from scipy import special

from antlearn._data.target import Target
from antlearn._prediction.folds import FoldPredictions, concatenated
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._types import Indices

#: The jackknife leaves out each of this many blocks of rows in turn.
_BLOCKS = 20
#: Each fold's model learns from the other folds' test rows, so their errors move together, and the
#: delivered model is yet another. So the variance of independent rows is multiplied by this.
#: benches/truth.py measures how often the intervals hold with it.
_SHARED_TRAINING = 1.5
#: Models fitted on few rows differ more, so this number divided by the number of observations is
#: added to `_SHARED_TRAINING`. Accuracy is exempt, since an error rate is bounded.
_UNSTEADY_ROWS = 40
#: The share of its error that a model may well lose when its training rows double.
_GAIN_OF_DOUBLING = 0.02
_Z = 1.96


def interval(held_out: HeldOut, metric: Metric, score: float) -> tuple[float, float]:
    """Return the lower and upper ends of the 95% interval of `score`.

    A group counts as one observation. So do the copies of a row, and its repeats in folds.
    """
    if math.isnan(score):
        return math.nan, math.nan
    scale, count = _Scale(metric, score), math.nan
    if pooled := held_out.pooled(metric):
        count = _effective_rows(pooled, metric) if metric.is_accuracy else _jackknife(pooled, scale)
    if math.isnan(count) or held_out.are_periods:
        count = _allowing_for_folds(held_out, scale, count)
    if len(held_out.folds) > 1:
        n_units = number_units(held_out.rows, held_out.target).max() + 1
        count /= _SHARED_TRAINING + (0 if metric.is_accuracy else _UNSTEADY_ROWS / n_units)
    low, high = scale.bounds(count)
    if math.isfinite(metric.perfect) and high < metric.perfect:
        high += (metric.perfect - high) * (1 - (1 - _GAIN_OF_DOUBLING) ** held_out.log2_more_rows)
    return low, high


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


def _for_few(n_observations: int) -> float:
    """Return Student's t correction for a variance that is estimated from few observations."""
    return (float(special.stdtrit(max(n_observations, 2) - 1, 0.975)) / _Z) ** 2


def number_units(rows: Indices, target: Target) -> Indices:
    """Return, for each row, the number from 0 of the independent observation that it belongs to."""
    return np.unique(rows if target.units is None else target.units[rows], return_inverse=True)[1]


def _effective_rows(fold: FoldPredictions, metric: Metric) -> float:
    """Return how many independent rows of equal weight would give an equally certain accuracy."""
    target, rows = metric.target, fold.rows
    right, weights = fold.outputs["predict"] == target.y[rows], target.weights_or_ones(rows)
    weights, units = weights / weights.sum(), number_units(rows, target)
    # The count is least if the rows of each unit are identical, and most if they are unrelated.
    least = 1 / np.square(np.bincount(units, weights)).sum()
    most = 1 / np.square(np.bincount(rows, weights)).sum()
    if right.all() or not right.any():
        return float(least)
    accuracy = weights @ right
    variance = np.square(np.bincount(units, weights * (right - accuracy))).sum()
    variance *= _for_few(units.max() + 1)
    return float(min(accuracy * (1 - accuracy) / max(variance, 1e-300), most))


def _jackknife(fold: FoldPredictions, scale: _Scale) -> float:
    """Return the effective number of rows by a jackknife, or NaN if they have no joint score."""
    metric, target = scale.metric, scale.metric.target
    units, weights = number_units(fold.rows, target), target.weights_or_ones(fold.rows)
    if (n_blocks := min(int(units.max()) + 1, _BLOCKS)) < 2:
        return math.nan
    # A pseudo-observation reuses the first row that suits it, so put rows of typical weight first.
    usual_first = fold.take(np.argsort(np.abs(weights - np.median(weights)), kind="stable"))
    positive, unit_size = (
        metric.named.positive if metric.named else None,
        len(units) / (units.max() + 1),
    )
    pseudo_observations = target.task.pseudo_observations(
        usual_first, target.y, positive, round(unit_size)
    )
    everything = concatenated([fold, *pseudo_observations], fold.outputs)
    sizes = [len(each.rows) for each in pseudo_observations]
    blocks = np.r_[units % _BLOCKS, n_blocks + np.repeat(np.arange(len(sizes)), sizes)]
    try:
        centre = metric.score(everything)
        scores = np.array([metric.score(everything.take(blocks != b)) for b in np.unique(blocks)])
    except Exception:
        return math.nan
    n_known = n_blocks
    if metric.class_factors is not None:
        # Such a metric leans on its rarest class, so that class's few rows set the variance.
        strata = target.strata[fold.rows]
        n_known = min(n_blocks, *(len(set(units[strata == each])) for each in np.unique(strata)))
    variance = (n_blocks - 1) * scores[:n_blocks].var() * _for_few(n_known)
    variance += np.square(scores[n_blocks:] - centre).sum()
    return (
        float(scale.variance(centre) / variance) if variance * scale.variance(centre) else math.nan
    )


def _allowing_for_folds(held_out: HeldOut, scale: _Scale, by_rows: float) -> float:
    """Return the effective number of rows that the spread of the folds' scores implies.

    The result is never above `by_rows`, the count from the rows themselves, unless that is NaN.
    """
    scores, target = held_out.fold_scores(scale.metric), held_out.target
    scores, variance = scores[~np.isnan(scores)], scale.variance(scale.score)
    if len(scores) < 2 or not variance * np.ptp(scores):
        # With no spread to go by, the score is taken to be as certain as the smallest class.
        counts = np.unique(target.strata[held_out.rows], return_counts=True)[1]
        return float(counts.min()) if math.isnan(by_rows) else by_rows
    between = float(scores.var(ddof=1)) / variance
    if math.isnan(by_rows):
        return len(scores) / (between * _for_few(len(scores)))
    # The next period adds the variance between periods, beyond what sampling the rows explains.
    return 1 / (1 / by_rows + max(between - len(scores) / by_rows, 0))
