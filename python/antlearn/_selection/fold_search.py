"""A colony that sees only some rows, and the subsets that it offers at each size."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from antlearn._data.samples import stream
from antlearn._search.candidate import Candidate
from antlearn._search.colonies import SubsetColony
from antlearn._search.loop import RecordedColony
from antlearn._search.recorder import Recorder
from antlearn._selection.cost_search import CostSearch
from antlearn._selection.heuristics import joined
from antlearn._selection.items import Subset, searched_sizes, starting_size
from antlearn._selection.proposer import Proposer, Source
from antlearn._types import Floats, Indices


class FoldSearch:
    """A colony with its proposer, which knows nothing of the rows that its fold holds out."""

    def __init__(self, proposer: Proposer) -> None:
        self.proposer, self._items = proposer, proposer.items
        settings = proposer.data.search.settings
        self._colony = SubsetColony(
            self._items.bounds,
            searched_sizes(self._items),
            proposer.prior.belief**2,
            proposer.space,
            n_ants=settings.n_ants,
            evaporation=settings.evaporation,
            seed=stream(settings.seed, "ants", proposer.data.fold),
        )
        #: Other colonies whose best subsets compete with this one's. They saw none but its rows.
        self.advisers: list[FoldSearch] = []
        self._has_started = False
        recorder = Recorder(proposer.data.search, proposer.context)
        self.recorded = RecordedColony(self._colony, recorder, self._prepare_iteration)

    def _prepare_iteration(self) -> None:
        if not self._has_started:
            self._colony.propose(self.proposer.starts())
            self._has_started = True
        if partials := self._colony.partial_subsets():
            for partial, suited in zip(partials, self.proposer.visibility(partials), strict=False):
                self._colony.set_visibility(partial, suited.tolist())

    def preference(self) -> Floats:
        """Return the heuristic's belief in each item, revised by the trails. It sums to 1."""
        preference = self._colony.trails * self.proposer.prior.belief**2
        return np.asarray(preference / preference.sum())

    def best_of_each_size(self) -> dict[int, Candidate]:
        return self._colony.best_of_each_size()

    @cached_property
    def by_budget(self) -> list[Subset]:
        """The best subset within each budget. Ask for them only after the ants are done."""
        best, space = self.best_of_each_size(), self.proposer.space
        usual = best.get(starting_size(self._items))
        levels = usual.params if usual else space.values(space.central_and_spread(1)[0])
        search = CostSearch(self.proposer, self.recorded.recorder, levels)
        search.run(
            [each.items for each in best.values()], self.proposer.data.search.settings.max_iter
        )
        return search.best

    @cached_property
    def sources(self) -> dict[str, Source]:
        """The proposer's sources of subsets, by name. Ask for them only after the ants are done."""
        own = self.best_of_each_size()
        offered = [
            Candidate(each.items, own[size].params)
            for other in self.advisers
            for size, each in other.best_of_each_size().items()
            if size in own
        ]
        return {each.name: each for each in self.proposer.sources(list(own.values()), offered)}

    def subset(self, source: str, size: int) -> Subset:
        """Return the subset of some size from the named source.

        If the source lacks that size, its next smaller subset is filled up from its order.
        """
        # A colony that ran out of time may lack a source.
        _, order, subsets, *_ = self.sources.get(source) or self.sources["ranking"]
        within = [each for each in subsets if self._items.size(each) <= size]
        front = max(within, key=self._items.size, default=())
        if self._items.size(front) == size:
            return front
        first: Indices = np.array(front, dtype=np.intp)
        return self._items.front_within(joined(first, order) if front else order, size)

    def suggested_levels(self, size: int) -> Mapping[str, Any] | None:
        """Return the model's levels that the ants found best for subsets of about this size."""
        best = self.best_of_each_size()
        nearest = min(best, key=lambda each: abs(each - size), default=None)
        return None if nearest is None else self.proposer.model_levels(best[nearest].params)
