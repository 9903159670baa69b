"""Writes CSV in which a spreadsheet will not run the user's text as a formula."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from antlearn._text import quote_names

# A lone sign and a signed number are common labels, and a spreadsheet runs neither.
_FORMULA = re.compile(r"\s*(?![-+](\d*\.?\d+)?\Z)[-+=@]")


def is_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell))


def _warn_of_formulas(cells: Iterable[object]) -> None:
    if formulas := sorted({str(cell) for cell in cells if is_formula(cell)}):
        warnings.warn(
            f"an apostrophe was put before {quote_names(formulas)}, which a spreadsheet would run "
            "as a formula; --json gives such text exactly",
            stacklevel=2,
        )


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Return rows as CSV, with an apostrophe before any text that a spreadsheet would run."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([f"'{cell}" if is_formula(cell) else cell for cell in row] for row in rows)
    return text.getvalue()


def prediction_table(result: Mapping[str, Any], more: Mapping[str, Iterable[object]]) -> str:
    """Return the CSV form of what ``predict --json`` gives, with any ``actual`` values too."""
    columns = [[result["target"], *result["predictions"]]]
    if "actual" in result:
        columns = [[result["target"], *result["actual"]], ["predicted", *result["predictions"]]]
    if "ids" in result:
        columns.insert(0, [result["id"], *result["ids"]])
    _warn_of_formulas(cell for column in columns for cell in column[1:])
    for at, label in enumerate(result.get("classes", ())):
        columns.append([f"probability_{label}", *(row[at] for row in result["probabilities"])])
    columns += [[name, *values] for name, values in more.items()]
    # A target may be named "low", and a reader of the file would then lose one of the two.
    names: set[object] = set()
    for column in columns[::-1]:
        while column[0] in names:
            column[0] = f"{column[0]}_"
        names.add(column[0])
    return as_csv(zip(*columns, strict=True))
