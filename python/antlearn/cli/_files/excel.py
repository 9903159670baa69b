"""Excel workbooks. A sheet becomes rows of text, and is then read as a CSV file would be."""

import re
import warnings
import zipfile
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from io import BytesIO
from typing import Any

import numpy as np
import pyarrow as pa

from antlearn._data.checks import check_cells
from antlearn.cli._files.layout import SAMPLE_ROWS, Row, find_header, name_columns
from antlearn.cli._files.numbers import SHOWN_AS_PERCENT, find_decimal
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.table import FileTable

#: How a workbook writes a control character. openpyxl leaves it as it is.
_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")
#: The parts of a number's format that are shown as they are.
_LITERAL = re.compile(r'"[^"]*"|\\.')

Cells = dict[tuple[int, int], Any]


def read_xlsx(content: bytes, options: ReadOptions) -> FileTable:
    sheet = _choose_sheet(_load(content, values=True), options.sheet)
    cells = _filled(sheet)
    _refuse_uncomputed_formulas(content, _filled(_load(content, values=False)[sheet.title]), cells)
    for merged in sheet.merged_cells.ranges:
        # A cell merged downwards is shown in each of its rows, and stored only in the first.
        if first := cells.get((merged.min_row, merged.min_col)):
            cells |= {(r, merged.min_col): first for r in range(merged.min_row, merged.max_row + 1)}

    texts = pa.array([c.value for c in cells.values() if isinstance(c.value, str)], pa.string())
    decimal = options.decimal or find_decimal([texts], "\t", (), options)
    lines, columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
    check_cells(len(lines), len(columns))
    rows = [Row(at, [_text(cells.get((at, c)), decimal) for c in columns]) for at in lines]
    rows = [row for row in rows if row.line >= (options.header_line or 1) and any(row.cells)]
    header, body = find_header(rows[:SAMPLE_ROWS], options)
    rows = [row for row in rows if row.line >= body[0].line]
    found = [pa.array(column) for column in zip(*(row.cells for row in rows), strict=True)]
    places = np.array([row.line for row in rows]), np.zeros(len(rows), dtype=int)
    table = name_columns(header, found, places, replace(options, decimal=decimal))
    for (line, column), cell in cells.items():
        if (
            line > header.line
            and cell.data_type == "n"
            and "%" in _LITERAL.sub("", cell.number_format)
        ):
            place = (line, columns[0]) if options.transpose else (header.line, column)
            table.signs[_text(cells.get(place), decimal)] = SHOWN_AS_PERCENT
    return table


def _load(content: bytes, *, values: bool) -> Any:
    import openpyxl

    try:
        with warnings.catch_warnings():
            # openpyxl warns of styles and extensions that it would lose on saving. We only read.
            warnings.simplefilter("ignore", UserWarning)
            return openpyxl.load_workbook(BytesIO(content), data_only=values)
    except Exception as error:
        raise TableError(
            f"the file is not a whole xlsx workbook ({error}); save it again, without a password"
        ) from error


def _filled(sheet: Any) -> Cells:
    # openpyxl's public ways visit every empty cell up to the last styled one: maybe billions.
    return {place: cell for place, cell in sheet._cells.items() if cell.value is not None}  # noqa: SLF001


def _choose_sheet(book: Any, wanted: str | None) -> Any:
    if wanted is not None:
        # A sheet that is a chart has no cells.
        if wanted not in (names := [sheet.title for sheet in book.worksheets]):
            raise TableError(f"--sheet {wanted!r} is not one of {names}")
        return book[wanted]
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if not (found := {sheet.title: cells for sheet in visible if (cells := _filled(sheet))}):
        raise TableError("the workbook is empty; it needs column names and rows")
    most = max(map(len, found.values()))
    if len(tables := [name for name in found if _is_table(found[name], most)] or list(found)) > 1:
        raise TableError(f"the workbook has the sheets {tables}; choose one with --sheet")
    return book[tables[0]]


def _is_table(cells: Cells, most: int) -> bool:
    """Return whether a sheet is a table. Notes have few wide rows, or few cells and numbers."""
    n_rows = sum(count > 1 for count in Counter(row for row, _ in cells).values())
    n_numbers = sum(isinstance(cell.value, int | float) for cell in cells.values())
    return n_rows > 1 and (n_numbers > 1 or 4 * len(cells) > most)


def _refuse_uncomputed_formulas(content: bytes, written: Cells, values: Cells) -> None:
    """Refuse formulas that were never computed. A program that writes them stores nothing or 0."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        books = [archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml")]
    is_stale, columns = b'fullCalcOnLoad="1"' in b"".join(books), defaultdict(list)
    for place, cell in written.items():
        if cell.data_type == "f":
            has_result = place in values and not (is_stale and values[place].value == 0)
            columns[place[1] if is_stale else 0].append((has_result, cell.coordinate))
    for formulas in columns.values():
        if not max(formulas)[0]:
            raise TableError(
                f"cell {formulas[0][1]} holds a formula with no stored result; "
                "open the workbook in a spreadsheet and save it again"
            )


def _text(cell: Any, decimal: str) -> str:
    value = None if cell is None else cell.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    # A duration, or a time of day, is the number of days that the workbook stores.
    value = value / timedelta(days=1) if isinstance(value, timedelta) else value
    if not isinstance(value, int | float):
        return (
            "" if value is None else _CONTROL.sub(lambda c: chr(int(c[1], 16)), str(value)).strip()
        )
    # The format 000 is how a sheet keeps the zeros of a code such as 007.
    width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
    return repr(value).removesuffix(".0").zfill(width).replace(".", decimal)
