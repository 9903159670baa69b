"""Reading a file for a saved model, so that its columns are as they were in training."""

import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import UNSEEN
from antlearn.cli._columns import quote_names, require_columns, respelled
from antlearn.cli._files import Table, TableError, open_table
from antlearn.cli._files.cells import MISSING
from antlearn.cli._labels import match_values
from antlearn.cli._reading import as_features, date_columns, read_options
from antlearn.cli._saved import Saved


class NewRows:
    """`X` is what the model takes, and `frame` has the other columns that were asked for.

    `as_written` maps options to the columns that they name, which stay text. So does `target`,
    unless the model predicts numbers.
    """

    def __init__(
        self,
        saved: Saved,
        args: Namespace,
        as_written: dict[str, str | None],
        target: str | None = None,
    ) -> None:
        self._saved, self._metadata, self._args = saved, saved.metadata, args
        self._texts = {option: name for option, name in as_written.items() if name is not None}
        self._target = target
        try:
            self._read()
        except TableError as error:
            raise TableError(f"{args.file}: {error}") from error

    def _read(self) -> None:
        metadata, sources = self._metadata, self._sources()
        table, wanted = self._open(sources), list(sources.values())
        free = [name for name in table.names if name not in (self._target, *self._texts.values())]
        if (found := respelled(wanted, free)) != wanted:
            own, other = next(pair for pair in zip(wanted, found, strict=True) if len({*pair}) > 1)
            warnings.warn(f"the column {other!r} is taken for the model's {own!r}", stacklevel=2)
            table = self._open(sources := dict(zip(sources, found, strict=True)))
        expected = frozenset(sources.values())
        if absent := [name for name in sources.values() if name not in set(table.names)]:
            raise TableError(
                f"the model needs the columns {quote_names(absent)}, which the file lacks"
            )
        for option, name in {**self._texts, "--target": self._target}.items():
            require_columns(option, filter(None, [name]), table.names)
        #: The first line of the table that held no row, if any.
        self.skipped_line = table.skipped_line
        labels = self._target if self._saved.classes else None
        frame = table.to_frame(target=labels, drop=set(table.names) - expected - {self._target})
        X = frame[list(sources.values())].set_axis(list(sources), axis=1)
        self.frame = frame.drop(columns=list(expected))
        for name in self._texts.values():
            self.frame[name] = table.labels(name, verbatim=name == getattr(self._args, "id", None))
        X = _as_in_training(X, metadata)
        self.X: Any = X if self._saved.has_names else X.to_numpy()
        # `_warn_of_unseen` has said so.
        warnings.filterwarnings("ignore", f"Column .* {UNSEEN}")

    def _open(self, sources: dict[str, str]) -> Table:
        metadata = self._metadata
        nominal = [source for name, source in sources.items() if name in metadata["categorical"]]
        options = replace(
            read_options(self._args, nominal),
            missing=frozenset([*self._args.missing, *metadata["missing"]]),
            expected=frozenset(sources.values()),
            verbatim=(),
            training_decimal=metadata.get("decimal"),
        )
        return open_table(self._args.file, options)

    def _sources(self) -> dict[str, str]:
        """For each column that the model needs, its name in the file."""
        names = self._saved.columns
        if self._saved.has_names:
            return {name: name for name in names}
        found = self._open({}).names
        if set(names) <= set(found):
            return {name: name for name in names}
        found = [name for name in found if name not in (self._target, *self._texts.values())]
        if len(found) != len(names):
            raise TableError(
                f"the model was fitted on {len(names)} columns without names, so the file needs "
                f"those and no others, in order, and it has {len(found)}; or name them x0, x1, ..."
            )
        return dict(zip(names, found, strict=True))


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
    # A model from Python was given dates, text and bools as such. One from here was not.
    kinds = metadata.get("kinds", {})
    dates = {str(name): pd.to_datetime(X[name]) for name in X if kinds.get(name) == "date"}
    X = as_features(X.copy()).assign(**dates)
    for name in X.select_dtypes("category").columns.difference(metadata["categorical"]):
        try:
            X[name] = X[name].astype(object).astype(float)
        except ValueError as error:
            raise TableError(
                f"column {name!r} held numbers in training, and now has text ({error}); "
                "correct it, or pass it as --missing if it means no value"
            ) from error
    known = {name: each for name, each in metadata.get("categories", {}).items() if name in X}
    matches = {name: match_values(X[name].dropna().unique(), each) for name, each in known.items()}
    _warn_of_unseen(X, matches)
    for name in (name for name in known if name not in kinds and name in matches):
        spelled = X[name].astype(object)
        X[name] = pd.Categorical(
            spelled.map(matches[name]).where(spelled.isin(matches[name]), spelled)
        )
    for name in X.columns.intersection(list(kinds)):
        values = X[name].astype(object)
        if kinds[name] == "text":
            X[name] = values.mask(values.isin(MISSING.difference(known.get(name, ()))))
        elif kinds[name] == "category":
            X[name] = pd.Categorical(values.map(matches.get(name, {})), known.get(name, ()))
        elif kinds[name] == "boolean":
            values = values.map(matches[name])
            X[name] = values.astype(bool if values.notna().all() else float)
    return X


def _warn_of_unseen(X: pd.DataFrame, matches: dict[str, dict[str, Any]]) -> None:
    masks = {n: X[n].notna() & ~X[n].isin([*MISSING, *found]) for n, found in matches.items()}
    if unseen := {name: mask for name, mask in masks.items() if mask.any()}:
        first = next(iter(unseen))
        warnings.warn(
            f"{np.any(list(unseen.values()), axis=0).sum()} of {len(X)} rows have categories that "
            f"training never saw, such as {X[first][unseen[first]].iloc[0]!r}, in "
            f"{quote_names(list(unseen))}; they count as missing",
            stacklevel=2,
        )
