"""The fitness of a panel's ants: that of the family that leads the race on their rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._colony.space import Space
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Indices
from antlearn._evaluation.failures import failure
from antlearn._evaluation.metrics import Metric
from antlearn._panels.contenders import Contender, Ground
from antlearn._panels.race import Race
from antlearn._panels.training import Training
from antlearn._search.context import EvaluationContext, LossEvaluation
from antlearn._selection.items import Partition
from antlearn._selection.robust import constants as robust
from antlearn._selection.robust.fitness import Fitness, FoldData, Source, Subsets
from antlearn._selection.robust.prior import rank
from antlearn._selection.robust.sizes import searched_sizes

#: A colony's pool has an item for every two rows, within these limits. Among more, luck wins.
_POOL_SIZES = 128, 1000


class PanelFitness(Fitness):
    runs_on_threads = True

    def __init__(self, data: FoldData, training: Training, rows: Indices, names: list[str]) -> None:
        """`rows` are the positions in X of the training rows."""
        self._data, problem = data, data.problem
        self._race, is_log = _race(data, training, rows, names)
        self._leader = self._race.contenders[self._race.leader]
        space, found = problem.space, self._race.levels | {"log_target": is_log}
        usual = space.values(space.central_and_spread(1)[0]) | dict.fromkeys(names, 0)
        self.space = Space({name: [found.get(name, usual[name])] for name in space.levels})
        metric = problem.metric
        if metric.needs_model:
            metric = Metric(None, problem.target)
        self.context = EvaluationContext(
            _AntEvaluator(self._leader, rows, metric),
            fold=data.fold,
            fitness=self._fitness,
            describe=problem.resolve,
            is_native=True,
            method=f"{robust.METHOD} {self._race.leader}",
        )

    def first_candidates(self) -> list[Candidate]:
        items, levels = self._data.problem.items, self.space.values([0] * len(self.space.levels))
        sizes = searched_sizes(items)[::-1]
        orders = sorted(self._race.orders.values(), key=self._is_not_the_leaders)
        # Every order at the size of the race, and the leader's own at every size.
        fronts = [items.tops(each, [self._leader.ground.size])[0] for each in orders]
        fronts += items.tops(orders[0], sizes)
        return [Candidate(front, levels) for front in dict.fromkeys(fronts)]

    def _is_not_the_leaders(self, order: Indices) -> bool:
        return (
            self._data.problem.items.tops(order, [self._leader.ground.size])[0] != self._race.subset
        )

    def suited(self, partials: Sequence[Candidate]) -> list[Indices]:
        prior, everything = self._data.prior, np.flatnonzero(self._data.prior.is_offered)
        found = []
        for partial in partials:
            gains, offered = (
                self._leader.gains(partial.items),
                prior.addable(partial.items, everything),
            )
            offered = offered[rank(gains[offered])[: robust.POOL_SIZE]]
            found.append(prior.best_first(offered, gains[offered]))
        return found

    def sources(self, ants: Source, ranking: Source) -> list[Source]:
        orders = self._race.orders
        own = min(orders.values(), key=self._is_not_the_leaders)
        others = [Source(name, order, is_probed=True) for name, order in orders.items()]
        return [ants._replace(order=own), *others]

    def best_first(self, own: list[Candidate], offered: list[Candidate]) -> Subsets:
        subsets = list(dict.fromkeys(each.items for each in [*own, *offered]))
        if not offered:
            return subsets
        prices = np.array([self._data.prior.price(each) for each in subsets])
        return [
            subsets[at]
            for at in np.argsort(prices + [m.nats for m in self._leader.measure(subsets)])
        ]

    def _fitness(self, candidate: Candidate, result: Evaluation) -> float:
        assert isinstance(result, LossEvaluation)
        return -(result.loss + self._data.prior.price(candidate.items)) / len(self._data.rows)


def _race(data: FoldData, training: Training, rows: Indices, names: list[str]) -> tuple[Race, bool]:
    """The better of a race on y, and of any on its logarithm."""
    items, prior, sizes = data.problem.items, data.prior, searched_sizes(data.problem.items)
    places = np.zeros(len(data.problem.target.y), dtype=np.intp)
    places[rows] = training.rows
    pool = prior.ranking[: int(np.clip(len(rows) // 2, *_POOL_SIZES))]
    pool = np.union1d(pool[prior.is_offered[pool]], np.array(items.keep, dtype=np.intp))
    size = sizes[-1] if items.is_bounded else min(sizes, key=lambda s: abs(s - robust.SMALL_PANEL))
    splits = [(np.sort(places[train]), places[test]) for train, test in data.splits]
    partition = Partition(items.partition.owners[training.encoder.sources_], len(items))
    outcomes = training.outcomes[: len(data.problem.space.levels.get("log_target", [False]))]
    grounds = [Ground(training, o, splits, items, prior, partition, pool, size) for o in outcomes]
    races = [Race(each, names, data.search.budget.is_late) for each in grounds]
    best = min(races, key=Race.loss) if len(races) > 1 else races[0]
    return best, best is not races[0]


@dataclass(frozen=True)
class _AntEvaluator:
    contender: Contender
    rows: Indices
    metric: Metric

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        task, results = self.metric.target.task, list[Evaluation]()
        for nats, rows, expected in self.contender.measure([each.items for each in candidates]):
            try:
                fold = FoldPredictions(self.rows[rows], task.classes, task.outputs(expected))
                score = self.metric.mean([self.metric.score(fold)], [fold])
                results.append(LossEvaluation(score if math.isfinite(nats) else nats, loss=nats))
            except Exception as error:
                results.append(failure(error))
        return results
