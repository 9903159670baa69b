"""What the robust strategy minimises: a loss, and a price for every column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from antlearn._colony.candidate import Evaluation
from antlearn._evaluation.margins import MarginEvaluation, least_loss
from antlearn._evaluation.metrics import Metric
from antlearn._selection.problem import Problem

#: What doubling the number of columns adds to the loss, as a share of it.
_DOUBLING_PRICE = 0.03
#: Costs that differ by less than this share count as equal.
_NEAR = 0.015
#: Added to a loss before a price is taken as a share of it, so that a price stays near zero loss.
_LEAST_LOSS = 0.05


@dataclass(frozen=True)
class Fitness:
    #: Whether the loss comes from margins, which it does in place of the default accuracy.
    smooth: bool
    #: The score of a perfect model, such as 0 for a negated error.
    perfect: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        smooth = problem.scoring is None and problem.target.classes is not None
        return cls(smooth, Metric(problem.scoring, problem.target).perfect)

    def loss(self, results: Sequence[Evaluation]) -> float:
        """The mean loss of some folds."""
        if with_margins := [each for each in results if isinstance(each, MarginEvaluation)]:
            return least_loss(with_margins)
        return self.perfect - float(np.mean([each.score for each in results]))

    def priced(self, loss: float, size: float, column_price: float = 0.0) -> float:
        """The loss, raised by a share of itself that grows with the number of columns."""
        share = _DOUBLING_PRICE * math.log2(size) + column_price * size
        return self._raised(loss, share)

    def is_near(self, cost: float, least: float) -> bool:
        return cost <= self._raised(least, _NEAR)

    def _raised(self, loss: float, share: float) -> float:
        return loss + share * (abs(loss) + _LEAST_LOSS * self.perfect)
