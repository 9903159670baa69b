"""Excel workbooks. A sheet becomes rows of text, and is then read as a CSV file would be."""

import warnings
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from antlearn.cli._files.csv_rows import Row
from antlearn.cli._files.numbers import find_decimal
from antlearn.cli._files.table import ReadOptions, TableError
from antlearn.cli._files.text_table import TextTable


def read_xlsx(path: Path, options: ReadOptions) -> TextTable:
    sheet = _choose_sheet(_load(path, values=True), options.sheet)
    cells = {(c.row, c.column): c for row in sheet.iter_rows() for c in row if c.value is not None}
    _refuse_uncomputed_formulas(_load(path, values=False)[sheet.title], cells)
    for merged in sheet.merged_cells.ranges:
        # A cell merged downwards is shown in each of its rows, and stored only in the first.
        if first := cells.get((merged.min_row, merged.min_col)):
            cells |= {
                (row, merged.min_col): first for row in range(merged.min_row, merged.max_row + 1)
            }

    texts = [cell.value.strip() for cell in cells.values() if isinstance(cell.value, str)]
    decimal = options.decimal or find_decimal(
        [texts], "\t", training_decimal=options.training_decimal
    )
    columns = sorted({column for _, column in cells})
    rows = [
        Row(line, [_text(cells.get((line, column)), decimal) for column in columns])
        for line in sorted({line for line, _ in cells})
        if line >= (options.header_line or 1)
    ]
    return TextTable(
        [row for row in rows if any(row.cells)], "\t", replace(options, decimal=decimal)
    )


def _load(path: Path, *, values: bool) -> Any:
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings():
            # openpyxl warns of styles and extensions that it would lose on saving. We only read.
            warnings.simplefilter("ignore", UserWarning)
            return openpyxl.load_workbook(file, data_only=values)
    except Exception as error:
        raise TableError(
            f"the file is not a whole xlsx workbook ({error}); save it again, without a password"
        ) from error


def _choose_sheet(book: Any, wanted: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is not None:
        if wanted not in sheets:
            raise TableError(f"--sheet {wanted!r} is not one of {list(sheets)}")
        return sheets[wanted]
    filled = [
        name
        for name, sheet in sheets.items()
        if sheet.sheet_state == "visible"
        and any(v is not None for row in sheet.values for v in row)
    ]
    if len(filled) > 1:
        raise TableError(f"the workbook has the sheets {filled}; choose one with --sheet")
    if not filled:
        raise TableError("the workbook is empty; it needs column names and rows")
    return sheets[filled[0]]


def _refuse_uncomputed_formulas(sheet: Any, values: dict[tuple[int, int], Any]) -> None:
    """Refuse a sheet in which no formula has a stored result, as when a program wrote it.

    If only some results are empty, they count as missing values.
    """
    formulas = [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    if formulas and not any((cell.row, cell.column) in values for cell in formulas):
        raise TableError(
            f"cell {formulas[0].coordinate} holds a formula with no stored result; "
            "open the workbook in a spreadsheet and save it again"
        )


def _text(cell: Any, decimal: str) -> str:
    value = None if cell is None else cell.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    # The format 000 is how a sheet keeps the zeros of a code such as 007.
    width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
    return repr(value).removesuffix(".0").zfill(width).replace(".", decimal)
