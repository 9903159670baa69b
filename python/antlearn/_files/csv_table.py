"""Comma-, semicolon-, tab- and bar-separated files."""

from collections.abc import Collection

import pandas as pd

from antlearn._files.cells import BLANKS, MISSING_WORDS, CellReader, to_categories
from antlearn._files.csv_layout import find_columns
from antlearn._files.csv_rows import find_delimiter, split_rows
from antlearn._files.numbers import find_decimal
from antlearn._files.table import ReadOptions


class CsvTable:
    """A ``Table`` of text cells.

    It is built on the ``csv`` module because ``pandas.read_csv`` silently pads short rows and
    renames duplicate columns.
    """

    def __init__(self, text: str, options: ReadOptions) -> None:
        lines = text.split("\n")
        first_line = options.header_line or 1
        self._options = options
        self._delimiter = options.delimiter or find_delimiter(lines, first_line)
        rows = list(split_rows(lines, self._delimiter, first_line))
        self._columns, self._lines = find_columns(rows, options.header_line)
        self.names = list(self._columns)

    def is_nominal(self, name: str) -> bool:
        return name in self._options.categorical

    def to_frame(self, *, target: str | None = None, drop: Collection[str] = ()) -> pd.DataFrame:
        dropped = set(drop)
        kept = {name: cells for name, cells in self._columns.items() if name not in dropped}
        as_typed = {target, *self._options.categorical}
        decimal = self._options.decimal or find_decimal(
            (cells for name, cells in kept.items() if name not in as_typed), self._delimiter
        )
        blanks = BLANKS.union(self._options.missing)
        reader = CellReader(decimal, blanks | MISSING_WORDS, self._lines)

        columns = {}
        for name, cells in kept.items():
            if self.is_nominal(name):
                # The way to keep NA when it means North America.
                columns[name] = to_categories(cells, blanks)
            elif name == target:
                columns[name] = to_categories(cells, reader.missing)
            else:
                columns[name] = reader.convert(name, cells)
        return pd.DataFrame(columns)
