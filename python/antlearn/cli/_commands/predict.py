"""``antlearn predict``: a saved model's label for each row of a file."""

import json
import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.schema import to_codes
from antlearn._data.types import Estimator
from antlearn._saving import read_model
from antlearn.cli._columns import quote_names
from antlearn.cli._dataset import as_features, date_columns, read_options
from antlearn.cli._files import TableError, open_table
from antlearn.cli._files.cells import MISSING_WORDS
from antlearn.cli._files.text_table import TextTable
from antlearn.cli._spreadsheet import as_csv, is_formula


def run(args: Namespace) -> int:
    model, metadata = read_model(args.model)
    try:
        X = _read(model, metadata, args)
    except TableError as error:
        raise TableError(f"{args.file}: {error}") from error
    _warn_of_unseen(X, metadata.get("categories", {}))
    labels = model.predict(X).tolist()
    if args.json:
        print(json.dumps({"target": metadata["target"], "predictions": labels}), flush=True)
        return 0
    if formulas := sorted(filter(is_formula, set(labels))):
        warnings.warn(
            f"an apostrophe was put before {quote_names(formulas)}, which a spreadsheet would run "
            "as a formula; --json gives labels exactly",
            stacklevel=2,
        )
    print(as_csv([[cell] for cell in [metadata["target"], *labels]]), end="", flush=True)
    return 0


def _read(model: Estimator, metadata: dict[str, Any], args: Namespace) -> pd.DataFrame:
    """Read the columns that the model uses, with their types in training. The others are NaN."""
    names = list(model.feature_names_in_)
    needed = list(model.get_feature_names_out()) if hasattr(model, "support_") else names
    categorical = frozenset(metadata["categorical"]).intersection(needed)
    options = replace(
        read_options(args, categorical),
        missing=frozenset([*args.missing, *metadata["missing"]]),
        expected=frozenset(needed),
        training_decimal=metadata.get("decimal"),
    )
    table = open_table(args.file, options)
    present = set(table.names)
    if absent := [name for name in needed if name not in present]:
        raise TableError(f"the model needs the columns {quote_names(absent)}, which the file lacks")
    if isinstance(table, TextTable) and (line := table.first_skipped_line()):
        warnings.warn(
            f"line {line} holds no row and gets no label, so from there on the labels do not line "
            "up with the file's lines",
            stacklevel=2,
        )
    return _as_in_training(table.to_frame(drop=present.difference(needed)), metadata).reindex(
        columns=names
    )


def _as_in_training(X: pd.DataFrame, metadata: dict[str, Any]) -> pd.DataFrame:
    # Dates and numbers cannot replace each other: we count days from 1970, and a spreadsheet that
    # shows a date as a number counts from another day.
    for name in sorted({*date_columns(X)} ^ {*metadata["dates"]}):
        if name in X and X[name].notna().any():
            held = "dates" if name in metadata["dates"] else "numbers"
            raise TableError(
                f"column {name!r} held {held} in training, and now does not; "
                "write its values as the training file did"
            )
    X = as_features(X)
    for name in X.select_dtypes("category").columns.difference(metadata["categorical"]):
        try:
            X[name] = X[name].astype(object).astype(float)
        except ValueError as error:
            raise TableError(
                f"column {name!r} held numbers in training, and now has text ({error}); "
                "correct it, or pass it as --missing if it means no value"
            ) from error
    return X


def _warn_of_unseen(X: pd.DataFrame, categories: dict[str, list[str]]) -> None:
    unseen = {}
    for name, known in categories.items():
        values = X[name][X[name].notna() & ~X[name].isin(MISSING_WORDS)]
        if len(values := values[np.isnan(to_codes(values.to_frame(), {0: known})[:, 0])]):
            unseen[name] = values
    if unseen:
        n_rows = len(pd.concat(unseen.values()).index.unique())
        warnings.warn(
            f"{n_rows} of {len(X)} rows have categories that training never saw, such as "
            f"{next(iter(unseen.values())).iloc[0]!r}, in {quote_names(list(unseen))}; "
            "they count as missing",
            stacklevel=2,
        )
