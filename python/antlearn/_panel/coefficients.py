"""A linear panel as coefficients, in the columns' own units."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from antlearn._panel.panel import Panel
from antlearn._panel.readable import readable_steps
from antlearn._panel.terms import MISSING
from antlearn._prediction.likelihood import quoted
from antlearn._prediction.steps import Clip, WeightedSum
from antlearn._types import Floats


class Term(NamedTuple):
    #: Its key in `coefficients_`, and its form in the text.
    name: str
    text: str
    #: A coefficient for each output.
    coefficient: Floats
    #: About the largest value that it takes, and the change in it that a ratio is given for.
    size: float = 1.0
    step: float | None = None


@dataclass(frozen=True)
class Line:
    """A linear score: the intercept, plus each term's value times its coefficient."""

    terms: list[Term]
    intercept: Floats

    @classmethod
    def of(cls, panel: Panel) -> "Line":
        """Return a linear panel's formula, with all scales and the calibration in its slopes."""
        (_, line), (centre, unit) = linear_steps(panel), panel.likelihood.origin
        intercept = centre + unit * panel.calibration.margins(line.intercepts)
        slopes = unit * panel.calibration.scale * line.slopes
        return cls.of_columns(panel, range(len(panel.schema.names)), slopes, intercept)

    @classmethod
    def of_columns(
        cls, panel: Panel, columns: Iterable[int], slopes: Floats, intercept: Floats
    ) -> "Line":
        """Return a formula in the terms of some columns, from the slopes of the scaled terms."""
        encoding, categories = panel.terms, panel.schema.categories
        slopes = slopes / encoding.scales[:, None]
        intercept, terms = intercept - encoding.centres @ slopes, []
        for column in columns:
            name = panel.schema.names[column]
            own, shown = np.flatnonzero(encoding.sources == column), quoted(name)
            missing = Term(f"{name} is missing", f"[{shown} is missing]", slopes[own[-1]])
            if column not in categories:
                size = abs(encoding.centres[own[0]]) + 3 * encoding.scales[own[0]]
                terms.append(Term(name, shown, slopes[own[0]], size, usual_step(panel, column)))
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

    formula, found = Line.of(panel), {}
    for term in formula.terms:
        # A column may be named like a category of another.
        is_taken = term.name in found or (
            term.text.startswith("[") and term.name in panel.schema.names
        )
        found[term.text if is_taken else term.name] = plain(term.coefficient)
    return found, plain(formula.intercept)


def linear_steps(panel: Panel) -> tuple[Clip, WeightedSum]:
    match readable_steps(panel):
        case Clip() as clip, line, _:
            return clip, line
    raise ValueError("Only a linear panel has coefficients")


def is_yes_or_no(panel: Panel, column: int) -> bool:
    """Return whether a column of numbers runs from 0 to 1 and lies mostly at those ends."""
    term = np.searchsorted(panel.terms.sources, column)
    mean, scale = panel.terms.centres[term], panel.terms.scales[term]
    limits = panel.terms.limits[:, term] * scale + mean
    return bool(np.allclose(limits, [-1, 2]) and scale**2 > mean * (1 - mean) / 2)


def usual_step(panel: Panel, column: int) -> float | None:
    """Return a round change of about one standard deviation, or None for a column of 0 and 1."""
    scale = panel.terms.scales[np.searchsorted(panel.terms.sources, column)]
    return None if is_yes_or_no(panel, column) else round_step(scale)


def round_step(size: float) -> float:
    """Return the nearest number that is 1, 2 or 5 times a power of ten."""
    options = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(size))
    return float(options[np.abs(np.log(options / size)).argmin()])
