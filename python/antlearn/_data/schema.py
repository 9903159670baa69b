"""What a model remembers of its training table, and the one check of new rows against that.

It imports neither scikit-learn nor SciPy, so that a saved panel predicts without them.
"""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from antlearn._data.columns import (
    DATES,
    Categories,
    as_pandas,
    is_frame,
    refuse_infinity,
    spelling,
    to_codes,
    without_arrow,
)
from antlearn._types import Array, Floats, Indices, Table

#: The kind of a column that does not hold numbers. An "other" column is not checked.
ColumnKind = Literal["category", "text", "boolean", "date", "other"]

#: The wording of the warning about a column of unseen categories.
UNSEEN = "holds only categories that training never saw"
#: By default the values of a text column are not kept, or checked, if there are more than this.
_MOST_TEXTS = 1000
#: At most this many columns are each named in a warning.
_MOST_WARNINGS = 5
#: A frame of up to this many cells is read cell by cell.
_FEW_CELLS = 1000
_NUMBERS = {float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool}


@dataclass(frozen=True)
class Schema:
    """The columns that a model reads. The keys of its dicts count those columns from 0."""

    #: The width of the training table, and where the columns stood in it.
    n_columns: int
    positions: Indices
    #: The names of the columns, or None if the table had none.
    given_names: Array | None
    kinds: dict[int, ColumnKind]
    categories: Categories
    #: The categories that a column's type declared, and that no row held.
    unused: Categories
    #: Two rows, if known: the lowest and the highest value of each column of numbers, else NaN.
    limits: Floats | None = None

    @classmethod
    def of(cls, X: Table, positions: Indices | None = None, *, all_texts: bool = False) -> Self:
        """Describe some or all of the columns of a training table."""
        positions = np.arange(X.shape[1]) if positions is None else positions
        names = list(X.columns) if is_frame(X) else [None]
        has_names = all(isinstance(name, str) for name in names)
        given = np.array([names[at] for at in positions]) if has_names else None
        schema = cls(X.shape[1], positions, given, {}, {}, {})
        if _may_hold_text(X):
            frame = as_pandas(X)
            for at, dtype in enumerate(frame.dtypes.iloc[positions]):
                if dtype.kind not in "iuf":
                    schema._describe(at, frame.iloc[:, positions[at]], all_texts)
        return schema

    def _describe(self, at: int, column: "pd.Series[Any]", all_texts: bool) -> None:
        if isinstance(column.dtype, pd.CategoricalDtype):
            counts = column.value_counts(sort=False)
            self.kinds[at], self.categories[at] = "category", column.dtype.categories.tolist()
            if not counts.all():
                self.unused[at] = counts.index[counts == 0].tolist()
            return
        kind = pd.api.types.infer_dtype(known := column.dropna())
        if kind in ("string", "bytes"):
            self.kinds[at], texts = "text", known.unique().tolist()
            if all_texts or len(texts) <= _MOST_TEXTS:
                self.categories[at] = sorted(texts)
        elif kind == "boolean" or kind in DATES:
            self.kinds[at] = "boolean" if kind == "boolean" else "date"
        elif kind in ("mixed", "mixed-integer", "unknown-array", "empty"):
            self.kinds[at] = "other"

    def with_limits(self, X: Table) -> Self:
        """Return a copy that warns of numbers far outside those of the training table X."""
        if (numbers := self._numbers(X, self.positions)) is None:
            return self
        return replace(self, limits=np.array([np.fmin.reduce(numbers), np.fmax.reduce(numbers)]))

    def _numbers(self, X: Table, places: Indices) -> Floats | None:
        """Return some columns as floats, with NaN for those that are not plain numbers."""
        if not _may_hold_text(X):
            return np.asarray(X[:, places], dtype=float) if isinstance(X, np.ndarray) else None
        frame = as_pandas(X).iloc[:, places]
        is_number = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
        numbers = np.full(frame.shape, np.nan)
        numbers[:, is_number] = frame.loc[:, is_number].to_numpy(dtype=float, na_value=np.nan)
        return numbers

    @cached_property
    def _far(self) -> Floats:
        """The values beyond which a number is far outside: one whole range beyond training."""
        low, high = np.asarray(self.limits)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.where(high > low, [low - (high - low), high + (high - low)], np.nan)

    def _warn_if_far(self, numbers: Floats | None) -> None:
        if self.limits is None or numbers is None:
            return
        is_far = (numbers < self._far[0]) | (numbers > self._far[1])
        for at in np.flatnonzero(is_far.any(axis=0))[:_MOST_WARNINGS] if is_far.any() else ():
            (low, high), values = self.limits[:, at], numbers[is_far[:, at], at]
            warnings.warn(
                f"Column {self.names[at]!r} holds {values[0]:g}, far outside the {low:g} to "
                f"{high:g} of training. Neither the predictions nor their ranges can be trusted "
                f"for the {len(values)} such row(s)",
                stacklevel=5,
            )

    @property
    def has_names(self) -> bool:
        return self.given_names is not None

    @cached_property
    def names(self) -> list[str]:
        """The names of the columns. They default to "x0" and so on, as in scikit-learn."""
        if self.given_names is None:
            return [f"x{at}" for at in self.positions]
        return list(self.given_names.tolist())

    def reads_names_of(self, X: Table) -> bool:
        """Return whether X is read by name. A frame with numbered columns counts as an array."""
        if not isinstance(X, pd.DataFrame):
            return self.has_names and is_frame(X)
        return self.has_names and (X.columns.dtype.kind != "i" or len(X.columns) != self.n_columns)

    def places(self, X: Table) -> list[int]:
        """Return where the columns stand in X, which may have any others if it has names."""
        if not self.reads_names_of(X):
            return list(self.positions.tolist())
        index = X.columns if isinstance(X, pd.DataFrame) else pd.Index(X.columns)
        found: list[Any] = []
        for name in self.names:
            try:
                found.append(index.get_loc(name))
            except KeyError:
                found.append(None)
        if absent := [n for n, at in zip(self.names, found, strict=True) if type(at) is not int]:
            raise ValueError(
                "The feature names should match those that were passed during fit.\n"
                "Feature names seen at fit time, yet now missing:\n"
                + "".join(f"- {name}\n" for name in absent)
                + "X needs each of the chosen columns exactly once."
            )
        return found

    def check(self, X: Table) -> None:
        """Refuse or warn of a column that would be misread. X has just these columns, in order."""
        self._check_kinds(X, allows_numerals=True)
        if self.limits is not None:
            self._warn_if_far(self._numbers(X, np.arange(X.shape[1])))

    def _check_kinds(self, X: Table, *, allows_numerals: bool) -> None:
        """With `allows_numerals`, numbers may come as text, for an encoder to convert."""
        if not _may_hold_text(X):
            return
        frame = as_pandas(X)
        for at, dtype in enumerate(frame.dtypes):
            kind = self.kinds.get(at)
            if at in self.categories:
                self._warn_if_unseen(at, frame.iloc[:, at])
            elif kind == "date" and dtype.kind != "M":
                self._require(at, frame.iloc[:, at], "dates")
            elif kind in (None, "boolean") and dtype.kind not in "biuf":
                column = frame.iloc[:, at]
                if not (allows_numerals and _holds_numerals(column)):
                    self._require(at, column, "numbers")

    def codes(self, X: Table) -> Floats:
        """Find and check the columns, and return them as floats, with positions for categories."""
        self._warn_if_far(codes := self._codes(X))
        return codes

    def _codes(self, X: Table) -> Floats:
        if not (_may_hold_text(X) or self.categories):
            codes = X[:, self.positions].astype(float, copy=False)
            refuse_infinity(codes, self.names)
            return np.asarray(codes)
        X = X if isinstance(X, pd.DataFrame) else without_arrow(X)
        if not isinstance(X, pd.DataFrame) and self.reads_names_of(X):
            # Select first, so that the other columns need not be converted.
            X = X[:, self.places(X)]
        places = self.places(frame := as_pandas(X))
        if frame.size <= _FEW_CELLS and (codes := self._usual_rows(frame, places)) is not None:
            return np.asarray(codes)
        chosen = frame.take(places, axis=1)
        if self.has_names or chosen.columns.dtype.kind == "i":
            chosen.columns = pd.Index(self.names, dtype=object)
        self._check_kinds(chosen, allows_numerals=False)
        return to_codes(chosen, self.categories)

    def _usual_rows(self, frame: pd.DataFrame, places: list[int]) -> Floats | None:
        """Return the codes of a few rows of known texts and numbers, far faster than pandas."""
        cells = frame.to_numpy(dtype=object)[:, places]
        codes = np.empty(cells.shape)
        for (row, at), value in np.ndenumerate(cells):
            is_number = type(value) in _NUMBERS and not math.isinf(value)
            if isinstance(value, str) and value in self._codes_of_texts.get(at, ()):
                codes[row, at] = self._codes_of_texts[at][value]
            elif is_number and self.kinds.get(at, "boolean") == "boolean":
                codes[row, at] = value
            elif at in self.categories and (value is None or (is_number and math.isnan(value))):
                codes[row, at] = math.nan
            else:
                return None
        return codes

    @cached_property
    def _codes_of_texts(self) -> dict[int, dict[str, int]]:
        return {
            at: {each: code for code, each in enumerate(own) if isinstance(each, str)}
            for at, own in self.categories.items()
        }

    def _warn_if_unseen(self, at: int, column: "pd.Series[Any]") -> None:
        # The first few rows usually hold a known category, which saves reading the whole column.
        if not set(column.iloc[:3].dropna().tolist()).isdisjoint(self.categories[at]):
            return
        seen, known = column.dropna().unique().tolist(), self.categories[at]
        if seen and {*known, *map(spelling, known)}.isdisjoint([*seen, *map(spelling, seen)]):
            warnings.warn(f"Column {self.names[at]!r} {UNSEEN}, such as {seen[0]!r}", stacklevel=5)

    def _require(self, at: int, column: "pd.Series[Any]", held: str) -> None:
        known = column.dropna()
        kind = pd.api.types.infer_dtype(
            known.astype(object) if known.dtype == "category" else known
        )
        holds = "dates" if kind in DATES else "text" if kind == "string" else "numbers"
        if len(known) and holds != held:
            remedy = (
                "convert it with pandas.to_datetime" if held == "dates" else "give it the same type"
            )
            raise ValueError(
                f"Column {self.names[at]!r} held {held} in fit, and now holds {holds}, such as "
                f"{known.iloc[:1].tolist()[0]!r}: {remedy}"
            )


