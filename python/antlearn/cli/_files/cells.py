"""Giving a type to a column of text cells."""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from antlearn._text import as_argument
from antlearn.cli._files.dates import DATE, parse_dates
from antlearn.cli._files.missing import MISSING, MissingCodes, missing_codes
from antlearn.cli._files.numbers import Amount, is_number, parse_amount
from antlearn.cli._files.options import ReadOptions, TableError

_ERRORS = {"#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
# Numbers in a form that is not read, as with the other decimal mark. As categories they would lose
# their order, so they are refused. Ranges such as 10-19 are true categories, and do not match.
_QUANTITY = re.compile(r"[-+($€£¥\s]*+\d[\d.,'\s]*+[-)%$€£¥\s]*+")

#: Pairs of a name and its cells: an Arrow array of text, or a pandas series that has its type.
Columns = Sequence[tuple[str, Any]]


def as_label(value: object) -> str:
    """Return a stored value as text, with no decimal if it is a whole number."""
    return str(value).removesuffix("" if isinstance(value, str) else ".0")


def as_texts(cells: Any) -> Any:
    """Return a column as an Arrow array of text, in which a missing value is empty."""
    if not isinstance(cells, pd.Series):
        return cells
    return pa.array(["" if pd.isna(v) else as_label(v) for v in cells.astype(object)], pa.string())


def to_categories(
    name: str, column: Any, is_missing: Callable[[str], bool] | None
) -> "pd.Categorical[Any]":
    """Turn text cells into sorted categories. Without `is_missing`, they stay as they are."""
    codes, cells = pd.arrays.ArrowExtensionArray(column).factorize()
    texts = list(cells)
    if is_missing is not None:
        # An accent may be part of its letter, or follow it. The first spelling stands for both.
        first: dict[str, str] = {}
        texts = [first.setdefault(normalize("NFC", text), text) for text in map(str.strip, texts)]
        if errors := sorted(text for text in _ERRORS.intersection(texts) if not is_missing(text)):
            warnings.warn(f"the error {errors[0]} in {name!r} counts as missing", stacklevel=2)
        texts = [None if is_missing(text) or text in _ERRORS else text for text in texts]
    return pd.Categorical(texts).take(codes)


@dataclass(frozen=True)
class CellReader:
    """Converts the `columns` of one file. `place` says where in the file a row stands."""

    decimal: str
    options: ReadOptions
    place: Callable[[int], str]
    columns: list[Any]
    #: The currency or percent sign of each converted column that has one.
    signs: dict[str, str] = field(default_factory=dict)

    def convert(self, name: str, column: Any) -> Any:
        """Return floats, dates or categories, and refuse a column that mixes them."""
        codes = missing_codes(self.options, name, self.decimal)
        words = MISSING.union(self.options.missing_words)
        if (plain := self._plain_floats(column, codes)) is not None:
            return codes.blanked(plain)
        cells = to_categories(name, column, lambda text: text in words or text in codes)
        texts, counts = cells.categories.tolist(), cells.value_counts().to_numpy()
        amounts = [parse_amount(text, self.decimal) for text in texts]
        is_word = np.array([each is None for each in amounts], dtype=bool)
        is_limit = np.array([bool(each and each.limit) for each in amounts], dtype=bool)
        refuse = partial(self._refusal, name, cells)

        def most(matches: Any) -> bool:
            return bool(2 * counts[np.asarray(matches, dtype=bool)].sum() > counts.sum())

        # Limits alone, such as <65 and >=65, are the names of categories.
        may_be_numbers = not is_limit.all() or not texts or name in self.options.numeric
        if not is_word.any() and may_be_numbers:
            numbers = self._numbers(name, list(filter(None, amounts)), refuse)
            return np.append(numbers, np.nan)[cells.codes]
        is_text = is_word | is_limit
        most_rows_are_numbers, most_values_are_numbers = not most(is_text), is_text.mean() < 0.5
        if most_rows_are_numbers or most_values_are_numbers:
            raise refuse(is_word, "is not a number, unlike others in its column")
        if most([DATE.fullmatch(text) for text in texts]):
            dates = parse_dates(name, texts, self.options.date_order)
            if dates.hasnans:
                raise refuse(dates.isna(), "is not a date of the same form as others in its column")
            return codes.blanked(dates.array.take(cells.codes, allow_fill=True))
        if most(is_quantity := is_word & [bool(_QUANTITY.fullmatch(text)) for text in texts]):
            advice = f"write it like 1234{self.decimal}5 (see --decimal) or 2024-12-31"
            raise refuse(is_quantity, "is not a plain number or date", advice)
        return cells

    def _numbers(
        self, name: str, amounts: list[Amount], refuse: Callable[..., TableError]
    ) -> list[float]:
        """Return the values of a column's amounts, which must be in one unit."""
        if sign := next((each.sign for each in amounts if each.sign), ""):
            # A bare number among percentages may be a fraction.
            allowed = (sign,) if sign == "%" else (sign, "")
            if any(is_odd := [each.sign not in allowed and each.number != 0 for each in amounts]):
                problem = f"lacks the sign {sign} of others in its column"
                raise refuse(is_odd, problem, "write them all in one unit")
            self.signs[name] = sign
        is_limit = [bool(each.limit) for each in amounts]
        if any(is_limit) and self.options.below_limit is None:
            advice = "pass --below-limit limit, half or missing to say what it stands for"
            raise refuse(is_limit, "is a limit, and not a measured value", advice)
        return [self._within(each) if each.limit else each.value for each in amounts]

    def _within(self, amount: Amount) -> float:
        """Return the value that stands for a limit, by --below-limit."""
        if self.options.below_limit == "missing":
            return math.nan
        is_halved = self.options.below_limit == "half" and amount.limit[0] in "<≤"
        return min(amount.value / 2, amount.value) if is_halved else amount.value

    def _refusal(
        self, name: str, cells: "pd.Categorical[Any]", is_odd: Any, problem: str, advice: str = ""
    ) -> TableError:
        """Return the error for the first cell whose category `is_odd`."""
        row = int((np.asarray(is_odd)[cells.codes] & (cells.codes >= 0)).argmax())
        cell, quoted = str(cells[row]), as_argument(name)
        start = f"{self.place(row)}, column {name!r}: {cell!r} {problem}"
        if self._holds_words(row) and not self.options.transpose:
            return TableError(
                f"{start}; the line is all words: remove it if it describes the columns, or pass "
                "--transpose if the samples are in columns"
            )
        advice = advice or f"correct it, pass --missing={as_argument(cell)} if it means none"
        return TableError(f"{start}; {advice}, or pass --categorical {quoted} or --drop {quoted}")

    def _plain_floats(self, column: Any, codes: MissingCodes) -> Any:
        """Quickly convert a column of bare numbers and missing values, or else return None."""

        def tidied(cells: Any) -> Any:
            missing = pa.array(MISSING.union(codes.texts, self.options.missing_words))
            cells = pc.ascii_trim_whitespace(cells)
            cells = pc.if_else(pc.is_in(cells, missing), None, cells)
            if self.decimal == ".":
                return cells
            # A point must then fail, since it separates thousands.
            return pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")

        is_bare = self.decimal == "." and not self.options.missing_words
        for tidy in (False, True) if is_bare else (True,):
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
