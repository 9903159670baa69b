"""Finding the header and the columns among the rows of a delimited file or a sheet."""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence

from antlearn.cli._files.csv_rows import Row
from antlearn.cli._files.numbers import is_number
from antlearn.cli._files.table import TableError, require_distinct


def find_columns(
    rows: list[Row], header_line: int | None, expected: Collection[str]
) -> tuple[dict[str, Sequence[str]], list[int], int]:
    """Return the cells by column name, the rows' line numbers, and the line after the header."""
    if not rows:
        raise TableError("the file is empty where the table should be; it needs names and rows")
    headers = (at for at, row in enumerate(rows) if set(row.cells).issuperset(expected))
    if expected and header_line is None and (start := next(headers, None)) is not None:
        rows, header_line = rows[start:], rows[start].line
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if width == 1 and len(expected) != 1:
        raise TableError(
            "most rows have only one column; if another character separates them, "
            "pass it as --delimiter"
        )
    if header_line == 0:
        header, body = Row(0, [f"x{number}" for number in range(1, width + 1)]), rows
    else:
        header, *body = rows if header_line else _without_title(rows, width)
        # Files that were joined end to end repeat their header.
        body = [row for row in body if row.cells != header.cells]
    if not body:
        raise TableError(f"the file is empty below the header on line {header.line}; it needs rows")
    _require_rectangle(header, body)
    columns = list(zip(*(row.cells for row in body), strict=True))
    if header_line is None and _looks_like_data(header.cells, columns):
        raise TableError(
            f"line {header.line} looks like data, not column names; pass --header-line 0 if the "
            f"file has no header, or --header-line {header.line} if these are the names"
        )
    return _name_columns(header, columns), [row.line for row in body], header.next_line


def _without_title(rows: list[Row], width: int) -> list[Row]:
    def is_title(cells: list[str]) -> bool:
        filled = sum(map(bool, cells))
        is_comment = cells[0].startswith("#") and len(cells) != width
        return is_comment or 2 * filled < width or not any(cells[1:])

    start = next((index for index, row in enumerate(rows) if not is_title(row.cells)), 0)
    if start:
        warnings.warn(
            f"the column names were taken from line {rows[start].line}, and the text above it "
            "was skipped; pass --header-line if that is wrong",
            stacklevel=2,
        )
    return rows[start:]


def _require_rectangle(header: Row, body: list[Row]) -> None:
    width = len(header.cells)
    while width > 1 and not header.cells[width - 1]:
        width -= 1
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    # A delimiter that ends every row is harmless. In only some rows, it may mean shifted cells.
    if usual >= width and not any(any(row.cells[len(header.cells) :]) for row in body):
        expected = usual
    else:
        expected = len(header.cells)
    for row in body:
        if len(row.cells) != expected:
            raise TableError(
                f"line {row.line} should have {expected} cells but has {len(row.cells)}; "
                "correct or remove that row, or pass --header-line or --delimiter if the table "
                "is laid out otherwise"
            )


def _looks_like_data(names: list[str], columns: Sequence[Sequence[str]]) -> bool:
    pairs = [(name, cells) for name, cells in zip(names, columns, strict=False) if name]
    # A header that starts 0, 1, 2 is how pandas writes columns that have no names.
    if [name for name, _ in pairs[:3]] == ["0", "1", "2"] and not is_number(names[-1]):
        return False
    above_numbers = [name for name, cells in pairs if is_number(cells[0])]
    if above_numbers:
        return 2 * sum(map(is_number, above_numbers)) > len(above_numbers)
    return 2 * sum(name in cells for name, cells in pairs) > len(pairs)


def _name_columns(header: Row, columns: Sequence[Sequence[str]]) -> dict[str, Sequence[str]]:
    named = []
    for number, (name, cells) in enumerate(zip(header.cells, columns, strict=False), start=1):
        if name:
            named.append((name, cells))
        elif number == 1 and all(cells) and len(set(cells)) == len(cells):
            # This is how pandas and R save row labels.
            warnings.warn(
                "the first column has no name and was left out as row labels; name it to use it",
                stacklevel=2,
            )
        elif any(cells):
            raise TableError(
                f"column {number} has no name on line {header.line}; name it, or pass "
                "--header-line if the names are on another line"
            )
    require_distinct([name for name, _ in named])
    return dict(named)
