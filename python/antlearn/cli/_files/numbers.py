"""Numbers as they are written with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable
from typing import Any

import pyarrow.compute as pc

from antlearn.cli._files.options import TableError

#: The minus sign, two spaces that do not break, and the curly apostrophe.
_TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2019", "-  '")
#: The lead in votes that settles the decimal mark, and the most votes of one column.
_DECISIVE_LEAD, _MOST_VOTES = 100, 2000
_GROUPING = {".": ", '", ",": ". '"}
_NUMBER = {
    decimal: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{decimal}]\d*)?"
        rf"|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    )
    for decimal, grouping in _GROUPING.items()
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", grouping) for mark, grouping in _GROUPING.items()}


def parse_number(text: str, decimal: str) -> float | None:
    """Read a number, which may have thousands separators as in 1.234,5, or return None."""
    text = text.translate(_TYPOGRAPHY)
    return float(text.translate(_TO_PYTHON[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    """Return whether the text is a number with either decimal mark."""
    return parse_number(text, ".") is not None or parse_number(text, ",") is not None


def find_decimal(
    columns: Iterable[Any], delimiter: str, unused: Iterable[Any], training_decimal: str | None
) -> str:
    """Choose the decimal mark by the cells that can be read in only one way.

    If there are only ambiguous cells, such as 1.234, use the mark on which the file's `unused`
    columns and the training file agree. Failing that, assume a decimal point, but raise an error if
    anything suggests a decimal comma.
    """
    mark, ambiguous = _vote(columns, delimiter)
    if mark or not ambiguous:
        return mark or "."
    unused_mark, _ = _vote(unused, delimiter)
    if unused_mark and unused_mark == training_decimal:
        return unused_mark
    # Files delimited by semicolons often have decimal commas, so there 1.234 may mean 1234.
    if "," in ambiguous or delimiter == ";" or "," in (unused_mark, training_decimal):
        raise TableError(
            f"{ambiguous!r} may have a decimal mark or a thousands separator; "
            "pass --decimal . or --decimal , to name the decimal mark"
        )
    return "."


def _with_marks(column: Any) -> list[str]:
    """Return the first cells of an Arrow column that have a point or a comma."""
    has_mark = pc.or_(pc.match_substring(column, "."), pc.match_substring(column, ","))
    return [cell.strip() for cell in column.filter(has_mark)[:_MOST_VOTES].to_pylist()]


def _vote(columns: Iterable[Any], delimiter: str) -> tuple[str | None, str]:
    """Return the mark of most unambiguous cells, and an ambiguous cell, with a comma if any has."""
    votes, ambiguous = {".": 0, ",": 0}, ""
    for cell in (cell for column in columns for cell in _with_marks(column)):
        point, comma = parse_number(cell, "."), parse_number(cell, ",")
        if delimiter == "," and "," not in cell:
            comma = None  # In a comma-delimited file, a point is never a thousands separator.
        if point is not None and comma is not None:
            if not ambiguous or ("," in cell and "," not in ambiguous):
                ambiguous = cell
        elif point is not None or comma is not None:
            votes["." if comma is None else ","] += 1
            if abs(votes["."] - votes[","]) > _DECISIVE_LEAD:
                break
    return (max(votes, key=votes.__getitem__) if any(votes.values()) else None), ambiguous
