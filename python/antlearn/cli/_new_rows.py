"""Reading a file for a saved model, so that its columns are as they were in training."""

import math
import warnings
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from antlearn._data.columns import match_values
from antlearn._data.schema import UNSEEN, FileSettings, Schema
from antlearn._text import quote_names
from antlearn._types import Array
from antlearn.cli._columns import require_columns, respelled
from antlearn.cli._files import FileTable, ReadOptions, TableError, open_table
from antlearn.cli._files.missing import MISSING
from antlearn.cli._files.numbers import SHOWN_AS_PERCENT
from antlearn.cli._labels import AnyTable, joined, open_labels
from antlearn.cli._reading import as_features, date_columns, merged_codes, read_options
from antlearn.cli._saved import SavedModel

T = TypeVar("T")


class NewRows:
    """The rows of a file, read for a saved model.

    `X` is what the model takes, and `frame` has the other columns that were asked for. `as_written`
    maps options to the columns that they name, which stay text. So does `target`, unless the model
    predicts numbers.
    """

    def __init__(
        self,
        saved: SavedModel,
        args: Namespace,
        as_written: dict[str, str | None],
        target: str | None = None,
    ) -> None:
        self._saved, self._schema, self._args = saved, saved.schema, args
        self._texts = {option: name for option, name in as_written.items() if name is not None}
        self._target, self._transpose = target, args.transpose
        try:
            self._read()
        except TableError as error:
            raise TableError(f"{args.file}: {error}") from error

    def _read(self) -> None:
        if self._saved.settings.transpose and not self._transpose:
            self._transpose = self._is_transposed()
        sources = self._sources()
        table, wanted = self._open(sources), list(sources.values())
        free = [name for name in table.names if name not in (self._target, *self._texts.values())]
        if (found := respelled(wanted, free)) != wanted:
            own, other = next(pair for pair in zip(wanted, found, strict=True) if len({*pair}) > 1)
            warnings.warn(f"the column {other!r} is taken for the model's {own!r}", stacklevel=2)
            table = self._open(sources := dict(zip(sources, found, strict=True)))
        if self._args.labels is None:
            return self._convert(table, sources)
        second = open_labels(self._args, self._options(sources))
        others = [*self._texts.values(), *sources.values()]
        return self._convert(joined(table, second, self._args.id, self._target, others), sources)

    def _is_transposed(self) -> bool:
        """Return whether the first column names the model's columns, as it did in training."""
        with suppress(TableError), warnings.catch_warnings(action="ignore"):
            names = open_table(self._args.file, replace(self._options({}), transpose=True)).names
            return not set(self._schema.names).isdisjoint(respelled(names, self._schema.names))
        return False

    def _convert(self, table: AnyTable, sources: dict[str, str]) -> None:
        settings, expected = self._saved.settings, set(sources.values())
        if absent := [name for name in sources.values() if name not in set(table.names)]:
            raise TableError(
                f"the model needs the columns {quote_names(absent)}, which the file lacks"
            )
        for option, name in {**self._texts, "--target": self._target}.items():
            require_columns(option, filter(None, [name]), table.names)
        require_columns("--missing-in", [name for name, _ in self._args.missing_in], table.names)
        #: The first line of the table that held no row, and the ids of --labels if they repeat.
        self.skipped_line, self.groups = table.skipped_line, table.groups
        table.adopt(self._as_named(settings.value_labels, sources))
        unused = set(table.names) - expected - {self._target}
        frame = table.to_frame(self._target, has_classes=bool(self._saved.classes), drop=unused)
        self._require_same_units(frame, table.signs, sources)
        X = frame[list(sources.values())].set_axis(list(sources), axis=1)
        self.frame = frame.drop(columns=list(expected))
        for name in self._texts.values():
            self.frame[name] = table.as_categories(name, verbatim=name == self._args.id)
        #: Just the columns that the model reads.
        self.used = _as_in_training(X, self._schema, settings)
        self.X: Any = self.used if self._schema.has_names else _widened(self.used, self._schema)
        # `_warn_of_unseen` has already warned of unseen categories, so the model need not.
        warnings.filterwarnings("ignore", f"Column .* {UNSEEN}")

    def _require_same_units(
        self, frame: pd.DataFrame, signs: Mapping[str, str], sources: dict[str, str]
    ) -> None:
        trained, limits = self._as_named(self._saved.settings.signs, sources), self._schema.limits
        largest = (
            {}
            if limits is None
            else dict(zip(sources.values(), np.abs(limits).max(axis=0), strict=True))
        )
        for name in frame.select_dtypes("number").columns.intersection([*signs, *trained]):
            now = signs.get(name, ""), float(frame[name].abs().max())
            before = trained.get(name, ""), largest.get(name, math.nan)
            if now[1] > 0 and not _is_same_unit(now, before):
                raise TableError(
                    f"column {name!r} had {_described(before[0])} in training, and now has "
                    f"{_described(now[0])}, so its unit may differ; write it as that file did"
                )

    def _open(self, sources: dict[str, str]) -> FileTable:
        return open_table(self._args.file, self._options(sources))

    def _options(self, sources: dict[str, str]) -> ReadOptions:
        """Return the command's options, together with those that the model was trained with."""
        settings, categorical = self._saved.settings, _categorical(self._schema)
        given = read_options(self._args, [sources[name] for name in categorical if name in sources])
        saved = self._as_named(settings.missing_in, sources)
        others = {*categorical, *_dates(self._schema, settings)}
        return replace(
            given,
            transpose=self._transpose,
            missing=[*given.missing, *settings.missing],
            missing_in=merged_codes(saved, given.missing_in),
            below_limit=given.below_limit or settings.below_limit,
            expected=frozenset(sources.values()),
            wanted=self._wanted(sources),
            numeric={source for name, source in sources.items() if name not in others},
            training_decimal=settings.decimal,
            version_3_missing=settings.version_3_missing,
        )

    def _wanted(self, sources: dict[str, str]) -> list[str] | None:
        """Return the only columns to read of a large file, if they are known by their names."""
        coded = [name for name, _ in self._args.missing_in]
        others = filter(None, [self._target, self._args.id, *self._texts.values(), *coded])
        return [*sources.values(), *others] if sources and not self._transpose else None

    def _as_named(self, by_column: Mapping[str, T], sources: dict[str, str]) -> dict[str, T]:
        """Return what training noted of some columns, by the names that they have in this file."""
        names = sources | {self._saved.settings.target: self._target or ""}
        if event := self._saved.settings.event:
            names[event["column"]] = self._texts.get("--event", "")
        return {names.get(name, name): value for name, value in by_column.items()}

    def _sources(self) -> dict[str, str]:
        """Map each column that the model needs to its name in the file."""
        schema = self._schema
        own = {name: name for name in schema.names}
        if schema.has_names:
            return own
        found = self._open({}).names
        if {f"x{at}" for at in range(schema.n_columns)} <= set(found):
            return own
        found = [name for name in found if name not in (self._target, *self._texts.values())]
        if len(found) != schema.n_columns:
            raise TableError(
                f"the model was fitted on {schema.n_columns} columns without names, so the file "
                f"needs those and no others, in order, and it has {len(found)}; or name them x0, "
                "x1, ..."
            )
        return {name: found[at] for name, at in zip(schema.names, schema.positions, strict=True)}


