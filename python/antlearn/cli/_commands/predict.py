"""``antlearn predict``: a saved model's prediction for each row of a file."""

import json
import warnings
from argparse import Namespace
from typing import Any

import numpy as np

from antlearn._data.types import Array, Estimator, Floats
from antlearn._data.writing import write_whole
from antlearn._saving import read_model
from antlearn._tasks import task_of
from antlearn.cli._labels import positive_class
from antlearn.cli._new_rows import NewRows
from antlearn.cli._spreadsheet import prediction_table


def run(args: Namespace) -> int:
    model, metadata = read_model(args.model)
    _check_out(args)
    needs_probabilities = args.probabilities or args.threshold is not None
    if needs_probabilities:
        _require_probabilities(model)
    positive = None if args.threshold is None else _positive(model, args)
    if args.horizon and "event" not in metadata:
        raise ValueError("--horizon needs a survival model, which panel --event makes")
    rows = NewRows(model, metadata, args, {"--id": args.id})
    if rows.skipped_line and args.id is None:
        warnings.warn(
            f"line {rows.skipped_line} holds no row and gets no label, so from there on the labels "
            "do not line up with the file's lines; pass --id to tell the rows apart",
            stacklevel=2,
        )
    result: dict[str, Any] = {"target": "risk" if "event" in metadata else metadata["target"]}
    if args.id is not None:
        result |= {"id": args.id, "ids": rows.frame[args.id].to_numpy(object, na_value="").tolist()}
    probabilities = model.predict_proba(rows.X) if needs_probabilities else None
    if positive is None or probabilities is None:
        result["predictions"] = model.predict(rows.X).tolist()
    else:
        chosen = _at_threshold(probabilities, positive, args.threshold)
        result["predictions"] = model.classes_[chosen].tolist()
    if args.probabilities and probabilities is not None:
        result |= {"classes": model.classes_.tolist(), "probabilities": probabilities.tolist()}
    more = {
        f"risk_by_{text}": (1 - model.predict_survival(rows.X, float(text))[:, 0]).tolist()
        for text in args.horizon
    }
    text = f"{json.dumps(result | more)}\n" if args.json else prediction_table(result, more)
    if args.out is None:
        print(text, end="", flush=True)
    else:
        write_whole(args.out, text.encode())
    return 0


def _check_out(args: Namespace) -> None:
    if args.out is None:
        return
    if args.out.is_dir() or not args.out.parent.is_dir():
        raise ValueError(f"--out {args.out} must name a file in a folder that exists")
    if args.out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".arff", ".gz", ".skops"):
        raise ValueError(f"--out {args.out} would hold CSV or JSON; give it a name that says so")
    inputs = [path for path in (args.file, args.model) if path.exists()]
    if args.out.exists() and any(map(args.out.samefile, inputs)):
        raise ValueError(f"--out {args.out} would overwrite the input; name another file")


def _require_probabilities(model: Estimator) -> None:
    if not hasattr(model, "classes_"):
        raise ValueError(
            "--probabilities and --threshold need classes, and this model predicts a number"
        )
    try:
        _ = model.predict_proba
    except AttributeError as error:
        raise ValueError(f"--probabilities and --threshold cannot be used. {error}") from error


def _positive(model: Estimator, args: Namespace) -> int:
    classes = model.classes_.tolist()
    label = (
        model.pos_label if args.positive is None else positive_class(args.positive, task_of(model))
    )
    if label is None and len(classes) > 2:
        raise ValueError(f"--threshold needs --positive, to name one of {len(classes)} classes")
    return 1 if label is None else int(classes.index(label))


def _at_threshold(probabilities: Floats, positive: int, threshold: float) -> Array:
    """Below the threshold, a row gets the likeliest of the other classes."""
    others = np.where(np.arange(probabilities.shape[1]) == positive, -1, probabilities)
    return np.where(probabilities[:, positive] >= threshold, positive, others.argmax(axis=1))
