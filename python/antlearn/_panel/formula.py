"""A panel that can be read, as text for a paper: its coefficients, its curves or its card."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from antlearn._panel.changes import changes, columns_with_slopes, period_tables
from antlearn._panel.coefficients import Line, is_yes_or_no, round_step, usual_step
from antlearn._panel.panel import Panel
from antlearn._panel.readable import Curve, Readable, readable_steps
from antlearn._prediction.likelihood import FormulaEnding, quoted
from antlearn._prediction.steps import Clip
from antlearn._text import aligned, ratio_text
from antlearn._types import Floats

Number = Callable[[float], str]
#: A card's table of totals has this many in a line.
_TOTALS_IN_A_LINE = 10


def formula_text(panel: Panel) -> str:
    readable, steps = Readable.of(panel), readable_steps(panel)
    is_linear = bool(steps and isinstance(steps[0], Clip))
    sizes = [np.abs(each.values).max(initial=0) for each in readable.curves]
    if is_linear:
        line = Line.of(panel)
        sizes = [np.abs(each.coefficient).max() * each.size for each in line.terms]
    # Terms that nearly cancel, as those of a spectrum do, need more digits.
    largest = max(sum(sizes), np.abs(readable.intercept).max()) / panel.likelihood.origin[1]
    digits = min(17, 6 + math.floor(math.log10(max(largest, 1))))

    def number(value: float) -> str:
        return f"{value + 0.0:.{digits}g}"

    ending = FormulaEnding(panel.calibration, panel.decision, panel.least, number, panel.periods)
    if is_linear:
        body = _coefficients(panel, line, readable.sign, number)
    else:
        body = (_card if readable.is_card else _curves)(panel, readable, number)
    lines = [*panel.likelihood.formula_lines(ending), "", *body]
    if (periods := panel.periods) is not None:
        lines += period_tables(panel, periods, number)
        if not is_linear and (columns := columns_with_slopes(panel, periods.slopes)):
            lines += ["", *_inputs(panel, number, columns)]
        if sentences := list(changes(panel)):
            lines += ["", "Some effects change with time.", *sentences]
    return "\n".join(lines)


def _for_a_step(step: float | None) -> str:
    return "" if step is None else f" for {step:g} more"


def _headings(panel: Panel, name: str) -> list[str]:
    """Return the heading of each output's numbers, and that of their ratios if they have any."""
    if panel.classes is not None and len(panel.classes) > 2:
        return [f"{name} for {quoted(label)}" for label in panel.classes]
    ratio = panel.likelihood.ratio_name
    return [name, ratio.capitalize()] if ratio else [name]


def _cells(panel: Panel, values: Floats, number: Number, ratio: str = "") -> list[str]:
    cells = list(map(number, values))
    return [*cells, ratio] if panel.likelihood.ratio_name else cells


def _coefficients(panel: Panel, line: Line, sign: float, number: Number) -> Iterator[str]:
    rows = [
        ["Term", *_headings(panel, "Coefficient")],
        ["constant", *_cells(panel, sign * line.intercept, number)],
    ]
    for term in line.terms:
        values, more = sign * term.coefficient, _for_a_step(term.step)
        ratio = ratio_text(values[0] * (term.step or 1)) + more
        rows.append([term.text, *_cells(panel, values, number, ratio)])
    yield "score = the constant, plus each term times its coefficient"
    if panel.periods is not None and len(panel.periods.constants) > 1:
        yield "With a competing event, these are subdistribution hazard ratios (Fine and Gray)."
    if panel.periods is not None:
        yield "A hazard ratio here is a rough mean. The tables of periods below say how it differs."
    if any(term.text.startswith("[") for term in line.terms):
        yield "A term in brackets is 1 if it holds, and else 0."
    yield from ["", *aligned(rows), "", *_inputs(panel, number, range(len(panel.schema.names)))]


