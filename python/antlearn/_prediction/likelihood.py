"""How a model's margins explain y. The families of a panel fit any of these."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from antlearn._targets.survival import hazards
from antlearn._types import Array, Floats, Indices

#: Iterative scaling ends once no output moves by more than this.
_CLOSE = 1e-3
_SIGNS = np.array([1.0, -1.0])


class Likelihood(ABC):
    """Margins and targets have a row for each of y, and a column for each output."""

    #: The native booster's name for the loss.
    name: ClassVar[str]
    #: Whether least squares gives the exact fit.
    is_quadratic: ClassVar[bool] = False
    #: Whether the targets are classes.
    is_of_classes: ClassVar[bool] = False

    @abstractmethod
    def targets(self, y: Array) -> Floats: ...

    @abstractmethod
    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        """The weighted sum over the rows, and its gradient by each margin."""

    @abstractmethod
    def expected(self, margins: Floats) -> Floats:
        """What is predicted, in the shape of the task's `as_numbers`."""

    def intercepts(self, targets: Floats, weights: Floats) -> Floats:
        """The margins of a model that knows nothing of X."""
        return np.asarray(weights @ targets / weights.sum())

    @abstractmethod
    def offsets(self, margins: Floats, targets: Floats, weights: Floats) -> Floats:
        """What to add to each output so that the mean prediction is right."""

    @abstractmethod
    def nats(self, margins: Floats, y: Array, weights: Floats) -> float:
        """The loss of all rows, on a scale that the likelihoods of one task share."""

    @property
    def needs_offsets(self) -> bool:
        """Whether a model's margins need `offsets`, even on the rows that it learned from."""
        return False

    def baseline(self, margins: Floats, y: Array, weights: Floats) -> Floats | None:
        """Any curve over time that goes with the margins: a row of times, and a row of values."""
        return None

    def for_least_squares(self, targets: Floats, weights: Floats) -> Floats:
        """Numbers whose fit by least squares is close to the fit of the targets."""
        return targets

    def of_least_squares(self, values: Floats) -> Floats:
        """What `expected` gives, from a fit of the targets by least squares."""
        return self.expected(values)

    def class_margins(self, margins: Floats) -> Floats | None:
        """For `FoldPredictions.margins`."""
        return None


@dataclass(frozen=True)
class Squared(Likelihood):
    """The margins are y, or its logarithm, standardised."""

    name, is_quadratic = "squared", True

    centre: float
    scale: float
    is_log: bool
    #: The highest margin that is believed under the logarithm, whose inverse soon overflows.
    highest: float

    @classmethod
    def of(cls, y: Array, *, is_log: bool) -> Self:
        values = np.log(y.astype(float)) if is_log else y.astype(float)
        largest = float(np.abs(values).max()) or 1.0
        centre, scale = (largest * float(f(values / largest)) for f in (np.mean, np.std))
        scale = scale or largest
        return cls(centre, scale, is_log, (values.max() - centre) / scale + 1)

    def targets(self, y: Array) -> Floats:
        values = np.log(y.astype(float)) if self.is_log else y.astype(float)
        return np.asarray((values[:, None] - self.centre) / self.scale)

    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        gradient = (errors := margins - targets) * weights[:, None]
        return float(np.vdot(gradient, errors)) / 2, gradient

    def expected(self, margins: Floats) -> Floats:
        if self.is_log:
            return np.exp(np.minimum(margins, self.highest) * self.scale + self.centre)
        return margins * self.scale + self.centre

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


