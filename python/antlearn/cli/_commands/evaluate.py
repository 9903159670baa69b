"""``antlearn evaluate``: a saved model's score on a labelled file."""

import json
import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from antlearn._data.task import Task
from antlearn._data.writing import write_whole
from antlearn._estimators.result import result_of
from antlearn._io.saving import save_model
from antlearn._pages.scores import Scores, score_and_interval
from antlearn._pages.validation import Rival, Validation, expected_score, predictions_for
from antlearn._prediction.calibration import DecisionRule
from antlearn._scoring.decision import labelled
from antlearn._scoring.estimate import NO_ESTIMATE, Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.kinds import task_of
from antlearn._text import aligned, number, quote_names, span
from antlearn.cli._cohort import Cohort, read_cohort
from antlearn.cli._output import check_folder
from antlearn.cli._parser import as_flag
from antlearn.cli._paths import EVALUATE_FILES, SEARCH_FILES
from antlearn.cli._saved import SavedModel, positive_class, positive_position, require_probabilities
from antlearn.cli._scoring import check_scoring
from antlearn.cli._summary import score_lines


def run(args: Namespace) -> int:
    saved = SavedModel.whole(args.model)
    if args.recalibrate and not result_of(saved.model).panel:
        raise ValueError("--recalibrate needs a model from antlearn panel")
    target = args.target or saved.settings.target
    cohort = read_cohort(saved, target, args)
    if args.out is not None:
        check_folder(args.out, EVALUATE_FILES, overwrite=args.overwrite)
    if args.recalibrate is not None:
        option = "--recalibrate"
        check_folder(args.recalibrate, SEARCH_FILES, overwrite=args.overwrite, option=option)

    found = _validation(saved, cohort, target, args)
    if args.recalibrate is not None and found.has_seen:
        raise ValueError("--recalibrate needs other rows than the model learned from")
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
            name = found.scores.leading
            rows = _predicted(SavedModel.of(model), task_of(model), cohort, args, args.positive)[0]
            own = Estimate.of(rows, rows.metric(name))
            result["recalibrated"] = score_and_interval(own)
            lines += [
                "",
                f"The recalibrated model is in {args.recalibrate}. On rows that did not "
                f"recalibrate it, it scores {number(own.score)} {name} (95% interval "
                f"{span(own.low, own.high)}).",
            ]
        if args.out is not None:
            # Imported only now, since matplotlib takes seconds to import.
            from antlearn._pages.validation_page import validation_page

            page = validation_page(found)
            for name, text in zip(EVALUATE_FILES, [f"{json.dumps(result)}\n", page], strict=True):
                write_whole(args.out / name, text.encode())
    finally:
        print(json.dumps(result) if args.json else "\n".join(lines), flush=True)
    return 0


def _validation(saved: SavedModel, cohort: Cohort, target: str, args: Namespace) -> Validation:
    model, fit, task = saved.model, result_of(saved.model), task_of(saved.model)
    given = args.scoring or (model.scoring if isinstance(model.scoring, str) else None)
    check_scoring(given, task, _positive(saved, args.positive, args.threshold))
    other = SavedModel.whole(args.against) if args.against else None
    if other:
        _require_alike(saved, other)
        # Neither can give a chance beyond its own follow-up.
        task = min(task, task_of(other.model), key=lambda each: each.follow_up)
    rows, threshold, has_seen = _predicted(saved, task, cohort, args, args.positive)
    if saved.classes and len(np.unique(cohort.y)) == 1:
        warnings.warn(
            f"every row is of the class {cohort.y.tolist()[0]!r}, so there is no AUC or "
            "calibration",
            stacklevel=2,
        )
    scores, rival = Scores.of(rows, given, None, cohort.division, fit.scored_rows), None
    if other:
        its = read_cohort(other, target, args)
        its_task, name = task_of(other.model) if other.classes else task, str(args.against)
        positive = None if rows.pos_label is None else str(rows.pos_label)
        its_rows, _, is_its_own = _predicted(other, its_task, its, args, positive, name)
        if len(its_rows.folds) != len(rows.folds):
            rows, its_rows = rows.as_one_fold(), its_rows.as_one_fold()
        rival = Rival.of(
            name, replace(scores, rows=rows), its_rows, has_seen=has_seen or is_its_own
        )
    is_as_trained = args.threshold is None and not (args.scoring or args.positive)
    expected = expected_score(model, scores.leading) if is_as_trained else NO_ESTIMATE
    return Validation(
        fit,
        cohort.columns,
        target,
        scores,
        threshold,
        args.warnings,
        expected=expected,
        has_seen=has_seen,
        rival=rival,
        source=str(args.file),
        spell=as_flag,
    )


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
    saved: SavedModel,
    task: Task,
    cohort: Cohort,
    args: Namespace,
    text: str | None,
    name: str = "the model",
) -> tuple[HeldOut, float | None, bool]:
    """Return the predictions, their threshold, and whether the model had learned from the rows.

    `text` names the positive class, if that is not the model's own.
    """
    rows, has_seen = predictions_for(saved.model, task, cohort.X, cohort.y, cohort.groups, name)
    positive, threshold = (
        _positive(saved, text, args.threshold),
        result_of(saved.model).threshold(task),
    )
    if positive is not None and positive != rows.pos_label:
        rows = replace(rows, pos_label=positive)
        threshold = None if threshold is None else 1 - threshold
    if args.threshold is not None:
        threshold = args.threshold
        rows = labelled(rows, DecisionRule(positive_position(saved, text), threshold))
    return rows, threshold, has_seen


def _positive(saved: SavedModel, text: str | None, threshold: float | None) -> Any:
    """Return the positive class, if the options or the model name one."""
    if threshold is not None:
        require_probabilities(saved)
        return (saved.classes or [])[positive_position(saved, text)]
    if text is None or saved.settings.event:
        return saved.pos_label
    return positive_class(text, saved.classes)