@dataclass(frozen=True)
class FileSettings:
    """How the command line reads a file for a model. A saved model has them in antlearn.json."""

    #: The name of the target's column.
    target: str
    #: The columns that held dates in the training file, even if the model got them as days.
    dates: Sequence[str] = ()
    #: The codes of --missing, and the training file's decimal mark.
    missing: Sequence[str] = ()
    decimal: str | None = None
    #: For survival: the "column" of the event, and its "coding", which says what each label means.
    event: dict[str, Any] | None = None
    #: The codes of --missing-in by column, and the choice of --below-limit.
    missing_in: Mapping[str, Sequence[str]] = field(default_factory=dict)
    below_limit: str | None = None
    #: The currency or percent sign of each column that had one.
    signs: Mapping[str, str] = field(default_factory=dict)
    #: Each column's value labels, by the text of the value, for a file that has only the codes.
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: Whether the samples stood in columns.
    transpose: bool = False
    #: Only for a model of version 3 or earlier: its --missing, which matches text just as it is
    #: spelled. Such a model also reads Stata's and SAS's dates and encodings as pandas did.
    version_3_missing: Sequence[str] | None = None


def _holds_numerals(column: "pd.Series[Any]") -> bool:
    known = column.dropna().astype(object)
    return bool(pd.to_numeric(known, errors="coerce").notna().all())


def _may_hold_text(X: Table) -> bool:
    return X.dtype.kind not in "biuf" if isinstance(X, np.ndarray) else is_frame(X)
