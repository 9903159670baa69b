"""``antlearn evaluate``: a saved model's score on a labelled file."""

import json
import math
import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.profile import Shift, shifts
from antlearn._data.task import TargetCells
from antlearn._data.writing import write_whole
from antlearn._estimators.result import FitResult, new_rows, result_of
from antlearn._prediction.calibration import DecisionRule
from antlearn._scoring.decision import labelled
from antlearn._targets.kinds import task_of
from antlearn._targets.survival.parsing import event_coding, is_of_censoring, other_events
from antlearn._text import aligned, number, quote_names
from antlearn._types import Array, Table
from antlearn.cli._dataset import filled, labelled_rows
from antlearn.cli._new_rows import NewRows
from antlearn.cli._output import check_folder
from antlearn.cli._paths import EVALUATE_FILES
from antlearn.cli._saved import SavedModel, positive_class, positive_position, require_probabilities
from antlearn.cli._scores import Scores, check_scoring
from antlearn.cli._summary import describe_threshold


def run(args: Namespace) -> int:
    saved = SavedModel.whole(args.model)
    model, target = saved.model, args.target or saved.settings.target
    fit = result_of(model)
    positive = _positive(saved, args)
    own = model.scoring if isinstance(model.scoring, str) else None
    scoring = check_scoring(args.scoring or own, task_of(model), positive)
    X, used, y, groups = _labelled(saved, target, args)
    if args.out is not None:
        check_folder(args.out, EVALUATE_FILES, overwrite=args.overwrite)

    rows, threshold = new_rows(model, X, y, groups), fit.threshold(task_of(model))
    if positive is not None and positive != rows.pos_label:
        rows = replace(rows, pos_label=positive)
        threshold = None if threshold is None else 1 - threshold
    if args.threshold is not None:
        threshold = args.threshold
        rows = labelled(rows, DecisionRule(positive_position(saved, args), threshold))
    if saved.classes and len(np.unique(y)) == 1:
        warnings.warn(
            f"every row is of the class {y.tolist()[0]!r}, so there is no AUC or calibration",
            stacklevel=2,
        )
    scores, moved = Scores.of(rows, scoring), _shifts(fit, used)
    shifted = [name for name, each in (moved or {}).items() if each.has_shifted]
    facts = {"Data": f"{args.file}: {len(y)} rows", "Target": target}
    if saved.settings.event:
        facts["Target"] += f" ({rows.target.task.describe()})"
    facts["Score"] = scores.headline()
    claimed = fit.estimate.score
    is_as_trained = args.threshold is None and not (args.scoring or args.positive)
    if math.isfinite(claimed) and is_as_trained:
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


def _positive(saved: SavedModel, args: Namespace) -> Any:
    """Return the positive class, if the options or the model name one."""
    if args.threshold is not None:
        require_probabilities(saved)
        return (saved.classes or [])[positive_position(saved, args)]
    if args.positive is None or saved.settings.event:
        return saved.pos_label
    return positive_class(args.positive, saved.classes)


def _labelled(
    saved: SavedModel, target: str, args: Namespace
) -> tuple[Table, pd.DataFrame, Array, Array | None]:
    """Return X, those of its columns that the model reads, y, and any groups."""
    event = saved.settings.event
    if args.event and not event:
        raise ValueError("--event needs a survival model, which panel --event makes")
    texts = {"--groups": args.groups, "--event": event and (args.event or event["column"])}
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
    return rows.X[has_label], rows.used[has_label], y, groups


def _shifts(fit: FitResult, used: pd.DataFrame) -> dict[str, Shift] | None:
    if fit.profile is None:
        return None
    return dict(zip(fit.schema.names, shifts(fit.profile, used), strict=True))
