"""The loss by which cross-validated models are compared.

It is in nats, the unit of a log likelihood, whatever the scorer. One set of prices then serves
every scorer and any number of rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Evaluation
from antlearn._selection import constants
from antlearn._types import Floats


@dataclass(frozen=True)
class Loss:
    metric: Metric
    #: The rows that the folds hold out.
    n_rows: int
    #: How much a row of each class counts, unless all count alike.
    class_factors: Floats | None
    #: Whether the folds follow one another in time, so that no two train each other's models.
    are_periods: bool
    #: A family's factor on the task's `shared_optimism`.
    optimism_factor: float = 1.0
    #: The lowest and the highest score so far, which stand in for a scorer's unknown range.
    observed: tuple[float, float] = (0.0, 1.0)

    def terms(self, result: Evaluation) -> Floats:
        """What `__call__` takes: the mean row loss at each scale, or else the negated score."""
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
            # Such a metric has no threshold, so it is moved to the middle of the rows.
            margins = np.asarray(fold.margins)
            fold = fold._replace(margins=margins - weights @ margins)
        return np.asarray(target.task.row_losses(fold, target.y) @ weights)

    def __call__(self, terms: Floats) -> float:
        """The loss of all held-out rows, as judged from the `terms` of some, or from their mean."""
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
        """From a row of `terms` for each fold: by all of them, or as if one did not exist.

        A single fold has no others, so it judges itself.
        """
        whole = self(terms.mean(axis=0))
        if fold is None or len(terms) == 1:
            return whole
        others = self(np.delete(terms, fold, axis=0).mean(axis=0))
        # With more rows, the difference that a fold makes is mostly no luck of that kind.
        share = self.metric.target.task.shared_optimism * min(1, constants.FEW_ROWS / self.n_rows)
        share *= self.optimism_factor
        return others if self.are_periods else others + share * (others - whole)

    @property
    def is_in_nats(self) -> bool:
        """False if nothing is known of the scorer's range, but what `having_seen` tells."""
        return self.metric.needs_smoothing or self.metric.trivial < self.metric.perfect

    def having_seen(self, scores: Sequence[float]) -> Self:
        return replace(self, observed=(min(scores), max(scores)))

    @cached_property
    def _shares(self) -> Floats:
        totals = np.bincount(self.metric.target.strata, self.metric.target.weights)
        return np.asarray(totals[totals > 0] / totals.sum())

    def _within_range(self, folds: Sequence[FoldPredictions], score: float) -> float:
        """The score without predictions that lie beyond every y.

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
    """The loss at the best scale. All folds share it: the few rows of one cannot settle it."""
    at = losses.index(least := min(losses))
    if not 0 < at < len(losses) - 1:
        return least
    # The best scale lies between two of those tried, at the foot of a parabola.
    left, right = losses[at - 1] - least, losses[at + 1] - least
    return max(least - (left - right) ** 2 / (8 * (left + right)), 0.0)
