"""A readable panel as one SELECT, in the SQL that SQLite, DuckDB and PostgreSQL share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from textwrap import indent
from typing import Any

import numpy as np

from antlearn._io.expressions import Language, spellings
from antlearn._io.options import ExportOptions
from antlearn._panel.panel import Panel
from antlearn._panel.readable import Curve, Readable

_MISSING_WORDS = "('', '?', 'na', 'n/a', '#n/a', '<na>', 'nan', 'null')"
_OF_NUMBERS = "'0123456789+-.e '"


class _SQL(Language):
    def number(self, value: float) -> str:
        # With an exponent, DuckDB takes it for a double, and not for a decimal that may overflow.
        text = repr(float(value) + 0.0)
        return text.removesuffix(".0") if "e" in text or text.endswith(".0") else f"{text}e0"

    def choice(self, conditions: Sequence[str], then: str, otherwise: str) -> str:
        return f"CASE WHEN {' AND '.join(conditions)} THEN {then} ELSE {otherwise} END"


_sql = _SQL()


def to_sql(panel: Panel, options: ExportOptions) -> str:
    missing_codes, horizons, table, id_column = options
    readable, names = Readable.of(panel), panel.schema.names
    readable = readable.with_periods(panel) if horizons else readable
    if twice := [name for name in names if Counter(map(str.lower, names))[name.lower()] > 1]:
        raise ValueError(f"SQL cannot tell the columns {twice} apart: rename one, and fit again")
    # With the table's name before it, SQLite never takes a missing column for a text.
    cells = [f"t.{_name(name)}" for name in names]
    inputs, checks = {}, ["1 = 1"]
    for at, (cell, curve) in enumerate(zip(cells, readable.curves, strict=True)):
        kind = panel.schema.kinds.get(at)
        inputs[f"x{at}"] = _input(cell, curve, kind, missing_codes[curve.name])
        if curve.categories is None and kind != "boolean":
            checks.append(_is_readable(cell, is_date=curve.is_date))
    carried = {"is_read": _sql.choice(checks[1:] or checks, "1", "0")}
    if id_column is not None:
        carried["row_id"] = f"t.{_name(id_column)}"
    query = _select(carried | inputs, f"{_name(table)} AS t")
    carried, scores = {name: name for name in carried}, {}
    for output, intercept in enumerate(readable.intercept):
        parts = [_part(x, curve, output) for x, curve in zip(inputs, readable.curves, strict=True)]
        total = indent("\n+ ".join(parts), "  ")
        scores[f"score{output}"] = _double(
            f"{_sql.number(intercept)} + {_sql.number(readable.unit)} * (\n{total}\n)"
        )
    query = _select(carried | scores, _nested(query, "inputs"))
    expected = _sql.expected(panel, readable, list(scores))
    outputs = {f"p{at}": each for at, each in enumerate(expected)}
    ratios = {f"r{at}": each for at, each in enumerate(_sql.ratios(panel, [*scores])) if horizons}
    query = _select(carried | outputs | ratios, _nested(query, "scores"))
    answers = {"prediction": "p0"}
    answers |= {name: _sql.incidence(panel, [*ratios], time) for name, time in horizons.items()}
    if panel.classes is not None:
        labels = panel.classes.tolist()
        answers = {"prediction": _sql.label(panel, list(outputs), list(map(_literal, labels)))}
        answers |= {f"probability_{label}": p for label, p in zip(labels, outputs, strict=True)}
    answers = {name: f"CASE WHEN is_read = 1 THEN {each} END" for name, each in answers.items()}
    if id_column is not None:
        if id_column.lower() in map(str.lower, answers):
            raise ValueError(f"The id column cannot be named {id_column!r}, as an answer is")
        answers = {id_column: "row_id"} | answers
    named = {_name(name): each for name, each in answers.items()}
    return _select(named, _nested(query, "outputs")) + "\n"


def _select(columns: Mapping[str, str], source: str) -> str:
    listed = ",\n".join(f"{expression} AS {name}" for name, expression in columns.items())
    return f"SELECT\n{listed}\nFROM {source}"


def _nested(query: str, name: str) -> str:
    return f"(\n{query}\n) AS {name}"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _literal(value: Any) -> str:
    if isinstance(value, bool | int | float):
        return repr(value).upper()
    return "'" + str(value).replace("'", "''") + "'"


def _double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def _input(cell: str, curve: Curve, kind: str | None, missing_codes: list[float]) -> str:
    """Return a column as a number, or for a category as its position. NULL is missing."""
    text = f"CAST({cell} AS TEXT)"
    if curve.categories is not None:
        cases = [f"WHEN {_literal(s)} THEN {at}" for s, at in spellings(curve.categories).items()]
        return f"CASE {text} {' '.join(cases)} END" if cases else "CAST(NULL AS INTEGER)"
    if kind == "boolean":
        words = "WHEN 'true' THEN 1 WHEN 'false' THEN 0 WHEN '' THEN NULL"
        return f"CASE LOWER({text}) {words} ELSE {_double(text)} END"
    value = _days(text) if curve.is_date else _double(cell)
    for code in missing_codes:
        value = f"NULLIF({value}, {_sql.number(code)})"
    return f"CASE WHEN LOWER({text}) NOT IN {_MISSING_WORDS} THEN {value} END"


def _is_readable(cell: str, *, is_date: bool) -> str:
    """Return whether a cell is a number, a date or missing. SQLite takes any other text for 0."""
    text = f"LOWER(COALESCE(CAST({cell} AS TEXT), ''))"
    is_usual = f"{text} LIKE '____-__-__%'" if is_date else f"LTRIM({text}, {_OF_NUMBERS}) = ''"
    return f"({is_usual} OR {text} IN {_MISSING_WORDS})"


def _days(text: str) -> str:
    """Return the days since 1970 of a date such as 2024-12-31 23:59+09:00."""

    def field(start: int, length: int = 2, source: str = text) -> str:
        digits = f"NULLIF(SUBSTR({source}, {start}, {length}), '')"
        return f"COALESCE({_double(digits)}, 0)"

    # Years that begin in March end with their leap day.
    is_early = f"CASE WHEN {field(6)} < 3 THEN 1 ELSE 0 END"
    year, month = f"({field(1, 4)} - {is_early})", f"({field(6)} - 3 + 12 * {is_early})"
    leap_days = f"FLOOR({year} / 4) - FLOOR({year} / 100) + FLOOR({year} / 400)"
    seconds = f"CASE WHEN SUBSTR({text}, 17, 1) = ':' THEN {field(18)} ELSE 0 END"
    zone = f"REPLACE(LTRIM(SUBSTR({text}, 17), ':0123456789. '), ':', '')"
    ahead = f"({field(2, 2, zone)} / 24 + {field(4, 2, zone)} / 1440)"
    to_utc = f"CASE SUBSTR({zone}, 1, 1) WHEN '+' THEN -{ahead} WHEN '-' THEN {ahead} ELSE 0 END"
    time = f"{field(12)} / 24 + {field(15)} / 1440 + {seconds} / 86400 + {to_utc}"
    day_of_year = f"FLOOR((153 * {month} + 2) / 5) + {field(9)}"
    return f"365 * {year} + {leap_days} + {day_of_year} - 719469 + {time}"


def _part(x: str, curve: Curve, output: int) -> str:
    number, values = _sql.number, curve.values[:, output]
    cases = [f"WHEN {x} IS NULL THEN {number(curve.missing[output])}"]
    if curve.categories is not None:
        cases += [f"WHEN {x} = {at} THEN {number(value)}" for at, value in enumerate(values)]
    else:
        stretches = np.append(curve.cuts, np.inf), values, curve.slopes[:, output], curve.anchors
        for cut, value, slope, anchor in zip(*stretches, strict=True):
            rise = f" + {number(slope)} * ({x} - {number(anchor)})" if slope else ""
            start = f"WHEN {x} < {number(cut)} THEN" if np.isfinite(cut) else "ELSE"
            cases.append(f"{start} {number(value)}{rise}")
    return "\n  ".join(["CASE", *cases]) + "\nEND"
