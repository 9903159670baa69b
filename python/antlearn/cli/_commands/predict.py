"""``antlearn predict``: a saved model's prediction for each row of a file."""

import json
import warnings
from argparse import Namespace
from typing import Any

import numpy as np

from antlearn._data.writing import write_whole
from antlearn._prediction.calibration import DecisionRule
from antlearn._types import Table
from antlearn.cli._new_rows import NewRows
from antlearn.cli._paths import check_output_file
from antlearn.cli._saved import SavedModel, positive_position, require_probabilities
from antlearn.cli._spreadsheet import prediction_table


def run(args: Namespace) -> int:
    saved = SavedModel.to_predict(args.model)
    model, settings = saved.model, saved.settings
    _check_out(args)
    _check_options(saved, args)
    positive = None if args.threshold is None else positive_position(saved, args.positive)
    rows = NewRows(saved, args, {"--id": args.id})
    if rows.skipped_line and args.id is None:
        warnings.warn(
            f"line {rows.skipped_line} holds no row and gets no label, so from there on the labels "
            "do not line up with the file's lines; pass --id to tell the rows apart",
            stacklevel=2,
        )
    result: dict[str, Any] = {"target": "risk" if settings.event else settings.target}
    if args.id is not None:
        result |= {"id": args.id, "ids": rows.frame[args.id].to_numpy(object, na_value="").tolist()}
    needs_probabilities = args.probabilities or positive is not None
    probabilities = model.predict_proba(rows.X) if needs_probabilities else None
    if positive is None or probabilities is None:
        result["predictions"] = model.predict(rows.X).tolist()
    else:
        chosen = DecisionRule(positive, args.threshold).choose(probabilities)
        result["predictions"] = np.array(saved.classes, dtype=object)[chosen].tolist()
    if args.probabilities and probabilities is not None:
        result |= {"classes": saved.classes, "probabilities": probabilities.tolist()}
    more = _further_columns(model, rows.X, args)
    if args.reasons:
        more |= _reasons(saved, rows.X, result["predictions"], args)
    text = f"{json.dumps(result | more)}\n" if args.json else prediction_table(result, more)
    if args.out is None:
        print(text, end="", flush=True)
    else:
        write_whole(args.out, text.encode())
    return 0


def _further_columns(model: Any, X: Table, args: Namespace) -> dict[str, list[Any]]:
    found = {
        f"risk_by_{text}": model.predict_incidence(X, float(text))[:, 0].tolist()
        for text in args.horizon
    }
    if args.interval is not None:
        found["low"], found["high"] = model.predict_interval(X, args.interval).T.tolist()
    return found


def _reasons(saved: SavedModel, X: Table, said: list[Any], args: Namespace) -> dict[str, list[Any]]:
    """Name the columns that raise each row's prediction most. Those that lower it are left out."""
    parts, classes = saved.model.explain(X), saved.classes or []
    if len(classes) == 2:
        parts = parts if positive_position(saved, args.positive) == 1 else -parts
    elif classes:
        # Among more classes: the predicted one unless one is positive, against the row's others.
        is_named = args.positive is not None or saved.pos_label is not None
        own = [
            positive_position(saved, args.positive) if is_named else classes.index(each)
            for each in said
        ]
        is_own = np.eye(len(classes))[own]
        others = (saved.model.predict_proba(X) + 1e-300) * (1 - is_own)
        parts = np.einsum("ijk,ik->ij", parts, is_own - others / others.sum(axis=1, keepdims=True))
    order = np.argsort(-parts, axis=1, kind="stable")[:, : args.reasons]
    names = np.where(
        np.take_along_axis(parts, order, axis=1) > 0, np.array(saved.schema.names)[order], ""
    )
    names = np.pad(names, ((0, 0), (0, args.reasons - order.shape[1])), constant_values="")
    return {f"reason_{at}": column.tolist() for at, column in enumerate(names.T, 1)}


def _check_out(args: Namespace) -> None:
    if args.out is None:
        return
    check_output_file(args.out)
    if args.out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".arff", ".gz", ".skops"):
        raise ValueError(f"--out {args.out} would hold CSV or JSON; give it a name that says so")


def _check_options(saved: SavedModel, args: Namespace) -> None:
    is_survival = saved.settings.event is not None
    if args.horizon and not (is_survival and hasattr(saved.model, "predict_incidence")):
        raise ValueError("--horizon needs a survival model, which panel --event makes")
    has_intervals = not (saved.classes or is_survival) and hasattr(saved.model, "predict_interval")
    if args.interval is not None and not has_intervals:
        raise ValueError("--interval needs a regression, and one of the robust strategy")
    if args.reasons and not hasattr(saved.model, "explain"):
        raise ValueError("--reasons needs a panel, which antlearn panel makes")
    if args.probabilities or args.threshold is not None:
        require_probabilities(saved)
