"""Reading times to an event: as Python gives them, and from two columns of a file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import as_pandas, is_frame, is_survival, match_values, without_arrow
from antlearn._errors import OptionError
from antlearn._text import quote_names
from antlearn._types import Array, Floats, Mask

_FIELDS = ("event", "time")


def as_survival(y: Any) -> Array:
    """Return y as a structured array of a boolean "event" and a "time", as in scikit-survival."""
    if not is_survival(y := without_arrow(y)) or (isinstance(y, np.ndarray) and y.ndim != 1):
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


# From a file


#: The pairs of labels (no event, event) that are understood without --positive.
_USUAL_CODINGS = [(0, 1), ("false", "true"), ("no", "yes")]

#: For each label as the file writes it, whether it means an event.
Coding = Mapping[str, bool]


def event_coding(column: "pd.Series[Any]", positive: str | None, trained: Coding) -> Coding:
    """Return which labels mean an event: by --positive, else as in training, else by convention."""
    labels = {text: _plain(text) for text in sorted(column.dropna().astype(str).unique())}
    kinds, held = set(labels.values()), f"--event {column.name!r} holds {quote_names([*labels])}"
    if len(kinds) > 2:
        raise ValueError(
            f"{held}, which is more than two kinds; competing events are not supported, so write "
            "1 for the one of interest, and 0 for all others. The time is --target"
        )
    if positive is not None:
        if _plain(positive) not in kinds:
            raise ValueError(f"{held}, and --positive {positive!r} is not among them")
        return {text: kind == _plain(positive) for text, kind in labels.items()}
    known = {_plain(text): is_event for text, is_event in trained.items()}
    usual = [{no: False, yes: True} for no, yes in _USUAL_CODINGS]
    # If training read a usual label the other way round, its column was one of censoring.
    is_reversed = any(known.get(k, v) != v for each in usual for k, v in each.items())
    for coding in [known, *([] if is_reversed else usual)]:
        if kinds <= coding.keys():
            return {text: coding[kind] for text, kind in labels.items()}
    example = "; in R's coding that is --positive 2" if kinds == {1, 2} else ""
    raise ValueError(f"{held}; pass --positive to say which means that the event happened{example}")


def parse_times(events: "pd.Series[Any]", times: "pd.Series[Any]", coding: Coding) -> Array:
    for option, column in (("--event", events), ("--target", times)):
        if count := column.isna().sum():
            raise ValueError(
                f"{option} {column.name!r} is missing in {count} rows; fill it in, or delete them"
            )
    # ARFF and Parquet may declare numbers to be categories.
    numbers = pd.to_numeric(times.astype(object), errors="coerce").astype(float)
    if times.dtype.kind == "M" or not (is_valid := numbers.between(0, np.inf, "left")).all():
        example = times.iloc[0 if times.dtype.kind == "M" else is_valid.argmin()]
        raise ValueError(
            f"--target {times.name!r} holds {str(example)!r}; with --event it must be the time "
            "until the event or the end of follow-up, as a number that is not negative"
        )
    return survival_array(events.astype(str).map(coding).to_numpy(bool), np.asarray(numbers, float))


def describe_event(event: Mapping[str, Any]) -> str:
    labels = [text for text, is_event in event["coding"].items() if is_event]
    return f"where {event['column']} is {quote_names(labels)}"


def _plain(text: str) -> Any:
    """Normalise a label, so that 1 equals 1.0 and Yes equals yes."""
    return match_values([text], range(100)).get(text, text.casefold())
