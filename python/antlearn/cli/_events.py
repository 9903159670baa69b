"""The two columns of a file that say when each row was last seen, and whether it had an event."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from antlearn._targets.survival.parsing import survival_array
from antlearn._types import Array
from antlearn.cli._columns import quote_names
from antlearn.cli._labels import match_values

#: Codings that need no --positive: no event, and an event.
_USUAL = [(0, 1), ("false", "true"), ("no", "yes")]

#: For each label as the file writes it, whether it means an event.
Coding = Mapping[str, bool]


def event_coding(column: "pd.Series[Any]", positive: str | None, trained: Coding) -> Coding:
    """By --positive, or else as in training, or else by the labels themselves."""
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
    usual = [{no: False, yes: True} for no, yes in _USUAL]
    # If training read a usual label the other way round, its column was one of censoring.
    is_reversed = any(known.get(k, v) != v for each in usual for k, v in each.items())
    for coding in [known, *([] if is_reversed else usual)]:
        if kinds <= coding.keys():
            return {text: coding[kind] for text, kind in labels.items()}
    example = "; in R's coding that is --positive 2" if kinds == {1, 2} else ""
    raise ValueError(f"{held}; pass --positive to say which means that the event happened{example}")


def survival_target(events: "pd.Series[Any]", times: "pd.Series[Any]", coding: Coding) -> Array:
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
    """The same for 1 and 1.0, and for Yes and yes."""
    return match_values([text], range(100)).get(text, text.casefold())
