"""A file whose column names are known, but whose cells may not have types yet."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from antlearn.cli._files.cells import BLANKS, MISSING, CellReader, to_categories
from antlearn.cli._files.numbers import find_decimal
from antlearn.cli._files.options import ReadOptions, TableError

#: Pairs of a name and its cells: an Arrow array of text, or a pandas series that has its type.
Columns = Sequence[tuple[str, Any]]


class FileTable:
    """A file's named columns. `to_frame` types them later, once the target has been chosen."""

    def __init__(
        self, columns: Columns, options: ReadOptions, lines: Any = None, delimiter: str = "\t"
    ) -> None:
        self.names = [name for name, _ in columns]
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            first, second, *_ = (at + 1 for at, n in enumerate(self.names) if n == repeated[0])
            raise TableError(f"columns {first} and {second} are both named {repeated[0]!r}")
        self._columns, self._options, self._delimiter = dict(columns), options, delimiter
        self._lines = np.arange(len(columns[0][1])) + 1 if lines is None else lines
        #: The decimal mark by which `to_frame` read numbers.
        self.decimal = "."
        #: The first line within the table that was skipped, as empty or as a repeated header.
        self.skipped_line: int | None = None
        #: The name and the cells of the first column, even if it was left out as row labels.
        self.first_column = columns[0]

    def is_nominal(self, name: str) -> bool:
        """Return whether the file or the options declare that this column holds categories."""
        is_declared = isinstance(getattr(self._columns[name], "dtype", None), pd.CategoricalDtype)
        return is_declared or name in self._options.categorical

    def labels(self, name: str, *, verbatim: bool = False) -> "pd.Series[Any]":
        """Return one column as categories of text."""
        column, options = self._columns[name], self._options
        if isinstance(column, pd.Series):
            if isinstance(column.dtype, pd.CategoricalDtype):
                return column
            column = pa.array(column.map(_as_label, na_action="ignore").astype("string").fillna(""))
        # With --categorical, a word such as NA is a category: it may mean North America.
        missing = (BLANKS if name in options.categorical else MISSING).union(options.missing)
        return pd.Series(to_categories(name, column, None if verbatim else missing))

    def to_frame(self, *, target: str | None = None, drop: Collection[str] = ()) -> pd.DataFrame:
        """Convert all columns but those in `drop`. `target` becomes categories of text."""
        options, dropped = self._options, set(drop)
        as_text = {target, *options.categorical, *options.verbatim} - dropped
        texts = {n: c for n, c in self._columns.items() if not isinstance(c, pd.Series)}
        used = (c for name, c in texts.items() if name not in dropped and name not in as_text)
        unused = (column for name, column in texts.items() if name in dropped)
        trained = options.training_decimal
        self.decimal = options.decimal or find_decimal(used, self._delimiter, unused, trained)
        reader = CellReader(self.decimal, options, self._lines, list(texts.values()))
        found = {}
        for name, column in self._columns.items():
            if name in as_text:
                found[name] = self.labels(name, verbatim=name in options.verbatim)
            elif name not in dropped:
                found[name] = (reader.convert if name in texts else _typed)(name, column)
        return pd.DataFrame(found)


def _typed(name: str, column: "pd.Series[Any]") -> "pd.Series[Any]":
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "M":
        return column
    try:
        return column.astype(float)
    except (TypeError, ValueError, NotImplementedError) as error:
        message = f"column {name!r} holds neither numbers, text nor dates; pass it to --drop"
        raise TableError(message) from error


def _as_label(value: object) -> str:
    return str(value).removesuffix(".0")
