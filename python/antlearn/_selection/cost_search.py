"""With `feature_costs`: the best subset within each of a ladder of budgets.

The ants keep the best subset of each size, which may be dear. From theirs and from the cheapest, a
local search adds, swaps and drops items, and keeps whatever is the best within some budget. This is
Pareto optimisation for subset selection (Qian et al., 2017), guided by the ants' visibility.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from antlearn._search.candidate import Candidate, LossEvaluation
from antlearn._search.recorder import Recorder
from antlearn._selection.heuristics import joined
from antlearn._selection.items import Items, Subset, searched_sizes
from antlearn._selection.proposer import Proposer
from antlearn._types import Floats, Indices

#: benches/decisions.py measures these against a fit for each budget.
#: Each budget is this many times the last, unless that would make too many.
_RATIO, _MOST_BUDGETS = 1.2, 40
#: So many different costs of single items are each a budget too.
_FEW_COSTS = 12
#: The items that are tried in a free place: the best that fit, and the best for their cost.
_BEST, _BEST_FOR_THE_COST = 2, 1
#: Sizes compete here, so an item must gain these nats, which is what chance gives it.
_PRICE = 0.5
#: The most items that one move adds.
_FILLING = 4


def ladder(items: Items) -> Floats:
    """Return the budgets, from the cost of the cheapest subset to that of the dearest."""
    lowest = _cost(items, _cheapest(items))
    highest = np.sort(items.costs[~items.is_constant])[::-1][: searched_sizes(items)[-1]].sum()
    highest = min(highest, math.inf if items.max_cost is None else items.max_cost)
    # A ladder of ratios cannot start from 0, though the cheapest subset or the whole budget may be.
    first_paid = lowest if lowest > 0 else items.costs[items.costs > 0].min()
    start = min(first_paid, highest) if highest > 0 else 1.0
    count = min(math.ceil(math.log(max(highest, start) / start, _RATIO)) + 1, _MOST_BUDGETS)
    found = np.r_[lowest, np.geomspace(start, max(highest, start), count)]
    if len(singles := np.unique(items.costs)) <= _FEW_COSTS:
        found = np.r_[found, singles + _cost(items, tuple(items.keep))]
    return np.unique(found.clip(lowest, highest))


def _cheapest(items: Items) -> Subset:
    order = np.argsort(
        np.where(items.is_constant, np.inf, items.costs / items.widths), kind="stable"
    )
    return items.tops(order, [items.smallest])[0]


def _cost(items: Items, subset: Subset) -> float:
    return float(items.costs[list(subset)].sum())


class CostSearch:
    """The search on one colony's rows. `best` has a subset for each budget of the `ladder`."""

    def __init__(self, proposer: Proposer, recorder: Recorder, levels: Mapping[str, Any]) -> None:
        self._proposer, self._recorder, self._levels = proposer, recorder, levels
        self._items, self._budgets = proposer.items, ladder(proposer.items) * (1 + 1e-12)
        self._losses: dict[Subset, float] = {}
        self._orders: dict[Subset, Indices] = {}
        self.best = [_cheapest(self._items)] * len(self._budgets)

    def run(self, starts: list[Subset], n_rounds: int) -> None:
        self._evaluate([*self.best[:1], *starts])
        for _ in range(n_rounds):
            if self._proposer.data.search.budget.is_spent():
                return
            before = self.best
            self._evaluate([each for at in range(len(before)) for each in self._moves(at)])
            if self.best == before:
                return

    def _evaluate(self, subsets: list[Subset]) -> None:
        items, most = self._items, searched_sizes(self._items)[-1]
        new = [
            each
            for each in dict.fromkeys(subsets)
            if each not in self._losses and items.smallest <= items.size(each) <= most
        ]
        results = self._recorder.evaluate([Candidate(each, self._levels) for each in new])
        for subset, result in zip(new, results, strict=True):
            n_rows = self._proposer.data.loss.n_rows
            loss = result.loss if isinstance(result, LossEvaluation) else -n_rows * result.score
            loss += _PRICE * len(subset)
            self._losses[subset] = math.inf if math.isnan(loss) else loss
        ranked = sorted(self._losses, key=self._losses.__getitem__)
        costs = np.array([_cost(items, each) for each in ranked])
        self.best = [ranked[int(np.argmax(costs <= budget))] for budget in self._budgets]

    def _moves(self, at: int) -> Iterator[Subset]:
        """Yield neighbours of the best subsets of a budget, and of the one below and above it."""
        budget, keep = self._budgets[at], self._items.keep
        for base in dict.fromkeys(self.best[max(at - 1, 0) : at + 2]):
            yield from self._grown(base, budget)
        if at + 1 == len(self.best) or self.best[at + 1] != self.best[at]:
            own = self.best[at]
            for item in {*own}.difference(keep):
                yield (rest := tuple(each for each in own if each != item))
                yield from self._grown(rest, budget, without=item)

    def _grown(self, base: Subset, budget: float, without: int = -1) -> Iterator[Subset]:
        """Yield a subset with each of the few items that suit it best, and fit the budget."""
        items, prior = self._items, self._proposer.prior
        if (left := budget - _cost(items, base)) < items.costs.min():
            return
        if base not in self._orders:
            suited = self._proposer.visibility([Candidate(base, self._levels)])
            self._orders[base] = prior.addable(base, joined(*suited, prior.ranking))
        order = self._orders[base]
        order = order[(items.costs[order] <= left) & (order != without)]
        # An item's gain is taken to be one over its rank, so this is its cost for its gain.
        thrifty = order[
            np.argsort(items.costs[order] * np.arange(1, len(order) + 1), kind="stable")
        ]
        for item in joined(order[:_BEST], thrifty[:_BEST_FOR_THE_COST]).tolist():
            yield tuple(sorted([*base, item]))
        # One item a round would take too long to fill a large budget with cheap ones.
        filling = thrifty[:_FILLING][items.costs[thrifty[:_FILLING]].cumsum() <= left]
        yield tuple(sorted([*base, *filling.tolist()]))
