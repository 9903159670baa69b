"""Colonies that each see only some rows, and the subsets that they propose."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._data.splits import rows_of
from antlearn._data.types import Floats, Indices, Split
from antlearn._search.loop import RecordedColony
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.fitness import Fitness
from antlearn._selection.problem import Problem

#: Ants look for small subsets: at most this many columns above the fewest allowed. A larger
#: subset comes from the ranking, since a search could not tell its members apart from noise.
_REACH = 40
#: The sizes of the first ants, which take the front of the heuristic's ranking.
_START_SIZES = (3, 8, 20)
#: Sharpens the hints, so that one clear gain outweighs the chance gains of hundreds of columns.
_HINT_POWER = 4


class FoldSearch:
    """A colony that cross-validates on `splits`, and knows nothing of any other row."""

    def __init__(
        self, problem: Problem, search: Search, fitness: Fitness, splits: list[Split], fold: int
    ) -> None:
        rows = rows_of(splits)
        items = problem.items
        self._heuristic = problem.heuristic(rows)
        self._beside = partial(problem.heuristic.beside, rows=rows)
        self._hinted: tuple[int, ...] = ()

        # The luckiest of d noise columns lowers a loss by a share of about log(d) / rows.
        column_price = math.log(len(items)) / len(rows)

        def ant_fitness(candidate: Candidate, result: Evaluation) -> float:
            size = items.size(candidate.items)
            return -fitness.priced(fitness.loss([result]), size, column_price)

        context = problem.context(
            splits, weigh=True, margins=fitness.smooth, fold=fold, fitness=ant_fitness
        )
        reach = items.ladder[0] + _REACH + max(items.widths) - 1
        fronts = items.tops(rank(self._heuristic), [min(k, reach) for k in _START_SIZES])
        reach = min(max(reach, *map(items.size, fronts)), items.ladder[-1])
        self.colony = problem.colony(
            search.settings,
            heuristic=self._heuristic,
            beta=2.0,
            max_features=reach,
            start=[Candidate(front, params) for front in fronts for params in problem.starts],
            seed=search.settings.seed + fold + 1,
        )
        self.recorded = RecordedColony(
            self.colony, Recorder(search, context), self.update_visibility
        )

    def update_visibility(self) -> None:
        """Every other iteration, tell the ants which items would suit their best subset."""
        best = self.colony.best
        if best is None or best.items == self._hinted or self.colony.iteration % 2 == 0:
            return
        self._hinted = best.items
        if (gains := self._beside(best.items)) is not None:
            self.colony.hint(gains**_HINT_POWER)

    def preference(self) -> Floats:
        """The belief in each item: the heuristic's, revised by the trails. It sums to 1."""
        largest = self._heuristic.max()
        appeal = (self._heuristic / largest) ** 2 if largest else 1.0
        preference = np.sqrt(self.colony.trails) * appeal
        return np.asarray(preference / preference.sum())


@dataclass
class Proposal:
    """What the search of one fold learned."""

    preference: Floats
    #: Its best ant, if it scored any, and how much each of that ant's items mattered.
    ant: Candidate | None
    weights: Floats

    @classmethod
    def of(cls, searched: FoldSearch) -> "Proposal":
        preference, ant = searched.preference(), searched.colony.best
        if ant is None:
            return cls(preference, None, np.zeros(0))
        weights = searched.colony.best_weights
        return cls(
            preference, ant, preference[list(ant.items)] if weights is None else np.array(weights)
        )

    @cached_property
    def ranking(self) -> Indices:
        return rank(self.preference)

    @cached_property
    def ant_ranking(self) -> Indices:
        """The best ant's items, weightiest first, and then the rest."""
        front = np.array(self.ant.items if self.ant else (), dtype=np.intp)[rank(self.weights)]
        return np.concatenate([front, self.ranking[~np.isin(self.ranking, front)]])


def rank(values: Floats) -> Indices:
    return np.argsort(-values, kind="stable")
