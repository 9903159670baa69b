"""The items that ants choose among: single columns, and groups of columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from antlearn._data.checks import check_number
from antlearn._search.colonies import subset_bounds
from antlearn._selection.costs import column_costs
from antlearn._selection.lookup import ColumnLookup
from antlearn._types import Array, Floats, Indices


class Partition:
    """Columns divided among items."""

    def __init__(self, owners: Indices, n_items: int = 0) -> None:
        #: The item of each column.
        self.owners = owners
        self.widths = np.bincount(owners, minlength=n_items)
        self._trivial = np.array_equal(owners, np.arange(len(self.widths)))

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
        return np.bincount(self.owners, values, len(self.widths)).astype(float)

    def largest(self, values: Floats) -> Floats:
        largest = np.full(len(self.widths), -np.inf)
        np.maximum.at(largest, self.owners, values)
        return largest


class Items:
    """The options that say which subsets are allowed, resolved."""

    def __init__(
        self,
        n_columns: int,
        names: Array | None,
        *,
        feature_groups: Any,
        keep: Any,
        min_features: int,
        max_features: int | None,
        feature_costs: Any = None,
        max_cost: float | None = None,
    ) -> None:
        lookup = ColumnLookup(n_columns, names)
        self.partition = Partition(_owners(feature_groups, lookup))
        self.widths: list[int] = self.partition.widths.tolist()
        kept = [] if keep is None else lookup.positions("keep", keep)
        self.keep: list[int] = np.unique(self.partition.owners[kept]).tolist()
        self.column_costs = column_costs(feature_costs, lookup)
        self.costs = self.partition.total(self.column_costs)
        self.bounds = subset_bounds(self.widths, self.keep, min_features, max_features)
        self.smallest, *_, self.largest = self.bounds.ladder() * 2
        self.max_cost = None if max_cost is None else check_number("max_cost", max_cost, 0)
        if self.max_cost is not None:
            self.bounds = self.bounds.with_budget(self.costs.tolist(), self.max_cost)
            [longest] = self.tops(np.argsort(self.costs / self.widths), [self.largest])
            self.largest = min(self.largest, self.size(longest) + max(self.widths) - 1)
        #: Whether the user has said how much may be measured.
        self.is_bounded = max_features is not None or max_cost is not None

    def __len__(self) -> int:
        return len(self.widths)

    def size(self, items: Sequence[int]) -> int:
        return sum(map(self.widths.__getitem__, items))

    def tops(self, ranking: Indices, sizes: Sequence[int]) -> list[tuple[int, ...]]:
        """For each size, the allowed subset from the front of a ranking of all items."""
        return [tuple(items) for items in self.bounds.tops(ranking.tolist(), sizes)]


def _owners(groups: Any, lookup: ColumnLookup) -> Indices:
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