def _categorical(schema: Schema) -> list[str]:
    """Return the names of the columns whose cells stay text, whatever they look like."""
    return [schema.names[at] for at, kind in schema.kinds.items() if kind not in ("date", "other")]


def _dates(schema: Schema, settings: FileSettings) -> set[str]:
    """Return the names of the columns that held dates, in the training file or in the frame."""
    return {*settings.dates, *(schema.names[at] for at, k in schema.kinds.items() if k == "date")}


def _is_same_unit(*columns: tuple[str, float]) -> bool:
    """Return whether two columns can be compared, given each one's sign and largest value."""
    largest = dict(columns)
    if largest.keys() == {SHOWN_AS_PERCENT, ""}:
        # What a workbook shows as 12% is often saved as 0.12, and never as 12.
        return not largest[""] > max(1.5, 5 * largest[SHOWN_AS_PERCENT])
    # Beside a written 12%, a bare number may be 12 or 0.12.
    has_bare_amount = "" in largest and "%" not in largest
    return len(largest) == 1 or has_bare_amount or largest.keys() == {SHOWN_AS_PERCENT, "%"}


def _described(sign: str) -> str:
    return "percentages" if "%" in sign else f"the sign {sign}" if sign else "bare numbers"


def _widened(X: pd.DataFrame, schema: Schema) -> Array:
    """Put the columns in their places in an array, with zeros in those that no model reads."""
    values = X.to_numpy()
    wide = np.zeros((len(X), schema.n_columns), dtype=values.dtype)
    wide[:, schema.positions] = values
    return wide


