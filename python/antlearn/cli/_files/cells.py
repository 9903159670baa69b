"""Giving a type to a column of text cells."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antlearn.cli._files.numbers import parse_number
from antlearn.cli._files.table import TableError

BLANKS = frozenset({"", "?"})
MISSING_WORDS = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?")
# Matches amounts of money, percentages, non-ISO dates and numbers with the other decimal mark.
# These are refused, because reading them as categories would lose their order. Ranges such as 10-19
# are true categories and do not match.
_QUANTITY = re.compile(
    r"[-+($€£¥\s]*\d[\d.,'\s]*[-)%$€£¥\s]*|\d{1,4}([-/.])\d\d?\1\d{2,4}(?:,? \d\d?:.*)?"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4}"
)


def to_categories(cells: Sequence[str], missing: Collection[str]) -> "pd.Categorical[Any]":
    """Keep the cells as typed, with their categories in sorted order."""
    return pd.Categorical([None if cell in missing else cell for cell in cells])


@dataclass(frozen=True)
class CellReader:
    """Converts the columns of one file. ``lines`` holds the line number of each row."""

    decimal: str
    missing: frozenset[str]
    lines: Sequence[int]

    def convert(self, name: str, cells: Sequence[str]) -> Any:
        """Return floats, dates or categories, and refuse a column that mixes them."""
        if (plain := self._plain_floats(cells)) is not None:
            return plain
        counts = Counter(cell for cell in cells if cell not in self.missing)
        values = {cell: parse_number(cell, self.decimal) for cell in counts}
        words = [cell for cell, value in values.items() if value is None]
        if not words:
            return np.array([values.get(cell) for cell in cells], dtype=float)

        half = counts.total() / 2
        if sum(counts[word] for word in words) <= half or 2 * len(words) < len(counts):
            raise self._refuse(
                name, cells, words[0], "is not a number, unlike others in its column",
                f"correct it, pass --missing={shlex.quote(words[0])} if it means no value",
            )  # fmt: skip
        if all(map(_ISO_DATE.fullmatch, counts)):
            present = [cell if cell in counts else "" for cell in cells]
            with suppress(ValueError):
                return pd.to_datetime(present, format="ISO8601", utc=True).tz_localize(None)
        quantities = [word for word in words if _QUANTITY.fullmatch(word)]
        if sum(counts[word] for word in quantities) > half:
            raise self._refuse(
                name, cells, quantities[0], "is not a plain number or date",
                f"write it like 1234{self.decimal}5 (see --decimal) or 2024-12-31",
            )  # fmt: skip
        return to_categories(cells, self.missing)

    def _plain_floats(self, cells: Sequence[str]) -> NDArray[np.float64] | None:
        """The fast path for the usual column, in which every cell is a bare number."""
        joined = "".join(cells)
        # Leave 1_000, inf and nan to the slow path: float() would accept them as numbers.
        if "_" in joined or "n" in joined or "N" in joined:
            return None
        if self.decimal == "," and "." in joined:
            return None
        texts = cells
        if not self.missing.isdisjoint(cells):
            texts = ["nan" if cell in self.missing else cell for cell in cells]
        if self.decimal == ",":
            texts = [text.replace(",", ".") for text in texts]
        try:
            return np.array(texts, dtype=float)
        except ValueError:
            return None

    def _refuse(
        self, name: str, cells: Sequence[str], cell: str, problem: str, advice: str
    ) -> TableError:
        column = shlex.quote(name)
        return TableError(
            f"line {self.lines[cells.index(cell)]}, column {name!r}: {cell!r} {problem}; "
            f"{advice}, or pass --categorical {column} or --drop {column}"
        )
