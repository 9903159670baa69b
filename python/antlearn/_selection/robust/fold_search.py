"""A colony that sees only some rows, and the subsets that it offers at each size."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from antlearn import _native
from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._colony.panel import PanelColony
from antlearn._data.splits import rows_of
from antlearn._data.types import Floats, Indices, Split
from antlearn._evaluation.margins import LossEvaluation
from antlearn._evaluation.workers import count_threads
from antlearn._search.context import ALL_ROWS, EvaluationContext
from antlearn._search.loop import RecordedColony
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants
from antlearn._selection.robust.item_evidence import EvidenceEvaluator
from antlearn._selection.robust.kernel_search import KernelSearch
from antlearn._selection.robust.loss import Loss
from antlearn._selection.robust.prior import Prior, joined
from antlearn._selection.robust.sizes import compared_sizes, searched_sizes

#: For each source of subsets, such as "ants" or "ranking", its subset of each size.
Offers = dict[str, dict[int, tuple[int, ...]]]


class FoldSearch(ABC):
    """It learns from the rows of `splits`, and knows nothing of any other row."""

    #: How firmly `suggested_params` is to be believed: see the constant of that name.
    LEVEL_PRICES: ClassVar[Mapping[str, float]] = {}

    def __init__(
        self,
        problem: Problem,
        search: Search,
        loss: Loss,
        splits: list[Split],
        fold: int,
        engine: _native.EvidenceEngine,
    ) -> None:
        self._problem, self._search, self._loss = problem, search, loss
        self._rows, settings = rows_of(splits), search.settings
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
            self._kernel = KernelSearch(
                problem,
                table,
                self._prior,
                self._rows,
                engine=engine,
                part_size=constants.PART_SIZE if fold == ALL_ROWS else constants.FOLD_PART_SIZE,
                seed=settings.seed + fold + 1,
                n_threads=count_threads(settings.n_jobs),
            )
        self.colony = PanelColony(
            problem.items.bounds,
            searched_sizes(problem.items),
            self._prior.belief**2,
            problem.space,
            n_ants=settings.n_ants,
            evaporation=settings.evaporation,
            seed=settings.seed + fold + 1,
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
        return {"ranking": self._fronts(order, compared_sizes(self._problem.items))}

    def suggested_params(self, size: int) -> Mapping[str, Any] | None:
        """The parameters that the ants found best for subsets of about this size."""
        best = self.colony.best_of_each_size()
        return best[min(best, key=lambda each: abs(each - size))].params if best else None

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
        items = self._problem.items
        return [s for s in compared_sizes(items) if s <= items.smallest + constants.POOL_SIZE]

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


class EvidenceSearch(FoldSearch):
    """The evidence scores the ants, at a small share of the cost of cross-validation."""

    LEVEL_PRICES = constants.LEVEL_PRICES
    _kernel: KernelSearch

    def offers(self) -> Offers:
        return {"ants": self._at_every_size(self.colony.best_of_each_size())} | super().offers()

    def suggested_params(self, size: int) -> Mapping[str, Any] | None:
        if (params := super().suggested_params(size)) is None:
            return None
        # The evidence had more noise than its level of C says, and the SVM should have as much.
        noise = self._kernel.judge.noise(params["C"])
        C = min(self._problem.space.levels["C"], key=lambda level: abs(math.log(level * noise)))
        return {**params, "C": C}

    def _context(self, splits: list[Split], fold: int) -> EvaluationContext:
        def fitness(candidate: Candidate, result: Evaluation) -> float:
            assert isinstance(result, LossEvaluation)
            nats = result.losses[0] + self._prior.price(candidate.items)
            return -nats / self._kernel.judge.evidence.n_values

        return EvaluationContext(
            EvidenceEvaluator(self._kernel.judge, self._loss.metric),
            fold=fold,
            fitness=fitness,
            describe=self._problem.resolve,
            is_native=True,
            method=constants.METHOD,
        )

    def _first_candidates(self) -> list[Candidate]:
        return self._kernel.first_candidates()

    def _guide(self) -> None:
        if (self.colony.iteration + 1) % constants.SHARE_EVERY == 0:
            own = self.colony.best_of_each_size()
            for adviser in self.advisers:
                self.colony.propose(
                    Candidate(each.items, own.get(size, each).params)
                    for size, each in adviser.colony.best_of_each_size().items()
                )
        self._kernel.update_visibility(self.colony, has_kernel_levels=True)


class CrossValidatedSearch(FoldSearch):
    """The model itself scores the ants. The evidence only proposes where they start."""

    _proposed: Mapping[int, Candidate] = {}

    def offers(self) -> Offers:
        offers = {
            "ants": self._at_every_size({**self._proposed, **self.colony.best_of_each_size()})
        }
        if self._kernel:
            offers["kernel"] = self._at_every_size(self._proposed)
            if self._has_started:
                order = self._kernel.starts.orders["linear"]
                offers["linear"] = self._fronts(order, self._sizes_within_pool())
        return offers | super().offers()

    def _context(self, splits: list[Split], fold: int) -> EvaluationContext:
        def fitness(candidate: Candidate, result: Evaluation) -> float:
            if not self._loss.scale:
                return result.score
            nats = self._loss([result]) + self._prior.price(candidate.items)
            return -nats / self._loss.n_rows

        return self._problem.context(
            splits,
            margins=self._loss.is_smooth,
            fold=fold,
            fitness=fitness,
            method=constants.METHOD,
        )

    def _first_candidates(self) -> list[Candidate]:
        problem, searched = self._problem, searched_sizes(self._problem.items)
        wanted = searched[-1:] if problem.items.is_bounded else []
        wanted += [min(searched, key=lambda each: abs(each - s)) for s in constants.START_SIZES]
        sizes = list(dict.fromkeys(wanted))
        # A heuristic of the user's own may know what none of our measures can see.
        own_sizes = searched[::-1] if problem.heuristic.is_given else sizes
        subsets = problem.items.tops(self._prior.ranking, own_sizes)
        if self._kernel:
            self._proposed = self._kernel.propose()
            subsets += [self._proposed[size].items for size in sizes if size in self._proposed]
            subsets += problem.items.tops(self._kernel.starts.orders["linear"], sizes)
        middle, *others = map(problem.space.values, problem.space.central_and_spread(2))
        return [
            *(Candidate(subset, middle) for subset in subsets),
            *(Candidate(subsets[0], params) for params in others),
        ]

    def _guide(self) -> None:
        if self._kernel:
            self._kernel.update_visibility(self.colony, has_kernel_levels=False)
