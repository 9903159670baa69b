"""What is believed of each item before the search, and what it costs to include."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from antlearn._selection import constants
from antlearn._selection.items import Items, Subset
from antlearn._types import Floats, Indices, Mask


class Prior:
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
        """Those of the offered items that the subset lacks, and has the room and the means for."""
        items = self._items
        fits = self._widths[offered] <= items.largest - items.size(subset)
        if items.max_cost is not None:
            left = items.max_cost * (1 + 1e-12) - items.costs[list(subset)].sum()
            fits &= items.costs[offered] <= left
        return offered[fits & ~np.isin(offered, subset)]


def rank(values: Floats) -> Indices:
    """The positions of the values, from the largest to the smallest."""
    return np.argsort(-values, kind="stable")


def joined(*orders: Indices) -> Indices:
    """One order after another, with each item only where it first stands."""
    items = np.concatenate(orders)
    return items[np.sort(np.unique(items, return_index=True)[1])]
