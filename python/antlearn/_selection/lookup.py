"""Columns as options give them: by index or by name."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from antlearn._types import Array


class ColumnLookup:
    """Finds columns by index or name."""

    def __init__(self, n_columns: int, names: Array | None) -> None:
        self.n_columns = n_columns
        self._names = names
        self._named = {name: at for at, name in enumerate(() if names is None else names)}

    def name(self, position: int) -> str | int:
        return position if self._names is None else str(self._names[position])

    def positions(self, option: str, columns: Any) -> list[int]:
        if isinstance(columns, str) or not isinstance(columns, Iterable):
            raise TypeError(f"{option} needs a list of columns, got {columns!r}")
        return [self._position(option, column) for column in columns]

    def _position(self, option: str, column: Any) -> int:
        if isinstance(column, str):
            if column not in self._named:
                why = "is not a column of X" if self._named else "is a name, and X has no names"
                raise ValueError(f"{option} holds {column!r}, which {why}")
            return self._named[column]
        if isinstance(column, bool) or not isinstance(column, Integral):
            raise TypeError(f"{option} holds {column!r}: give columns by index or name")
        if not -self.n_columns <= int(column) < self.n_columns:
            raise ValueError(f"{option} holds {column}, and X has {self.n_columns} columns")
        return int(column) % self.n_columns
