"""scikit-learn's common metrics, without its checks of the input, which take most of their time.

Each takes the truth, what the model gave, and a weight for each row. A class is a position among
the sorted labels. A metric that is undefined for the rows is NaN.
"""

import math

import numpy as np

from antlearn._types import Array, Floats, Indices, Mask


def confusion(truth: Indices, predicted: Indices, weights: Floats, n_classes: int) -> Floats:
    """The weight of each pair of a true class, by row, and a predicted one."""
    counts = np.bincount(truth * n_classes + predicted, weights, n_classes**2)
    return np.asarray(counts, dtype=float).reshape(n_classes, n_classes)


def accuracy(counts: Floats) -> float:
    return float(counts.trace() / counts.sum())


def balanced_accuracy(counts: Floats) -> float:
    return float(recall(counts)[counts.any(axis=1)].mean())


def matthews(counts: Floats) -> float:
    true, said, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    spread = (total**2 - true @ true) * (total**2 - said @ said)
    return float((counts.trace() * total - true @ said) / math.sqrt(spread)) if spread > 0 else 0.0


def precision(counts: Floats) -> Floats:
    """For each class, as are the next three."""
    return _share(counts.diagonal(), counts.sum(axis=0))


def recall(counts: Floats) -> Floats:
    return _share(counts.diagonal(), counts.sum(axis=1))


def f1(counts: Floats) -> Floats:
    return _share(2 * counts.diagonal(), counts.sum(axis=0) + counts.sum(axis=1))


def jaccard(counts: Floats) -> Floats:
    return _share(counts.diagonal(), counts.sum(axis=0) + counts.sum(axis=1) - counts.diagonal())


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, 1.0))


def ranked_counts(
    is_positive: Mask, values: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each distinct value, falling, and the weight of positives and of negatives that reach it."""
    order = np.argsort(-values)
    values, weights = values[order], weights[order]
    is_last = np.append(values[1:] != values[:-1], True)
    hits = weights * is_positive[order]
    return values[is_last], hits.cumsum()[is_last], (weights - hits).cumsum()[is_last]


def roc_auc(is_positive: Mask, values: Floats, weights: Floats) -> float:
    _, hits, alarms = ranked_counts(is_positive, values, weights)
    if not (hits[-1] and alarms[-1]):
        return math.nan
    area = hits[0] * alarms[0] + (hits[1:] + hits[:-1]) @ (alarms[1:] - alarms[:-1])
    return float(area / (2 * hits[-1] * alarms[-1]))


def average_precision(is_positive: Mask, values: Floats, weights: Floats) -> float:
    _, hits, alarms = ranked_counts(is_positive, values, weights)
    precisions = _share(hits, hits + alarms)
    area = hits[0] * precisions[0] + (hits[1:] - hits[:-1]) @ precisions[1:]
    return float(area / hits[-1]) if hits[-1] else 0.0


def log_loss(truth: Indices, probabilities: Floats, weights: Floats) -> float:
    least = np.finfo(float).eps
    own = np.clip(probabilities[np.arange(len(truth)), truth], least, 1 - least)
    return _mean(-np.log(own), weights)


def brier(truth: Indices, probabilities: Floats, weights: Floats) -> float:
    """Summed over the classes, or for one of two."""
    n_classes = probabilities.shape[1]
    errors = np.square(probabilities - (truth[:, None] == np.arange(n_classes))).sum(axis=1)
    return _mean(errors, weights) / (2 if n_classes == 2 else 1)


def squared_error(truth: Floats, predicted: Floats, weights: Floats) -> float:
    return _mean(np.square(truth - predicted), weights)


def root_squared_error(truth: Floats, predicted: Floats, weights: Floats) -> float:
    return math.sqrt(squared_error(truth, predicted, weights))


def absolute_error(truth: Floats, predicted: Floats, weights: Floats) -> float:
    return _mean(np.abs(truth - predicted), weights)


def r2(truth: Floats, predicted: Floats, weights: Floats) -> float:
    if len(truth) < 2:
        return math.nan
    error = squared_error(truth, predicted, weights)
    variance = _mean(np.square(truth - _mean(truth, weights)), weights)
    return 1 - error / variance if variance else float(not error)


def _mean(values: Array, weights: Floats) -> float:
    return float(values @ weights / weights.sum())
