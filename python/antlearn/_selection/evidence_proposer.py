"""What the evidence of some rows tells a colony: where to start, and which items to add."""

from collections.abc import Callable, Sequence

import numpy as np

from antlearn import _native
from antlearn._data.samples import mixed_order, sample_rows
from antlearn._data.seeds import stream
from antlearn._data.target import Target
from antlearn._search.candidate import Candidate
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence import Evidence
from antlearn._selection.item_evidence import ItemEvidence
from antlearn._selection.items import Items
from antlearn._selection.prior import Prior, rank
from antlearn._selection.sizes import searched_sizes
from antlearn._selection.starts import Starts
from antlearn._types import Floats, Indices


class Guide:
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
        n_threads: int = 1,
        class_factors: Floats | None = None,
        is_late: Callable[[], bool] = bool,
    ) -> None:
        self._items, self._prior, self._is_late = items, prior, is_late
        rows = sample_rows(rows, target, constants.EVIDENCE_ROWS, stream(seed, "sample"))
        evidence = Evidence(
            _native.EvidenceEngine(n_threads),
            table.numbers,
            target,
            mixed_order(rows, target, seed),
            part_size=part_size,
            class_factors=class_factors,
        )
        self.evidence = ItemEvidence(table, evidence)
        #: None until `first_candidates` has found them.
        self.starts: Starts | None = None

    def first_candidates(self) -> list[Candidate]:
        """The front of each order at each size, with levels that suit that order."""
        items, ranking = self._items, self._prior.ranking
        self.starts = Starts(self.evidence, items, self._prior, self._is_late)
        sizes = searched_sizes(items)[::-1]
        middle = min(range(len(sizes)), key=lambda at: abs(sizes[at] - constants.SMALL_PANEL))
        candidates: list[Candidate] = []
        for order in [ranking, *self.starts.orders.values()]:
            fronts = items.tops(order, sizes)
            start = Candidate(fronts[middle], constants.FIRST_LEVELS)
            if self._is_late():
                # There may be time for one only, which should then be of a usual size.
                return [start, *candidates]
            levels = self.evidence.tuned(start).params
            fronts = [each for each in fronts if items.size(each) <= sizes[0]] or fronts[-1:]
            candidates += [Candidate(front, levels) for front in fronts]
        narrow = constants.FIRST_LEVELS | {"gamma": constants.NARROW_GAMMA}
        return candidates + [
            Candidate(front, narrow) for front in items.tops(ranking, sizes[middle:])
        ]

    def best_first(self, candidates: Sequence[Candidate]) -> list[tuple[int, ...]]:
        """Their subsets, in the order of the ants' fitness."""
        prices = [self._prior.price(each.items) for each in candidates]
        return [candidates[at].items for at in rank(-self.evidence.losses(candidates) - prices)]

    def suited(self, partials: Sequence[Candidate]) -> list[Indices]:
        """For each partial subset, the items that could join it, best first."""
        assert self.starts is not None
        prior, pool, found = self._prior, self.starts.pool, []
        for partial, gains in zip(partials, self.evidence.gains(partials, pool), strict=True):
            offered = prior.addable(partial.items, pool)
            found.append(prior.best_first(offered, gains[np.searchsorted(pool, offered)]))
        return found
