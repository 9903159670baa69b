"""A fitted panel. Predicting, saving, the formula and the exports read only this.

It is plain data, and imports neither scikit-learn nor SciPy, so ``antlearn predict`` starts fast.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from antlearn._data.schema import Schema
from antlearn._panel.shapley import Background, column_parts
from antlearn._panel.terms import Terms
from antlearn._prediction.calibration import Calibration, DecisionRule
from antlearn._prediction.likelihood import Likelihood
from antlearn._prediction.periods import Baseline, Chances, Periods
from antlearn._prediction.ranges import HeldOutErrors
from antlearn._prediction.steps import Clip, Part
from antlearn._types import Array, Floats, Table


@dataclass(frozen=True)
class Panel:
    """A fitted panel, with its fields in the order in which a prediction passes through them.

    A method that takes X needs a frame with the chosen columns, or a table as wide as in training.
    """

    schema: Schema
    terms: Terms
    #: By family: what gives its margins, and the weight of those in the blend.
    parts: dict[str, Part]
    weights: dict[str, float]
    calibration: Calibration
    likelihood: Likelihood
    #: The lowest number that is predicted.
    least: float = -math.inf
    decision: DecisionRule = field(default_factory=DecisionRule)
    ranges: "Ranges | None" = None
    #: What `explain` compares a row with. A model that is a sum over its columns needs none.
    background: Background | None = None
    #: For survival, unless one hazard ratio holds at all times and for the only kind of event.
    periods: Periods | None = None

    @property
    def classes(self) -> Array | None:
        return self.likelihood.classes

    def margins(self, codes: Floats) -> Floats:
        """Return the calibrated margins of rows that `Schema.codes` has read."""
        terms = self.terms.of_codes(codes)
        each = {name: part.margins(terms) for name, part in self.parts.items()}
        return self.calibration.margins(blended(self.weights, each))

    def expected(self, codes: Floats) -> Floats:
        """Return the class probabilities of coded rows, or a single column of numbers or risks."""
        return np.maximum(self.likelihood.expected(self.margins(codes)), self.least)

    def predict(self, X: Table) -> Array:
        expected = self.expected(self.schema.codes(X))
        if self.classes is None:
            return expected[:, 0]
        return self.classes[self.decision.choose(expected)]

    def predict_proba(self, X: Table) -> Floats:
        return self.expected(self.schema.codes(X))

    def decision_function(self, X: Table) -> Floats:
        margins = self.likelihood.class_margins(self.margins(self.schema.codes(X)))
        values = self.decision.decision_values(np.asarray(margins))
        return values[:, 1] - values[:, 0] if values.shape[1] == 2 else values

    def explain(self, X: Table) -> Floats:
        """Return the parts of the calibrated score, by row, column and any class."""
        codes = self.schema.codes(X)
        parts = {
            n: column_parts(p, self.terms, codes, self.background) for n, p in self.parts.items()
        }
        found = self.likelihood.origin[1] * self.calibration.scale * blended(self.weights, parts)
        return found[..., 0] if found.shape[2] == 1 else found

    @property
    def baseline(self) -> Baseline:
        return Baseline.of(self.calibration.baseline, self.periods)

    def chances(self, X: Table) -> Chances:
        codes = self.schema.codes(X)
        terms = None if self.periods is None else self.clipped_terms(codes)
        return Chances.of(self.baseline, self.periods, self.margins(codes), terms)

    def clipped_terms(self, codes: Floats) -> Floats:
        return Clip(self.terms.limits)(self.terms.of_codes(codes))

    def predict_survival(self, X: Table, times: ArrayLike, survived: ArrayLike = 0) -> Floats:
        chances, since = self.chances(X), self.likelihood.checked_times(survived, "survived")
        if len(since) not in (1, len(chances.logs)):
            raise ValueError(f"survived has {len(since)} times: give one, or one for each row")
        return chances.survival(self.likelihood.checked_times(times), since)

    def predict_incidence(self, X: Table, times: ArrayLike) -> Floats:
        return self.chances(X).incidence(self.likelihood.checked_times(times))

    def predict_interval(self, X: Table, coverage: float = 0.9) -> Floats:
        if self.ranges is None:
            raise ValueError("An interval needs a regression whose fit had time for an estimate")
        return self.ranges.interval(X, self.predict(X), coverage)


@dataclass(frozen=True)
class Ranges:
    """Gives each row of a regression a range for its y."""

    errors: HeldOutErrors
    #: Predicts the root of a row's `HeldOutErrors.noise`, if the columns say anything of that.
    noise: Panel | None = None

    def interval(self, X: Table, predicted: Floats, coverage: float) -> Floats:
        noise = np.square(self.noise.predict(X)) if self.noise else np.ones(len(predicted))
        return self.errors.interval(predicted, noise, coverage)


def blended(weights: Mapping[str, float], margins: Mapping[str, Floats]) -> Floats:
    """Return the weighted sum of some families' margins."""
    return np.asarray(sum(weight * margins[name] for name, weight in weights.items()))
