"""The calibration and the decision rule that a model learns from held-out rows."""

from dataclasses import dataclass, field

import numpy as np

from antlearn._prediction.steps import FromLogits
from antlearn._types import Floats, Indices

#: The lowest calibration scale, which keeps the order of even poor margins. A scale of 0 would lose
#: a weak signal, and would make the estimate optimistic by erasing only the bad results.
LEAST_SCALE = 0.02


@dataclass(frozen=True)
class Calibration:
    """The map from margins to ``scale * margins + bonus * max(margins, 0) + offsets``."""

    scale: float = 1.0
    offsets: Floats = field(default_factory=lambda: np.zeros(1))
    #: The extra slope on positive margins. It is mostly negative, since the scale that rules out
    #: distant classes is too steep between the two best.
    bonus: float = 0.0
    #: The amount already added to a two-class model's decision values to make them these margins.
    #: With more classes there is one for each, and the margins are those from before the shift.
    shift: float | Floats = 0.0
    #: If set, the model gives probabilities, and its margins are ``log(probability + floor)``.
    floor: float | None = None
    #: For survival: a row of times, and a row of the cumulative hazards at a margin of 0.
    baseline: Floats | None = None

    def margins(self, output: Floats) -> Floats:
        """Return the calibrated margins of a model's output."""
        raw = output if self.floor is None else np.log(np.maximum(output, 0) + self.floor)
        scaled = self.scale * raw
        if self.bonus:
            scaled += self.bonus * np.maximum(raw, 0)
        return scaled + self.offsets

    def probabilities(self, output: Floats) -> Floats:
        """Return calibrated probabilities, from an output with a column for each class."""
        return FromLogits()(self.margins(output))


@dataclass(frozen=True)
class DecisionRule:
    """How a classifier's probabilities become labels. By default it takes the likeliest class."""

    #: The position of the positive class, if there is one.
    positive: int | None = None
    #: The probability at or above which that class is predicted. It overrides `factors`.
    threshold: float | None = None
    #: The factor on each class's probability, applied before the largest is taken.
    factors: Floats | None = None

    def choose(self, probabilities: Floats) -> Indices:
        """Return each row's class. Below a threshold, that is the likeliest of the others."""
        if self.threshold is None or self.positive is None:
            weighed = probabilities if self.factors is None else probabilities * self.factors
            return np.asarray(weighed.argmax(axis=1))
        others = np.where(np.arange(probabilities.shape[1]) == self.positive, -1, probabilities)
        is_positive = probabilities[:, self.positive] >= self.threshold
        return np.where(is_positive, self.positive, others.argmax(axis=1))

    def cut(self, n_classes: int) -> float | None:
        """Return the threshold on the positive class's probability, given or implied, if any."""
        if self.threshold is not None or self.positive is None or n_classes != 2:
            return self.threshold
        factors = np.ones(2) if self.factors is None else self.factors
        return float(factors[1 - self.positive] / factors.sum())

    def decision_values(self, margins: Floats) -> Floats:
        """Shift each class's margin, so that the largest is that of the class that is chosen."""
        factors = self.factors
        if self.threshold is not None:
            factors = np.where(np.arange(2) == self.positive, 1 - self.threshold, self.threshold)
        return margins if factors is None else margins + np.log(np.maximum(factors, 1e-300))


@dataclass(frozen=True)
class Adjustments:
    """The calibration and decision rule that a final fit takes from held-out rows, if any."""

    calibration: Calibration | None = None
    decision: DecisionRule | None = None
    #: For survival: some rows, their held-out margins and their weights, to learn changing hazards.
    held_out: tuple[Indices, Floats, Floats] | None = None
