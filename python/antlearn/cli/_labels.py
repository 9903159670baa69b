"""A target in a second file, which --labels names and --id joins to the table."""

import warnings
from argparse import Namespace
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import spelling
from antlearn._text import quote_names
from antlearn.cli._columns import require_columns
from antlearn.cli._files import FileTable, ReadOptions, TableError, open_table


class JoinedTable:
    """The rows of a table that have labels, with some columns of the file of labels."""

    def __init__(self, table: FileTable, labels: FileTable, taken: list[str]) -> None:
        self._table, self._labels, self._taken = table, labels, taken
        self.names = [*table.names, *taken]
        self.first_column, self.skipped_line = table.first_column, None

    @property
    def decimal(self) -> str:
        return self._table.decimal

    @property
    def signs(self) -> dict[str, str]:
        return self._table.signs | {n: s for n, s in self._labels.signs.items() if n in self._taken}

    def is_nominal(self, name: str) -> bool:
        return self._file_of(name).is_nominal(name)

    def labels(self, name: str, *, verbatim: bool = False) -> "pd.Series[Any]":
        return self._file_of(name).labels(name, verbatim=verbatim)

    def to_frame(self, *, drop: Collection[str] = (), **roles: str | None) -> pd.DataFrame:
        """Convert each file by its own decimal mark."""
        unused = {*drop, *set(self._labels.names).difference(self._taken)}
        own = self._table.to_frame(drop=drop, **roles)
        return own.join(self._labels.to_frame(drop=unused, **roles))

    def _file_of(self, name: str) -> FileTable:
        return self._labels if name in self._taken else self._table


AnyTable = FileTable | JoinedTable


def open_labels(args: Namespace, options: ReadOptions) -> FileTable:
    """Open the file of --labels. The options about the layout of FILE are not for it."""
    own = replace(options, delimiter=None, header_line=None, sheet=None, transpose=False)
    try:
        labels = open_table(args.labels, replace(own, expected=(), training_decimal=None))
        if args.id is None:
            raise TableError(
                f"pass --id, to name the column of ids among {quote_names(labels.names)}"
            )
        require_columns("--id", [args.id], labels.names)
    except TableError as error:
        raise TableError(f"--labels {args.labels}: {error}") from error
    return labels


def joined(
    table: FileTable, labels: FileTable, key: str, target: str, others: Iterable[str | None]
) -> JoinedTable:
    """Join the target to the table, and those of the `others` that only the labels have.

    No further column of the labels is taken, since it may be another form of the outcome.
    """
    if key not in table.names:
        raise TableError(
            f"--id {key!r} is not a column of the data; give it that name in both files, or pass "
            "--transpose if the samples are in columns"
        )
    require_columns("--target", [target], labels.names, "the file of --labels")
    if target in table.names:
        raise TableError(f"both files have the target {target!r}; remove one, or omit --labels")
    lacking = set(labels.names).difference(table.names)
    taken = list(dict.fromkeys(name for name in (target, *others) if name and name in lacking))
    own, known = _ids(table, key), _ids(labels, key)
    distinct = pd.DataFrame({name: labels.labels(name) for name in taken}).set_index(known)
    distinct = distinct[known != ""].reset_index().drop_duplicates()
    if twice := distinct[key][distinct[key].duplicated()].tolist():
        raise TableError(f"--labels gives {quote_names(twice)} different labels; keep one of each")
    first = {name: at for at, name in reversed(list(enumerate(known))) if name}
    rows = np.array([first.get(name, -1) for name in own])
    if (rows < 0).all():
        raise TableError(
            f"none of its ids, such as {quote_names(list(own), 3)}, is among those of --labels, "
            f"such as {quote_names(list(known), 3)}; write them alike"
        )
    if unlabelled := own[rows < 0].tolist():
        warnings.warn(
            f"left out {len(unlabelled)} of {len(own)} rows whose id is not in --labels: "
            f"{quote_names(unlabelled)}",
            stacklevel=2,
        )
    if spare := known.difference([*own, ""], sort=False).tolist():
        warnings.warn(
            f"{len(spare)} ids of --labels are not in the table: {quote_names(spare)}", stacklevel=2
        )
    return JoinedTable(table.take(np.flatnonzero(rows >= 0)), labels.take(rows[rows >= 0]), taken)


def _ids(table: FileTable, key: str) -> Any:
    return pd.Index([spelling(each.strip()) for each in table.labels(key, verbatim=True)], name=key)
