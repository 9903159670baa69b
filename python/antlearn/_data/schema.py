"""What a model remembers of its training table, so that a file can be read to match it."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import pandas as pd

from antlearn._data.columns import DATES, UNSEEN, as_pandas, is_frame, spelling
from antlearn._data.inputs import is_sparse
from antlearn._types import Table

#: The values of a text column are not kept if there are more than this.
_MOST_VALUES = 1000


class Column(TypedDict):
    position: int
    kind: Literal["category", "text", "boolean", "date"]
    values: list[Any] | None


class Layout(TypedDict):
    """Plain values only, so that it can be written as JSON."""

    target: str
    #: Those that hold anything but numbers.
    columns: list[Column]


def describe_table(X: Table, y: Any) -> Layout:
    # Only a survival y has a time.
    fields = list(y.columns) if is_frame(y) else getattr(getattr(y, "dtype", None), "names", None)
    name = "time" if len(fields or ()) > 1 else getattr(y, "name", None)
    is_numeric = is_sparse(X) or (not is_frame(X) and X.dtype.kind in "iuf")
    return Layout(
        target=name if isinstance(name, str) and name else "prediction",
        columns=[] if is_numeric else _other_columns(as_pandas(X)),
    )


def check_like_training(X: Table, layout: Layout, columns: Sequence[int]) -> None:
    """Name a column of a frame that would be misread. `columns` are their positions in training."""
    if not (isinstance(X, pd.DataFrame) and layout["columns"]):
        return
    trained, dtypes = {each["position"]: each for each in layout["columns"]}, list(X.dtypes)
    for at, own in ((at, trained[c]) for at, c in enumerate(columns) if c in trained):
        is_date = own["kind"] == "date"
        if (is_date and dtypes[at].kind == "M") or not (is_date or own["values"]):
            continue
        # A few rows mostly show that all is well.
        if not is_date and not set(X.iloc[:3, at].tolist()).isdisjoint(own["values"] or ()):
            continue
        if not (seen := X.iloc[:, at].dropna().unique().tolist()):
            continue
        if is_date and pd.api.types.infer_dtype(seen) not in DATES:
            raise ValueError(
                f"Column {X.columns[at]!r} held dates in fit, and now holds {seen[0]!r}: convert "
                "it with pandas.to_datetime"
            )
        known = {spelling(each) for each in own["values"] or ()}
        if not is_date and own["kind"] != "boolean" and known.isdisjoint(map(spelling, seen)):
            warnings.warn(f"Column {X.columns[at]!r} {UNSEEN}, such as {seen[0]!r}", stacklevel=4)


def _other_columns(frame: pd.DataFrame) -> list[Column]:
    found = []
    for at in [at for at, dtype in enumerate(frame.dtypes) if dtype.kind not in "iuf"]:
        column = frame.iloc[:, at]
        kind = pd.api.types.infer_dtype(column)
        if kind == "categorical":
            values = [v if isinstance(v, int | float) else str(v) for v in column.cat.categories]
            found.append(Column(position=at, kind="category", values=values))
        elif kind == "string":
            texts = column.dropna().unique().tolist()
            few = texts if len(texts) <= _MOST_VALUES else None
            found.append(Column(position=at, kind="text", values=few))
        elif kind == "boolean":
            found.append(Column(position=at, kind="boolean", values=[False, True]))
        elif kind in DATES:
            found.append(Column(position=at, kind="date", values=None))
    return found
