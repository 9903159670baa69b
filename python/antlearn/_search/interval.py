"""The score of some held-out folds together, and its 95% interval."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import special

from antlearn._colony.candidate import Evaluation
from antlearn._data.inputs import Target
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Indices, Mask
from antlearn._evaluation.metrics import METHODS, Metric
from antlearn._evaluation.named_scorers import NamedScorer

#: The jackknife leaves out each of this many blocks of rows in turn.
_BLOCKS = 20
#: Each fold's model learns from the other folds' test rows, so their errors move together, and the
#: delivered model is yet another. So the variance of independent rows is multiplied by this. It
#: was set by benches/intervals.py, on other seeds than those that the manual reports.
_SHARED_TRAINING = 1.5


def pooled(folds: Sequence[FoldPredictions], methods: Iterable[str]) -> FoldPredictions:
    """Some outputs of several folds, as if they were one."""
    outputs = {name: np.concatenate([fold.outputs[name] for fold in folds]) for name in methods}
    return FoldPredictions(np.concatenate([fold.rows for fold in folds]), folds[0].classes, outputs)


def overall_score(results: Sequence[Evaluation], metric: Metric) -> float:
    """The score of all held-out rows where their predictions can be pooled, and else the mean.

    F1 and R^2 of a small fold are biased. But the decision values of two models have no common
    scale, and a scorer of the user's own may be a sum.
    """
    if isinstance(metric.scoring, NamedScorer) and metric.method(METHODS) == "predict":
        folds = [fold for each in results for fold in each.predictions or ()]
        return metric.score(pooled(folds, ["predict"]))
    return float(np.mean([each.score for each in results]))


def interval(results: Sequence[Evaluation], metric: Metric, target: Target) -> tuple[float, float]:
    """The interval around the overall score of some folds, from how much their rows differ.

    A group counts as one observation, and so do the copies of a row, and a row that several folds
    held out.
    """
    scores = [each.score for each in results]
    score = overall_score(results, metric)
    folds = [fold for each in results for fold in each.predictions or ()]
    if metric.needs_model or not all(metric.method(fold.outputs) for fold in folds):
        folds = []
    inflation = _SHARED_TRAINING if len(results) > 1 else 1.0
    if folds and metric.is_accuracy:
        return _wilson(score, _effective_rows(folds, target) / inflation)
    half = _jackknife(folds, metric, target) if folds else math.nan
    if math.isnan(half) and len(scores) > 1:
        half = _t(len(scores)) * float(np.std(scores, ddof=1)) / math.sqrt(len(scores))
    half *= math.sqrt(inflation)
    perfect = metric.perfect if max(scores) <= metric.perfect else math.inf
    return score - half, min(score + half, perfect)


def _t(n_observations: int) -> float:
    return float(special.stdtrit(n_observations - 1, 0.975))


def _units(rows: Indices, target: Target) -> Indices:
    """Number the independent observations that some rows belong to."""
    shared = target.originals if target.groups is None else target.groups
    return np.unique(rows if shared is None else shared[rows], return_inverse=True)[1]


def _effective_rows(folds: Sequence[FoldPredictions], target: Target) -> float:
    """The number of independent rows of equal weight that would give as certain an accuracy."""
    rows = np.concatenate([fold.rows for fold in folds])
    right = np.concatenate([fold.outputs["predict"] for fold in folds]) == target.y[rows]
    weights = np.ones(len(rows)) if target.weights is None else target.weights[rows]
    weights, units = weights / weights.sum(), _units(rows, target)
    # Between every unit's rows being alike, and their being unrelated.
    least = 1 / np.square(np.bincount(units, weights)).sum()
    most = 1 / np.square(np.bincount(rows, weights)).sum()
    accuracy = weights @ right
    variance = np.square(np.bincount(units, weights * (right - accuracy))).sum()
    if right.all() or not right.any():
        return float(least)
    # Few groups tell little of their own variance.
    variance *= (_t(max(units.max() + 1, 2)) / 1.96) ** 2
    return float(min(accuracy * (1 - accuracy) / max(variance, 1e-300), most))


def _wilson(share: float, n_rows: float) -> tuple[float, float]:
    """Wilson's interval, which stays within 0 and 1, and has a width even at a share of 1."""
    pull = 1.96**2 / n_rows
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return min(max(centre - half, 0.0), share), max(min(centre + half, 1.0), share)


def _jackknife(folds: Sequence[FoldPredictions], metric: Metric, target: Target) -> float:
    """Half of the interval's width, or NaN if the scorer cannot score all folds' rows as one."""
    first, method = folds[0], str(metric.method(folds[0].outputs))
    alike = all(np.array_equal(np.asarray(f.classes), np.asarray(first.classes)) for f in folds)
    if not (alike or method == "predict"):
        return math.nan
    rows, _, outputs, _ = pooled(folds, [method])
    blocks = _units(rows, target) % _BLOCKS
    if (n_blocks := int(blocks.max()) + 1) < 2:
        return math.nan

    def score(kept: Mask) -> float:
        own = {name: values[kept] for name, values in outputs.items()}
        return metric.score(FoldPredictions(rows[kept], first.classes, own))

    try:
        scores = [score(blocks != block) for block in range(n_blocks)]
    except Exception:
        return math.nan
    return _t(n_blocks) * math.sqrt((n_blocks - 1) * float(np.var(scores)))
