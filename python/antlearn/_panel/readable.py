"""A panel that is a sum over its columns, in their own units. Formulas and exports read this."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from antlearn._errors import OptionError
from antlearn._panel.grid import CUT_TOLERANCE
from antlearn._panel.panel import Panel
from antlearn._panel.shapley import column_parts
from antlearn._panel.terms import in_own_unit
from antlearn._prediction.steps import Clip, Cuts, Part, Ramps, Rescale, WeightedSum
from antlearn._types import Floats


@dataclass(frozen=True)
class Curve:
    """One column's part in the score. The last axis of each array is the output.

    A number's part is ``values[i] + slopes[i] * (x - anchors[i])``, where i counts the `cuts` that
    it reaches. Each anchor but the first is a cut as a reader sees it, with no error of rounding. A
    category's part is its row of `values`.
    """

    name: str
    values: Floats
    #: The part of a missing value, or of a category that is not listed.
    missing: Floats
    categories: list[Any] | None
    cuts: Floats
    anchors: Floats
    slopes: Floats
    is_date: bool = False

    def at(self, numbers: Floats) -> Floats:
        places = np.searchsorted(self.cuts, numbers, "right")
        offsets = (numbers - self.anchors[places])[:, None]
        return np.asarray(self.values[places] + self.slopes[places] * offsets)

    def beside(self, other: "Curve") -> "Curve":
        """Return the outputs of both curves as one. Neither may jump."""
        both, missing = (self, other), np.r_[self.missing, other.missing]
        if self.categories is not None:
            return replace(self, values=np.hstack([each.values for each in both]), missing=missing)
        cuts = np.union1d(self.cuts, other.cuts)
        anchors, starts = np.r_[cuts[:1], cuts] if len(cuts) else self.anchors, np.r_[-np.inf, cuts]
        values = np.hstack([each.at(anchors) for each in both])
        slopes = np.hstack([each.slopes[each.cuts.searchsorted(starts, "right")] for each in both])
        return replace(
            self, values=values, missing=missing, cuts=cuts, anchors=anchors, slopes=slopes
        )

    def shown(self, value: float) -> str:
        """Return a cut as text, which for a date is its day, and its time if it has one."""
        if self.is_date:
            moment = np.datetime64(math.ceil(round(value * 86_400, 3)), "s")
            return str(moment).removesuffix("T00:00:00").replace("T", " ")
        return f"{value:.15g}"

    def knots(self) -> tuple[Floats, Floats]:
        """Return the knots and their parts. A column that had only one value has one."""
        first = min(len(self.cuts), 1)
        return self.anchors[first:], self.values[first:]

    def bands(self, spelled: Callable[[Any], str] = str) -> list[tuple[str, int]]:
        """Return the name and the points of each band of a card. The last is that of missing."""
        points, missing = self.values[:, 0].astype(int).tolist(), int(self.missing[0])
        if self.categories is not None:
            pairs = list(zip(self.categories, points, strict=True))
            named = {
                own: ", ".join(spelled(c) for c, p in pairs if p == own)
                for own in sorted({*points})
            }
            return [*((text, own) for own, text in named.items()), ("missing or other", missing)]
        cuts = list(map(self.shown, self.anchors[1:].tolist()))
        inner = [f"{low} to below {high}" for low, high in pairwise(cuts)]
        names = [f"below {cuts[0]}", *inner, f"{cuts[-1]} or more"] if cuts else ["any value"]
        return [*zip(names, points, strict=True), ("missing", missing)]


@dataclass(frozen=True)
class Readable:
    """The score of a panel: `intercept`, plus `unit` times the sum of the columns' parts.

    With two classes, the score is the log odds of the positive one.
    """

    curves: list[Curve]
    intercept: Floats
    #: Whether the parts are whole points. If not, the unit is 1.
    is_card: bool
    unit: float
    #: -1 if the positive class is the first of two, and else 1.
    sign: float

    @classmethod
    def of(cls, panel: Panel) -> Self:
        if (steps := readable_steps(panel)) is None:
            raise OptionError(no_formula(panel))
        (first, line, last), calibration = steps, panel.calibration
        (centre, unit), is_card = panel.likelihood.origin, isinstance(first, Cuts)
        sign = -1.0 if len(line.intercepts) == 1 and panel.decision.positive == 0 else 1.0
        margin = calibration.margins(last(line.intercepts))
        intercept, unit = sign * (centre + unit * margin), unit * calibration.scale * last.factor
        line = WeightedSum(line.slopes * sign * (1.0 if is_card else unit), 0 * line.intercepts)
        curves = [_curve(panel, first, line, at) for at in range(len(panel.schema.names))]
        if not is_card:
            return cls(curves, intercept, is_card, 1.0, sign)
        lowest = [float(np.r_[each.values[:, 0], each.missing].min()) for each in curves]
        cards = list(map(_as_points, curves, lowest))
        return cls(cards, intercept + unit * sum(lowest), is_card, unit, sign)

    def with_periods(self, panel: Panel) -> Self:
        """Add an output for each kind of event and period: what terms add to its log ratio."""
        if panel.periods is None or not panel.periods.slopes.any():
            return self
        slopes = panel.periods.slopes.reshape(len(panel.periods.slopes), -1)
        clip, line = Clip(panel.terms.limits), WeightedSum(slopes, np.zeros(slopes.shape[1]))
        curves = [own.beside(_curve(panel, clip, line, at)) for at, own in enumerate(self.curves)]
        return replace(self, curves=curves, intercept=np.r_[self.intercept, line.intercepts])

    def curves_attribute(self) -> dict[str, dict[str, Any]]:
        """Return `curves_`, which like `coefficients_` is about the second of two classes."""

        def plain(values: Floats) -> Any:
            values = self.sign * values + 0.0
            return values[..., 0][()] if values.shape[-1] == 1 else values

        found = {}
        for curve in self.curves:
            own: dict[str, Any] = {"categories": curve.categories, "values": plain(curve.values)}
            if curve.categories is None:
                knots, values = curve.knots()
                own = {"knots": knots, "values": plain(values)}
            found[curve.name] = own | {"missing": plain(curve.missing)}
        return found

    def points_attribute(self) -> dict[str, list[Any]]:
        rows = [(curve.name, *band) for curve in self.curves for band in curve.bands()]
        columns, bands, points = map(list, zip(*rows, strict=True))
        return {"column": columns, "band": bands, "points": points}


def readable_steps(panel: Panel) -> tuple[Clip | Ramps | Cuts, WeightedSum, Rescale] | None:
    """Return the steps of a panel that is one sum over its columns, and else None."""
    match [step for part in panel.parts.values() for step in part.steps]:
        case [Clip() | Ramps() as first, WeightedSum() as line]:
            return first, line, Rescale(1.0, 0.0)
        case [Cuts() as first, WeightedSum() as line, Rescale() as last]:
            return first, line, last
    return None


def no_formula(panel: Panel) -> str:
    """Return why a panel cannot be read, with its options marked as for an `OptionError`."""
    kind = " and ".join(panel.parts)
    return (
        f"This panel's model is {'a blend of ' * (len(panel.parts) > 1)}{kind}, which no formula "
        "can show. Fit it with `model='additive'`, `model='linear'` or `model='points'`"
    )


def _curve(panel: Panel, first: Clip | Ramps | Cuts, line: WeightedSum, column: int) -> Curve:
    """Read a column's curve off the model, by asking it for the part of some telling values."""
    terms, name, none = panel.terms, panel.schema.names[column], np.zeros(0)

    def parts(values: Any) -> Floats:
        codes = np.full((len(values) + 1, len(panel.schema.names)), np.nan)
        codes[:-1, column] = values
        return column_parts(Part([first, line]), terms, codes, None)[:, column]

    if (categories := panel.schema.categories.get(column)) is not None:
        found = parts(range(len(categories)))
        return Curve(name, found[:-1], found[-1], categories, none, none, none)
    term = int(np.searchsorted(terms.sources, column))
    centre, scale = float(terms.centres[term]), float(terms.scales[term])
    own = np.arange(len(line.slopes)) == term if isinstance(first, Clip) else first.sources == term
    ends = first.cuts[own] if isinstance(first, Cuts) else first.limits[:, own]
    knots = np.unique(ends[np.isfinite(ends)])
    cuts = knots * scale + centre
    rounded = in_own_unit(knots + CUT_TOLERANCE * isinstance(first, Cuts), centre, scale)
    anchors = np.r_[rounded[0] if len(cuts) else centre, rounded]
    # A value within each stretch between two cuts, or beyond the last.
    middles = knots[:-1] / 2 + knots[1:] / 2
    inside = np.r_[knots[0] - 1, middles, knots[-1] + 1] if len(knots) else np.zeros(1)
    if isinstance(first, Cuts):
        found = parts(inside * scale + centre)
        slopes = 0 * found[:-1]
    else:
        found = parts(anchors)
        is_rising = (ends[0] < inside[:, None]) & (inside[:, None] < ends[1])
        slopes = is_rising @ line.slopes[own] / scale
    is_date = panel.schema.kinds.get(column) == "date"
    return Curve(name, found[:-1], found[-1], None, cuts, anchors, slopes, is_date)


def _as_points(curve: Curve, lowest: float) -> Curve:
    """Count a column's points from 0, and join the neighbouring bands that have the same."""
    values, missing = np.round(curve.values - lowest), np.round(curve.missing - lowest)
    if curve.categories is not None:
        return replace(curve, values=values, missing=missing)
    is_kept = np.r_[True, np.diff(values[:, 0]) != 0]
    cuts, anchors, slopes = curve.cuts[is_kept[1:]], curve.anchors[is_kept], curve.slopes[is_kept]
    return Curve(curve.name, values[is_kept], missing, None, cuts, anchors, slopes, curve.is_date)
