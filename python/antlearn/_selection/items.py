"""The items that ants choose among: single columns, and groups of columns."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from antlearn._colony.colonies import subset_bounds
from antlearn._data.types import Array, Floats, Indices


class Partition:
    """Columns divided among items."""

    def __init__(self, owners: Indices) -> None:
        #: The item of each column.
        self.owners = owners
        self.widths = np.bincount(owners)
        self._trivial = np.array_equal(owners, np.arange(len(owners)))

    def columns(self, items: Sequence[int]) -> tuple[int, ...]:
        if self._trivial:
            return tuple(items)
        chosen = np.zeros(len(self.widths), dtype=bool)
        chosen[list(items)] = True
        return tuple(np.flatnonzero(chosen[self.owners]).tolist())

    def item_weights(self, columns: Sequence[int], weights: Sequence[float]) -> Sequence[float]:
        """Sum the weights of some columns for each of their items, in ascending order."""
        if self._trivial:
            return weights
        _, position = np.unique(self.owners[list(columns)], return_inverse=True)
        return list(np.bincount(position, weights).tolist())

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.owners, values).astype(float)

    def largest(self, values: Floats) -> Floats:
        largest = np.full(len(self.widths), -np.inf)
        np.maximum.at(largest, self.owners, values)
        return largest


class Items:
    """The options `feature_groups`, `keep`, `min_features` and `max_features`, resolved."""

    def __init__(
        self,
        n_columns: int,
        names: Array | None,
        *,
        feature_groups: Any,
        keep: Any,
        min_features: int,
        max_features: int | None,
    ) -> None:
        lookup = _Lookup(n_columns, names)
        self.partition = Partition(_owners(feature_groups, lookup))
        self.widths: list[int] = self.partition.widths.tolist()
        kept = [] if keep is None else lookup.positions("keep", keep)
        self.keep: list[int] = np.unique(self.partition.owners[kept]).tolist()
        self.min_features = min_features
        self.max_features = max_features
        self._bounds = subset_bounds(self.widths, self.keep, min_features, max_features)
        smallest, *_, largest = self._bounds.ladder() * 2
        #: Sizes worth comparing, up to the largest allowed. They thin out as they grow.
        self.ladder = [smallest]
        while (size := self.ladder[-1]) < largest:
            self.ladder.append(
                min(largest, max(size + 1, round(size * (1.35 if size < 60 else 2))))
            )

    def __len__(self) -> int:
        return len(self.widths)

    def size(self, items: Sequence[int]) -> int:
        return sum(map(self.widths.__getitem__, items))

    def tops(self, ranking: Indices, sizes: Sequence[int]) -> list[tuple[int, ...]]:
        """For each size, the allowed subset from the front of a ranking of all items."""
        return [tuple(items) for items in self._bounds.tops(ranking.tolist(), sizes)]


class _Lookup:
    """Finds columns by index or name."""

    def __init__(self, n_columns: int, names: Array | None) -> None:
        self.n_columns = n_columns
        self._named = {name: at for at, name in enumerate(() if names is None else names)}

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


def _owners(groups: Any, lookup: _Lookup) -> Indices:
    """Number the items by their first columns."""
    leader = np.arange(lookup.n_columns)
    grouped: set[int] = set()
    if not isinstance(groups, Iterable | None):
        raise TypeError(f"feature_groups={groups!r} must be a list of lists of columns")
    for group in (
        groups.values() if isinstance(groups, Mapping) else () if groups is None else groups
    ):
        columns = set(lookup.positions("each of feature_groups", group))
        if shared := columns & grouped:
            raise ValueError(f"column {min(shared)} is in two feature_groups: merge them")
        grouped |= columns
        leader[list(columns)] = min(columns, default=0)
    return np.unique(leader, return_inverse=True)[1]
