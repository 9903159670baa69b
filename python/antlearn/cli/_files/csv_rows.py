"""Splitting delimited text into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from antlearn.cli._files.table import TableError

# The comma is last because it also occurs inside numbers, and so should lose a tie.
_DELIMITERS = "\t;|,"
_SAMPLE_ROWS = 30


class Row(NamedTuple):
    """The cells of one row without their padding, and the line on which the row starts."""

    line: int
    cells: list[str]

    @property
    def next_line(self) -> int:
        """The number of the line after this row, allowing for line breaks inside its cells."""
        return self.line + 1 + "".join(self.cells).count("\n")


def split_rows(lines: list[str], delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """Yield the rows that are not empty, from ``first_line`` on."""
    # Strict parsing catches an unclosed quote, but would also reject padding after a closed one.
    padding = re.compile(f'" +(?={re.escape(delimiter)}|$)')
    reader = csv.reader(
        (padding.sub('"', text) + "\n" for text in islice(lines, first_line - 1, None)),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    line = first_line
    try:
        for padded in reader:
            cells = list(map(str.strip, padded))
            if any(cells):
                yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise TableError(
            f"line {line} cannot be split at {delimiter!r} ({error}); "
            "check its quotes, or pass --delimiter"
        ) from error


def find_delimiter(lines: list[str], first_line: int = 1) -> str:
    """Choose the delimiter that splits the most rows into equally many cells.

    ``csv.Sniffer`` is misled by titles and by decimal commas.
    """

    def agreeing_rows(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(TableError):
            for row in islice(split_rows(lines, delimiter, first_line), _SAMPLE_ROWS):
                widths[len(row.cells)] += 1
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max(_DELIMITERS, key=agreeing_rows)
    return best if agreeing_rows(best) else ","
