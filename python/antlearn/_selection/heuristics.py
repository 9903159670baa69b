"""What the ants believe of each item before any model is fitted, and what it costs to include."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from antlearn import _native
from antlearn._data.checks import check_choice
from antlearn._data.inputs import is_sparse, take_rows
from antlearn._data.target import Target
from antlearn._search.executor import count_threads
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.items import Items, Subset
from antlearn._types import Floats, Indices, Mask, Table

#: ReliefF's usual number of neighbours.
_NEIGHBOURS = 10
#: ReliefF takes fewer anchors where it would otherwise compare more pairs of cells than this.
_RELIEF_WORK = 4e9
#: The least belief in an item, relative to the best, so that every item can be tried.
_FLOOR = 1e-3


class Heuristic:
    """Computes the option `heuristic` on any rows.

    `encode` gives X as standardised numbers. It is called only if the option needs them, so it
    should cache its result.
    """

    def __init__(
        self,
        option: Any,
        X: Table,
        target: Target,
        items: Items,
        n_jobs: int | None,
        encode: Callable[[], EncodedTable],
    ) -> None:
        self._option = option
        self._X = X
        self._target = target
        self._items = items
        self._encode = encode
        self._n_threads = count_threads(n_jobs)
        if not isinstance(option, str):
            return
        check_choice("heuristic", option, ("auto", "f_score", "relief"))
        if is_sparse(X):
            if option == "relief":
                raise ValueError("heuristic='relief' needs dense X: use 'f_score'")
            self._option, self._numbers, self._encoded = "f_score", X, items.partition
        else:
            encoded = self._encode()
            self._numbers, self._encoded = encoded.numbers, encoded.partition

    def __call__(self, rows: Indices) -> Floats:
        """Return the belief in each item, learned from these rows alone."""
        if self._option is None:
            return np.ones(len(self._items))
        if not isinstance(self._option, str):
            return self._given(rows)
        target = self._target.take(rows)
        if self._option == "relief":
            return np.maximum(self._relief(rows, target), _FLOOR)
        alone = _relative(self._encoded.largest(f_score(self._numbers[rows], target)))
        if self._option == "f_score":
            return np.maximum(alone, _FLOOR)
        alone = np.sqrt(alone)
        # Among many noise columns no row is near another. So a second pass measures distance
        # mostly along the columns that the first believed in.
        first = (alone + self._relief(rows, target)) / 2
        second = (alone + self._relief(rows, target, first**2)) / 2
        return np.maximum(second * self._encode().is_original, _FLOOR)

    def _relief(self, rows: Indices, target: Target, focus: Floats | None = None) -> Floats:
        X, classes = self._numbers, target.task.bins(target.y)
        owners = self._encoded.owners
        scales = np.ones(len(owners)) if focus is None else np.maximum(focus, _FLOOR**2)[owners]
        n_anchors = max(64, int(_RELIEF_WORK / (len(rows) * max(X.shape[1], 64))))
        weights = _native.relief(
            X, scales, rows.tolist(), classes.tolist(), _NEIGHBOURS, n_anchors, self._n_threads
        )
        return _relative(self._encoded.total(weights))

    def _given(self, rows: Indices) -> Floats:
        values = self._option
        if callable(values):
            values = values(take_rows(self._X, rows), self._target.y[rows])
            # scikit-learn's score functions give p-values too.
            values = values[0] if isinstance(values, tuple) else values
        values = np.asarray(values, dtype=float)
        partition = self._items.partition
        if values.shape != partition.owners.shape:
            raise ValueError(
                f"heuristic has shape {values.shape}, and X has {len(partition.owners)} columns"
            )
        if (bad := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))).size:
            raise ValueError(
                f"heuristic is {values[bad[0]]} for column {bad[0]}: "
                "it must be finite and not negative"
            )
        return partition.largest(values)


def f_score(X: Table, target: Target) -> Floats:
    """Return each column's spread that the classes, or a line in y, explain, over the rest."""
    if is_sparse(X):
        X = sparse.csr_array(X, dtype=float, copy=True)
        X.data[np.isnan(X.data)] = 0.0
    squares = (X * X).sum(axis=0) if is_sparse(X) else np.einsum("ij,ij->j", X, X)
    between = target.task.explained_squares(X, target.y)
    total = squares - X.sum(axis=0) ** 2 / len(target.y)
    # A copy of y has no spread within the classes, and must not dwarf all other columns.
    within = np.maximum(total - between, 0.01 * total)
    return np.asarray(
        np.divide(between, within, out=np.zeros(len(total)), where=total > 1e-12 * squares)
    )


def _relative(values: Floats) -> Floats:
    return np.maximum(values, 0) / max(values.max(), np.finfo(float).tiny)


def is_users_own(heuristic: Any) -> bool:
    """Return whether the option holds the user's values or function, and not one of our names."""
    return not isinstance(heuristic, str | None)


class Prior:
    """What one colony believes of each item before it starts, and each item's price in nats."""

    def __init__(self, heuristic: Floats, items: Items, is_copy: Mask) -> None:
        self._items = items
        self._widths = np.array(items.widths)
        #: Whether the ants are offered each item.
        self.is_offered = np.zeros(len(items), dtype=bool)
        self.is_offered[self.addable(tuple(items.keep), np.flatnonzero(~is_copy))] = True
        self.is_offered[items.keep] = True
        #: The heuristic, scaled so that its largest value is 1.
        self.belief: Floats = heuristic / heuristic.max() if heuristic.any() else heuristic + 1
        merit = np.where(self.is_offered, self.belief, -1.0)
        self.ranking = rank(merit)
        #: The nats that each item must gain to be worth including.
        self.prices: Floats = constants.RANK_PRICE * np.log(rankdata(-merit))
        if items.is_bounded:
            # The columns are paid for, so only an item's place among the others counts.
            self.prices -= constants.RANK_PRICE * np.log(self.is_offered.sum())
        #: What to divide the items' gains by: 1, and under a budget also their costs.
        self.units: list[Floats] = [np.ones(len(items))]
        if items.max_cost:
            self.units.append(np.maximum(items.costs / items.max_cost, 1e-3))
        self._prices: list[float] = self.prices.tolist()

    def price(self, subset: Subset) -> float:
        return sum(map(self._prices.__getitem__, subset))

    def best_subsets(self, subsets: Sequence[Subset], losses: Floats) -> list[Subset]:
        """Sort subsets by their losses in nats, once each has paid for its items."""
        prices = [self.price(each) for each in subsets]
        return [subsets[at] for at in rank(-losses - prices)]

    def best_items(self, offered: Indices, gains: Floats) -> Indices:
        """Sort items by their gains. Under a budget, a high gain for the cost will do too."""
        places = [np.argsort(rank(gains / units[offered])) for units in self.units]
        return offered[rank(-np.min(places, axis=0))]

    def addable(self, subset: Subset, offered: Indices) -> Indices:
        """Return the offered items that the subset lacks, and has the room and the budget for."""
        items = self._items
        fits = self._widths[offered] <= items.largest - items.size(subset)
        if items.max_cost is not None:
            left = items.max_cost * (1 + 1e-12) - items.costs[list(subset)].sum()
            fits &= items.costs[offered] <= left
        return offered[fits & ~np.isin(offered, subset)]


def rank(values: Floats) -> Indices:
    """Return the positions of the values, from the largest value to the smallest."""
    return np.argsort(-values, kind="stable")


def joined(*orders: Indices) -> Indices:
    """Concatenate some orders of items, keeping each item only where it first appears."""
    items = np.concatenate(orders)
    return items[np.sort(np.unique(items, return_index=True)[1])]
