"""How a metric of labels moves a decision: by factors on the classes' probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.held_out import HeldOut, concatenated
from antlearn._scoring.metric import METHODS, Metric
from antlearn._types import Floats

#: The powers of the factors that are tried.
_POWERS = np.linspace(0, 2, 17)


@dataclass(frozen=True)
class ClassFactors:
    """`predict` multiplies the probabilities by these, and takes the largest."""

    values: Floats
    #: Whether held-out rows should choose a power of them.
    is_tuned: bool

    @classmethod
    def for_metric(cls, metric: Metric) -> Self | None:
        """None if the likeliest class serves it best, or if it reads no labels."""
        target = metric.target
        if named := metric.named:
            found = metric.class_factors if named.rule.needs == "labels" else None
            return None if found is None else cls(found, named.rule.balance < 1)
        reads_labels = not metric.needs_model and metric.method(METHODS) == "predict"
        if not (reads_labels and "labels" in target.task.predicts):
            return None
        totals = np.bincount(target.strata, target.weights, target.task.n_strata)
        return cls(np.maximum(totals / totals.max(), 1e-6) ** -0.5, True)

    def applied(self, held_out: HeldOut, metric: Metric) -> tuple[HeldOut, Floats]:
        """Each fold as the others would label it, and the factors that all of them choose."""
        folds = held_out.folds
        labelled = [
            _labelled(fold, self._best(others(folds, at), metric), metric)
            for at, fold in enumerate(folds)
        ]
        return replace(held_out, folds=labelled), self._best(folds, metric)

    def _best(self, folds: list[FoldPredictions], metric: Metric) -> Floats:
        if not (self.is_tuned and folds):
            return self.values
        pooled = concatenated(folds, ["predict_proba"])
        scores = [metric.score(_labelled(pooled, self.values**each, metric)) for each in _POWERS]
        # A metric of labels moves in steps, so each power is judged with its neighbours.
        near = np.exp(-np.square(_POWERS[:, None] - _POWERS) / 0.1)
        smoothed = near @ np.nan_to_num(scores) / near.sum(axis=1)
        return np.asarray(self.values ** _POWERS[smoothed.argmax()])


def others(folds: Sequence[FoldPredictions], at: int) -> list[FoldPredictions]:
    """A single fold has no others, so it stands for them."""
    return [*folds[:at], *folds[at + 1 :]] or [folds[at]]


def _labelled(fold: FoldPredictions, factors: Floats, metric: Metric) -> FoldPredictions:
    said = metric.target.task.outputs(fold.outputs["predict_proba"] * factors)["predict"]
    return fold._replace(outputs=fold.outputs | {"predict": said})
