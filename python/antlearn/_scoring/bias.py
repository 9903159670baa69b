"""Whether predictions are too high or too low on average, and spread too much or too little."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from antlearn._scoring.estimate import NO_ESTIMATE, Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.interval import number_units
from antlearn._text import number
from antlearn._types import Floats

#: A bias is named only if chance would give one as large so seldom, since a page tests several.
_CHANCE = 0.01
#: And only if it matters: this share of the outcome's standard deviation, or this much of a slope.
_LEAST_SHIFT, _LEAST_SLOPE_ERROR = 0.03, 0.1


class Bias(NamedTuple):
    #: What was predicted, such as "chance of 'ill'", and whether that is a share.
    subject: str
    is_share: bool
    predicted: float
    observed: float
    #: The predicted mean less the observed one, and the p-value of that.
    excess: Estimate
    p_value: float
    spread: float
    #: The calibration slope, which is 1 if the predictions vary just as much as they should.
    slope: Estimate = NO_ESTIMATE

    @classmethod
    def of(
        cls, rows: HeldOut, subject: str, said: Floats, seen: Floats, *, is_share: bool
    ) -> "Bias":
        """Compare the means of what was `said` and `seen`, for each of `rows.rows`."""
        weights, units = rows.weights / len(said), number_units(rows.rows, rows.target)
        errors = said - seen - (excess := float(weights @ (said - seen)))
        variance, n_units = np.square(weights * errors).sum(), len(said)
        if is_share:
            # A few rows may well have no event, and then their errors would hardly vary.
            variance = max(variance, np.square(weights) @ (said * (1 - said)))
        if units.max():
            variance = max(variance, np.square(np.bincount(units, weights * errors)).sum())
            n_units = units.max() + 1
        freedom = max(n_units - 1, 1)
        error = math.sqrt(variance * n_units / freedom) if n_units > 1 else math.nan
        half = float(special.stdtrit(freedom, 0.975)) * error
        p_value = 2 * float(special.stdtr(freedom, -abs(excess) / (error or 1e-300)))
        means = float(weights @ said), float(weights @ seen)
        estimate = Estimate(excess, excess - half, excess + half)
        return cls(subject, is_share, *means, estimate, p_value, float(seen.std()))

    def is_clear(self, n_tests: int = 1) -> bool:
        matters = abs(self.excess.score) > _LEAST_SHIFT * self.spread
        return matters and self.p_value * n_tests < _CHANCE

    def text(self, value: float) -> str:
        return f"{value:.1%}" if self.is_share else number(value)

    def sentences(self) -> list[str]:
        found, (slope, low, high) = [], self.slope
        if self.is_clear():
            size = abs(self.excess.score)
            found.append(
                f"The predicted {self.subject} is too {'high' if self.excess.score > 0 else 'low'} "
                f"by {f'{100 * size:.1f} points' if self.is_share else number(size)} on average: "
                f"{self.text(self.predicted)}, where {self.text(self.observed)} was seen."
            )
        error = (high - low) / 2 / 1.96
        if abs(slope - 1) > max(_LEAST_SLOPE_ERROR, -special.ndtri(_CHANCE / 2) * error):
            found.append(
                f"The predictions are too {'extreme' if slope < 1 else 'close to the mean'}: their "
                f"calibration slope is {number(slope)}, and should be 1."
            )
        return found
