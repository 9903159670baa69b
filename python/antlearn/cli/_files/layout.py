"""Finding the header and the columns among the rows of a delimited file or a sheet."""

import re
import warnings
from collections import Counter
from itertools import chain, compress, dropwhile, filterfalse, product, repeat, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from antlearn._types import Indices
from antlearn.cli._files.dates import DATE
from antlearn.cli._files.missing import MISSING
from antlearn.cli._files.numbers import is_number, parse_amount
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.table import FileTable

#: The number of rows at the top of a file that the layout is found from.
SAMPLE_ROWS = 200
#: The signs with which a line of comment begins. GEO's files use the second.
COMMENT_SIGNS = "#", "!"
_NAMES_ROWS = re.compile(r"(?i)(?:^|[\W_])(?:id|name|no|sample|patient|subject|gene)$")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|average|mean):?")
#: What shows that a word is a unit: a sign such as / or °, brackets, or a common name.
_UNIT = re.compile(
    r"(?![Nn]/[ADad]$).*[/%°µμ²³^$€£].*|[\[(].+[\])]|(?:[kcmn]?[gmlLs]|mmHg|bpm|[kM]?Pa|[km]?[VW]|k?Hz|pp[mb]"
    r"|kcal|[mn]?mol|mM|[fd]L|I?U|h|min|(?i:(?:year|yr|month|week|day|hour|minute|second|lb)s?|usd|eur))"
)


class Row(NamedTuple):
    """The cells of one row without their padding, and the line on which the row starts."""

    line: int
    cells: list[str]


def find_header(rows: list[Row], options: ReadOptions) -> tuple[Row, list[Row]]:
    """Return the header, and the rows below it."""
    line, expected = options.header_line, () if options.transpose else options.expected
    if not rows:
        raise TableError("the file is empty where the table should be; it needs names and rows")
    # A comment may also close the table.
    while (
        len(rows) > 2 and len(rows[-1].cells) == 1 and rows[-1].cells[0].startswith(COMMENT_SIGNS)
    ):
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
    if not options.transpose and _holds_units(body[0].cells, body[1:]):
        warnings.warn(f"line {body[0].line} holds units, and was left out", stacklevel=2)
        body = body[1:]
    if _lacks_first_name(header.cells, body):
        header = header._replace(cells=["", *header.cells])
    elif line is None and not names_samples and _looks_like_data(header.cells, body):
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
    if len(kept) > 2 and not options.transpose and _ends_in_a_total(columns, kept):
        warnings.warn(f"line {places[0][kept[-1]]} is a total, and was left out", stacklevel=2)
        kept = kept[:-1]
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


def _ends_in_a_total(columns: list[Any], rows: Indices) -> bool:
    """Return whether the last row is named as a total, and holds some column's sum or mean."""
    last = [column[int(rows[-1])].as_py().strip() for column in columns]
    if not any(map(_TOTAL.fullmatch, last[:3])):
        return False
    for column, mark in product(compress(columns, map(is_number, last)), ".,"):
        amounts = (parse_amount(cell.strip(), mark) for cell in column.take(rows).to_pylist())
        *above, total = [each.value for each in amounts if each] or [0.0]
        if total and above and np.isclose(total, [sum(above), np.mean(above)], rtol=1e-3).any():
            return True
    return False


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
        if not cells[0].startswith(COMMENT_SIGNS):
            return False
        # The header itself may begin with such a sign.
        below = list(dropwhile(lambda row: row.cells[0].startswith(COMMENT_SIGNS), rows[at + 1 :]))
        is_last = len(below) == len(rows) - at - 1
        return len(cells) != width or bool(below and (not is_last or _looks_like_names(below)))

    if start := next(filterfalse(is_title, range(len(rows))), 0):
        warnings.warn(
            f"the column names were taken from line {rows[start].line}, and the text above it "
            "was skipped; pass --header-line if that is wrong",
            stacklevel=2,
        )
    return rows[start:]


def _columns_of(rows: list[Row]) -> list[list[str]]:
    """Return the cells of each column that are not missing."""
    columns = zip_longest(*(row.cells for row in rows), fillvalue="")
    return [[cell for cell in column if cell not in MISSING] for column in columns]


def _is_measured(cells: list[str]) -> bool:
    """Return whether the first cells of a column are numbers or dates."""
    return bool(cells) and all(is_number(cell) or DATE.fullmatch(cell) for cell in cells[:5])


def _looks_like_names(rows: list[Row]) -> bool:
    """Return whether the first row stands out from the others, as names of columns do."""
    pairs = [pair for pair in zip(rows[0].cells, _columns_of(rows[1:]), strict=False) if pair[1]]
    if any(name in cells or name in MISSING - {""} for name, cells in pairs):
        return False
    if measured := [name for name, cells in pairs if _is_measured(cells)]:
        return 2 * sum(bool(name) and not _is_measured([name]) for name in measured) > len(measured)
    return any(len(set(cells)) < len(cells) for _, cells in pairs)


def _holds_units(first: list[str], others: list[Row]) -> bool:
    """Return whether a row has only dashes, or a unit above a column of numbers and no number."""
    if {*first} <= {"", "-"}:
        return bool(others)
    if not any(map(_UNIT.fullmatch, first)) or any(_is_measured([cell]) for cell in first):
        return False
    pairs = zip(first, _columns_of(others), strict=False)
    return any(
        _UNIT.fullmatch(cell) and cell not in MISSING and cell not in below and _is_measured(below)
        for cell, below in pairs
    )


def _lacks_first_name(names: list[str], body: list[Row]) -> bool:
    """Return whether each row starts with a label that has no name, as R's write.table saves it."""
    if any(len(row.cells) != len(names) + 1 for row in body) or not any(r.cells[-1] for r in body):
        return False
    if _NAMES_ROWS.search(names[0]):
        # It is then the last name that is lacking.
        return False
    labels = [row.cells[0] for row in body]
    is_counted = labels == [str(at + 1) for at in range(len(labels))]
    return is_counted or (len(set(labels)) == len(labels) and not any(map(is_number, labels)))


def _looks_like_data(names: list[str], body: list[Row]) -> bool:
    columns = zip_longest(*(row.cells for row in body), fillvalue="")
    pairs = [(name, cells) for name, cells in zip(names, columns, strict=False) if name]
    # A header that starts 0, 1, 2 is how pandas writes columns that have no names.
    if [name for name, _ in pairs[:3]] == ["0", "1", "2"] and not is_number(names[-1]):
        return False
    if above_numbers := [name for name, cells in pairs if is_number(cells[0])]:
        return 2 * sum(map(is_number, above_numbers)) > len(above_numbers)
    return 2 * sum(name in cells for name, cells in pairs) > len(pairs)
