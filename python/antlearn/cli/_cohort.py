"""The labelled rows of a file, as a saved model reads them."""

from argparse import Namespace
from typing import NamedTuple

import pandas as pd

from antlearn._data.task import TargetCells
from antlearn._scoring.subgroups import Division
from antlearn._targets.kinds import task_of
from antlearn._targets.survival.parsing import event_coding, is_of_censoring, other_events
from antlearn._types import Array, Table
from antlearn.cli._dataset import division_of, filled, labelled_rows
from antlearn.cli._new_rows import NewRows
from antlearn.cli._saved import SavedModel


class Cohort(NamedTuple):
    X: Table
    #: Just the columns that the model reads.
    columns: pd.DataFrame
    y: Array
    groups: Array | None
    division: Division | None


def read_cohort(saved: SavedModel, target: str, args: Namespace) -> Cohort:
    event = saved.settings.event
    if args.event and not event:
        raise ValueError("--event needs a survival model, which panel --event makes")
    texts = {"--groups": args.groups, "--by": args.by}
    texts["--event"] = event and (args.event or event["column"])
    rows = NewRows(saved, args, texts, target)
    outcomes = [target, *filter(None, [texts["--event"]])]
    frame = labelled_rows(rows.frame, outcomes)
    if frame.empty:
        raise ValueError(f"{args.file}: no row has a label in {target!r}")
    cells = TargetCells(frame[target], saved.classes)
    if event:
        events, positive, competing = frame[texts["--event"]], args.positive, event.get("competing")
        # A column of censoring may be coded the other way round from the one of training.
        is_renamed = texts["--event"] != event["column"] and is_of_censoring(texts["--event"])
        trained = {} if is_renamed else event["coding"]
        if (cause := getattr(saved.model, "cause", None)) is not None and not competing:
            # A model from Python reads the codes as it does there.
            positive = positive or str(cause)
            competing = other_events(events, positive)
        coding = event_coding(events, positive, trained, competing or ())
        cells = cells._replace(events=events, coding=coding, competing=competing or ())
    y = task_of(saved.model).parse(cells)
    if event and not y["event"].any():
        raise ValueError(f"{args.file}: no row has an event, so there is nothing to score")
    has_label = rows.frame[outcomes].notna().all(axis=1).to_numpy()
    groups = None if rows.groups is None else rows.groups[has_label]
    groups = groups if args.groups is None else filled(frame[args.groups], "--groups")
    return Cohort(rows.X[has_label], rows.used[has_label], y, groups, division_of(args, frame))
