"""Writes CSV in which a spreadsheet will not run the user's text as a formula."""

import csv
import io
import re
from collections.abc import Iterable

# A lone sign and a signed number are common labels, and a spreadsheet runs neither.
_FORMULA = re.compile(r"\s*(?![-+](\d*\.?\d+)?\Z)[-+=@]")


def is_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell))


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Put an apostrophe before any text that a spreadsheet would run."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([f"'{cell}" if is_formula(cell) else cell for cell in row] for row in rows)
    return text.getvalue()
