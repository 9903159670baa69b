"""``antlearn evaluate``: a saved model's score on a labelled file."""

import json
import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.types import Array
from antlearn._saving import read_model
from antlearn._search.held_out import HeldOut
from antlearn._tasks import task_of
from antlearn.cli._columns import quote_names
from antlearn.cli._dataset import filled, labelled_rows, numeric_target
from antlearn.cli._events import event_coding, survival_target
from antlearn.cli._labels import class_list, match_values, positive_class
from antlearn.cli._new_rows import NewRows
from antlearn.cli._scores import Scores, check_scoring
from antlearn.cli._summary import aligned


def run(args: Namespace) -> int:
    model, metadata = read_model(args.model)
    target = args.target or metadata["target"]
    classes = class_list(task := task_of(model))
    event, positive = metadata.get("event"), model.pos_label
    if args.event and not event:
        raise ValueError(f"--event needs a survival model, and this is a {task.name}")
    if args.positive is not None and not event:
        positive = positive_class(args.positive, task)
    own = model.scoring if isinstance(model.scoring, str) else None
    scoring = check_scoring(args.scoring or own, task, positive)

    texts = {"--groups": args.groups, "--event": event and (args.event or event["column"])}
    rows = NewRows(model, metadata, args, texts, target)
    frame = rows.frame if event else labelled_rows(rows.frame, target)
    if frame.empty:
        raise ValueError(f"{args.file}: no row has a label in {target!r}")
    is_kept = rows.frame[target].notna().to_numpy()
    if event:
        coding = event_coding(events := frame[texts["--event"]], args.positive, event["coding"])
        y = survival_target(events, frame[target], coding)
        if not y["event"].any():
            raise ValueError(f"{args.file}: no row has an event, so there is nothing to score")
    else:
        y = numeric_target(frame[target]) if classes is None else _labels(frame[target], classes)
    groups = None if args.groups is None else filled(frame[args.groups], "--groups")
    scored = HeldOut.of_new_rows(model, rows.X[is_kept], y, groups)
    scores = Scores.of(scored if positive is None else replace(scored, pos_label=positive), scoring)
    if args.json:
        report = {"target": target, "classes": classes, "n_rows": len(y), **scores.as_json()}
        print(json.dumps(report | {"warnings": args.warnings}), flush=True)
    else:
        facts = {
            "Data": f"{args.file}: {len(y)} rows",
            "Target": target,
            "Score": scores.headline(),
        }
        print("\n".join([*aligned(facts.items()), "", *aligned(scores.table())]), flush=True)
    return 0


def _labels(column: "pd.Series[Any]", classes: list[Any]) -> Array:
    """Each label as the model's own class. One that it never saw stays a class of its own."""
    texts = column.astype(str)
    found = match_values(texts.unique(), classes)
    unseen = sorted(set(texts).difference(found))
    if not found:
        raise ValueError(
            f"{column.name!r} holds {quote_names(unseen)}, and none of the model's classes "
            f"{quote_names(list(map(str, classes)))}; write the labels as in training"
        )
    if unseen:
        warnings.warn(
            f"the model never saw the classes {quote_names(unseen)}, so their rows count as errors",
            stacklevel=2,
        )
        is_text = isinstance(classes[0], str)
        found |= {
            text: text if is_text else max(classes) + 1 + at for at, text in enumerate(unseen)
        }
    return np.array(texts.map(found).tolist())
