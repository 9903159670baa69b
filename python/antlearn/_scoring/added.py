"""How much one model gains over another, on the same held-out rows."""

import math

import numpy as np
from scipy import special

from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.interval import number_units
from antlearn._scoring.metric import Metric

#: The jackknife leaves out each of this many blocks of rows in turn.
_BLOCKS = 60
#: The folds' models share their training rows, so the variance is multiplied by this. It is lower
#: than for one score, since much of that luck is common to both models. See benches/use.py.
_SHARED_TRAINING = 1.2


def paired_gain(model: HeldOut, rival: HeldOut, metric: Metric) -> Estimate:
    """With its 95% interval. Both have the same folds. A group counts as one observation."""
    gain = model.score(metric) - rival.score(metric)
    first, second = model.pooled(metric), rival.pooled(metric)
    if first and second and not model.are_periods:
        blocks = number_units(first.rows, model.target) % _BLOCKS
        kept = [blocks != each for each in np.unique(blocks)]
        gains = np.array([metric.score(first.take(k)) - metric.score(second.take(k)) for k in kept])
        gains = gains[np.isfinite(gains)]
        factor = len(gains) - 1.0
    else:
        gains = model.fold_scores(metric) - rival.fold_scores(metric)
        gains = gains[np.isfinite(gains)]
        factor = 1 / max(len(gains) - 1, 1)
    if len(gains) < 2:
        return Estimate(gain)
    error = math.sqrt(_SHARED_TRAINING * factor * gains.var())
    half = float(special.stdtrit(len(gains) - 1, 0.975)) * error
    return Estimate(gain, gain - half, gain + half)
