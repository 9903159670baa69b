"""Reading a y of times to an event."""

from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import as_pandas, is_frame
from antlearn._errors import OptionError
from antlearn._types import Array, Floats, Mask

_FIELDS = ("event", "time")


def is_survival(y: Any) -> bool:
    if is_frame(y):
        return set(_FIELDS) <= set(y.columns)
    return isinstance(y, np.ndarray) and len(y.dtype.names or ()) == 2


def as_survival(y: Any) -> Array:
    """A structured array of a boolean "event" and a "time", as scikit-survival takes it."""
    if not is_survival(y) or (isinstance(y, np.ndarray) and y.ndim != 1):
        raise OptionError(
            "`y` must hold times to an event: a structured array of (event, time), or a frame with "
            "the columns 'event' and 'time'"
        )
    frame = as_pandas(y) if is_frame(y) else pd.DataFrame(y)
    event, time = _FIELDS if set(_FIELDS) <= set(frame.columns) else frame.columns
    if frame[time].dtype.kind == "b" and frame[event].dtype.kind != "b":
        event, time = time, event
    return survival_array(_events(frame[event]), _times(frame[time]))


def survival_array(events: Mask, times: Floats) -> Array:
    y = np.empty(len(events), dtype=[("event", bool), ("time", float)])
    y["event"], y["time"] = events, times
    return y


def _refuse_missing(column: "pd.Series[Any]", what: str) -> None:
    if (missing := np.flatnonzero(column.isna())).size:
        raise ValueError(
            f"The {what} {column.name!r} is missing in {missing.size} rows, first row "
            f"{missing[0]}: fill it in, or leave those rows out"
        )


def _events(column: "pd.Series[Any]") -> Mask:
    _refuse_missing(column, "event")
    if (kinds := set(column.unique().tolist())) <= {0, 1}:
        return np.asarray(column.astype(object) == 1)
    held = f"The event {column.name!r} holds {', '.join(sorted(map(repr, kinds))[:5])}"
    if len(kinds) > 2:
        raise ValueError(
            f"{held}, which is more than two kinds. Competing events are not supported: make it "
            "True for the one of interest, and False for all others"
        )
    example = "as event == 2 does for R's coding" if kinds <= {1, 2} else "as a comparison does"
    raise ValueError(f"{held}: make it True where the event was seen, {example}")


def _times(column: "pd.Series[Any]") -> Floats:
    _refuse_missing(column, "time")
    if (column := column.infer_objects()).dtype.kind == "m":
        column = column.dt.total_seconds() / 86_400
    if column.dtype.kind not in "iuf":
        raise ValueError(
            f"The time {column.name!r} must hold numbers, such as the days from the start to the "
            f"event or to the end of follow-up, and holds {column.iloc[0]!r}"
        )
    times = column.to_numpy(dtype=float)
    if (wrong := np.flatnonzero(np.isinf(times) | (times < 0))).size:
        raise ValueError(
            f"The time {column.name!r} is {times[wrong[0]]:g} in row {wrong[0]}: it must be "
            "finite and not negative"
        )
    return times
