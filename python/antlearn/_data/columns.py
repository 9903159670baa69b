"""Which columns of a table are numbers and which are categories."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any
from unicodedata import normalize

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from antlearn._errors import OptionError
from antlearn._types import Floats, Indices, Table

#: Maps the position of each categorical column to its categories.
Categories = dict[int, list[Any]]
_CELLS_AT_ONCE = 1_000_000

#: The names that pandas' `infer_dtype` gives to a column of dates.
DATES = ("datetime64", "datetime", "date")


def is_frame(X: Table) -> bool:
    return bool(nw.dependencies.is_into_dataframe(X))


def find_categories(X: Table) -> Categories:
    """Find the categorical columns. Declared categories keep their order, and text is sorted."""
    if _is_numeric_array(X):
        return {}
    frame = as_pandas(X)
    found = {}
    for at, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.CategoricalDtype):
            found[at] = dtype.categories.tolist()
        elif dtype.kind in "OSU" and _holds_text(column := frame.iloc[:, at]):
            found[at] = sorted(column.dropna().unique().tolist())
    return found


def to_codes(X: Table, categories: Categories) -> Floats:
    """Convert a table to floats. A category becomes its position in `categories`.

    Missing values and unseen categories become NaN. The result may be X itself, so callers must not
    write to it.
    """
    if _is_numeric_array(X) and not categories:
        codes: Floats = np.asarray(X, dtype=float)
    else:
        frame = as_pandas(X)
        is_number = [at not in categories and t.kind in "biuf" for at, t in enumerate(frame.dtypes)]
        codes = np.empty(frame.shape, order="F")
        numbers = frame if all(is_number) else frame.iloc[:, np.flatnonzero(is_number)]
        codes[:, is_number] = numbers.to_numpy(dtype=float, na_value=np.nan)
        for at, (_, column) in enumerate(() if all(is_number) else frame.items()):
            if at in categories:
                codes[:, at] = category_codes(column, categories[at])
            elif not is_number[at]:
                codes[:, at] = as_numbers(column)
    refuse_infinity(codes, X.columns if is_frame(X) else range(codes.shape[1]))
    return codes


def refuse_infinity(codes: Floats, names: Sequence[Any]) -> None:
    if (infinite := np.isinf(codes)).any():
        row, at = np.argwhere(infinite)[0].tolist()
        raise OptionError(
            "`X` holds infinity in row {} of column {!r}: use NaN for a missing value",
            row,
            names[at],
        )


def refuse_any_infinity(X: Table) -> None:
    """Do the same for all floats of a table, a few columns at a time, without a copy of it."""
    frame, width = as_pandas(X), max(_CELLS_AT_ONCE // len(X), 1)
    places = np.flatnonzero([dtype.kind == "f" for dtype in frame.dtypes])
    for start in range(0, len(places), width):
        some = frame.iloc[:, places[start : start + width]]
        refuse_infinity(some.to_numpy(dtype=float, na_value=np.nan), some.columns.tolist())


def without_infinity(X: Table) -> Table:
    """Return X with NaN in place of infinity, for measures that need finite values."""
    if isinstance(X, np.ndarray) and X.dtype.kind == "f":
        return np.where(is_infinite, np.nan, X) if (is_infinite := np.isinf(X)).any() else X
    if not is_frame(X):
        return X
    frame = as_pandas(X)
    numbers = frame.select_dtypes("number", exclude="timedelta").to_numpy(
        dtype=float, na_value=np.nan
    )
    return frame.replace([np.inf, -np.inf], np.nan) if np.isinf(numbers).any() else X


def _is_numeric_array(X: Table) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind in "biuf"


def without_arrow(X: Table) -> Table:
    """Turn an Arrow table into a pandas frame, and replace the types that pandas mishandles."""
    if type(X).__module__ == "pyarrow.lib":
        X = X.to_pandas(types_mapper=lambda kind: pd.ArrowDtype(kind) if _is_odd(kind) else None)
    if not isinstance(X, pd.DataFrame):
        return X
    kinds = enumerate(X.dtypes.tolist())
    if odd := [at for at, k in kinds if type(k) is pd.ArrowDtype and _is_odd(k.pyarrow_dtype)]:
        X = X.copy(deep=False)
    for at in odd:
        cells = X.iloc[:, at].array.__arrow_array__()
        values: Any = cells.to_pylist()
        if hasattr(cells.type, "value_type"):
            # A dictionary may hold a null, or a value twice.
            listed = (each for chunk in cells.chunks for each in chunk.dictionary.to_pylist())
            values = pd.Categorical(values, list(dict.fromkeys(filter(pd.notna, listed))))
        X.isetitem(at, values)
    return X


def _is_odd(arrow_type: Any) -> bool:
    return str(arrow_type).startswith(("dictionary", "string_view"))


def as_pandas(X: Table) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if not is_frame(X):
        return pd.DataFrame(X, copy=False)
    # Convert column by column, since a frame's own to_pandas needs pyarrow.
    columns: dict[str, Any] = {}
    for column in nw.from_native(X, eager_only=True).iter_columns():
        if isinstance(column.dtype, nw.Enum):
            columns[column.name] = pd.Categorical(column.to_list(), list(column.dtype.categories))
        else:
            columns[column.name] = column.to_numpy()
    return pd.DataFrame(columns, copy=False)


def days_since_1970(dates: "pd.Series[Any]") -> Floats:
    """Convert dates to the numbers that a model sees, in Python and on the command line alike."""
    in_utc = pd.DatetimeIndex(pd.to_datetime(dates, utc=True)).tz_localize(None).to_numpy()
    # NumPy keeps the dates' own unit, where nanoseconds would overflow after the year 2262.
    days: Floats = (in_utc - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return days


def _holds_text(column: "pd.Series[Any]") -> bool:
    known = column.dropna()
    kind = pd.api.types.infer_dtype(known)
    if kind in ("string", "bytes") or not kind.startswith(("mixed", "unknown")):
        return kind in ("string", "bytes")
    for value in known:
        if not isinstance(value, str | Real | Decimal):
            raise TypeError(
                f"column {column.name!r} holds a {type(value).__name__}: "
                "each argument must be a string or a number"
            )
    if words := [value for value in known if isinstance(value, str)]:
        raise ValueError(
            f"column {column.name!r} mixes numbers with text such as {words[0]!r}: correct the "
            "text, or give the column the dtype 'category'"
        )
    return False


def spelling(value: object) -> str:
    """Return a normalised text for a category, so that its different spellings compare equal.

    Programs differ in the case of True, in whether 1 is written 1.0, and in how they store accents.
    """
    text = normalize("NFC", str(value))
    if text.lower() in ("true", "false"):
        return text.lower()
    return re.sub(r"^(-?\d+)[.,]0\Z", r"\1", text)


def category_codes(column: "pd.Series[Any]", categories: list[Any]) -> Floats:
    """Return the position of each value in `categories`, or NaN if it is missing or unseen."""
    found, values = column.array.factorize()
    position = {category: at for at, category in enumerate(categories)}
    seen = values.tolist()
    known = [position.get(value, np.nan) for value in seen]
    if np.isnan(known).any():
        alike = {spelling(category): at for category, at in position.items()}
        known = [position.get(value, alike.get(spelling(value), np.nan)) for value in seen]
    shares_type = {type(v) is str for v in seen} & {type(c) is str for c in categories}
    if seen and categories and not shares_type and np.isnan(known).all():
        raise ValueError(
            f"column {column.name!r} held categories such as {categories[0]!r} in fit, "
            f"and now holds {seen[0]!r}: give it the same type"
        )
    # A missing value has the code -1, which picks the NaN at the end.
    return np.asarray(np.take([*known, np.nan], found))


def as_numbers(column: "pd.Series[Any]") -> Floats:
    """Convert a column to floats. Dates and durations become days."""
    if pd.api.types.infer_dtype(column) in DATES:
        return days_since_1970(column)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds() / 86_400
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, in column {column.name!r}")
    try:
        return column.astype(object).where(column.notna(), np.nan).to_numpy(dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"column {column.name!r} must hold numbers: {error}") from None


def positions(codes: Floats) -> Indices:
    """Return the codes of a categorical column as integers, with -1 for a missing value."""
    return np.fmax(codes, -1).astype(np.intp)


def is_survival(y: Any) -> bool:
    """Return whether y has the form of times to an event, which other kinds of target refuse."""
    if is_frame(y := without_arrow(y)):
        return {"event", "time"} <= set(y.columns)
    names = (y.dtype.names or ()) if isinstance(y, np.ndarray) else ()
    return len(names) == 2 or {"event", "time"} <= set(names)


def match_values(texts: Iterable[str], values: Sequence[Any]) -> dict[str, Any]:
    """Map each text to the one of `values` that it spells, if any, even a number or a bool."""
    spelled = {str(value): value for value in values}
    alike = {spelling(value).strip(): value for value in values} | spelled
    numbers = {value: value for value in values if not isinstance(value, str)}
    found = {}
    for text in texts:
        if (key := text if text in spelled else spelling(text)) in alike:
            found[text] = alike[key]
            continue
        with suppress(ValueError, KeyError):
            found[text] = numbers[float(text.replace(",", "."))]
    return found
