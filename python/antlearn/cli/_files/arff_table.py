"""WEKA's ARFF format, dense and sparse."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import arff
import numpy as np
import pandas as pd

from antlearn.cli._files.arff_header import Attribute, simplify_header
from antlearn.cli._files.frame_table import FrameTable
from antlearn.cli._files.table import ReadOptions, TableError, require_distinct

_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f",
    "a": "%p", "EEE": "%a", "Z": "%z", "XXX": "%z",
}  # fmt: skip


def read_arff(text: str, options: ReadOptions) -> FrameTable:
    """Parse ARFF text. Nominal attributes keep their declared categories and order."""
    lines = text.split("\n")
    attributes = simplify_header(lines)
    require_distinct([attribute.name for attribute in attributes])
    try:
        parsed = arff.load(lines)
    except arff.ArffException as error:
        raise TableError(_explain(error, lines, len(attributes))) from error
    except (ValueError, IndexError) as error:
        raise TableError(f"the file is not valid ARFF ({error}); check its quoting") from error
    if not parsed["data"]:
        raise TableError("the file is empty below @data; it needs rows")

    cells_by_column = zip(*parsed["data"], strict=True)
    columns = zip(attributes, parsed["attributes"], cells_by_column, strict=True)
    frame = pd.DataFrame(
        {attribute.name: _column(attribute, kind, cells) for attribute, (_, kind), cells in columns}
    )
    return FrameTable(frame, options)


def _column(attribute: Attribute, kind: str | list[str | None], cells: Sequence[Any]) -> Any:
    if isinstance(kind, list):
        declared = [value for value in dict.fromkeys(kind) if value is not None]
        return pd.Categorical(cells, categories=declared)
    if attribute.date_format is not None:
        dates = [_date(cell, attribute.name, attribute.date_format) for cell in cells]
        return np.array(dates, dtype="datetime64[us]")
    if kind == "STRING":
        return pd.Categorical(cells)
    return np.array(cells, dtype=float)


def _date(cell: str | None, name: str, java_format: str) -> datetime | None:
    if cell is None:
        return None
    if cell == "0":  # What a sparse row omits is zero, and WEKA counts dates from 1970.
        return datetime(1970, 1, 1)
    pattern = re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda field: field[1] or _JAVA_DATE_FIELDS.get(field[0], field[0]),
        java_format,
    )
    try:
        date = datetime.strptime(cell, pattern)
    except (ValueError, re.error) as error:
        raise TableError(
            f"{cell!r} in attribute {name!r} cannot be read as a date of the form "
            f"{java_format!r}; correct it, or declare the attribute as string"
        ) from error
    offset = date.utcoffset()
    return date if offset is None else (date - offset).replace(tzinfo=None)


def _explain(error: Any, lines: list[str], n_attributes: int) -> str:
    # str(error) is of no use: it fails when the offending text holds a percent sign.
    if isinstance(error, arff.BadDataFormat):
        problem = f"does not hold {n_attributes} values, one for each attribute"
    elif isinstance(error, arff.BadNominalValue):
        value = error.message.removeprefix("Data value ").rpartition(" not found")[0]
        problem = f"holds {value!r}, which its attribute does not declare"
    elif isinstance(error, arff.BadNumericalValue):
        problem = "holds a word in a numeric attribute (a missing value is written ?)"
    else:
        problem = "is not valid ARFF here (values with spaces need quotes)"
    return f"line {error.line} {problem}; correct {lines[error.line - 1].strip()[:60]!r}"
