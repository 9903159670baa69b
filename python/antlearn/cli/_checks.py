"""Checks for data on which a search would run without error but give a meaningless result."""

import re
import shlex
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa

from antlearn._data.suspects import is_free_text
from antlearn._text import quote_names
from antlearn.cli._columns import USUAL_TARGETS
from antlearn.cli._files import FileTable, TableError
from antlearn.cli._files.numbers import parse_number

# With fewer rows or distinct values than this, unique values are no sign of an identifier or of a
# continuous target.
_MIN_COUNT_TO_JUDGE = 20
#: With fewer different numbers than this, a target is not suspected of being a count.
_FEWEST_COUNTS = 6
_IDENTIFIER_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|index|key))$|[a-z]I[dD]$")
_FEATURE_NAME = re.compile(r"(?i)gene(?!r)|probe|id_ref|symbol|ensembl|feature$|transcript")


def refuse_transposed(table: FileTable, target: str | None) -> None:
    """Refuse a table whose first column names the features, as gene expression is often saved."""
    name, column = table.first_column
    if target in table.names or (
        target is None and USUAL_TARGETS & {*map(str.casefold, table.names)}
    ):
        return
    labels = [str(cell).strip() for cell in pa.array(column).to_pylist()] if name != target else []
    if len(set(labels)) < 0.9 * len(labels) or len(table.names) < 4:
        return
    named = [cell for cell in labels if cell == target or cell.casefold() in USUAL_TARGETS]
    if named or (target is None and _FEATURE_NAME.match(name)):
        sign = f"{named[0]!r} names a row" if named else f"its first column is {name!r}"
        raise TableError(
            f"the samples seem to be in columns, since {sign}; transpose the table so that each "
            "sample is a row, or name a column as --target if each already is"
        )


def looks_continuous(labels: "pd.Series[str]") -> bool:
    """Whether they are numbers with fractions, or so many numbers that some occur only once."""
    counts = labels.value_counts()
    readings = [[parse_number(str(label), mark) for mark in ".,"] for label in counts.index]
    numbers = [[each for each in both if each is not None] for both in readings]
    if 2 * sum(map(bool, numbers)) <= len(counts):
        return False
    has_fractions = not all(each.is_integer() for both in numbers for each in both)
    return has_fractions or bool(len(counts) > _MIN_COUNT_TO_JUDGE and counts.min() == 1)


def warn_of_counts(labels: "pd.Series[str]", target: str) -> None:
    """Codes of classes tend to be about equally common, where the largest counts are rare."""
    counts = labels.value_counts()
    numbers = [parse_number(str(label), ".") for label in counts.index]
    if len(counts) >= _FEWEST_COUNTS and None not in numbers and 4 * counts.min() < counts.max():
        warnings.warn(
            f"each of the {len(counts)} whole numbers in {target!r} is taken for a class; if they "
            f"are counts, pass --regression, and else --categorical {shlex.quote(target)}",
            stacklevel=2,
        )


def warn_of_identifiers(X: pd.DataFrame) -> None:
    """Warn of columns that identify rows. They are useless, or leak the order of the file."""
    if len(X) < _MIN_COUNT_TO_JUDGE:
        return
    if names := [str(name) for name, column in X.items() if _is_identifier(str(name), column)]:
        warnings.warn(
            f"{quote_names(names)} {'looks' if len(names) == 1 else 'look'} like a row identifier "
            "or free text, which is of no use and can make the score meaningless; "
            f"pass --id, or --drop {shlex.join(names[:8])}",
            stacklevel=2,
        )


def _is_identifier(name: str, column: "pd.Series[float] | pd.Series[str]") -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return is_free_text(column)
    if _IDENTIFIER_NAME.search(name):
        return column.nunique() >= 0.9 * len(column)
    values = column.to_numpy()
    if (values % 1 != 0).any():
        return False
    # Row numbers rise through the file, or are consecutive once sorted.
    return bool((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())
