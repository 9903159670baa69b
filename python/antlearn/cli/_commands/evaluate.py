"""``antlearn evaluate``: a saved model's score on a labelled file."""

import json
import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from antlearn._data.task import TargetCells, Task
from antlearn._data.writing import write_whole
from antlearn._estimators.result import positive_label, result_of
from antlearn._io.saving import save_model
from antlearn._pages.outside import Rival, Validation, expected_score
from antlearn._pages.own_rows import are_own_rows, warn_if_seen
from antlearn._pages.scores import Scores, score_and_interval
from antlearn._prediction.calibration import DecisionRule
from antlearn._scoring.decision import labelled
from antlearn._scoring.estimate import NO_ESTIMATE
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.subgroups import Division
from antlearn._targets.kinds import task_of
from antlearn._targets.survival.parsing import event_coding, is_of_censoring, other_events
from antlearn._text import aligned, number, quote_names, span
from antlearn._types import Array, Table
from antlearn.cli._dataset import division_of, filled, labelled_rows
from antlearn.cli._new_rows import NewRows
from antlearn.cli._output import check_folder
from antlearn.cli._parser import as_flag
from antlearn.cli._paths import EVALUATE_FILES, SEARCH_FILES
from antlearn.cli._saved import SavedModel, positive_class, positive_position, require_probabilities
from antlearn.cli._scoring import check_scoring
from antlearn.cli._summary import score_lines


class _Cohort(NamedTuple):
    """The labelled rows of the file, as one model reads them."""

    X: Table
    #: Just the columns that the model reads.
    columns: pd.DataFrame
    y: Array
    groups: Array | None
    division: Division | None


def run(args: Namespace) -> int:
    saved = SavedModel.whole(args.model)
    if args.recalibrate and not result_of(saved.model).panel:
        raise ValueError("--recalibrate needs a model from antlearn panel")
    cohort = _read(saved, target := args.target or saved.settings.target, args)
    if args.out is not None:
        check_folder(args.out, EVALUATE_FILES, overwrite=args.overwrite)
    if args.recalibrate is not None:
        option = "--recalibrate"
        check_folder(args.recalibrate, SEARCH_FILES, overwrite=args.overwrite, option=option)

    found = _validation(saved, cohort, target, args)
    lines = [*found.verdict(), "", *aligned(found.facts().items()), *score_lines(found.scores)]
    result = {
        "target": target,
        "classes": saved.classes,
        "n_rows": len(cohort.y),
        **found.as_json(),
    }
    try:
        if args.recalibrate is not None:
            model = saved.model.recalibrate(cohort.X, cohort.y, groups=cohort.groups)
            save_model(model, args.recalibrate)
            own = expected_score(result_of(model), model.scoring, name := found.scores.leading)
            result["recalibrated"] = score_and_interval(own)
            lines += [
                "",
                f"The recalibrated model is in {args.recalibrate}. On rows that did not "
                f"recalibrate it, it scores {number(own.score)} {name} (95% interval "
                f"{span(own.low, own.high)}).",
            ]
        if args.out is not None:
            # Imported only now, since matplotlib takes seconds to import.
            from antlearn._pages.validation import validation_page

            page = validation_page(found)
            for name, text in zip(EVALUATE_FILES, [f"{json.dumps(result)}\n", page], strict=True):
                write_whole(args.out / name, text.encode())
    finally:
        print(json.dumps(result) if args.json else "\n".join(lines), flush=True)
    return 0


def _validation(saved: SavedModel, cohort: _Cohort, target: str, args: Namespace) -> Validation:
    model, fit, task = saved.model, result_of(saved.model), task_of(saved.model)
    given = args.scoring or (model.scoring if isinstance(model.scoring, str) else None)
    check_scoring(given, task, _positive(saved, args))
    if other := args.against and SavedModel.whole(args.against):
        _require_alike(saved, other)
        # Neither can give a chance beyond its own follow-up.
        task = min(task, task_of(other.model), key=lambda each: each.follow_up)
    rows, threshold, has_seen = _predicted(saved, task, cohort, args)
    if saved.classes and len(np.unique(cohort.y)) == 1:
        warnings.warn(
            f"every row is of the class {cohort.y.tolist()[0]!r}, so there is no AUC or "
            "calibration",
            stacklevel=2,
        )
    scores, rival = Scores.of(rows, given, None, cohort.division, fit.scored_rows), None
    if other:
        its = _read(other, target, args)
        flags = Namespace(**vars(args) | {"positive": args.positive or _as_text(rows.pos_label)})
        its_task = task_of(other.model) if other.classes else task
        its_rows = _predicted(other, its_task, its, flags)[0]
        if len(its_rows.folds) != len(rows.folds):
            rows, its_rows = rows.as_one_fold(), its_rows.as_one_fold()
        rival = Rival.of(str(args.against), replace(scores, rows=rows), its_rows)
    is_as_trained = args.threshold is None and not (args.scoring or args.positive)
    expected = expected_score(fit, model.scoring, scores.leading) if is_as_trained else NO_ESTIMATE
    return Validation(
        *(fit, cohort.columns, target, scores, threshold, args.warnings),
        expected=expected,
        has_seen=has_seen,
        rival=rival,
        source=str(args.file),
        spell=as_flag,
    )


def _as_text(label: Any) -> str | None:
    return None if label is None else str(label)


def _require_alike(saved: SavedModel, other: SavedModel) -> None:
    first, second = (
        (task_of(each.model).name, sorted(map(str, each.classes or ()))) for each in (saved, other)
    )
    if first != second:
        kinds = (
            " of ".join(filter(None, [kind, quote_names(labels)]))
            for kind, labels in (first, second)
        )
        raise ValueError(
            "--against needs a model of the same target: these are a {} and a {}".format(*kinds)
        )


def _predicted(
    saved: SavedModel, task: Task, cohort: _Cohort, args: Namespace
) -> tuple[HeldOut, float | None, bool]:
    """Return the predictions, their threshold, and whether the model had learned from the rows."""
    model, fit, has_seen = saved.model, result_of(saved.model), False
    rows = fit.scored_rows
    if not (
        rows and fit.is_recalibrated and are_own_rows(fit, cohort.columns, cohort.y, in_order=True)
    ):
        has_seen = warn_if_seen(fit, cohort.columns, cohort.y)
        rows = HeldOut.of_new_rows(
            model, task, positive_label(model), cohort.X, cohort.y, cohort.groups
        )
    positive, threshold = _positive(saved, args), fit.threshold(task)
    if positive is not None and positive != rows.pos_label:
        rows = replace(rows, pos_label=positive)
        threshold = None if threshold is None else 1 - threshold
    if args.threshold is not None:
        threshold = args.threshold
        rows = labelled(rows, DecisionRule(positive_position(saved, args), threshold))
    return rows, threshold, has_seen


def _positive(saved: SavedModel, args: Namespace) -> Any:
    """Return the positive class, if the options or the model name one."""
    if args.threshold is not None:
        require_probabilities(saved)
        return (saved.classes or [])[positive_position(saved, args)]
    if args.positive is None or saved.settings.event:
        return saved.pos_label
    return positive_class(args.positive, saved.classes)


def _read(saved: SavedModel, target: str, args: Namespace) -> _Cohort:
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
    return _Cohort(rows.X[has_label], rows.used[has_label], y, groups, division_of(args, frame))
