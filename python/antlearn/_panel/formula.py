"""A linear panel in the columns' own units: as coefficients, and as text for a paper."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from antlearn._panel.panel import Panel
from antlearn._panel.terms import MISSING
from antlearn._prediction.likelihood import FormulaEnding, quoted
from antlearn._prediction.steps import Clip, WeightedSum
from antlearn._types import Floats


class Term(NamedTuple):
    #: Its key in `coefficients_`, and its form in the text.
    name: str
    text: str
    #: A coefficient for each output.
    coefficient: Floats
    #: About the largest value that it takes.
    size: float = 1.0


@dataclass(frozen=True)
class Formula:
    """A linear score: the intercept, plus each term's value times its coefficient."""

    terms: list[Term]
    intercept: Floats

    @classmethod
    def of(cls, panel: Panel) -> "Formula":
        """Return a linear panel's formula, with all scales and the calibration in its slopes."""
        encoding, calibration, categories = panel.terms, panel.calibration, panel.schema.categories
        (_, line), (centre, unit) = _steps(panel), panel.likelihood.origin
        slopes = unit * calibration.scale * line.slopes / encoding.scales[:, None]
        intercept = centre + unit * (calibration.scale * line.intercepts + calibration.offsets)
        intercept, terms = intercept - encoding.centres @ slopes, []
        for column, name in enumerate(panel.schema.names):
            own, shown = np.flatnonzero(encoding.sources == column), quoted(name)
            missing = Term(f"{name} is missing", f"[{shown} is missing]", slopes[own[-1]])
            if column not in categories:
                size = abs(encoding.centres[own[0]]) + 3 * encoding.scales[own[0]]
                terms.append(Term(name, shown, slopes[own[0]], size))
                terms += [missing] if encoding.kinds[own[-1]] == MISSING else []
                continue
            effects = np.column_stack([encoding.tables[at] for at in own.tolist()]) @ slopes[own]
            reference = encoding.commonest[column]
            intercept, effects = intercept + effects[reference], effects - effects[reference]
            terms += [
                Term(f"{name} = {category}", f"[{shown} = {quoted(category)}]", effects[at])
                for at, category in enumerate(categories[column])
                if at != reference
            ]
            terms.append(missing._replace(coefficient=effects[-1]))
        return cls(terms, intercept)


def coefficients(panel: Panel) -> tuple[dict[str, Any], Any]:
    """Return `coefficients_` and `intercept_`. With one output, each value is a float."""

    def plain(values: Floats) -> Any:
        return float(values[0]) if len(values) == 1 else values

    formula, found = Formula.of(panel), {}
    for term in formula.terms:
        # A column may be named like a category of another.
        is_taken = term.name in found or (
            term.text.startswith("[") and term.name in panel.schema.names
        )
        found[term.text if is_taken else term.name] = plain(term.coefficient)
    return found, plain(formula.intercept)


def ratio_text(coefficient: float) -> str:
    """Return ``exp(coefficient)`` as text, with enough digits to tell it from 1."""
    digits = 3 + max(0, -math.floor(math.log10(abs(coefficient) or 1)))
    return f"{math.exp(coefficient):.{min(digits, 12)}g}" if abs(coefficient) < 700 else "-"


def formula_text(panel: Panel) -> str:
    formula, ratio = Formula.of(panel), panel.likelihood.ratio_name
    # Terms that nearly cancel, as those of a spectrum do, need more digits.
    largest = sum(np.abs(each.coefficient).max() * each.size for each in formula.terms)
    largest = max(largest, np.abs(formula.intercept).max()) / panel.likelihood.origin[1]
    number = f"{{:.{min(17, 6 + math.floor(math.log10(max(largest, 1))))}g}}".format

    lines = []
    for at, intercept in enumerate(formula.intercept):
        of = f" of {quoted(np.asarray(panel.classes)[at])}" if len(formula.intercept) > 1 else ""
        lines.append(f"score{of} = {number(intercept)}")
        for term in formula.terms:
            value = term.coefficient[at]
            line = f"    {'-' if value < 0 else '+'} {number(abs(value))} * {term.text}"
            lines.append(f"{line}    ({ratio} {ratio_text(value)})" if ratio else line)
    ending = FormulaEnding(panel.calibration, panel.decision, panel.least, number)
    return "\n".join(
        [*lines, "", *panel.likelihood.formula_lines(ending), "", *_inputs(panel, number)]
    )


def _steps(panel: Panel) -> tuple[Clip, WeightedSum]:
    """Return the steps of the panel's only part, which must be ones that a formula can show."""
    [part] = panel.parts.values()
    match part.steps:
        case [Clip() as clip, WeightedSum() as line]:
            return clip, line
    raise ValueError("A formula can show only a weighted sum of clipped terms")


def _inputs(panel: Panel, number: Callable[[float], str]) -> list[str]:
    """Return the lines that say what becomes of each column's value before it enters the score."""
    terms, categories, (clip, _), lines = panel.terms, panel.schema.categories, _steps(panel), []
    for column, name in enumerate(panel.schema.names):
        at = np.searchsorted(terms.sources, column)
        if column in categories:
            reference = categories[column][terms.commonest[column] :][:1]
            rules = [*(f"the reference is {quoted(each)}" for each in reference)]
            rules.append("a category that is not listed counts as missing")
        else:
            ends = clip.limits[:, at] * terms.scales[at] + terms.centres[at]
            rules = ["in days since 1970"] * (panel.schema.kinds.get(column) == "date")
            rules.append(f"if missing, use {number(terms.centres[at])}")
            for side, end in zip(("below", "above"), ends, strict=True):
                rules += [f"if {side} {number(end)}, use that"] * math.isfinite(end)
        lines.append(f"{quoted(name)}: {'; '.join(rules)}")
    has_brackets = bool(categories) or MISSING in terms.kinds
    return ["A term in brackets is 1 if it holds, and else 0."] * has_brackets + lines
