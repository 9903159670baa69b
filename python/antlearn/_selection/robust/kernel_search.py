"""A search by the evidence, on some rows: its starting subsets, fitness and visibility."""

from collections.abc import Sequence

import numpy as np

from antlearn import _native
from antlearn._colony.candidate import Candidate
from antlearn._colony.colonies import ColonyRun, run_colonies
from antlearn._colony.panel import PanelColony
from antlearn._data.inputs import Target
from antlearn._data.splits import mixed_order
from antlearn._data.types import Floats, Indices
from antlearn._evaluation.evidence import Evidence
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.items import Items
from antlearn._selection.robust import constants
from antlearn._selection.robust.item_evidence import KERNEL_SPACE, ItemEvidence
from antlearn._selection.robust.prior import Prior, rank
from antlearn._selection.robust.sizes import searched_sizes
from antlearn._selection.robust.starts import Starts


class KernelSearch:
    def __init__(
        self,
        items: Items,
        target: Target,
        table: EncodedTable,
        prior: Prior,
        rows: Indices,
        *,
        part_size: int,
        seed: int,
        n_threads: int,
        class_factors: Floats | None = None,
    ) -> None:
        self._items, self._prior = items, prior
        self._seed, self._n_threads = seed, n_threads
        self._target = target
        rows = mixed_order(rows, self._target, seed)[: constants.EVIDENCE_ROWS]
        engine = _native.EvidenceEngine(n_threads)
        evidence = Evidence(
            engine,
            table.numbers,
            self._target,
            rows,
            part_size=part_size,
            class_factors=class_factors,
        )
        self.judge = ItemEvidence(table, evidence)
        self._starts: Starts | None = None

    # Before Python 3.12, a cached_property would let only one thread at a time compute it.
    @property
    def starts(self) -> Starts:
        if self._starts is None:
            options = {"seed": self._seed, "n_threads": self._n_threads}
            self._starts = Starts(self.judge, self._items, self._prior, self._target, **options)
        return self._starts

    def first_candidates(self) -> list[Candidate]:
        """The front of each order at each size, with levels that suit that order."""
        sizes = searched_sizes(self._items)[::-1]
        middle = min(range(len(sizes)), key=lambda at: abs(sizes[at] - constants.EVERY_SIZE))
        candidates = []
        for order in [self._prior.ranking, *self.starts.orders.values()]:
            fronts = self._items.tops(order, sizes)
            levels = self.judge.tuned(Candidate(fronts[middle], constants.FIRST_LEVELS)).params
            fronts = [each for each in fronts if self._items.size(each) <= sizes[0]] or fronts[-1:]
            candidates += [Candidate(front, levels) for front in fronts]
        for order in (self._prior.ranking, self.starts.orders["trees"]):
            fronts = self._items.tops(order, sizes[-constants.N_NARROW :])
            candidates += [Candidate(front, constants.NARROW_LEVELS) for front in fronts]
        return candidates

    def update_visibility(self, colony: PanelColony, *, has_kernel_levels: bool) -> None:
        """Tell the next ants which items would suit the subsets that they hold."""
        if not (partials := colony.partial_subsets()):
            return
        prior, pool = self._prior, self.starts.pool
        asked = partials
        if not has_kernel_levels:
            asked = [Candidate(each.items, constants.FIRST_LEVELS) for each in partials]
        for partial, gains in zip(partials, self.judge.gains(asked, pool), strict=True):
            offered = prior.addable(partial.items, pool)
            gains = gains[np.searchsorted(pool, offered)]
            order = rank(gains)
            if self._items.max_cost is not None:
                # An item may be worth adding for its gain, or for its gain per cost.
                places = np.argsort(order), np.argsort(rank(gains / prior.cost_shares[offered]))
                order = np.argsort(np.minimum(*places), kind="stable")
            colony.set_visibility(partial, offered[order[: constants.N_VISIBLE]].tolist())

    def evaluate(self, candidates: Sequence[Candidate]) -> list[float]:
        """The fitness of each candidate, for `propose`."""
        losses = self.judge.losses(candidates).tolist()
        prices = [self._prior.price(each.items) for each in candidates]
        return [-(loss + price) for loss, price in zip(losses, prices, strict=True)]

    def propose(self) -> tuple[dict[int, Candidate], Candidate | None]:
        """Run a short search of its own, and give the best subset of each size, and of all."""
        colony = PanelColony(
            self._items.bounds,
            searched_sizes(self._items),
            self._prior.belief**2,
            KERNEL_SPACE,
            n_ants=constants.PROPOSING_ANTS,
            evaporation=0.1,
            seed=self._seed,
        )
        colony.propose(self.first_candidates())
        run = ColonyRun(
            colony, self, lambda: self.update_visibility(colony, has_kernel_levels=True)
        )
        run_colonies([run], constants.PROPOSING_ITERATIONS, None)
        return colony.best_of_each_size(), colony.best
