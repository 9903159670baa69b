"""The items that ants choose among, which are columns or groups of them, and their bounds."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from antlearn._data.checks import check_number
from antlearn._search.colonies import subset_bounds
from antlearn._selection import constants
from antlearn._types import Array, Floats, Indices, Mask

#: Some items, ascending.
Subset = tuple[int, ...]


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
        return tuple(sorted(chain.from_iterable(map(self._columns.__getitem__, items))))

    @cached_property
    def _columns(self) -> list[list[int]]:
        order, ends = np.argsort(self.owners, kind="stable").tolist(), self.widths.cumsum().tolist()
        return [order[start:end] for start, end in pairwise([0, *ends])]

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


class Screened(NamedTuple):
    """What a screen left of a very wide table."""

    #: The columns that some colony may choose, ascending, and how many of them each may.
    columns: Indices
    n_each: int


class Items:
    """The items of a search, and the resolved options that say which subsets are allowed."""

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
        is_constant: Mask | None = None,
        needed: Sequence[int] = (),
        screened: Screened | None = None,
    ) -> None:
        #: Makes the same items with other `needed` or `screened` columns.
        self.but = partial(
            Items,
            n_columns,
            names,
            feature_groups=feature_groups,
            keep=keep,
            min_features=min_features,
            max_features=max_features,
            feature_costs=feature_costs,
            max_cost=max_cost,
            is_constant=is_constant,
            needed=needed,
            screened=screened,
        )
        lookup = ColumnLookup(n_columns, names)
        varies = np.ones(n_columns) if is_constant is None else (~is_constant).astype(float)
        self.column_costs = column_costs(feature_costs, lookup)
        owners, most = _owners(feature_groups, lookup), max_features
        #: The columns that may be chosen, or None if all may.
        self.searched = None if screened is None else screened.columns
        if screened:
            # All others make one item, which no subset can hold.
            is_left_out = np.isin(np.arange(n_columns), screened.columns, invert=True)
            owners = np.unique(np.where(is_left_out, n_columns, owners), return_inverse=True)[1]
            varies[is_left_out], most = 0, most or screened.n_each
        #: The columns that one colony may choose among: all, or those of its shortlist.
        self.n_usable = screened.n_each if screened else n_columns
        self.partition = Partition(owners)
        self.widths: list[int] = self.partition.widths.tolist()
        kept = [] if keep is None else lookup.positions("keep", keep)
        #: The items of the option `keep`, and those that every subset has, with the `needed` ones.
        self.kept_by_user: list[int] = np.unique(self.partition.owners[kept]).tolist()
        self.keep: list[int] = np.unique(self.partition.owners[[*kept, *needed]]).tolist()
        self.costs = self.partition.total(self.column_costs)
        self.bounds = subset_bounds(self.widths, self.keep, min_features, most)
        sizes = self.bounds.ladder()
        self.smallest, self.largest = sizes[0], sizes[-1]
        self.max_cost = None if max_cost is None else check_number("max_cost", max_cost, 0)
        if self.max_cost is not None:
            self.bounds = self.bounds.with_budget(self.costs.tolist(), self.max_cost)
            [longest] = self.tops(np.argsort(self.costs / self.widths), [self.largest])
            self.largest = min(self.largest, self.size(longest) + max(self.widths) - 1)
        #: Whether the user has bounded the number of columns or their cost.
        self.is_bounded = max_features is not None or max_cost is not None
        self.max_features = max_features
        self.is_constant = self.partition.total(varies) == 0
        self._constants = set(np.flatnonzero(self.is_constant).tolist()) - {*self.keep}
        #: Whether some columns cost more than others.
        self.has_costs = bool(np.ptp(self.column_costs) > 0)

    def __len__(self) -> int:
        return len(self.widths)

    def size(self, items: Sequence[int]) -> int:
        return sum(map(self.widths.__getitem__, items))

    def affordable(self, columns: list[int]) -> list[int]:
        """Return the first columns, as far as they take at most half of what `keep` leaves free."""
        free_size = self.largest - self.size(self.keep)
        free_cost = np.inf if self.max_cost is None else self.max_cost - self.costs[self.keep].sum()
        found: list[int] = []
        for column in columns:
            own = [*{*self.partition.owners[[*found, column]].tolist()} - {*self.keep}]
            is_small = self.size(own) <= free_size / 2 or self.max_features is None
            if is_small and self.costs[own].sum() <= free_cost / 2:
                found.append(column)
        return found

    def without_constants(self, items: Subset) -> Subset:
        """Drop the items that have one value in all rows, as far as the subset stays big enough."""
        spare, dropped = self.size(items) - self.smallest, set()
        for item in sorted(self._constants.intersection(items)):
            if self.widths[item] <= spare:
                spare -= self.widths[item]
                dropped.add(item)
        return tuple(each for each in items if each not in dropped)

    def tops(self, ranking: Indices, sizes: Sequence[int]) -> list[tuple[int, ...]]:
        """Return, for each size, the allowed subset from the front of a ranking of all items."""
        return [tuple(items) for items in self.bounds.tops(ranking.tolist(), sizes)]

    def front_within(self, ranking: Indices, size: int) -> Subset:
        """Return the same for one size, but pass over any group that would make it too large."""
        [front] = self.tops(ranking, [size])
        if self.size(front) <= size:
            return front
        room, fitting = size - self.size(self.keep), []
        for item in ranking.tolist():
            if item not in self.keep and self.widths[item] <= room:
                fitting.append(item)
                room -= self.widths[item]
        if room:
            return front
        return self.tops(np.r_[fitting, ranking[~np.isin(ranking, fitting)]].astype(int), [size])[0]


def _owners(groups: Any, lookup: ColumnLookup) -> Indices:
    """Return the item of each column. Items are numbered in the order of their first columns."""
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


def column_costs(given: Any, lookup: ColumnLookup) -> Floats:
    """Return the cost of each input column. A column that a mapping does not name costs 1."""
    costs = np.ones(lookup.n_columns)
    if given is None:
        return costs
    if isinstance(given, Mapping | pd.Series):
        columns, values = list(given.keys()), [value for _, value in given.items()]
    elif np.ndim(given) == 1 and len(given) == lookup.n_columns:
        columns, values = list(range(lookup.n_columns)), list(given)
    else:
        raise ValueError(
            f"feature_costs has shape {np.shape(given)}: give a dict from column to cost, or one "
            f"cost for each of the {lookup.n_columns} columns"
        )
    positions = lookup.positions("feature_costs", columns)
    for at, value in zip(positions, values, strict=True):
        if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
            shown = value.item() if isinstance(value, np.generic) else value
            raise ValueError(
                f"feature_costs gives column {lookup.name(at)!r} the cost {shown!r}: "
                "a cost must be a finite number, and not negative"
            )
    if len(set(positions)) < len(positions):
        repeated = lookup.name(int(np.bincount(positions).argmax()))
        raise ValueError(f"feature_costs gives column {repeated!r} more than one cost")
    costs[positions] = values
    return costs


def compared_sizes(items: Items) -> list[int]:
    """Return sizes from the smallest allowed to the largest, which thin out as they grow."""
    ends_soon = items.is_bounded and items.largest <= constants.REACH
    sizes = [items.smallest]
    while (size := sizes[-1]) < items.largest:
        is_dense = ends_soon or size < constants.SMALL_SUBSET
        following = size + 1 if is_dense else round(size**constants.SIZE_POWER)
        sizes.append(min(items.largest, following))
    return sizes


def searched_sizes(items: Items) -> list[int]:
    """Return those of the compared sizes that are small enough for the ants."""
    return [size for size in compared_sizes(items) if size <= items.smallest + constants.REACH]


def starting_size(items: Items) -> int:
    """Return the size at which starts are compared: the largest within a bound, or a small one."""
    sizes = searched_sizes(items)
    if items.is_bounded:
        return sizes[-1]
    return min(sizes, key=lambda each: abs(each - constants.SMALL_SUBSET))
