"""``antlearn evaluate``: a saved model's score on a labelled file."""

import json
import math
import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.inputs import take_columns
from antlearn._data.profile import Shift, shifts
from antlearn._data.writing import write_whole
from antlearn._scoring.decision import Threshold
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.kinds import task_of
from antlearn._types import Array, Table
from antlearn.cli._columns import quote_names
from antlearn.cli._dataset import filled, labelled_rows, numeric_target
from antlearn.cli._events import event_coding, survival_target
from antlearn.cli._labels import match_values, positive_class
from antlearn.cli._new_rows import NewRows
from antlearn.cli._output import check_folder
from antlearn.cli._paths import EVALUATE_FILES
from antlearn.cli._saved import Saved, positive_position, require_probabilities
from antlearn.cli._scores import Scores, check_scoring, number
from antlearn.cli._summary import aligned, describe_threshold


def run(args: Namespace) -> int:
    saved = Saved.whole(args.model)
    model, target = saved.model, args.target or saved.metadata["target"]
    positive = _positive(saved, args)
    own = model.scoring if isinstance(model.scoring, str) else None
    scoring = check_scoring(args.scoring or own, task_of(model), positive)
    X, y, groups = _labelled(saved, target, args)
    if args.out is not None:
        check_folder(args.out, EVALUATE_FILES, overwrite=args.overwrite)

    rows, threshold = HeldOut.of_new_rows(model, X, y, groups), getattr(model, "threshold_", None)
    if positive is not None and positive != rows.pos_label:
        rows, threshold = replace(rows, pos_label=positive), threshold and 1 - threshold
    if args.threshold is not None:
        rows, threshold = Threshold(None, args.threshold, rows.positive or 0).applied(rows)
    if saved.classes and len(np.unique(y)) == 1:
        warnings.warn(
            f"every row is of the class {y.tolist()[0]!r}, so there is no AUC or calibration",
            stacklevel=2,
        )
    scores, moved = Scores.of(rows, scoring), _shifts(saved, X)
    shifted = [name for name, each in (moved or {}).items() if each.has_shifted]
    facts = {"Data": f"{args.file}: {len(y)} rows", "Target": target, "Score": scores.headline()}
    claimed = getattr(model, "estimated_score_", math.nan)
    if math.isfinite(claimed) and not (args.scoring or args.threshold or args.positive):
        facts["Expected"] = f"{number(claimed)}, by the estimate from training"
    if threshold not in (None, 0.5):
        facts["Threshold"] = describe_threshold(rows.pos_label, threshold)
    if shifted:
        facts["Shifted"] = f"{quote_names(shifted)}, since training"
    result = {"target": target, "classes": saved.classes, "n_rows": len(y), **scores.as_json()}
    result |= {"threshold": threshold, "shifted": moved and shifted, "warnings": args.warnings}
    try:
        if args.out is not None:
            # Imported only now, since matplotlib takes seconds to import.
            from antlearn.cli._validation_report import render_validation

            page = render_validation(facts, scores, threshold, moved, args.warnings)
            for name, text in zip(EVALUATE_FILES, [f"{json.dumps(result)}\n", page], strict=True):
                write_whole(args.out / name, text.encode())
    finally:
        lines = [*aligned(facts.items()), "", *aligned(scores.table())]
        print(json.dumps(result) if args.json else "\n".join(lines), flush=True)
    return 0


def _positive(saved: Saved, args: Namespace) -> Any:
    """The class that the metrics of one class are about, if the options or the model name one."""
    if args.threshold is not None:
        require_probabilities(saved)
        return (saved.classes or [])[positive_position(saved, args)]
    if args.positive is None or "event" in saved.metadata:
        return saved.pos_label
    return positive_class(args.positive, saved.classes)


def _labelled(saved: Saved, target: str, args: Namespace) -> tuple[Table, Array, Array | None]:
    """X, y and any groups."""
    event = saved.metadata.get("event")
    if args.event and not event:
        raise ValueError("--event needs a survival model, which panel --event makes")
    texts = {"--groups": args.groups, "--event": event and (args.event or event["column"])}
    rows = NewRows(saved, args, texts, target)
    frame = rows.frame if event else labelled_rows(rows.frame, target)
    if frame.empty:
        raise ValueError(f"{args.file}: no row has a label in {target!r}")
    if event:
        coding = event_coding(events := frame[texts["--event"]], args.positive, event["coding"])
        y = survival_target(events, frame[target], coding)
        if not y["event"].any():
            raise ValueError(f"{args.file}: no row has an event, so there is nothing to score")
    else:
        y = (
            _labels(frame[target], saved.classes)
            if saved.classes
            else numeric_target(frame[target])
        )
    groups = None if args.groups is None else filled(frame[args.groups], "--groups")
    return rows.X[rows.frame[target].notna().to_numpy()], y, groups


def _shifts(saved: Saved, X: Table) -> dict[str, Shift] | None:
    if (profile := getattr(saved.model, "_profile_", None)) is None:
        return None
    used = np.arange(X.shape[1])
    if not saved.has_names and hasattr(saved.model, "support_"):
        used = np.flatnonzero(saved.model.support_)
    found = shifts(profile, take_columns(X, used))
    return {saved.columns[at]: each for at, each in zip(used, found, strict=True)}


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
