"""The colony of robust selection, which looks for the best subset of each size."""

from collections.abc import Iterable, Sequence

from antlearn import _native
from antlearn._search.candidate import Candidate
from antlearn._search.colonies import SubsetColony
from antlearn._search.space import Space
from antlearn._types import Floats


class PanelColony(SubsetColony):
    """Its ants revise the best subsets so far. rust/core/src/graph/subsets.rs says how.

    Until `set_visibility` says otherwise, an item's visibility is its value in `heuristic`.
    """

    def __init__(
        self,
        bounds: _native.Bounds,
        sizes: Sequence[int],
        heuristic: Floats,
        space: Space,
        *,
        n_ants: int,
        evaporation: float,
        seed: int,
    ) -> None:
        core = _native.Colony.subsets(
            bounds, sizes, heuristic.tolist(), space.tables(), n_ants, evaporation, seed
        )
        super().__init__(core, space)
        self._sizes = sizes

    def propose(self, candidates: Iterable[Candidate]) -> None:
        """Have these evaluated in the next iteration, to compete with the ants' own."""
        positions = self._space.positions
        self._core.propose([(list(each.items), positions(each.params)) for each in candidates])

    def partial_subsets(self) -> list[Candidate]:
        """The subsets that the next ants will complete, and that have no visibility yet."""
        return [self._candidate(*raw) for raw in self._core.partial_subsets()]

    def set_visibility(self, partial: Candidate, suited: Sequence[int]) -> None:
        """Say which items would suit a partial subset, best first."""
        self._core.set_visibility(partial.items, suited)

    def best_of_each_size(self) -> dict[int, Candidate]:
        found = zip(self._sizes, self._core.best_of_each_size(), strict=True)
        return {size: self._candidate(*raw) for size, raw in found if raw}
