"""Warnings about columns that would mislead a user: text that no model can use, and leaks."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import as_pandas, find_categories, is_frame, to_codes
from antlearn._data.inputs import is_sparse, take_cells
from antlearn._data.samples import mixed_order, sample_rows
from antlearn._data.target import Target
from antlearn._text import quote_names
from antlearn._types import Indices, Table

#: Fewer rows than this tell nothing of a column, and more than `_MOST_ROWS` are not needed.
_FEWEST_ROWS, _MOST_ROWS = 20, 500
#: A column is suspect if it alone leaves less than this share of the variation in y.
_LEAK = 0.05
#: The number of columns that are sorted at once.
_BLOCK = 1024


def warn_of_text(X: Table, most_categories: int | None = None) -> None:
    """Warn of text columns that hold numbers or free text, since they are read as categories.

    `most_categories` is the number that the model can tell apart, if there is a limit.
    """
    if is_sparse(X) or (not is_frame(X) and X.dtype.kind not in "OSU") or len(X) < _FEWEST_ROWS:
        return
    frame, numbers, free = as_pandas(X), [], []
    for at, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "OSU" or isinstance(dtype, pd.CategoricalDtype):
            continue
        values = (column := frame.iloc[:, at].dropna()).unique()
        if len(values) <= _FEWEST_ROWS // 2 or not isinstance(values[0], str):
            continue
        if pd.to_numeric(pd.Series(values), errors="coerce").notna().mean() > 0.5:
            numbers.append(column.name)
        elif is_free_text(column, most_categories):
            free.append(column.name)
    if numbers:
        warnings.warn(
            f"The columns {quote_names(numbers)} hold numbers as text, so each value counts as "
            "a category and their order is lost. Convert them with pandas.to_numeric, or give them "
            "the dtype 'category' if they are codes",
            stacklevel=4,
        )
    if free:
        warnings.warn(
            f"The columns {quote_names(free)} hold text that hardly repeats, such as names or "
            "notes, so the model can make no use of them. Drop them, or turn them into numbers "
            "first",
            stacklevel=4,
        )


def is_free_text(column: "pd.Series[Any]", most_categories: int | None = None) -> bool:
    """Return whether most rows hold a value that occurs once, or is not among the commonest."""
    counts = column.value_counts()
    kept = counts.iloc[:most_categories]
    return bool(counts.sum() >= _FEWEST_ROWS and 3 * kept[kept > 1].sum() < counts.sum())


def warn_of_leaks(X: Table, target: Target, columns: Indices | None = None) -> None:
    """Warn of columns that predict y almost perfectly alone, as one derived from y would."""
    if is_sparse(X) or X.shape[1] < 2:
        return
    # Shuffle the rows, so that the order of the table cannot break the ties within a column.
    rows = sample_rows(target.without_copies(np.arange(len(target.y))), target, _MOST_ROWS, 0)
    rows = mixed_order(rows, target, 1)
    part = take_cells(X, rows, columns)
    try:
        codes = to_codes(part, find_categories(part))
    except (TypeError, ValueError):
        return
    own = target.take(rows).without_outliers()
    blocks = [codes[:, at : at + _BLOCK] for at in range(0, codes.shape[1], _BLOCK)]
    orders = (np.argsort(block, axis=0, kind="stable") for block in blocks)
    left = np.concatenate([own.task.disorder(own.y, each, _FEWEST_ROWS) for each in orders])
    if (found := np.flatnonzero(left < _LEAK)).size:
        names = as_pandas(part).columns[found].tolist()
        subject = f"Column {names[0]!r}" if len(names) == 1 else f"Each of {quote_names(names)}"
        warnings.warn(
            f"{subject} predicts the target suspiciously well by itself. If it is known only once "
            "the target is, or follows the order of the rows, that is a leak: drop it",
            stacklevel=4,
        )
