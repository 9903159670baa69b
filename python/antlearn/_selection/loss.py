"""The loss by which cross-validated models are compared.

It is in nats, the unit of a log likelihood, whatever the scorer. One set of prices then serves
every scorer and any number of rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from antlearn._data.splits import period_weights
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Evaluation
from antlearn._selection import constants
from antlearn._types import Floats


@dataclass(frozen=True)
class Loss:
    """Turns the evaluations of folds into a loss in nats, summed over all held-out rows."""

    metric: Metric
    #: The number of rows that the folds hold out.
    n_rows: int
    #: How much a row of each class counts, unless all count alike.
    class_factors: Floats | None
    #: Whether the folds follow one another in time, so that no two train each other's models.
    are_periods: bool
    #: The lowest and the highest score so far, which stand in for a scorer's unknown range.
    observed: tuple[float, float] = (0.0, 1.0)

    def terms(self, result: Evaluation) -> Floats:
        """Return the input of `__call__`: the mean row loss at each scale, or the negated score."""
        folds = result.predictions or ()
        if self.metric.needs_smoothing:
            return np.asarray(np.mean([self._row_loss(fold) for fold in folds], axis=0))
        return np.array([-self._within_range(folds, result.score)])

    def _row_loss(self, fold: FoldPredictions) -> Floats:
        metric, target = self.metric, self.metric.target
        weights = target.weights_or_ones(fold.rows)
        if self.class_factors is not None:
            weights = weights * self.class_factors[target.strata[fold.rows]]
        weights = weights / weights.sum()
        if metric.is_ranking:
            # Such a metric has no threshold, so the margins are centred on their mean.
            margins = np.asarray(fold.margins)
            fold = fold._replace(margins=margins - weights @ margins)
        return np.asarray(target.task.row_losses(fold, target.y, weights) @ weights)

    def __call__(self, terms: Floats) -> float:
        """Return the loss of all held-out rows, as judged from the `terms` of one or more folds."""
        least = _least(terms.tolist())
        if self.metric.needs_smoothing:
            return self.n_rows * least
        if not self.is_in_nats:
            low, high = self.observed
            return self.n_rows * (high + least) / (high - low or 1.0)
        perfect, trivial = self.metric.perfect, self.metric.trivial
        return self.n_rows * self.metric.target.task.nats(
            (perfect + least) / (perfect - trivial), self._shares
        )

    def without(self, terms: Floats, fold: int | None) -> float:
        """Return the loss as judged without one fold, or by all folds if `fold` is None.

        `terms` has a row for each fold. A single fold has no others, so it judges itself.
        """
        weights = period_weights(len(terms)) if self.are_periods else np.ones(len(terms))
        whole = self(weights @ terms / weights.sum())
        if fold is None or len(terms) == 1:
            return whole
        weights[fold] = 0
        others = self(weights @ terms / weights.sum())
        # Folds train each other's models, so they share some optimism. With more rows, less of
        # the difference that a fold makes is due to that.
        share = self.metric.target.task.shared_optimism * min(1, constants.FEW_ROWS / self.n_rows)
        return others if self.are_periods else others + share * (others - whole)

    @property
    def is_in_nats(self) -> bool:
        """Whether the loss is in nats. If not, the scores given to `having_seen` scale it."""
        return self.metric.needs_smoothing or self.metric.trivial < self.metric.perfect

    @property
    def n_even_rows(self) -> float:
        """How many rows of two even classes would leave as much to predict, up to `n_rows`."""
        nats = self.metric.target.task.nats
        return self.n_rows * min(1.0, (nats(1, self._shares) - nats(0, self._shares)) / math.log(2))

    def having_seen(self, scores: Sequence[float]) -> Self:
        return replace(self, observed=(min(scores), max(scores)))

    @cached_property
    def _shares(self) -> Floats:
        totals = np.bincount(self.metric.target.strata, self.metric.target.weights)
        return np.asarray(totals[totals > 0] / totals.sum())

    def _within_range(self, folds: Sequence[FoldPredictions], score: float) -> float:
        """Return the score with the predictions clipped to the range of y, if that is higher.

        A linear model can miss one far-out row by more than all the others together. By their
        plain scores, models would be chosen for lacking that row's column, however good it is.
        """
        metric, target = self.metric, self.metric.target
        clipped = [] if metric.needs_model else [target.task.clipped(f, target.y) for f in folds]
        if all(each is None for each in clipped):
            return score
        scores = [metric.score(new or old) for new, old in zip(clipped, folds, strict=True)]
        return max(score, metric.mean(scores, folds))


def _least(losses: list[float]) -> float:
    """Return the loss at the best scale. All folds share the scale: one has too few rows for it."""
    at = losses.index(least := min(losses))
    if not 0 < at < len(losses) - 1:
        return least
    # The best scale lies between two of those tried, at the foot of a parabola.
    left, right = losses[at - 1] - least, losses[at + 1] - least
    return max(least - (left - right) ** 2 / (8 * (left + right)), 0.0)
