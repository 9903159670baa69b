"""A readable panel as a workbook: a cell for each input, and live formulas over some tables."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from openpyxl import Workbook
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.utils.exceptions import IllegalCharacterError
from openpyxl.worksheet.datavalidation import DataValidation

from antlearn._io.expressions import Language, spellings
from antlearn._io.options import ExportOptions
from antlearn._panel.panel import Panel
from antlearn._panel.readable import Curve, Readable

#: A spreadsheet's number for the first day of 1970.
_DAYS_BEFORE_1970 = 25_569
_INPUT_FILL, _BOLD = PatternFill("solid", fgColor="FFF6D6"), Font(bold=True)


class _Formula(str):
    """A text that a cell computes. Any other text is only ever shown."""


class _Excel(Language):
    def number(self, value: float) -> str:
        text = repr(float(value) + 0.0).upper().removesuffix(".0")
        return f"({text})" if value < 0 else text

    def choice(self, conditions: Sequence[str], then: str, otherwise: str) -> str:
        condition = conditions[0] if len(conditions) == 1 else f"AND({', '.join(conditions)})"
        return f"IF({condition}, {then}, {otherwise})"


class _Sheet:
    """Adds rows to a sheet, one below another."""

    def __init__(self, sheet: Any, widths: Sequence[int]) -> None:
        self.sheet, self.n_rows = sheet, 0
        for at, width in enumerate(widths, 1):
            sheet.column_dimensions[get_column_letter(at)].width = width

    def add(self, *values: Any, is_heading: bool = False) -> int:
        """Add a row, and return its number."""
        self.n_rows += 1
        for at, value in enumerate(values, 1):
            content = f"={value}" if isinstance(value, _Formula) else value
            cell = self.sheet.cell(self.n_rows, at, content)
            if isinstance(value, str) and not isinstance(value, _Formula):
                cell.data_type, cell.number_format = "s", "@"
            if is_heading:
                cell.font = _BOLD
        return self.n_rows

    def add_table(self, heading: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
        """Add a table, and return the address of each of its columns."""
        first = self.add(*heading, is_heading=True) + 1
        last = max([first, *(self.add(*row) for row in rows)])
        self.n_rows = last + 1
        letters = map(get_column_letter, range(1, len(heading) + 1))
        return [f"{self.sheet.title}!${at}${first}:${at}${last}" for at in letters]


def to_excel(panel: Panel, options: ExportOptions) -> bytes:
    readable = Readable.of(panel)
    try:
        book = _workbook(
            panel, readable.with_periods(panel) if options.horizons else readable, options
        )
    except IllegalCharacterError as error:
        raise ValueError(f"A name holds a control character: {error} Rename it") from None
    book.save(content := BytesIO())
    return content.getvalue()


def _workbook(panel: Panel, readable: Readable, options: ExportOptions) -> Any:
    book, excel, n_outputs = Workbook(), _Excel(), len(readable.intercept)
    book.active.title = "Calculator"
    front = _Sheet(book.active, [32, 18, 44, 14, *[14] * n_outputs])
    tables = _Sheet(book.create_sheet("Tables"), [32, *[22] * (1 + 2 * n_outputs)])
    labels = [] if panel.classes is None else panel.classes.tolist()
    outputs = ["", *(f" for ratio {at}" for at in range(1, n_outputs))]
    if len(labels) > 2:
        outputs = [f" for {label}" for label in labels]
    part = "Points" if readable.is_card else "Part"
    front.add(
        "Column",
        "Value",
        "Leave it empty if it is missing",
        "Read as",
        *(part + each for each in outputs),
        is_heading=True,
    )
    for curve in readable.curves:
        if curve.categories is None:
            row = _add_number(front, tables, curve, outputs, options.missing_codes[curve.name])
        else:
            row = _add_category(front, tables, curve, outputs)
        front.sheet.cell(row, 2).fill = _INPUT_FILL
    last_input = front.n_rows
    front.add()
    scores = []
    for at, (name, intercept) in enumerate(zip(outputs, readable.intercept, strict=True)):
        total = f"SUM({get_column_letter(5 + at)}2:{get_column_letter(5 + at)}{last_input})"
        if readable.is_card:
            total = f"{excel.number(readable.unit)} * B{front.add('total', _Formula(total))}"
        row = front.add(f"score{name}", _Formula(f"{excel.number(intercept)} + {total}"))
        scores.append(f"B{row}")
    expected = excel.expected(panel, readable, scores)
    if labels:
        pairs = zip(labels, expected, strict=True)
        chances = [f"B{front.add(f'probability_{label}', _Formula(each))}" for label, each in pairs]
        [listed] = tables.add_table(["Classes"], [[_plain(label)] for label in labels])
        positions = [str(at + 1) for at in range(len(labels))]
        expected = [f"INDEX({listed}, {excel.label(panel, chances, positions)})"]
    front.add("prediction", _Formula(expected[0]), is_heading=True)
    if options.horizons:
        formulas = enumerate(map(_Formula, excel.ratios(panel, scores)), 1)
        ratios = [f"B{front.add(f'hazard ratio {at}', each)}" for at, each in formulas]
        for name, time in options.horizons.items():
            front.add(name, _Formula(excel.incidence(panel, ratios, time)), is_heading=True)
    return book


def _plain(label: Any) -> Any:
    return label if isinstance(label, bool | int | float) else str(label)


def _add_number(
    front: _Sheet, tables: _Sheet, curve: Curve, outputs: list[str], missing_codes: list[float]
) -> int:
    """Add the row of a number's input, and the table of its stretches. Return that row."""
    heading = [
        f"{curve.name}, from",
        "Anchor",
        *(f"{what}{each}" for what in ("Part at the anchor", "Slope") for each in outputs),
    ]
    rows = np.c_[np.r_[-1e300, curve.cuts], curve.anchors, curve.values, curve.slopes]
    starts, anchors, *others = tables.add_table(heading, rows.tolist())
    cell, read, excel = f"B{front.n_rows + 1}", f"D{front.n_rows + 1}", _Excel()
    is_missing = ", ".join(
        [f'{cell} = ""', *(f"{cell} = {excel.number(code)}" for code in missing_codes)]
    )
    number = f"{cell} - {_DAYS_BEFORE_1970}" if curve.is_date else f"{cell} + 0"
    place = f"MATCH({read}, {starts}, 1)"
    parts = [
        f'IF({read} = "", {excel.number(missing)}, INDEX({values}, {place}) + '
        f"INDEX({slopes}, {place}) * ({read} - INDEX({anchors}, {place})))"
        for missing, values, slopes in zip(
            curve.missing, others, others[len(outputs) :], strict=False
        )
    ]
    formulas = map(_Formula, [f'IF(OR({is_missing}), "", {number})', *parts])
    row = front.add(curve.name, None, "A date" if curve.is_date else "A number", *formulas)
    front.sheet[cell].number_format = "yyyy-mm-dd" if curve.is_date else "General"
    return row