@dataclass(frozen=True)
class OfClasses(Likelihood):
    is_of_classes = True

    classes: Array

    def intercepts(self, targets: Floats, weights: Floats) -> Floats:
        counts = self._counts(targets, weights)
        return np.asarray(np.log(counts / (weights.sum() - counts * (len(counts) == 1))))

    def _counts(self, targets: Floats, weights: Floats) -> Floats:
        """A class that these rows lack counts as half a row."""
        return np.clip(weights @ targets, weights.min() / 2, weights.sum() - weights.min() / 2)

    def offsets(self, margins: Floats, targets: Floats, weights: Floats) -> Floats:
        found, wanted = np.zeros(margins.shape[1]), self._counts(targets, weights)
        for _ in range(20):
            said = self.expected(margins + found)[:, -len(found) :]
            curvature = weights @ (said * (1 - said)) + 1e-12
            step = np.clip((wanted - weights @ said) / curvature, -2, 2) * self._step_share
            found += step
            if np.abs(step).max() < _CLOSE:
                break
        return found

    @property
    def _step_share(self) -> float:
        """Several outputs move at once, and would together overshoot."""
        return 1.0 if len(self.classes) == 2 else 2 / 3

    def nats(self, margins: Floats, y: Array, weights: Floats) -> float:
        return self.loss(margins, self.targets(y), weights / weights.mean())[0]

    def of_least_squares(self, values: Floats) -> Floats:
        values = np.hstack([1 - values, values]) if values.shape[1] == 1 else values
        values = np.maximum(values, 0.04 / values.shape[1])
        return np.asarray(values / values.sum(axis=1, keepdims=True))

    def _codes(self, y: Array) -> Indices:
        return np.searchsorted(self.classes, y)


class Logistic(OfClasses):
    """One margin: the log odds of the second class."""

    name = "logistic"

    def targets(self, y: Array) -> Floats:
        return self._codes(y).astype(float)[:, None]

    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(-np.abs(margins))
        losses = np.log1p(odds) + np.maximum(margins, 0) - targets * margins
        said = np.where(margins > 0, 1, odds) / (1 + odds)
        return float(weights @ losses[:, 0]), (said - targets) * weights[:, None]

    def expected(self, margins: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(np.minimum(margins * _SIGNS, 700))))

    def class_margins(self, margins: Floats) -> Floats:
        return margins * [-0.5, 0.5]


class Softmax(OfClasses):
    """A margin for each class: the log of its probability, up to a constant."""

    name = "softmax"

    def targets(self, y: Array) -> Floats:
        return np.asarray(np.eye(len(self.classes))[self._codes(y)], order="F")

    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        margins = margins - margins.max(axis=1, keepdims=True)
        totals = (powers := np.exp(margins)).sum(axis=1, keepdims=True)
        losses = np.log(totals[:, 0]) - (targets * margins).sum(axis=1)
        return float(weights @ losses), (powers / totals - targets) * weights[:, None]

    def expected(self, margins: Floats) -> Floats:
        powers = np.exp(margins - margins.max(axis=1, keepdims=True))
        return np.asarray(powers / powers.sum(axis=1, keepdims=True))

    def class_margins(self, margins: Floats) -> Floats:
        return margins


@dataclass(frozen=True)
class Cox(Likelihood):
    """One margin: the log of the hazard, over that of an average row. The targets are ranks."""

    name = "cox"

    def targets(self, y: Array) -> Floats:
        return hazards.ranks_of(y)[:, None]

    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        rows = targets[:, 0], margins[:, 0], weights
        gradient = -weights * hazards.residuals(*rows)
        return float(weights @ hazards.partial_losses(*rows)), gradient[:, None]

    def expected(self, margins: Floats) -> Floats:
        return margins

    def intercepts(self, targets: Floats, weights: Floats) -> Floats:
        return np.zeros(1)

    def offsets(self, margins: Floats, targets: Floats, weights: Floats) -> Floats:
        return np.asarray(-weights @ margins / weights.sum())

    @property
    def needs_offsets(self) -> bool:
        return True

    def baseline(self, margins: Floats, y: Array, weights: Floats) -> Floats:
        return np.array(hazards.baseline_hazard(y, margins[:, 0], weights)[:2])

    def nats(self, margins: Floats, y: Array, weights: Floats) -> float:
        weights = weights / weights.mean()
        return float(weights @ hazards.partial_losses(hazards.ranks_of(y), margins[:, 0], weights))

    def for_least_squares(self, targets: Floats, weights: Floats) -> Floats:
        return hazards.residuals(targets[:, 0], np.zeros(len(targets)), weights)[:, None]

    def class_margins(self, margins: Floats) -> Floats:
        return margins
