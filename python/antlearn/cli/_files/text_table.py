"""Tables of text cells: delimited files and the sheets of workbooks."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from antlearn.cli._files.cells import BLANKS, MISSING_WORDS, CellReader, to_categories
from antlearn.cli._files.csv_rows import Row, find_delimiter, split_rows
from antlearn.cli._files.layout import find_columns
from antlearn.cli._files.numbers import find_decimal
from antlearn.cli._files.table import ReadOptions


def read_csv(text: str, options: ReadOptions) -> "TextTable":
    """Read with the ``csv`` module: ``pandas.read_csv`` pads short rows and renames duplicates."""
    lines = text.split("\n")
    first_line = options.header_line or 1
    delimiter = options.delimiter or find_delimiter(lines, first_line)
    return TextTable(list(split_rows(lines, delimiter, first_line)), delimiter, options)


class TextTable:
    def __init__(self, rows: list[Row], delimiter: str, options: ReadOptions) -> None:
        self._options = options
        self._delimiter = delimiter
        self._columns, self._lines, self._below_header = find_columns(
            rows, options.header_line, options.expected
        )
        self.names = list(self._columns)
        self.decimal = "."

    def first_skipped_line(self) -> int | None:
        """The first line within the table that was skipped, as empty or as a repeated header."""
        expected_line = self._below_header
        for line, *cells in zip(self._lines, *self._columns.values(), strict=True):
            if line > expected_line:
                return expected_line
            expected_line = Row(line, cells).next_line
        return None

    def is_nominal(self, name: str) -> bool:
        return name in self._options.categorical

    def to_frame(self, *, target: str | None = None, drop: Collection[str] = ()) -> pd.DataFrame:
        converted, self.decimal = convert_columns(
            self._columns, self._lines, self._delimiter, self._options, target, set(drop)
        )
        return pd.DataFrame(converted)


def convert_columns(
    columns: Mapping[str, Sequence[str]],
    lines: Sequence[int],
    delimiter: str,
    options: ReadOptions,
    target: str | None,
    drop: Collection[str],
) -> tuple[dict[str, Any], str]:
    """Give each column outside `drop` its type, and also return the decimal mark used.

    The target and declared categories stay as typed.
    """
    kept = {name: cells for name, cells in columns.items() if name not in drop}
    as_typed = {target, *options.categorical}
    decimal = options.decimal or find_decimal(
        (cells for name, cells in kept.items() if name not in as_typed),
        delimiter,
        (cells for name, cells in columns.items() if name in drop),
        options.training_decimal,
    )
    blanks = BLANKS.union(options.missing)
    reader = CellReader(decimal, blanks | MISSING_WORDS, lines)

    def convert(name: str, cells: Sequence[str]) -> Any:
        if name in options.categorical:
            # With --categorical, a word such as NA is a category: it may mean North America.
            return to_categories(cells, blanks)
        if name == target:
            return to_categories(cells, reader.missing)
        return reader.convert(name, cells)

    return {name: convert(name, cells) for name, cells in kept.items()}, decimal
