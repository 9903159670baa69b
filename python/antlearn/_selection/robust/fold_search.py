"""A colony that sees only some rows, and the subsets that it offers at each size."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from antlearn._colony.candidate import Candidate
from antlearn._colony.panel import PanelColony
from antlearn._colony.space import Space
from antlearn._data.seeds import stream
from antlearn._data.splits import rows_of
from antlearn._data.types import Floats, Indices, Split
from antlearn._evaluation.workers import count_threads
from antlearn._search.context import ALL_ROWS, EvaluationContext
from antlearn._search.loop import RecordedColony
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants
from antlearn._selection.robust.kernel_search import KernelSearch
from antlearn._selection.robust.loss import Loss
from antlearn._selection.robust.prior import Prior, joined
from antlearn._selection.robust.sizes import offered_sizes, searched_sizes

#: For each source of subsets, such as "ants" or "ranking", its subset of each size.
Offers = dict[str, dict[int, tuple[int, ...]]]


class FoldSearch(ABC):
    """It learns from the rows of `splits`, and knows nothing of any other row."""

    #: How firmly `suggested_params` is to be believed: see the constant of that name.
    LEVEL_PRICES: ClassVar[Mapping[str, float]] = {}

    def __init__(
        self, problem: Problem, search: Search, loss: Loss, splits: list[Split], fold: int
    ) -> None:
        self._problem, self._search, self._loss, self._fold = problem, search, loss, fold
        self._rows, settings = problem.target.without_copies(rows_of(splits)), search.settings
        table, items = problem.encoded(), problem.items
        # A kernel would use a copy to give a column more weight, and nobody measures one twice.
        # Under a budget the copy may be the cheaper one.
        is_copy = np.zeros(len(items), dtype=bool)
        if table and items.max_cost is None and not problem.heuristic.is_given:
            is_copy = ~table.is_original
        self._prior = Prior(problem.heuristic(self._rows), items, is_copy)
        self._has_started = False
        #: Searches whose best subsets this one is shown. They must have seen no other rows.
        self.advisers: list[FoldSearch] = []
        self._kernel = None
        if table:
            is_final = fold == ALL_ROWS and not problem.is_slow
            self._kernel = KernelSearch(
                items,
                problem.evidence_target,
                table,
                self._prior,
                self._rows,
                part_size=constants.PART_SIZE if is_final else constants.FOLD_PART_SIZE,
                seed=stream(settings.seed, "evidence", fold),
                n_threads=count_threads(settings.n_jobs),
                class_factors=problem.class_factors,
            )
        self.colony = PanelColony(
            problem.items.bounds,
            searched_sizes(problem.items),
            self._prior.belief**2,
            self._ants_space(),
            n_ants=settings.n_ants,
            evaporation=settings.evaporation,
            seed=stream(settings.seed, "ants", fold),
        )
        recorder = Recorder(search, self._context(splits, fold))
        self.recorded = RecordedColony(self.colony, recorder, self._prepare_iteration)

    def preference(self) -> Floats:
        """The belief in each item: the heuristic's, revised by the trails. It sums to 1."""
        preference = self.colony.trails * self._prior.belief**2
        return np.asarray(preference / preference.sum())

    def offers(self) -> Offers:
        """The ranking has a subset for every size, even if there was no time to search."""
        order = self._prior.ranking
        if self._kernel and self._has_started and not self._problem.heuristic.is_given:
            order = self._kernel.starts.consensus()
        return {"ranking": self._fronts(order, offered_sizes(self._problem))}

    def suggested_params(self, size: int) -> Mapping[str, Any] | None:
        """The parameters that the ants found best for subsets of about this size."""
        best = self.colony.best_of_each_size()
        return best[min(best, key=lambda each: abs(each - size))].params if best else None

    def _ants_space(self) -> Space:
        return self._problem.space

    @abstractmethod
    def _context(self, splits: list[Split], fold: int) -> EvaluationContext: ...

    @abstractmethod
    def _first_candidates(self) -> list[Candidate]: ...

    @abstractmethod
    def _guide(self) -> None:
        """Give the next ants their visibility."""

    def _prepare_iteration(self) -> None:
        if not self._has_started:
            self.colony.propose(self._first_candidates())
            self._has_started = True
        self._guide()

    def _sizes_within_pool(self) -> list[int]:
        """Beyond these, every source would offer nearly what the ranking does."""
        most = self._problem.items.smallest + constants.POOL_SIZE
        return [size for size in offered_sizes(self._problem) if size <= most]

    def _fronts(self, order: Indices, sizes: list[int]) -> dict[int, tuple[int, ...]]:
        return dict(zip(sizes, self._problem.items.tops(order, sizes), strict=True))

    def _at_every_size(self, found: Mapping[int, Candidate]) -> dict[int, tuple[int, ...]]:
        """A size that has no subset takes the next smaller one's items, and then an order's."""
        order, items = self._prior.ranking, self._problem.items
        if self._kernel and self._has_started:
            order = self._kernel.starts.orders["gradient"]
        subsets: dict[int, tuple[int, ...]] = {}
        for size in self._sizes_within_pool():
            if size in found:
                subsets[size] = found[size].items
                continue
            smaller = max((each for each in found if each < size), default=None)
            front: Indices = np.array(() if smaller is None else found[smaller].items, np.intp)
            [subsets[size]] = items.tops(joined(front, order), [size])
        return subsets
