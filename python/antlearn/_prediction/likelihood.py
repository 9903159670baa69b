"""How a model's margins explain y. The families of a panel fit any of these."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from antlearn._prediction.calibration import Calibration, DecisionRule
from antlearn._prediction.periods import Periods
from antlearn._prediction.steps import Step, compute
from antlearn._types import Array, Floats


class Likelihood(ABC):
    """A loss and its link. Margins and targets are matrices of rows by outputs."""

    #: The native booster's name for the loss.
    name: ClassVar[str]
    #: Whether least squares gives the exact fit.
    is_quadratic: ClassVar[bool] = False
    #: The sorted labels, if the targets are classes.
    classes: Array | None = None

    @abstractmethod
    def targets(self, y: Array) -> Floats: ...

    @abstractmethod
    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        """Return the weighted sum of the rows' losses, and its gradient for each margin."""

    @abstractmethod
    def curvatures(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[Floats, float]:
        """Return each row's second derivative of `loss`, and the loss that makes one nat.

        Several outputs share their mean derivative.
        """

    @property
    @abstractmethod
    def link(self) -> list[Step]:
        """The steps from the margins to what is predicted."""

    def expected(self, margins: Floats) -> Floats:
        """Return what is predicted, in the shape of the task's `as_numbers`."""
        return compute(self.link, margins)

    def intercepts(self, targets: Floats, weights: Floats) -> Floats:
        """Return the constant margins of a model that ignores X."""
        return np.asarray(weights @ targets / weights.sum())

    @abstractmethod
    def offsets(self, margins: Floats, targets: Floats, weights: Floats) -> Floats:
        """Return the offset to add to each output so that the mean prediction is right."""

    @abstractmethod
    def nats(self, margins: Floats, y: Array, weights: Floats) -> float:
        """Return the loss of all rows in nats, comparable between the likelihoods of one task."""

    @property
    def needs_offsets(self) -> bool:
        """Whether a model's margins need `offsets`, even on the rows that it learned from."""
        return False

    def baseline(self, margins: Floats, y: Array, weights: Floats) -> Floats | None:
        """Return the baseline hazard as a row of times and a row of values, if there is one."""
        return None

    def for_cohort(self, y: Array) -> Self:
        """Return the likelihood with any limits that it took from training moved to suit y."""
        return self

    def for_least_squares(self, targets: Floats, weights: Floats) -> Floats:
        """Return numbers whose least-squares fit approximates the fit of the targets."""
        return targets

    def of_least_squares(self, values: Floats) -> Floats:
        """Convert the values of a least-squares fit to predictions like those of `expected`."""
        return self.expected(values)

    def class_margins(self, margins: Floats) -> Floats | None:
        """Return the margins in the form of `FoldPredictions.margins`, or None if it has no use."""
        return None

    def checked_times(self, times: ArrayLike, name: str = "times") -> Floats:
        """Return the times that a chance is asked for, as a list of numbers."""
        raise ValueError("Only a survival model gives the chance of an event by a time")

    # The formula

    @property
    def origin(self) -> tuple[float, float]:
        """The formula's score at a margin of 0, and what a margin of 1 adds to that."""
        return 0.0, 1.0

    @property
    def ratio_name(self) -> str | None:
        """The name of a coefficient's exponential, such as "odds ratio", if it has a meaning."""
        return None

    @abstractmethod
    def formula_lines(self, ending: "FormulaEnding") -> list[str]:
        """Say in words how the formula's score becomes the prediction."""

    def card_rows(self, margins: Floats, ending: "FormulaEnding") -> dict[str, list[str]]:
        """Return the named rows of a card's table, which say what some margins predict."""
        said = np.maximum(self.expected(margins)[:, 0], ending.least)
        digits = int(np.clip(2 - np.floor(np.log10(np.ptp(said) or 1.0)), 0, 20))
        return {"Prediction": [f"{each:.{digits}f}" for each in said]}


class FormulaEnding(NamedTuple):
    """What a panel applies after its score, and how its formula writes a number."""

    calibration: Calibration
    decision: DecisionRule
    #: The lowest number that is predicted.
    least: float
    number: Callable[[float], str]
    periods: Periods | None


def quoted(value: Any) -> str:
    """Quote a name or a label, so that it cannot be taken for a part of a formula."""
    return json.dumps(str(value), ensure_ascii=False)
