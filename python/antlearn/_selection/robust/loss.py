"""The loss by which cross-validated models are compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from antlearn._colony.candidate import Evaluation
from antlearn._evaluation.margins import LossEvaluation, least_loss
from antlearn._evaluation.metrics import Metric
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants


@dataclass(frozen=True)
class Loss:
    metric: Metric

    @classmethod
    def of(cls, problem: Problem) -> Self:
        return cls(Metric(problem.scoring, problem.target))

    @property
    def is_smooth(self) -> bool:
        """Whether the loss comes from margins, which it does in place of accuracy."""
        return self.metric.is_accuracy

    def __call__(self, results: Sequence[Evaluation]) -> float:
        """The mean loss of some folds."""
        if with_margins := [each for each in results if isinstance(each, LossEvaluation)]:
            return least_loss(with_margins)
        return self.metric.perfect - float(np.mean([each.score for each in results]))

    def raised(self, loss: float, share: float) -> float:
        """The loss, plus a share of itself."""
        return loss + share * (abs(loss) + constants.LEAST_LOSS * self.metric.perfect)

    def for_size(self, loss: float, size: float, *, under_bound: bool) -> float:
        """The loss, with a price for the number of columns."""
        price = constants.DOUBLING_PRICE_UNDER_BOUND if under_bound else constants.DOUBLING_PRICE
        return self.raised(loss, price * math.log2(size))
