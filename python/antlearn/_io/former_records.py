"""The records of earlier formats that no longer exist, and what each has become.

An old file is read into these, and `upgraded` gives today's form. They need no scikit-learn.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from antlearn._data.columns import Categories
from antlearn._data.schema import FileSettings, Schema
from antlearn._panel.panel import Panel, Ranges
from antlearn._panel.terms import Terms
from antlearn._prediction.calibration import Calibration, DecisionRule
from antlearn._prediction.likelihood import Likelihood
from antlearn._prediction.ranges import HeldOutErrors
from antlearn._prediction.steps import Clip, Part, RadialBasis, TreeSum, WeightedSum
from antlearn._targets.classification.likelihood import Binomial, Multinomial
from antlearn._targets.regression.likelihood import Squared
from antlearn._targets.survival.likelihood import Cox
from antlearn._types import Array, Floats, Indices


@dataclass
class FormerLinear:
    limits: Floats
    slopes: Floats
    intercepts: Floats

    def upgraded(self) -> Part:
        return Part([Clip(self.limits), WeightedSum(self.slopes, self.intercepts)])


@dataclass
class FormerKernel(FormerLinear):
    centres: Floats
    gamma: float

    def upgraded(self) -> Part:
        clip, line = super().upgraded().steps
        return Part([clip, RadialBasis(self.centres, self.gamma), line])


@dataclass
class FormerTrees:
    terms: Indices
    thresholds: Floats
    leaves: Array
    intercepts: Floats

    def upgraded(self) -> Part:
        return Part([TreeSum(self.terms, self.thresholds, self.leaves, self.intercepts)])


@dataclass
class FormerTerms:
    """The earlier `Terms`, which also held the categories that are now in the schema."""

    categories: Categories
    commonest: dict[int, int]
    sources: Indices
    kinds: Indices
    tables: dict[int, Floats]
    centres: Floats
    scales: Floats
    limits: Floats

    def upgraded(self) -> Terms:
        names = [each.name for each in fields(self) if each.name != "categories"]
        return Terms(**{name: getattr(self, name) for name in names})


@dataclass
class FormerBlend:
    """The part of an earlier panel that turned its terms into predictions."""

    likelihood: Likelihood
    parts: dict[str, FormerLinear | FormerTrees]
    weights: dict[str, float]
    offsets: Floats
    scale: float
    least: float
    factors: Floats | None
    positive: int | None
    threshold: float | None
    baseline: Floats | None
    follow_up: float

    def upgraded(
        self, schema: Schema, terms: FormerTerms, errors: HeldOutErrors | None = None
    ) -> Panel:
        return Panel(
            schema,
            terms.upgraded(),
            {name: part.upgraded() for name, part in self.parts.items()},
            self.weights,
            Calibration(self.scale, self.offsets, baseline=self.baseline),
            Cox(self.follow_up) if isinstance(self.likelihood, Cox) else self.likelihood,
            self.least,
            DecisionRule(self.positive, self.threshold, self.factors),
            Ranges(errors) if errors else None,
        )


@dataclass
class FormerPanel:
    names: list[str]
    columns: Indices
    dates: list[str]
    n_columns: int
    has_names: bool
    terms: FormerTerms
    blend: FormerBlend
    errors: HeldOutErrors | None

    def upgraded(self, metadata: dict[str, Any]) -> Panel:
        categories = self.terms.categories
        known = {self.names[at]: "category" for at in categories} | metadata.get("kinds", {})
        known |= dict.fromkeys(self.dates, "date")
        kinds = {at: known[name] for at, name in enumerate(self.names) if name in known}
        names = np.array(self.names) if self.has_names else None
        schema = Schema(self.n_columns, self.columns, names, kinds, categories, {})
        return self.blend.upgraded(schema, self.terms, self.errors)


@dataclass
class FormerCalibration:
    """The earlier calibration of a stack's member."""

    probable: bool
    sharpness: float
    offsets: Floats
    floor: float = 0.01

    def upgraded(self) -> Calibration:
        floor = self.floor if self.probable else None
        return Calibration(self.sharpness, self.offsets, floor=floor)


#: What each tag stands for in a saved panel of version 3.
BY_TAG = {
    "panel": FormerPanel,
    "terms": FormerTerms,
    "blend": FormerBlend,
    "errors": HeldOutErrors,
    "linear": FormerLinear,
    "trees": FormerTrees,
    "kernel": FormerKernel,
    "squared": Squared,
    "logistic": Binomial,
    "softmax": Multinomial,
    "cox": Cox,
}


def upgraded_settings(settings: FileSettings) -> FileSettings:
    """Return settings that read a file as up to version 3, so that the predictions stay the same.

    --missing then matched only by spelling, and pandas read Stata and SAS files.
    """
    return replace(settings, missing=(), version_3_missing=settings.missing)
