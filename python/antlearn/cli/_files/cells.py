"""Giving a type to a column of text cells."""

import re
import shlex
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from antlearn.cli._files.dates import DATE, parse_dates
from antlearn.cli._files.numbers import is_number, parse_number
from antlearn.cli._files.options import ReadOptions, TableError

BLANKS = frozenset({"", "?"})
MISSING = BLANKS | {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
_ERRORS = {"#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
# Money, percentages and numbers with the other decimal mark. As categories they would lose their
# order, so they are refused. Ranges such as 10-19 are true categories, and do not match.
_QUANTITY = re.compile(r"[-+($€£¥\s]*+\d[\d.,'\s]*+[-)%$€£¥\s]*+")


def to_categories(name: str, column: Any, missing: Collection[str] | None) -> "pd.Categorical[Any]":
    """Turn text cells into sorted categories. If `missing` is None, none is trimmed or missing."""
    codes, cells = pd.arrays.ArrowExtensionArray(column).factorize()
    texts = list(cells)
    if missing is not None:
        # An accent may be part of its letter, or follow it. The first spelling stands for both.
        first: dict[str, str] = {}
        texts = [first.setdefault(normalize("NFC", text), text) for text in map(str.strip, texts)]
        if errors := sorted(_ERRORS.intersection(texts).difference(missing)):
            warnings.warn(f"the error {errors[0]} in {name!r} counts as missing", stacklevel=2)
        texts = [None if text in missing or text in _ERRORS else text for text in texts]
    return pd.Categorical(texts).take(codes)


@dataclass(frozen=True)
class CellReader:
    """Converts the `columns` of one file. `lines` holds the line number of each row."""

    decimal: str
    options: ReadOptions
    lines: Any
    columns: list[Any]

    def convert(self, name: str, column: Any) -> Any:
        """Return floats, dates or categories, and refuse a column that mixes them."""
        if (plain := self._plain_floats(column)) is not None:
            return plain
        cells = to_categories(name, column, MISSING.union(self.options.missing))
        texts, counts = cells.categories.tolist(), cells.value_counts().to_numpy()

        def most(matches: Any) -> bool:
            return bool(2 * counts[np.asarray(matches, dtype=bool)].sum() > counts.sum())

        def refuse(is_odd: Any, problem: str, advice: str = "") -> TableError:
            row = int((np.asarray(is_odd)[cells.codes] & (cells.codes >= 0)).argmax())
            cell, quoted = texts[cells.codes[row]], shlex.quote(name)
            advice = advice or f"correct it, pass --missing={shlex.quote(cell)} if it means none"
            if self._holds_words(row):
                advice = "the line is all words: if samples are in columns, transpose the table"
            return TableError(
                f"line {self.lines[row]}, column {name!r}: {cell!r} {problem}; {advice}, "
                f"or pass --categorical {quoted} or --drop {quoted}"
            )

        numbers = np.array([parse_number(text, self.decimal) for text in texts], dtype=float)
        if not (is_word := np.isnan(numbers)).any():
            return np.append(numbers, np.nan)[cells.codes]
        if not most(is_word) or 2 * is_word.sum() < len(texts):
            raise refuse(is_word, "is not a number, unlike others in its column")
        if most([DATE.fullmatch(text) for text in texts]):
            dates = parse_dates(name, texts, self.options.date_order)
            if dates.hasnans:
                raise refuse(dates.isna(), "is not a date of the same form as others in its column")
            return dates.array.take(cells.codes, allow_fill=True)
        if most(is_quantity := is_word & [bool(_QUANTITY.fullmatch(text)) for text in texts]):
            advice = f"write it like 1234{self.decimal}5 (see --decimal) or 2024-12-31"
            raise refuse(is_quantity, "is not a plain number or date", advice)
        return cells

    def _plain_floats(self, column: Any) -> Any:
        """Quickly convert a column of bare numbers and missing values, or else return None."""
        missing = pa.array(MISSING.union(self.options.missing))

        def tidied(cells: Any) -> Any:
            cells = pc.ascii_trim_whitespace(cells)
            cells = pc.if_else(pc.is_in(cells, missing), None, cells)
            if self.decimal == ".":
                return cells
            # A point must then fail, since it separates thousands.
            return pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")

        is_bare = self.decimal == "." and not self.options.missing
        for tidy in [False] * is_bare + [True]:
            with suppress(pa.ArrowInvalid):
                # Failing is slow, so a few cells go first.
                for cells in (column[:50], column):
                    numbers = (tidied(cells) if tidy else cells).cast(pa.float64())
                if pc.all(pc.is_finite(numbers), min_count=0).as_py():
                    return numbers.to_numpy(zero_copy_only=False)
        return None

    def _holds_words(self, row: int) -> bool:
        cells = [column[row].as_py().strip() for column in self.columns[:50]]
        return len(cells) > 3 and not any(is_number(cell) or cell in MISSING for cell in cells)
