"""Finding the header and the columns among the rows of a delimited file or a sheet."""

import warnings
from collections import Counter
from itertools import chain, repeat, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from antlearn.cli._files.numbers import is_number
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.table import FileTable

#: The number of rows at the top of a file that the layout is found from.
SAMPLE_ROWS = 200


class Row(NamedTuple):
    """The cells of one row without their padding, and the line on which the row starts."""

    line: int
    cells: list[str]


def find_header(rows: list[Row], options: ReadOptions) -> tuple[Row, list[Row]]:
    """Return the header, and the rows below it."""
    line, expected = options.header_line, options.expected
    if not rows:
        raise TableError("the file is empty where the table should be; it needs names and rows")
    headers = (at for at, row in enumerate(rows) if set(row.cells).issuperset(expected))
    if expected and line is None and (start := next(headers, None)) is not None:
        rows, line = rows[start:], rows[start].line
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if width == 1 and len(expected) != 1:
        raise TableError("most rows have only one column; pass what separates them as --delimiter")
    if line == 0:
        return Row(rows[0].line - 1, [f"x{number}" for number in range(1, width + 1)]), rows
    header, *body = rows if line else _without_title(rows, width)
    if not (body := [row for row in body if row.cells != header.cells]):
        raise TableError(f"the file is empty below the header on line {header.line}; it needs rows")
    if line is None and _looks_like_data(header.cells, body):
        raise TableError(
            f"line {header.line} looks like data, not column names; pass --header-line 0 if the "
            f"file has no header, or --header-line {header.line} if these are the names"
        )
    return header, body


def name_columns(
    header: Row, columns: list[Any], places: Any, options: ReadOptions, delimiter: str = "\t"
) -> FileTable:
    """Name the columns from the header, and drop empty rows and repeated headers.

    `places` holds each row's line number, and the number of line breaks inside it.
    """
    # Files that were joined end to end repeat their header.
    skipped = np.union1d(_rows_like(header.cells, columns), _rows_like([], columns))
    kept = np.delete(np.arange(len(places[0])), skipped)
    lines, breaks = (each[kept] for each in places)
    columns = [column.take(kept) for column in columns] if len(skipped) else columns
    named = []
    for number, (name, cells) in enumerate(zip_longest(header.cells[: len(columns)], columns), 1):
        if name:
            named.append((name, cells))
        elif not (n_filled := len(cells) - len(_rows_like([], [cells]))):
            continue
        elif number == 1 and n_filled == len(cells) == len(cells.unique()):
            # This is how pandas and R save row labels.
            warnings.warn("the unnamed first column was left out as row labels", stacklevel=2)
        else:
            raise TableError(
                f"column {number} has no name on line {header.line}; name it, or pass "
                "--header-line if the names are on another line"
            )
    table = FileTable(named, options, lines, delimiter)
    table.first_column = header.cells[0], columns[0]
    expected = np.append(header.line + "".join(header.cells).count("\n"), lines + breaks)[:-1] + 1
    table.skipped_line = next(iter(expected[expected < lines].tolist()), None)
    return table


def _rows_like(cells: list[str], columns: list[Any]) -> Any:
    """Return the positions of the rows that have these cells, and nothing after them."""
    rows = np.arange(len(columns[0]))
    for cell, column in zip(chain(cells, repeat("")), columns, strict=False):
        if len(rows):
            rows = rows[np.asarray(pc.equal(pc.utf8_trim_whitespace(column.take(rows)), cell))]
    return rows


def _without_title(rows: list[Row], width: int) -> list[Row]:
    def is_title(cells: list[str]) -> bool:
        is_comment = cells[0].startswith("#") and len(cells) != width
        return is_comment or 2 * sum(map(bool, cells)) < width or not any(cells[1:])

    if start := next((index for index, row in enumerate(rows) if not is_title(row.cells)), 0):
        warnings.warn(
            f"the column names were taken from line {rows[start].line}, and the text above it "
            "was skipped; pass --header-line if that is wrong",
            stacklevel=2,
        )
    return rows[start:]


def _looks_like_data(names: list[str], body: list[Row]) -> bool:
    columns = zip_longest(*(row.cells for row in body), fillvalue="")
    pairs = [(name, cells) for name, cells in zip(names, columns, strict=False) if name]
    # A header that starts 0, 1, 2 is how pandas writes columns that have no names.
    if [name for name, _ in pairs[:3]] == ["0", "1", "2"] and not is_number(names[-1]):
        return False
    if above_numbers := [name for name, cells in pairs if is_number(cells[0])]:
        return 2 * sum(map(is_number, above_numbers)) > len(above_numbers)
    return 2 * sum(name in cells for name, cells in pairs) > len(pairs)
