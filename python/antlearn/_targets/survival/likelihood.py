"""Cox's partial likelihood, and the chances that follow from its margins."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from antlearn._prediction.likelihood import FormulaEnding, Likelihood
from antlearn._prediction.periods import Baseline, Chances
from antlearn._prediction.steps import Step
from antlearn._targets.survival import hazards
from antlearn._types import Array, Floats

#: The relative tolerance that lets a user ask for the end of follow-up as it was printed.
_ROUNDING = 1e-8
#: The shares of the follow-up at which a formula gives the baseline survival.
_FORMULA_TIMES = (0.05, 0.1, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Cox(Likelihood):
    """Cox's loss, with ranks as targets. The margin is the log hazard ratio to an average row."""

    name = "cox"

    #: The longest time in training.
    follow_up: float = math.inf

    def targets(self, y: Array) -> Floats:
        return hazards.ranks_of(y)[:, None]

    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        fit = hazards.fit_of(targets[:, 0], margins[:, 0], weights)
        return float(weights @ fit.losses), (-weights * fit.residuals)[:, None]

    def curvatures(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[Floats, float]:
        return weights * hazards.fit_of(targets[:, 0], margins[:, 0], weights).curvatures, 1.0

    @property
    def link(self) -> list[Step]:
        return []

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
        return float(weights @ hazards.fit_of(hazards.ranks_of(y), margins[:, 0], weights).losses)

    def for_cohort(self, y: Array) -> Self:
        return type(self)(float(y["time"].max()))

    def for_least_squares(self, targets: Floats, weights: Floats) -> Floats:
        return hazards.fit_of(targets[:, 0], np.zeros(len(targets)), weights).residuals[:, None]

    def class_margins(self, margins: Floats) -> Floats:
        return margins

    def checked_times(self, times: ArrayLike, name: str = "times") -> Floats:
        asked = np.atleast_1d(times)
        if pd.api.types.infer_dtype(asked.ravel()).startswith("timedelta"):
            asked = np.asarray(pd.to_timedelta(asked) / pd.Timedelta(days=1))
        if asked.ndim != 1 or asked.dtype.kind not in "iuf" or not (asked >= 0).all():
            raise ValueError(f"{name}={times!r} must be a number from 0, or a list of such")
        if (asked > self.follow_up * (1 + _ROUNDING)).any():
            raise ValueError(
                f"The time {asked.max():.9g} is past the follow-up of the training rows, which "
                f"ends at {self.follow_up:.9g}: nothing is known of later times"
            )
        return asked.astype(float)

    @property
    def ratio_name(self) -> str:
        return "hazard ratio"

    def formula_lines(self, ending: FormulaEnding) -> list[str]:
        times, number = self._round_times(), ending.number
        if (periods := ending.periods) is None:
            [chances] = self._chances(np.zeros((1, 1)), ending).survival(np.array(times))
            return [
                "risk = score",
                "chance of no event by a time = S(time) ^ exp(score)",
                *(f"    S({t:.12g}) = {number(s)}" for t, s in zip(times, chances, strict=True)),
            ]
        times = sorted({*times, *periods.ends.tolist()})
        values = (
            self._chances(np.zeros((1, 1)), ending).baseline.shares(np.array(times)).sum(axis=0)
        )
        lines = [
            "risk = score",
            "hazard of a period = exp(its log ratio, below) * the rise of H in it, up to a time",
            "chance of no event by a time = exp(-the sum of all hazards)",
        ]
        if len(periods.constants) > 1:
            lines.append(
                "chance of the event = the sum over the periods of: the fall of that chance, times "
                "the event's share of the two hazards"
            )
        pairs = zip(times, values, strict=True)
        return [*lines, *(f"    H({t:.12g}) = {number(value)}" for t, value in pairs)]

    def card_rows(self, margins: Floats, ending: FormulaEnding) -> dict[str, list[str]]:
        times = self._round_times()[-4:]
        chances = self._chances(margins, ending).incidence(np.array(times)).T
        return {
            f"Chance of an event by {time:.12g}": [f"{each:.3f}" for each in own]
            for time, own in zip(times, chances, strict=True)
        }

    def _chances(self, margins: Floats, ending: FormulaEnding) -> Chances:
        baseline = Baseline.of(ending.calibration.baseline, ending.periods)
        return Chances.of(baseline, ending.periods, margins, None)

    def _round_times(self) -> list[float]:
        last = self.follow_up
        return sorted({min(float(f"{share * last:.1g}"), last) for share in _FORMULA_TIMES})