def _as_in_training(X: pd.DataFrame, schema: Schema, settings: FileSettings) -> pd.DataFrame:
    """Give the columns of a file the types that they had when the model was fitted."""
    kinds = {schema.names[at]: kind for at, kind in schema.kinds.items()}
    as_dates = [name for name, kind in kinds.items() if kind == "date"]
    _require_dates(X, _dates(schema, settings))
    X = as_features(X.copy()).assign(**{name: pd.to_datetime(X[name]) for name in as_dates})
    for name in X.select_dtypes("category").columns.difference(_categorical(schema)):
        try:
            X[name] = X[name].astype(object).astype(float)
        except ValueError as error:
            raise TableError(
                f"column {name!r} held numbers in training, and now has text ({error}); "
                "correct it, or pass it as --missing if it means no value"
            ) from error
    known = {schema.names[at]: each for at, each in schema.categories.items()}
    known |= {name: [False, True] for name, kind in kinds.items() if kind == "boolean"}
    matches = {name: match_values(X[name].dropna().unique(), each) for name, each in known.items()}
    unused = {schema.names[at]: each for at, each in schema.unused.items()}
    seen = {
        name: [text for text, value in found.items() if value not in unused.get(name, ())]
        for name, found in matches.items()
    }
    _warn_of_unseen(X, seen)
    for name, kind in kinds.items():
        values = X[name].astype(object)
        if kind == "text":
            X[name] = values.mask(values.isin(MISSING.difference(known.get(name, ()))))
        elif kind == "category" and name in known:
            X[name] = pd.Categorical(values.map(matches[name]), known[name])
        elif kind == "boolean":
            values = values.map(matches[name])
            X[name] = values.astype(bool if values.notna().all() else float)
    return X


def _require_dates(X: pd.DataFrame, dates: set[str]) -> None:
    """Refuse a number for a date, or the reverse. A spreadsheet counts days from another day."""
    for name in sorted({*date_columns(X)} ^ dates):
        if name in X and X[name].notna().any():
            raise TableError(
                f"column {name!r} held {'dates' if name in dates else 'numbers'} in training, and "
                "now does not; write its values as the training file did"
            )


def _warn_of_unseen(X: pd.DataFrame, seen: dict[str, list[str]]) -> None:
    masks = {n: X[n].notna() & ~X[n].isin([*MISSING, *found]) for n, found in seen.items()}
    if unseen := {name: mask for name, mask in masks.items() if mask.any()}:
        first = next(iter(unseen))
        warnings.warn(
            f"{np.any(list(unseen.values()), axis=0).sum()} of {len(X)} rows have categories that "
            f"training never saw, such as {X[first][unseen[first]].iloc[0]!r}, in "
            f"{quote_names(list(unseen))}; they count as missing",
            stacklevel=2,
        )
