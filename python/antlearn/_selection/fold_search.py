"""A colony that sees only some rows, and the subsets that it offers at each size."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from antlearn._data.seeds import stream
from antlearn._search.candidate import Candidate
from antlearn._search.context import ALL_ROWS
from antlearn._search.executor import count_threads
from antlearn._search.loop import RecordedColony
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._search.subset_colony import PanelColony
from antlearn._selection import constants
from antlearn._selection.evidence_proposer import Guide
from antlearn._selection.loss import Loss
from antlearn._selection.prior import Prior, joined
from antlearn._selection.problem import Problem
from antlearn._selection.proposer import FoldData, Source
from antlearn._selection.sizes import searched_sizes
from antlearn._svm.collinear import whitened_source
from antlearn._types import Floats, Indices, Split


class FoldSearch:
    """It learns from the rows of `splits`, and knows nothing of any other row."""

    def __init__(
        self, problem: Problem, search: Search, loss: Loss, splits: list[Split], fold: int
    ) -> None:
        settings, table, family = search.settings, problem.table, problem.family
        self._items = items = problem.items
        self._may_whiten = family.may_whiten
        rows = family.rows_of(problem, fold, splits)
        # A kernel would use a copy to give a column more weight, and nobody measures one twice.
        # Under a budget the copy may be the cheaper one.
        is_copy = np.zeros(len(items), dtype=bool)
        if table and items.max_cost is None and not problem.heuristic.is_given:
            is_copy = ~table.is_original
        self._prior = Prior(family.heuristic(problem, rows), items, is_copy)
        is_final = fold == ALL_ROWS and not family.is_slow
        self._guide = (
            None
            if table is None
            else Guide(
                items,
                problem.measured_target,
                table,
                self._prior,
                rows,
                part_size=constants.PART_SIZE if is_final else constants.FOLD_PART_SIZE,
                seed=stream(settings.seed, "evidence", fold),
                n_threads=count_threads(settings.n_jobs),
                class_factors=None if family.is_evened else family.class_factors,
                is_late=search.budget.is_late,
            )
        )
        self.fitness = family.fitness(
            FoldData(problem, search, loss, fold, splits, rows, self._prior, self._guide)
        )
        self._colony = PanelColony(
            items.bounds,
            searched_sizes(items),
            self._prior.belief**2,
            self.fitness.space,
            n_ants=settings.n_ants,
            evaporation=settings.evaporation,
            seed=stream(settings.seed, "ants", fold),
        )
        #: Their best subsets compete with its own. They must have seen no other rows than it has.
        self.advisers: list[FoldSearch] = []
        self._has_started = False
        recorder = Recorder(search, self.fitness.context)
        self.recorded = RecordedColony(self._colony, recorder, self._prepare_iteration)

    def _prepare_iteration(self) -> None:
        if not self._has_started:
            self._colony.propose(self.fitness.first_candidates())
            self._has_started = True
        if partials := self._colony.partial_subsets():
            for partial, suited in zip(partials, self.fitness.suited(partials), strict=False):
                self._colony.set_visibility(partial, suited.tolist())

    def preference(self) -> Floats:
        """The belief in each item: the heuristic's, revised by the trails. It sums to 1."""
        preference = self._colony.trails * self._prior.belief**2
        return np.asarray(preference / preference.sum())

    def best_of_each_size(self) -> dict[int, Candidate]:
        return self._colony.best_of_each_size()

    @cached_property
    def sources(self) -> dict[str, Source]:
        """Once the ants are done. Each has every size, even if there was no time to search."""
        ranking, starts = self._prior.ranking, self._guide and self._guide.starts
        own = self.best_of_each_size()
        offered = [
            Candidate(each.items, own[size].params)
            for other in self.advisers
            for size, each in other.best_of_each_size().items()
            if size in own
        ]
        best = self.fitness.best_first(list(own.values()), offered)
        ants = Source("ants", starts.orders["gradient"] if starts else ranking, best)
        found = self.fitness.sources(ants, Source("ranking", ranking))
        if self._guide and self._may_whiten:
            found.append(whitened_source(self._guide.evidence, self._items, self._prior))
        return {each.name: each for each in found}

    def subset(self, source: str, size: int) -> tuple[int, ...]:
        """A size that a source lacks takes the next smaller one's items, and then its order's."""
        # A colony that ran out of time may lack a source.
        _, order, subsets, *_ = self.sources.get(source) or self.sources["ranking"]
        within = [each for each in subsets if self._items.size(each) <= size]
        front = max(within, key=self._items.size, default=())
        if self._items.size(front) == size:
            return front
        first: Indices = np.array(front, dtype=np.intp)
        return self._items.tops(joined(first, order) if front else order, [size])[0]

    def suggested_levels(self, size: int) -> Mapping[str, Any] | None:
        """The levels that the ants found best for subsets of about this size."""
        best = self.best_of_each_size()
        nearest = min(best, key=lambda each: abs(each - size), default=None)
        return None if nearest is None else self.fitness.model_levels(best[nearest].params)
