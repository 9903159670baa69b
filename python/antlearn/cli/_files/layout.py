"""Finding the header and the columns among the rows of a delimited file or a sheet."""

import re
import warnings
from collections import Counter
from itertools import chain, dropwhile, filterfalse, repeat, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from antlearn.cli._files.extra_rows import first_total, holds_units, is_measured, known_cells
from antlearn.cli._files.missing import MISSING, missing_codes
from antlearn.cli._files.numbers import is_number
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.table import FileTable

#: The number of rows at the top of a file that the layout is found from.
SAMPLE_ROWS = 200
#: A line of comment begins like this. GEO's files use the second sign, and #N/A is a cell.
COMMENT = re.compile(r"(?!#(N/A|[A-Z/0]+[!?]))[#!]")
_NAMES_ROWS = re.compile(r"(?i)(?:^|[\W_])(?:id|name|no|sample|patient|subject|gene)$")


class Row(NamedTuple):
    """The cells of one row without their padding, and the line on which the row starts."""

    line: int
    cells: list[str]


def find_header(rows: list[Row], options: ReadOptions) -> tuple[Row, list[Row]]:
    """Return the header, and the rows below it."""
    line, expected = options.header_line, () if options.transpose else options.expected
    if not rows:
        raise TableError("the file is empty where the table should be; it needs names and rows")
    if len(rows) > 2 and is_lone_comment(rows[-1].cells):
        rows = rows[:-1]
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
    # Samples that stand in columns may well be numbered.
    names_samples = options.transpose and header.cells[0] in ("", options.id)
    first = ["" if cell in missing_codes(options, "") else cell for cell in body[0].cells]
    if not options.transpose and any(first) and holds_units(first, [r.cells for r in body[1:]]):
        warnings.warn(f"line {body[0].line} holds units, and was left out", stacklevel=2)
        body = body[1:]
    if _lacks_first_name(header.cells, body, options):
        header = header._replace(cells=["", *header.cells])
    elif line is None and not names_samples and _looks_like_data(header.cells, body):
        raise TableError(
            f"line {header.line} looks like data, not column names; pass --header-line 0 if the "
            f"file has no header, or --header-line {header.line} if these are the names"
        )
    return header, body


def is_lone_comment(cells: list[str]) -> bool:
    """Return whether a row is a comment of one cell, as may close a table."""
    return len(cells) == 1 and bool(COMMENT.match(cells[0]))


def name_columns(
    header: Row, columns: list[Any], places: Any, options: ReadOptions, delimiter: str = "\t"
) -> FileTable:
    """Name the columns from the header, and drop empty rows and repeated headers.

    `places` holds each row's line number, and the number of line breaks inside it.
    """
    # Files that were joined end to end repeat their header.
    skipped = np.union1d(_rows_like(header.cells, columns), _rows_like([], columns))
    kept = np.delete(np.arange(len(places[0])), skipped)
    if not options.transpose and (total := first_total(columns, kept)) is not None:
        line = places[0][kept[total]]
        warnings.warn(f"line {line} is a total, so the table ends above it", stacklevel=2)
        kept = kept[:total]
    lines, breaks = (each[kept] for each in places)
    if len(kept) < len(places[0]):
        columns = [column.take(kept) for column in columns]
    named = []
    for number, (name, cells) in enumerate(zip_longest(header.cells[: len(columns)], columns), 1):
        if name or (number == 1 and options.transpose):
            named.append((name or "", cells))
        elif number == 1 and options.id is not None and options.id not in header.cells:
            named.append((options.id, cells))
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
    if options.transpose:
        return table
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
    def is_title(at: int) -> bool:
        cells = rows[at].cells
        if 2 * sum(map(bool, cells)) < width or not any(cells[1:]):
            return True
        if not COMMENT.match(cells[0]):
            return False
        # The header itself may begin with such a sign. No names then follow the comments.
        below = list(dropwhile(lambda row: COMMENT.match(row.cells[0]), rows[at:]))
        return len(cells) != width or bool(below and _looks_like_names(below))

    if start := next(filterfalse(is_title, range(len(rows))), 0):
        warnings.warn(
            f"the column names were taken from line {rows[start].line}, and the text above it "
            "was skipped; pass --header-line if that is wrong",
            stacklevel=2,
        )
    return rows[start:]


def _looks_like_names(rows: list[Row]) -> bool:
    """Return whether the first row stands out from the others, as names of columns do."""
    pairs = [
        pair
        for pair in zip(rows[0].cells, known_cells([row.cells for row in rows[1:]]), strict=False)
        if pair[1]
    ]
    if any(name in cells or name in MISSING - {""} for name, cells in pairs):
        return False
    if measured := [name for name, cells in pairs if is_measured(cells)]:
        return 2 * sum(bool(name) and not is_measured([name]) for name in measured) > len(measured)
    return any(len(set(cells)) < len(cells) for _, cells in pairs)


def _lacks_first_name(names: list[str], body: list[Row], options: ReadOptions) -> bool:
    """Return whether each row starts with a label that has no name, as R's write.table saves it."""
    if any(len(row.cells) != len(names) + 1 for row in body) or not any(r.cells[-1] for r in body):
        return False
    if _NAMES_ROWS.search(names[0]):
        # It is then the last name that is lacking.
        return False
    labels = [row.cells[0] for row in body]
    is_counted = labels == [str(at + 1) for at in range(len(labels))]
    are_names = options.transpose or not any(map(is_number, labels))
    return is_counted or (are_names and len(set(labels)) == len(labels))


def _looks_like_data(names: list[str], body: list[Row]) -> bool:
    columns = zip_longest(*(row.cells for row in body), fillvalue="")
    pairs = [(name, cells) for name, cells in zip(names, columns, strict=False) if name]
    # A header that starts 0, 1, 2 is how pandas writes columns that have no names.
    if [name for name, _ in pairs[:3]] == ["0", "1", "2"] and not is_number(names[-1]):
        return False
    if above_numbers := [name for name, cells in pairs if is_number(cells[0])]:
        return 2 * sum(map(is_number, above_numbers)) > len(above_numbers)
    return 2 * sum(name in cells for name, cells in pairs) > len(pairs)
