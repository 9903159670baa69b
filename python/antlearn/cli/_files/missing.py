"""The codes that a user declares to be missing. They match by value, so -9 is also -9.0."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from antlearn.cli._files.numbers import parse_amount
from antlearn.cli._files.options import ReadOptions

BLANKS = frozenset({"", "?"})
MISSING = BLANKS | {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class MissingCodes:
    """The codes of one column, in a file with the given decimal mark."""

    def __init__(self, codes: Collection[str], decimal: str) -> None:
        self.texts, self._marks = frozenset(codes), (decimal, *".,")
        numbers = [each for code in codes if (each := self._number(code)) is not None]
        # Stata and Parquet may store -9.9 with fewer digits than it is parsed with.
        self._numbers = {*numbers, *(float(np.float32(each)) for each in numbers if each % 1 > 0)}
        self._dates = [pd.to_datetime(c, errors="coerce") for c in codes if _ISO_DATE.fullmatch(c)]

    def __contains__(self, text: str) -> bool:
        return text in self.texts or bool(self._numbers and self._number(text) in self._numbers)

    def blanked(self, values: Any) -> Any:
        """Return an array of numbers or dates with its codes made missing."""
        if not self.texts:
            return values
        codes = self._dates if values.dtype.kind == "M" else list(self._numbers)
        return (column := pd.Series(values)).mask(column.isin(codes)).to_numpy()

    def _number(self, text: str) -> float | None:
        if text.lower().lstrip("+-") == "inf":
            return float(text)
        amounts = (parse_amount(text, mark) for mark in self._marks)
        return next((each.number for each in amounts if each and not each.limit), None)


_known_codes = cache(MissingCodes)


def missing_codes(options: ReadOptions, name: str, decimal: str = ".") -> MissingCodes:
    """Return the codes of --missing, with those that --missing-in gives for a column."""
    return _known_codes(frozenset([*options.missing, *options.missing_in.get(name, ())]), decimal)
