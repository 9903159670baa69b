"""How a survival panel's hazards differ between periods and kinds of event, in words."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from antlearn._panel.coefficients import Line
from antlearn._panel.panel import Panel
from antlearn._prediction.periods import Periods
from antlearn._text import aligned, ratio_text
from antlearn._types import Floats


def columns_with_slopes(panel: Panel, slopes: Floats) -> list[int]:
    return sorted({*panel.terms.sources[slopes.reshape(len(slopes), -1).any(axis=1)].tolist()})


def _period_names(periods: Periods) -> list[str]:
    ends = [f"{end:.12g}" for end in periods.ends]
    spans = [f"from {start} to {end}" for start, end in pairwise(["0", *ends])]
    return [*spans, f"after {ends[-1]}"] if ends else ["always"]


def period_tables(panel: Panel, periods: Periods, number: Callable[[float], str]) -> Iterator[str]:
    """Yield the lines of a table for each kind of event, which gives each period's log ratio."""
    kinds = [" of the event", " of a competing event"] if len(periods.constants) > 1 else [""]
    for at, kind in enumerate(kinds):
        slopes = periods.slopes[:, at]
        line = Line.of_columns(
            panel, columns_with_slopes(panel, slopes), slopes, periods.constants[at]
        )
        rows = {"constant": line.intercept, "score": periods.factors[at]}
        rows |= {term.text: term.coefficient for term in line.terms}
        table = [[name, *map(number, values)] for name, values in rows.items()]
        yield from ["", f"log ratio{kind} = the constant, plus each term times its coefficient"]
        headings = (name.removeprefix("from ") for name in _period_names(periods))
        yield from ["", *aligned([["Term", *headings], *table])]


def changes(panel: Panel) -> Iterator[str]:
    """Yield a sentence for each effect on the event of interest that changes with time."""
    if (periods := panel.periods) is None or not len(periods.ends):
        return
    names = _period_names(periods)
    factors, slopes = periods.factors[0], periods.slopes[:, 0]
    if np.ptp(factors) > 1e-9:
        early, late = (f"{factors[at]:.2f} times {names[at]}" for at in _extremes(factors))
        yield f"The whole score counts {early}, and {late}."
    for column in columns_with_slopes(panel, np.ptp(slopes, axis=1) > 1e-9):
        terms = Line.of_columns(panel, [column], slopes, 0 * factors).terms
        # The term that changes most stands for its column.
        term = max(terms, key=lambda each: np.ptp(each.coefficient) * (each.step or 1))
        logs = term.coefficient * (term.step or 1)
        early, late = (f"{ratio_text(logs[at])} {names[at]}" for at in _extremes(logs))
        amount = "" if term.text.startswith("[") else f"{term.step or 1:g} more of "
        yield (
            f"Beside its part in the score, {amount}{term.text} multiplies the hazard by "
            f"{early}, and by {late}."
        )


def _extremes(values: Floats) -> list[int]:
    """Return the periods of the lowest and the highest value, in the order of time."""
    return sorted([int(values.argmin()), int(values.argmax())])