def _add_category(front: _Sheet, tables: _Sheet, curve: Curve, outputs: list[str]) -> int:
    """Add the row of a category's input, and the table of its parts. Return that row."""
    categories, excel = curve.categories or [], _Excel()
    heading = [f"{curve.name}: categories", *(f"Part{each}" for each in outputs)]
    rows = [[str(name), *own] for name, own in zip(categories, curve.values.tolist(), strict=True)]
    listed, *values = tables.add_table(heading, rows)
    found = [[text, at + 1] for text, at in spellings(categories).items()]
    texts, places = tables.add_table([f"{curve.name}: spellings", "Row"], found)
    cell, read = f"B{front.n_rows + 1}", f"D{front.n_rows + 1}"
    # MATCH would ignore the case, and take * and ? for wildcards.
    place = f'SUMPRODUCT(EXACT({texts}, {cell} & "") * {places})'
    pairs = zip(curve.missing, values, strict=True)
    parts = [
        f"IF({read} = 0, {excel.number(missing)}, INDEX({own}, {read}))" for missing, own in pairs
    ]
    row = front.add(
        curve.name,
        None,
        "One from the list. Any other counts as missing",
        *map(_Formula, [place, *parts]),
    )
    front.sheet[cell].number_format = "@"
    front.sheet.add_data_validation(DataValidation(type="list", formula1=listed, sqref=cell))
    return row