def _inputs(panel: Panel, number: Number, columns: Iterable[int]) -> Iterator[str]:
    """Say what becomes of each column's value before it enters a linear score."""
    terms, schema = panel.terms, panel.schema
    filled = terms.centres + terms.fills * terms.scales
    filled[np.abs(filled) < 1e-12 * terms.scales] = 0
    rows, notes = [["Column", "If missing", "Lowest", "Highest"]], []
    for column in columns:
        name = quoted(schema.names[column])
        if (categories := schema.categories.get(column)) is not None:
            listed = "".join(
                f"the reference is {quoted(c)}, and "
                for c in categories[terms.commonest[column] :][:1]
            )
            notes.append(f"{name}: {listed}a category that is not listed counts as missing.")
            continue
        at = np.searchsorted(terms.sources, column)
        ends = terms.limits[:, at] * terms.scales[at] + terms.centres[at]
        # A limit that no possible value can reach is not worth a word.
        is_open = is_yes_or_no(panel, column) | ~np.isfinite(ends)
        is_open[0] |= schema.limits is not None and ends[0] < 0 <= schema.limits[0, column]
        rows.append([name, number(filled[at]), *np.where(is_open, "-", list(map(number, ends)))])
        if schema.kinds.get(column) == "date":
            notes.append(f"{name} is in days since 1970.")
    yield from aligned(rows) if len(rows) > 1 else ()
    if any(row[2:] != ["-", "-"] for row in rows[1:]):
        yield "A number beyond its lowest or its highest counts as that."
    yield from notes


def _curves(panel: Panel, readable: Readable, number: Number) -> Iterator[str]:
    def cells(part: Floats, ratio: str = "") -> list[str]:
        # The part of an average value is 0, but for rounding.
        is_zero = np.abs(part) <= 1e-12 * panel.likelihood.origin[1]
        return _cells(panel, np.where(is_zero, 0.0, part), number, ratio)

    rows = [
        ["Column", "Value", *_headings(panel, "Part")],
        ["constant", "", *cells(readable.intercept)],
    ]
    for column, curve in enumerate(readable.curves):
        if curve.categories is None:
            own = [*_knots(curve, usual_step(panel, column)), ("missing", curve.missing, "")]
        else:
            own = _categories(curve, panel.terms.commonest[column])
            own.append(("missing or other", curve.missing, ""))
        names = [quoted(curve.name), *[""] * (len(own) - 1)]
        rows += [
            [name, text, *cells(part, ratio)]
            for name, (text, part, ratio) in zip(names, own, strict=True)
        ]
    yield "score = the constant, plus the part of each column"
    yield "Between two numbers a part runs straight, and beyond the ends it stays level."
    yield from (
        f"{quoted(each.name)} is in days since 1970." for each in readable.curves if each.is_date
    )
    yield from ["", *aligned(rows)]


def _knots(curve: Curve, step: float | None) -> list[tuple[str, Floats, str]]:
    """Return each knot's value and part, and the ratio along the stretch that starts there."""
    knots, parts = curve.knots()
    if step and len(knots) > 2:
        step = min(step, round_step(float(np.median(np.diff(knots)))))
    ratios = [
        ratio_text(slope * (step or 1)) + _for_a_step(step)
        if high - low >= (step or 1) / 2
        else f"{ratio_text(slope * (high - low))} up to the next"
        for (low, high), slope in zip(pairwise(knots), curve.slopes[1:, 0], strict=False)
    ]
    rows = zip(knots, parts, [*ratios, ""], strict=True)
    return [(f"{knot:.15g}", part, ratio) for knot, part, ratio in rows]


def _categories(curve: Curve, reference: int) -> list[tuple[str, Floats, str]]:
    return [
        (
            quoted(name),
            part,
            "reference" if at == reference else ratio_text(part[0] - curve.values[reference, 0]),
        )
        for at, (name, part) in enumerate(zip(curve.categories or (), curve.values, strict=True))
    ]


def _card(panel: Panel, card: Readable, number: Number) -> Iterator[str]:
    rows, most = [["Column", "Points", "Band"]], 0
    for curve in card.curves:
        bands = curve.bands(quoted)
        names = [quoted(curve.name), *[""] * (len(bands) - 1)]
        rows += [
            [name, str(points), band] for name, (band, points) in zip(names, bands, strict=True)
        ]
        most += max(points for _, points in bands)
    yield f"score = {number(card.intercept[0])} + {number(card.unit)} * the total of the points"
    yield from ["", *aligned(rows)]
    totals, (centre, unit) = np.arange(most + 1), panel.likelihood.origin
    margins = (card.sign * (card.intercept + card.unit * totals[:, None]) - centre) / unit
    ending = FormulaEnding(panel.calibration, panel.decision, panel.least, number, panel.periods)
    table = {"Total": list(map(str, totals))} | panel.likelihood.card_rows(margins, ending)
    rows = []
    for start in range(0, most + 1, _TOTALS_IN_A_LINE):
        own = slice(start, start + _TOTALS_IN_A_LINE)
        rows += [[""], *([name, *cells[own]] for name, cells in table.items())]
    yield from aligned(rows)
