"""scikit-learn's metrics of classes, without the checks of the input that take most of its time.

Each takes the truth, what the model gave, and a weight for each row. A class is a position among
the sorted labels. A metric that is undefined for the rows is NaN.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from antlearn._data.task import NamedScorer, ScoredRows
from antlearn._errors import OptionError
from antlearn._scoring.decision import ranked_counts
from antlearn._types import Array, Floats, Indices, Mask


def confusion(truth: Indices, predicted: Indices, weights: Floats, n_classes: int) -> Floats:
    """Return the weighted confusion matrix, with a row for each true class."""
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
    """Return the precision of each class, from a confusion matrix."""
    return _share(counts.diagonal(), counts.sum(axis=0))


def recall(counts: Floats) -> Floats:
    return _share(counts.diagonal(), counts.sum(axis=1))


def f1(counts: Floats) -> Floats:
    return _share(2 * counts.diagonal(), counts.sum(axis=0) + counts.sum(axis=1))


def jaccard(counts: Floats) -> Floats:
    return _share(counts.diagonal(), counts.sum(axis=0) + counts.sum(axis=1) - counts.diagonal())


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, 1.0))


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
    """Return the Brier score, summed over the classes, or of one class if there are only two."""
    n_classes = probabilities.shape[1]
    errors = np.square(probabilities - (truth[:, None] == np.arange(n_classes))).sum(axis=1)
    return _mean(errors, weights) / (2 if n_classes == 2 else 1)


def _mean(values: Array, weights: Floats) -> float:
    return float(values @ weights / weights.sum())


def _counts(rows: ScoredRows) -> Floats:
    return confusion(rows.truth, rows.output, rows.weights, rows.task.n_strata)


def _of_counts(formula: Callable[[Floats], float], rows: ScoredRows) -> float:
    return formula(_counts(rows))


def _averaged(formula: Callable[[Floats], Floats], average: str, rows: ScoredRows) -> float:
    values = formula(counts := _counts(rows))
    if average == "_macro":
        return float(values[(counts + counts.T).any(axis=0)].mean())
    if average == "_weighted":
        return float(values @ counts.sum(axis=1) / counts.sum())
    return float(values[rows.positive])


def _of_ranking(formula: Callable[..., float], rows: ScoredRows) -> float:
    return formula(rows.truth == rows.positive, rows.output[:, rows.positive], rows.weights)


def _of_each_class(formula: Callable[..., float], rows: ScoredRows) -> float:
    present = np.unique(rows.truth).tolist()
    return sum(_of_ranking(formula, rows._replace(positive=at)) for at in present) / len(present)


def _negated(formula: Callable[..., float], rows: ScoredRows) -> float:
    return -formula(rows.truth, rows.output, rows.weights)


#: The metrics of each class, with the `balance` that serves each.
_BY_CLASS = {
    "f1": (f1, 0.5),
    "jaccard": (jaccard, 0.5),
    "precision": (precision, 0.0),
    "recall": (recall, 1.0),
}
SCORERS = (
    NamedScorer("accuracy", partial(_of_counts, accuracy), "labels"),
    NamedScorer("balanced_accuracy", partial(_of_counts, balanced_accuracy), "labels", 1.0),
    NamedScorer("matthews_corrcoef", partial(_of_counts, matthews), "labels", 0.5),
    *(
        NamedScorer(
            name + average,
            partial(_averaged, formula, average),
            "labels",
            0.0 if average == "_weighted" else balance,
            is_binary=not average,
        )
        for name, (formula, balance) in _BY_CLASS.items()
        for average in ("", "_macro", "_weighted")
    ),
    # The decision values of two models have no common scale.
    NamedScorer(
        "roc_auc", partial(_of_ranking, roc_auc), "ranking", 1.0, is_binary=True, is_by_fold=True
    ),
    NamedScorer("roc_auc_ovr", partial(_of_each_class, roc_auc), "probabilities", is_by_fold=True),
    NamedScorer(
        "average_precision", partial(_of_ranking, average_precision), "ranking", 0.5, is_binary=True
    ),
    NamedScorer("neg_log_loss", partial(_negated, log_loss), "probabilities"),
    NamedScorer("neg_brier_score", partial(_negated, brier), "probabilities"),
)


def with_positive(scorer: NamedScorer, labels: list[Any], positive: int | None) -> NamedScorer:
    """Return a binary scorer with its positive class set. More than two classes may have none."""
    if positive is not None:
        return replace(scorer, positive=positive)
    if scorer.name == "average_precision" and len(labels) > 2:
        # scikit-learn then averages it over the classes.
        return replace(scorer, compute=partial(_of_each_class, average_precision), is_binary=False)
    raise OptionError(
        "`scoring={!r}` needs to know which of the classes {} is the positive one: set "
        "`pos_label`, or use a scorer of all classes, such as {!r}",
        scorer.name,
        labels,
        "roc_auc_ovr" if scorer.name == "roc_auc" else "f1_macro",
    )
