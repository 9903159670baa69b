"""The model of a panel: the weighted mean of its families' margins, calibrated."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from antlearn._prediction.likelihood import Likelihood
from antlearn._prediction.steps import Part
from antlearn._targets.survival import hazards
from antlearn._types import Array, Floats, Indices

#: The end of follow-up may be asked for as it was printed.
_ROUNDING = 1e-8


def blended(weights: Mapping[str, float], margins: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(weight * margins[name] for name, weight in weights.items()))


def at_threshold(probabilities: Floats, positive: int, threshold: float) -> Indices:
    """Each row's class. Below the threshold, that is the likeliest of the other classes."""
    others = np.where(np.arange(probabilities.shape[1]) == positive, -1, probabilities)
    return np.where(probabilities[:, positive] >= threshold, positive, others.argmax(axis=1))


@dataclass(frozen=True)
class Blend:
    """Its methods take terms."""

    #: Turns margins into predictions.
    likelihood: Likelihood
    #: By family.
    parts: dict[str, Part]
    weights: dict[str, float]
    #: The margins are the parts' weighted mean times `scale`, plus these.
    offsets: Floats
    scale: float = 1.0
    #: The lowest number that is predicted.
    least: float = -math.inf
    #: What the classes' probabilities are multiplied by before `predict` takes the largest.
    factors: Floats | None = None
    #: The position of the positive class, and any probability of it that overrides the factors.
    positive: int | None = None
    threshold: float | None = None
    #: For survival: a row of times and a row of cumulative hazards, and the last time in training.
    baseline: Floats | None = None
    follow_up: float = math.inf

    @property
    def classes(self) -> Any:
        return getattr(self.likelihood, "classes", None)

    @property
    def cut(self) -> float | None:
        """With two classes, the probability of the positive one at which `predict` turns."""
        if self.threshold is not None or self.positive is None or len(self.classes) != 2:
            return self.threshold
        factors = np.ones(2) if self.factors is None else self.factors
        return float(factors[1 - self.positive] / factors.sum())

    def margins(self, terms: Floats) -> Floats:
        mean = blended(
            self.weights, {name: part.margins(terms) for name, part in self.parts.items()}
        )
        return np.asarray(self.scale * mean + self.offsets)

    def expected(self, terms: Floats) -> Floats:
        """Probabilities, or a single column of numbers."""
        return np.maximum(self.likelihood.expected(self.margins(terms)), self.least)

    def predict(self, terms: Floats) -> Array:
        if self.classes is None:
            return self.expected(terms)[:, 0]
        if self.threshold is None or self.positive is None:
            return np.asarray(self.classes[self._decisions(terms).argmax(axis=1)])
        chosen = at_threshold(self.expected(terms), self.positive, self.threshold)
        return np.asarray(self.classes[chosen])

    def decision_function(self, terms: Floats) -> Floats:
        values = self._decisions(terms)
        return values[:, 1] - values[:, 0] if values.shape[1] == 2 else values

    def predict_survival(self, terms: Floats, times: ArrayLike) -> Floats:
        asked = np.atleast_1d(times)
        if pd.api.types.infer_dtype(asked.ravel()).startswith("timedelta"):
            asked = np.asarray(pd.to_timedelta(asked) / pd.Timedelta(days=1))
        if asked.ndim != 1 or asked.dtype.kind not in "iuf" or not (asked >= 0).all():
            raise ValueError(f"times={times!r} must be a number from 0, or a list of such")
        if (asked > self.follow_up * (1 + _ROUNDING)).any():
            raise ValueError(
                f"The time {asked.max():.9g} is past the follow-up of the training rows, which "
                f"ends at {self.follow_up:.9g}: nothing is known of later times"
            )
        steps, values = np.asarray(self.baseline)
        return hazards.survival(hazards.Steps(steps, values, 0.0), self.predict(terms), asked)

    def _decisions(self, terms: Floats) -> Floats:
        margins, factors = (
            np.asarray(self.likelihood.class_margins(self.margins(terms))),
            self.factors,
        )
        if self.threshold is not None:
            factors = np.where(np.arange(2) == self.positive, 1 - self.threshold, self.threshold)
        return margins if factors is None else margins + np.log(np.maximum(factors, 1e-300))
