"""The columns of a file before they are typed: as text, and turned so that samples become rows."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from antlearn._text import quote_names
from antlearn.cli._files.missing import MISSING
from antlearn.cli._files.numbers import is_number
from antlearn.cli._files.options import ReadOptions, TableError

#: Pairs of a name and its cells: an Arrow array of text, or a pandas series that has its type.
Columns = Sequence[tuple[str, Any]]

#: The number of features whose cells show whether a column is a sample.
_FIRST_FEATURES = 50


def as_label(value: object) -> str:
    return str(value).removesuffix(".0")


def as_texts(cells: Any) -> Any:
    """Return a column as an Arrow array of text, in which a missing value is empty."""
    if not isinstance(cells, pd.Series):
        return cells
    return pa.array(["" if pd.isna(v) else as_label(v) for v in cells.astype(object)], pa.string())


def transposed(columns: Columns, options: ReadOptions) -> Columns:
    """Return a column for each row of a file whose first column names the features."""
    (corner, first), *others = [(name, as_texts(cells)) for name, cells in columns]
    names = [text.strip() for text in first.to_pylist()]
    if "" in names:
        raise TableError(f"feature {names.index('') + 1} has no name in the first column; name it")
    if not (samples := _without_notes(others)):
        raise TableError("the first column names the features, and no column of a sample follows")
    cells = pa.concat_arrays([pa.chunked_array([c]).combine_chunks() for _, c in samples])
    n_samples = len(samples)
    cells = cells.take(np.arange(len(cells)).reshape(n_samples, -1).T.ravel())
    found = [(name, cells.slice(at * n_samples, n_samples)) for at, name in enumerate(names)]
    header = [name for name, _ in samples]
    if options.id is not None and options.id not in names:
        return [(options.id, pa.array(header)), *found]
    # A header that repeats, as classes do, does not name the samples.
    return [(corner, pa.array(header)), *found] if corner and len({*header}) < n_samples else found


def _without_notes(columns: Columns) -> Columns:
    """Leave out the first columns while they hold words alone, and the last one holds numbers."""

    def numbers_in(cells: Any) -> list[bool]:
        texts = [text.strip() for text in cells[:_FIRST_FEATURES].to_pylist()]
        return [is_number(text) for text in texts if text not in MISSING]

    if not columns or 2 * sum(last := numbers_in(columns[-1][1])) <= len(last):
        return columns
    start = next(at for at, (_, cells) in enumerate(columns) if {*numbers_in(cells)} != {False})
    if notes := [name for name, _ in columns[:start]]:
        warnings.warn(
            f"left out {quote_names(notes)}, whose words describe the features", stacklevel=2
        )
    return columns[start:]
