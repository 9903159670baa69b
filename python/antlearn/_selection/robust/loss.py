"""The loss by which cross-validated models are compared.

It is in nats, the unit of a log likelihood, whatever the scorer. One set of prices, for columns and
for parameters, then serves every scorer and any number of rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from antlearn._colony.candidate import Evaluation
from antlearn._evaluation.margins import LossEvaluation, least_loss
from antlearn._evaluation.metrics import Metric
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants


@dataclass(frozen=True)
class Loss:
    metric: Metric
    #: The rows that the folds hold out.
    n_rows: int
    n_columns: int
    #: The scores of a model that knows nothing and of a flawless one, if they are known.
    scale: tuple[float, float] | None
    #: The unit of the prices. By chance, two good models' losses differ by about half of it.
    noise: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        metric = Metric(problem.scoring, problem.target)
        held_out = np.unique(np.concatenate([test for _, test in problem.splits]))
        n_rows = len(problem.target.without_copies(held_out))
        scale = (metric.trivial, metric.perfect) if metric.trivial < metric.perfect else None
        return cls(metric, n_rows, sum(problem.items.widths), scale, math.sqrt(n_rows) / 2)

    def suited_to(self, models: Sequence[Sequence[Evaluation]]) -> Self:
        """Learn what only the results of some poor and some good models can tell."""
        if self.is_smooth:
            return replace(self, noise=math.sqrt(1 + min(map(self, models))))
        if self.scale:
            return self
        low, high = min(map(mean_score, models)), max(map(mean_score, models))
        return replace(self, scale=(low, high + (constants.HEADROOM * (high - low) or 1.0)))

    @property
    def is_smooth(self) -> bool:
        """Whether the loss comes from margins, and not from the scores."""
        return self.metric.needs_smoothing

    def __call__(self, results: Sequence[Evaluation]) -> float:
        """The loss of all held-out rows, as judged from some of the folds."""
        if self.is_smooth:
            return self.n_rows * least_loss(cast("Sequence[LossEvaluation]", results))
        assert self.scale is not None
        trivial, perfect = self.scale
        error = (perfect - self._score(results)) / (perfect - trivial)
        # As for a squared error. A scorer may rate a real model above flawless predictions.
        least = constants.LEAST_ERROR[self.metric.is_regression]
        return self.n_rows / 2 * (math.log(max(error, 0) + least) + min(error, 0) / least)

    def _score(self, results: Sequence[Evaluation]) -> float:
        """A regressor is judged by its predictions clipped to the range of y, where it has them."""
        if self.metric.is_regression and isinstance(results[0], LossEvaluation):
            return -least_loss(cast("Sequence[LossEvaluation]", results))
        return mean_score(results)

    def size_price(self, size: int, *, under_bound: bool) -> float:
        """What a subset must gain to be worth its number of columns. It may be negative."""
        if under_bound:
            return -constants.PANEL_BONUS * self.noise * math.log2(min(size, constants.SMALL_PANEL))
        return (
            constants.DOUBLING_PRICE * self.n_rows * math.log2(size)
            + constants.ALL_COLUMNS_PRICE * self.noise * (size / self.n_columns) ** 4
        )


def mean_score(results: Sequence[Evaluation]) -> float:
    return sum(each.score for each in results) / len(results)
