"""The colony of any model that the evidence cannot stand in for."""

from collections.abc import Mapping

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._data.splits import in_two
from antlearn._data.types import Indices, Split
from antlearn._search.context import EvaluationContext
from antlearn._selection.robust import constants
from antlearn._selection.robust.fold_search import FoldSearch, Offers
from antlearn._selection.robust.own_importances import eliminate_by_own_importances
from antlearn._selection.robust.sizes import searched_sizes


class CrossValidatedSearch(FoldSearch):
    """The model itself scores the ants. The evidence only proposes where they start."""

    _proposed: Mapping[int, Candidate] = {}
    _own_order: Indices | None = None

    def offers(self) -> Offers:
        found = {**self._proposed, **self.colony.best_of_each_size()}
        ants, sizes = {"ants": self._at_every_size(found)}, self._sizes_within_pool()
        own = {} if self._own_order is None else {"own": self._fronts(self._own_order, sizes)}
        if not (self._kernel and self._has_started):
            return ants | super().offers() | own
        orders = self._kernel.starts.orders
        linear = {name: self._fronts(orders[name], sizes) for name in ("linear", "mrmr")}
        kernel = {"kernel": self._at_every_size(self._proposed)}
        # The first two are tried at every size. The ants of a slow model are too few for that.
        first, later = (kernel, ants) if self._problem.is_slow else (ants, kernel)
        return first | super().offers() | own | linear | later

    def _context(self, splits: list[Split], fold: int) -> EvaluationContext:
        def fitness(candidate: Candidate, result: Evaluation) -> float:
            if not (self._loss.scale or self._loss.is_smooth):
                return result.score
            nats = self._loss([result]) + self._prior.price(candidate.items)
            return -nats / self._loss.n_rows

        return self._problem.context(
            in_two(splits, self._problem.target) if self._problem.is_slow else splits,
            detailed=self._loss.is_smooth,
            fold=fold,
            fitness=fitness,
            method=constants.METHOD,
        )

    def _first_candidates(self) -> list[Candidate]:
        problem, searched = self._problem, searched_sizes(self._problem.items)
        size = min(searched, key=lambda each: abs(each - constants.START_SIZE))
        size = searched[-1] if problem.items.is_bounded else size
        # A heuristic of the user's own may know what none of our measures can see.
        sizes = searched[::-1] if problem.heuristic.is_given else [size]
        subsets = problem.items.tops(self._prior.ranking, sizes)
        if problem.is_slow:
            arguments = problem, self._search, self._rows, self._fold, self._prior.ranking
            self._own_order = eliminate_by_own_importances(*arguments)
            subsets += problem.items.tops(self._own_order, [size])
        if self._kernel:
            self._proposed, best = self._kernel.propose()
            subsets += [each.items for each in (best, self._proposed.get(size)) if each]
            subsets += problem.items.tops(self._kernel.starts.orders["linear"], [size])
        middle, *others = map(problem.space.values, problem.space.central_and_spread(2))
        return [
            *(Candidate(subset, middle) for subset in subsets),
            *(Candidate(subsets[0], params) for params in others),
        ]

    def _guide(self) -> None:
        if self._kernel:
            self._kernel.update_visibility(self.colony, has_kernel_levels=False)
