"""Rows of a table that hold no sample: units below the header, and totals at the end."""

import re
from collections.abc import Sequence
from itertools import compress, islice, zip_longest
from typing import Any

import numpy as np

from antlearn._types import Indices
from antlearn.cli._files.dates import DATE
from antlearn.cli._files.missing import MISSING
from antlearn.cli._files.numbers import is_number, parse_amount

#: What shows that a word is a unit: a sign such as / or °, or a common name.
_UNIT = re.compile(
    r"(?![Nn]/[ADad]$)[^#]*[/%°µμ²³^$€£].*|[kcmn]?[gmlLs]|mmHg|bpm|[kM]?Pa|[km]?[VW]|k?Hz|pp[mb]|kcal"
    r"|[mn]?mol|mM|[fd]L|I?U|h|min|(?i:(?:year|yr|month|week|day|hour|minute|second|lb)s?|usd|eur)"
)
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|all|average|mean):?( \(.*\))?")
#: A total is sought among this many last rows, and checked in this many columns.
_LAST_ROWS, _CHECKED_COLUMNS = 8, 5


def known_cells(rows: Sequence[list[str]]) -> list[list[str]]:
    """Return the cells of each column that are not missing."""
    columns = zip_longest(*rows, fillvalue="")
    return [[cell for cell in column if cell not in MISSING] for column in columns]


def is_measured(cells: list[str]) -> bool:
    """Return whether the first cells of a column are numbers or dates."""
    return bool(cells) and all(is_number(cell) or DATE.fullmatch(cell) for cell in cells[:5])


def holds_units(first: list[str], others: Sequence[list[str]]) -> bool:
    """Return whether a row has only dashes, or a unit above a column of numbers and no number."""
    if {*first} <= {"", "-"}:
        return bool(others)
    is_unit = [_UNIT.fullmatch(cell.strip("[]()")) and cell not in MISSING for cell in first]
    if not any(is_unit) or any(is_measured([cell]) for cell in first):
        return False
    pairs = compress(zip(first, known_cells(others), strict=False), is_unit)
    return any(cell not in below and is_measured(below) for cell, below in pairs)


def first_total(columns: list[Any], rows: Indices) -> int | None:
    """Return the position in `rows` of a last row that holds the sums or means of those above.

    It must be named so, or for sums have no name. Any rows below it are further summaries.
    """
    for at in range(max(len(rows) - _LAST_ROWS, 2), len(rows)):
        start = [column[int(rows[at])].as_py().strip() for column in columns[:3]]
        if not (is_named := any(map(_TOTAL.fullmatch, start))) and start[0]:
            continue
        numeric = (c for c in columns if is_number(c[int(rows[at])].as_py().strip()))
        checked = islice(numeric, _CHECKED_COLUMNS)
        votes = [_sums_up(c.take(rows[: at + 1]).to_pylist(), is_named) for c in checked]
        votes = [vote for vote in votes if vote is not None]
        if 2 * votes.count(True) > len(votes) >= (1 if is_named else 2):
            return at
    return None


def _sums_up(cells: list[str], may_be_mean: bool) -> bool | None:
    """Return whether the last cell sums up the others, or None if they are too alike to tell."""
    amounts = (parse_amount(c.strip(), ".") or parse_amount(c.strip(), ",") for c in cells)
    *above, last = [each.value for each in amounts if each]
    if len(set(above)) < 2 or not last:
        return None
    if may_be_mean:
        return bool(np.isclose(last, [sum(above), np.mean(above)], rtol=0.005).any())
    return len(above) >= _LAST_ROWS and last > max(above) and bool(np.isclose(last, sum(above)))
