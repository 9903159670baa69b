"""A fitted panel. Predicting, saving and exporting read only this."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from antlearn._data import columns as schema
from antlearn._panel.blend import Blend
from antlearn._panel.terms import Terms
from antlearn._prediction.ranges import Errors
from antlearn._types import Array, Floats, Indices, Table

_NUMBERS = {float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool}


@dataclass(frozen=True)
class Panel:
    """Its methods take a frame with its columns, or a table of as many as `fit` was given."""

    #: The chosen columns: their names, their positions, and the names of those that held dates.
    names: list[str]
    columns: Indices
    dates: list[str]
    #: Of the table of `fit`. If that had no names, `names` are "x0" and so on.
    n_columns: int
    has_names: bool
    terms: Terms
    blend: Blend
    #: Only a regression has them.
    errors: Errors | None = None

    def predict(self, X: Table) -> Array:
        return self.blend.predict(self.encode(X))

    def predict_proba(self, X: Table) -> Floats:
        return self.blend.expected(self.encode(X))

    def predict_survival(self, X: Table, times: ArrayLike) -> Floats:
        return self.blend.predict_survival(self.encode(X), times)

    def predict_interval(self, X: Table, coverage: float = 0.9) -> Floats:
        if self.errors is None:
            raise ValueError("An interval needs a regression whose fit had time for an estimate")
        return self.errors.interval(self.predict(X), coverage)

    def encode(self, X: Table) -> Floats:
        return self.terms.of_codes(self.codes(X))

    def codes(self, X: Table) -> Floats:
        """The chosen columns as floats. A category becomes its position."""
        if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and not self.terms.categories:
            codes = X[:, self.columns].astype(float, copy=False)
        else:
            frame = schema.as_pandas(X[self.names] if self._is_foreign_frame(X) else X)
            places, codes = self.places(frame), np.empty((len(frame), len(self.names)), order="F")
            # pandas takes longer to hand out a few columns than the models take for a row.
            row = frame.iloc[0].values if len(frame) == 1 else None
            for at, place in enumerate(places):
                code = None if row is None else self._usual_code(at, row[place])
                codes[:, at] = self._codes_of(at, frame.iloc[:, place]) if code is None else code
        schema.refuse_infinity(codes, self.names)
        return codes

    def places(self, X: Table) -> list[int]:
        """Where the chosen columns stand in X."""
        if not self.reads_names_of(X):
            return list(self.columns.tolist())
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
                "Feature names seen at fit time, yet now missing or repeated:\n"
                + "".join(f"- {name}\n" for name in absent)
                + "X needs each of the chosen columns once, and may have any others."
            )
        return found

    def reads_names_of(self, X: Table) -> bool:
        """A frame with numbers for names is taken for an array, as scikit-learn takes it."""
        if not isinstance(X, pd.DataFrame):
            return self.has_names and schema.is_frame(X)
        return self.has_names and (X.columns.dtype.kind != "i" or len(X.columns) != self.n_columns)

    def _is_foreign_frame(self, X: Table) -> bool:
        return not isinstance(X, pd.DataFrame) and self.reads_names_of(X) and bool(self.places(X))

    @cached_property
    def _known(self) -> dict[int, dict[str, int]]:
        """For each categorical column, the positions of those of its categories that are text."""
        return {
            column: {each: at for at, each in enumerate(own) if isinstance(each, str)}
            for column, own in self.terms.categories.items()
        }

    def _usual_code(self, at: int, value: Any) -> float | None:
        """None unless the value is a known text or a number, and its column is one of such."""
        if at in self._known:
            return self._known[at].get(value) if isinstance(value, str) else None
        return value if type(value) in _NUMBERS and self.names[at] not in self.dates else None

    def _codes_of(self, at: int, column: "pd.Series[Any]") -> Floats:
        name = self.names[at]
        if at in self.terms.categories:
            codes = schema.category_codes(column, self.terms.categories[at])
            if np.isnan(codes).all() and column.notna().any():
                warnings.warn(
                    f"Column {name!r} {schema.UNSEEN}, such as {column.dropna().iloc[0]!r}",
                    stacklevel=6,
                )
            return codes
        if column.dtype.kind in "biuf" and name not in self.dates:
            return column.to_numpy(dtype=float, na_value=np.nan)
        known = column.dropna()
        kind = pd.api.types.infer_dtype(
            known.astype(object) if known.dtype == "category" else known
        )
        holds = "dates" if kind in schema.DATES else "text" if kind == "string" else "numbers"
        if len(known) and holds != (held := "dates" if name in self.dates else "numbers"):
            raise ValueError(
                f"Column {name!r} held {held} in fit, and now holds {holds}, such as "
                f"{known.iloc[:1].tolist()[0]!r}: give it the same type"
            )
        return schema.as_numbers(column)
