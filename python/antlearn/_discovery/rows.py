"""The rows that count as evidence."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.checks import check_integer
from antlearn._data.columns import as_pandas
from antlearn._data.copies import equal_rows, find_originals
from antlearn._data.counts import find_repeats, repeated
from antlearn._data.inputs import take_rows
from antlearn._data.samples import sample_rows, stream
from antlearn._data.target import Target
from antlearn._types import Indices, Table

#: An identifier is sought among so many columns.
_SEARCHED_COLUMNS = 300
#: With fewer different rows than this, their counts may share a divisor by chance or by design.
_FEWEST_CELLS = 30


def distinct_rows(
    X: Table, target: Target, max_samples: int | None, seed: int
) -> tuple[Table, Target]:
    """Return the rows that have a weight and copy no other, or a sample of them."""
    X, target = repeated(X, target, repeats := find_repeats(X, target))
    if repeats is None:
        target = replace(target, originals=_originals(X, target))
    rows = target.without_copies(target.rows_that_count())
    if len(rows) < 2:
        raise ValueError(f"X has {len(rows)} sample(s) that count: a discovery needs more")
    if max_samples is not None and len(rows) > check_integer("max_samples", max_samples, 10):
        rows = sample_rows(rows, target, max_samples, stream(seed, "discovery rows"))
    if len(rows) < len(target.y):
        X, target = take_rows(X, rows), target.take(rows)
    return X, target.with_unit_weights()


def _originals(X: Table, target: Target) -> Indices | None:
    """Return the row that each row copies. An identifier does not make a copy a new row."""
    frame = as_pandas(X)
    if frame.shape[1] > 1 and equal_rows(frame) is None:
        few = frame.iloc[:, :_SEARCHED_COLUMNS].items()
        names = [name for name, column in few if _is_identifier(column)]
        frame = frame.drop(columns=names) if len(names) < frame.shape[1] else frame
    if (found := find_originals(frame, target.y)) is not None:
        return found
    # Rows of a few common values are equal by chance. But chance never repeats each equally often.
    if (kinds := equal_rows(frame)) is None:
        return None
    values = np.unique(target.y, return_inverse=True)[1]
    _, cells, counts = np.unique(kinds * len(kinds) + values, False, True, True)
    if len(counts) < _FEWEST_CELLS or (times := np.gcd.reduce(counts)) == 1:
        return None
    order = np.argsort(cells, kind="stable")
    found = np.empty(len(order), dtype=np.intp)
    found[order] = np.repeat(order[::times], times)
    return found


def _is_identifier(column: "pd.Series[Any]") -> bool:
    is_whole = column.dtype.kind != "f" or not (column.iloc[:20] % 1).any()
    return is_whole and column.astype(str).is_unique
