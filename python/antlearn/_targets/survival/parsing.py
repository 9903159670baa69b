"""Reading times to an event: as Python gives them, and from two columns of a file."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import as_pandas, is_frame, is_survival, match_values, without_arrow
from antlearn._errors import OptionError
from antlearn._targets.survival.competing import (
    CAUSE,
    CENSORED,
    OTHER,
    competing_target,
    is_competing,
)
from antlearn._text import quote_names
from antlearn._types import Array, Floats, Indices, Mask

_FIELDS = ("event", "time")
#: The names by which the two fields of a record are told apart, if their types do not say.
_EVENT_NAME = re.compile(r"(?i)status|event|dead|death|died|delta|outcome|cause")
_TIME_NAME = re.compile(r"(?i)time|duration|days|weeks|months|years|^aval$|^t$")
#: A column of this name may be 1 where the event was not seen, as in the data of trials.
_CENSORING_NAME = re.compile(r"(?i)cnsr|censor|(?<![a-z])cens(?![a-z])|alive|survived")
#: In scikit-survival's own tables, these boolean fields are True for an event.
_MISNAMED_EVENTS = "cens", "censor", "censor_d"


def as_survival(y: Any, cause: Any = None) -> Array:
    """Return y as a structured array of a boolean "event" and a "time", as in scikit-survival.

    With a `cause`, any other event but 0 competes with it.
    """
    if is_competing(y):
        return np.asarray(y)
    if not is_survival(y := without_arrow(y)) or (isinstance(y, np.ndarray) and y.ndim != 1):
        raise OptionError(
            "`y` must hold times to an event: a structured array of (event, time), or a frame with "
            "the columns 'event' and 'time'"
        )
    frame = as_pandas(y) if is_frame(y) else pd.DataFrame(y)
    event, time = _FIELDS if set(_FIELDS) <= set(frame.columns) else _event_and_time(frame)
    is_misnamed = event in _MISNAMED_EVENTS and frame[event].dtype.kind == "b"
    if is_of_censoring(event) and not is_misnamed:
        raise ValueError(
            f"The name {event!r} may mean that 1 is no event. Name the field 'event', and make it "
            "True where the event was seen"
        )
    if cause is not None:
        return competing_target(_endings(frame[event], cause), _times(frame[time]))
    return survival_array(_events(frame[event]), _times(frame[time]))


def _event_and_time(frame: pd.DataFrame) -> list[str]:
    """Order two fields by their types, or else their names, or else their number of values."""

    def is_like_a_time(name: str) -> tuple[bool, bool, bool, int]:
        is_flag = _EVENT_NAME.search(name) or is_of_censoring(name)
        is_time, column = bool(_TIME_NAME.search(name)), frame[name]
        return column.dtype.kind != "b", is_time, not is_flag, column.nunique()

    return sorted(frame.columns, key=is_like_a_time)


def _endings(column: "pd.Series[Any]", cause: Any) -> Indices:
    _refuse_missing(column, "event")
    values, kinds = column.astype(object), sorted(column.unique().tolist(), key=str)
    is_censored = values.isin([0, "0"])
    if cause in (0, "0") or not (is_censored.any() or all(isinstance(k, Real) for k in kinds)):
        raise OptionError(
            "With `cause={!r}`, the event must be 0 where follow-up ended first, and another code "
            "for each kind of event. It holds {}",
            cause,
            quote_names(kinds),
        )
    if cause not in kinds:
        raise OptionError("`cause={!r}` is not among the events {}", cause, quote_names(kinds))
    return np.select([is_censored, values == cause], [CENSORED, CAUSE], OTHER)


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
            f"{held}, which is more than two kinds. For competing events, make it 0 for none, "
            "and give AntPanelSurvival the one of interest as cause"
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


def event_coding(
    column: "pd.Series[Any]", positive: str | None, trained: Coding, competing: Sequence[str] = ()
) -> Coding:
    """Return which labels mean the event: by --positive, else as in training, else by convention.

    The `competing` labels are left out.
    """
    labels = {text: _plain(text) for text in sorted(column.dropna().astype(str).unique())}
    held, others = (
        f"--event {column.name!r} holds {quote_names([*labels])}",
        {*map(_plain, competing)},
    )
    if not trained and (absent := [t for t in competing if _plain(t) not in labels.values()]):
        raise ValueError(f"{held}, and --competing {absent[0]!r} is not among them")
    if positive is not None and _plain(positive) in others:
        raise ValueError(f"{positive!r} cannot be both --positive and --competing")
    labels = {text: kind for text, kind in labels.items() if kind not in others}
    known = {_plain(text): is_event for text, is_event in trained.items()}
    # In the data of trials, each reason for censoring may have a code of its own.
    is_doubtful = is_of_censoring(str(column.name))
    kinds = set(labels.values())
    if is_doubtful and (_plain(positive) == 0 if positive else known.get(0)) and 0 in kinds:
        return {text: kind == 0 for text, kind in labels.items()}
    if len(kinds) > 2 and not (is_doubtful and 0 in kinds and positive is None):
        advice = (
            f"the model knows only {quote_names([*trained, *competing])}"
            if trained
            else "name the event of interest as --positive, and all other kinds of event as "
            "--competing. The time is --target"
        )
        raise ValueError(f"{held}, which is more than an event and its absence; {advice}")
    if positive is not None:
        if _plain(positive) not in kinds:
            raise ValueError(f"{held}, and --positive {positive!r} is not among them")
        return {text: kind == _plain(positive) for text, kind in labels.items()}
    usual = [{no: False, yes: True} for no, yes in _USUAL_CODINGS]
    # If training read a usual label the other way round, its column was one of censoring.
    is_reversed = any(known.get(k, v) != v for each in usual for k, v in each.items())
    if others and 0 in kinds:
        usual.append({kind: kind != 0 for kind in kinds})
    for coding in [known, *([] if is_reversed or is_doubtful else usual)]:
        if kinds <= coding.keys():
            return {text: coding[kind] for text, kind in labels.items()}
    example = "; in R's coding that is --positive 2" if kinds == {1, 2} else ""
    if is_doubtful:
        example = ". Its name is that of censoring, and in the data of trials that is --positive 0"
    raise ValueError(f"{held}; pass --positive to say which means that the event happened{example}")


def parse_times(
    events: "pd.Series[Any]", times: "pd.Series[Any]", coding: Coding, competing: Sequence[str]
) -> Array:
    # ARFF and Parquet may declare numbers to be categories.
    numbers = pd.to_numeric(times.astype(object), errors="coerce").astype(float)
    if times.dtype.kind == "M" or not (is_valid := numbers.between(0, np.inf, "left")).all():
        example = times.iloc[0 if times.dtype.kind == "M" else is_valid.argmin()]
        raise ValueError(
            f"--target {times.name!r} holds {str(example)!r}; with --event it must be the time "
            "until the event or the end of follow-up, as a number that is not negative"
        )
    # The coding lacks only the competing labels.
    endings = events.astype(str).map(lambda text: int(coding.get(text, OTHER))).to_numpy(np.intp)
    if competing:
        return competing_target(endings, np.asarray(numbers, float))
    return survival_array(endings == CAUSE, np.asarray(numbers, float))


def is_of_censoring(name: str) -> bool:
    return bool(_CENSORING_NAME.search(name))


def other_events(column: "pd.Series[Any]", positive: str) -> list[str]:
    """Return the labels that are neither 0 nor `positive`."""
    labels = sorted(column.astype(str).unique())
    return [text for text in labels if _plain(text) not in (0, _plain(positive))]


def cause_of(coding: Coding) -> Any:
    """Return the label of the event, as the option `cause` would name it."""
    text = next(text for text, is_event in coding.items() if is_event)
    return kind if isinstance(kind := _plain(text), int) else text


def describe_event(event: Mapping[str, Any]) -> str:
    labels = [text for text, is_event in event["coding"].items() if is_event]
    others = event.get("competing")
    competing = f", with {quote_names(others)} competing" if others else ""
    return f"where {event['column']} is {quote_names(labels)}{competing}"


def _plain(text: str) -> Any:
    """Normalise a label, so that 1 equals 1.0 and Yes equals yes."""
    return match_values([text], range(100)).get(text, text.casefold())
