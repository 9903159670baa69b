"""A target in a second file, which --labels names and --id joins to the table."""

import warnings
from argparse import Namespace
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import spelling
from antlearn._text import quote_names
from antlearn._types import Array
from antlearn.cli._columns import require_columns
from antlearn.cli._files import FileTable, ReadOptions, TableError, open_table


class JoinedTable:
    """The rows of a table that the file of --labels has too, with some columns of that file."""

    def __init__(self, table: FileTable, second: FileTable, taken: list[str], ids: Array) -> None:
        self._table, self._second, self._taken = table, second, taken
        self.names, self.skipped_line, self.n_file_rows = [*table.names, *taken], None, None
        #: The ids, if any repeats. Such rows share their label, so they are not independent.
        self.groups = ids if len(set(ids)) < len(ids) else None

    @property
    def decimal(self) -> str:
        return self._table.decimal

    @property
    def signs(self) -> dict[str, str]:
        return self._table.signs | self._of_taken(self._second.signs)

    @property
    def value_labels(self) -> dict[str, dict[str, str]]:
        return self._table.value_labels | self._of_taken(self._second.value_labels)

    @property
    def own_codes(self) -> dict[str, list[str]]:
        return self._table.own_codes | self._of_taken(self._second.own_codes)

    def is_nominal(self, name: str) -> bool:
        return self._file_of(name).is_nominal(name)

    def as_categories(self, name: str, *, verbatim: bool = False) -> "pd.Series[Any]":
        return self._file_of(name).as_categories(name, verbatim=verbatim)

    def adopt(self, value_labels: Mapping[str, Mapping[str, str]]) -> None:
        self._table.adopt(value_labels)
        self._second.adopt(value_labels)

    def to_frame(
        self, target: str | None, *, has_classes: bool, drop: Collection[str]
    ) -> pd.DataFrame:
        """Convert each file by its own decimal mark."""
        unused = {*drop, *set(self._second.names).difference(self._taken)}
        frame = self._table.to_frame(drop=drop)
        return frame.join(self._second.to_frame(target, has_classes=has_classes, drop=unused))

    def _file_of(self, name: str) -> FileTable:
        return self._second if name in self._taken else self._table

    def _of_taken(self, by_column: dict[str, Any]) -> dict[str, Any]:
        return {name: by_column[name] for name in self._taken if name in by_column}


AnyTable = FileTable | JoinedTable


def open_labels(args: Namespace, options: ReadOptions) -> FileTable:
    """Open the file of --labels. The options about the layout of FILE are not for it."""
    sheet = None if args.file.suffix.lower() in (".xlsx", ".xlsm", ".xpt") else options.sheet
    own = replace(options, delimiter=None, decimal=None, header_line=None, transpose=False)
    try:
        second = open_table(args.labels, replace(own, sheet=sheet, training_decimal=None))
    except TableError as error:
        raise TableError(
            f"--labels {args.labels}: {error} (options of layout are for FILE, so if one does not "
            "help, save the labels as a plain CSV)"
        ) from error
    if args.id is None:
        names = quote_names(second.names)
        raise TableError(f"--labels needs the column of ids; pass --id, with one of {names}")
    require_columns("--id", [args.id], second.names, "the file of --labels")
    return second


def joined(
    table: FileTable, second: FileTable, key: str, target: str | None, others: Iterable[str | None]
) -> JoinedTable:
    """Join the target to the table, and those of the `others` that only the second file has.

    No further column is taken, since it may be another form of the outcome.
    """
    if key not in table.names:
        raise TableError(
            f"--id {key!r} is not a column of the data; give it that name in both files, or pass "
            "--transpose if the samples are in columns"
        )
    require_columns("--target", filter(None, [target]), second.names, "the file of --labels")
    if target in table.names:
        raise TableError(f"both files have the target {target!r}; remove one, or omit --labels")
    lacking = set(second.names).difference(table.names)
    taken = list(dict.fromkeys(name for name in (target, *others) if name and name in lacking))
    own, known = _ids(table, key), _ids(second, key)
    cells = zip(known, *(second.as_categories(name).cat.codes for name in taken), strict=True)
    distinct = pd.Index([row[0] for row in set(cells) if row[0]])
    if twice := sorted(set(distinct[distinct.duplicated()])):
        raise TableError(f"--labels gives {quote_names(twice)} different labels; keep one of each")
    places = {name: at for at, name in enumerate(known) if name}
    rows = np.array([places.get(name, -1) for name in own])
    if (rows < 0).all():
        raise TableError(
            f"none of its ids, such as {quote_names(own, 3)}, is among those of --labels, such as "
            f"{quote_names(known, 3)}; write them alike"
        )
    if unlabelled := [name for name in own if name not in places]:
        warnings.warn(
            f"left out {len(unlabelled)} of {len(own)} rows whose id is not in --labels: "
            f"{quote_names(unlabelled)}",
            stacklevel=2,
        )
    if spare := sorted(places.keys() - set(own)):
        warnings.warn(
            f"{len(spare)} ids of --labels are not in the table: {quote_names(spare)}", stacklevel=2
        )
    kept = np.flatnonzero(rows >= 0)
    return JoinedTable(table.take(kept), second.take(rows[kept]), taken, rows[kept])


def _ids(table: FileTable, key: str) -> list[str]:
    return [spelling(each.strip()) for each in table.as_categories(key, verbatim=True)]
