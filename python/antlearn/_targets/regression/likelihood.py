"""The squared error of y, or of its logarithm."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from antlearn._prediction.likelihood import FormulaEnding, Likelihood
from antlearn._prediction.steps import Exponential, Rescale, Step
from antlearn._types import Array, Floats


@dataclass(frozen=True)
class Squared(Likelihood):
    """The squared error, whose margins are the standardised y or its standardised logarithm."""

    name, is_quadratic = "squared", True

    centre: float
    scale: float
    is_log: bool
    #: The cap on a margin if `is_log`, since the exponential soon overflows.
    highest: float

    @classmethod
    def of(cls, y: Array, *, is_log: bool) -> Self:
        values = np.log(y.astype(float)) if is_log else y.astype(float)
        largest = float(np.abs(values).max()) or 1.0
        centre, scale = (largest * float(f(values / largest)) for f in (np.mean, np.std))
        scale = scale or largest
        return cls(centre, scale, is_log, (values.max() - centre) / scale + 1)

    def targets(self, y: Array) -> Floats:
        values = np.log(np.maximum(y, 1e-300, dtype=float)) if self.is_log else y.astype(float)
        return np.asarray((values[:, None] - self.centre) / self.scale)

    def for_cohort(self, y: Array) -> Self:
        return replace(self, highest=max(self.highest, float(self.targets(y).max()) + 1))

    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        gradient = (errors := margins - targets) * weights[:, None]
        return float(np.vdot(gradient, errors)) / 2, gradient

    def curvatures(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[Floats, float]:
        noise = 2 * self.loss(margins, targets, weights)[0] / weights.sum()
        return weights, noise + 1e-8

    @property
    def link(self) -> list[Step]:
        if self.is_log:
            return [Rescale(self.scale, self.centre, self.highest), Exponential()]
        return [Rescale(self.scale, self.centre)]

    def offsets(self, margins: Floats, targets: Floats, weights: Floats) -> Floats:
        if self.is_log:
            ratio = (weights @ self.expected(targets)) / (weights @ self.expected(margins))
            return np.asarray(np.log(ratio) / self.scale)
        return np.asarray(weights @ (targets - margins) / weights.sum())

    @property
    def needs_offsets(self) -> bool:
        return self.is_log

    def nats(self, margins: Floats, y: Array, weights: Floats) -> float:
        unit = float(np.abs(y).max()) or 1.0
        errors = np.square((self.expected(margins)[:, 0] - y) / unit)
        return float(len(y) / 2 * np.log(np.average(errors, weights=weights) + 1e-24))

    @property
    def origin(self) -> tuple[float, float]:
        return self.centre, self.scale

    @property
    def ratio_name(self) -> str | None:
        return "factor" if self.is_log else None

    def formula_lines(self, ending: FormulaEnding) -> list[str]:
        said, lines = "score", []
        if self.is_log:
            said = f"exp(min(score, {ending.number(self.highest * self.scale + self.centre)}))"
            lines = ["The score is on the log scale of the target."]
        if math.isfinite(ending.least):
            said = f"max({said}, {ending.number(ending.least)})"
        return [*lines, f"prediction = {said}"]
