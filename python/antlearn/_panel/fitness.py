"""The fitness of a panel's ants: that of the family that leads the race on their rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from antlearn._data.splits import treats_rows_alike
from antlearn._panel import constants
from antlearn._panel.family import Contender, Ground
from antlearn._panel.race import Race
from antlearn._panel.training import Training
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.context import EvaluationContext, LossEvaluation
from antlearn._search.failures import failure
from antlearn._search.space import Space
from antlearn._selection import constants as robust
from antlearn._selection.items import Partition
from antlearn._selection.proposer import Fitness, FoldData, Source, Subsets, Tried
from antlearn._selection.sizes import searched_sizes, starting_size
from antlearn._types import Indices


class PanelFitness(Fitness):
    runs_on_threads = True

    def __init__(self, data: FoldData, training: Training, names: list[str]) -> None:
        self._data, problem = data, data.problem
        self._race, is_log = _race(data, training, names)
        self._leader = self._race.leader
        space, found = problem.space, self._race.levels | {"log_target": is_log}
        usual = space.values(space.central_and_spread(1)[0]) | dict.fromkeys(names, 0)
        self.space = Space({name: [found.get(name, usual[name])] for name in space.levels})
        metric = problem.metric
        if metric.needs_model:
            metric = Metric(None, problem.target)
        # A race that `max_time` cut short may end otherwise, and a checkpoint must tell them apart.
        fitness = [self._race.leader_name, is_log, *self._leader.levels.values()]
        self.context = EvaluationContext(
            _AntEvaluator(self._leader, data.rows, metric),
            fold=data.fold,
            fitness=self._fitness,
            describe=problem.resolve,
            is_native=True,
            method=f"{robust.METHOD} {'-'.join(map(str, fitness))}",
        )

    def first_candidates(self) -> list[Candidate]:
        """The leader's order at every size, and the others up to the size of the race."""
        items, levels = self._data.problem.items, self.space.values([0] * len(self.space.levels))
        sizes = searched_sizes(items)[::-1]
        small = [size for size in sizes if size <= self._leader.ground.size]
        orders = [self._race.order, *self._race.orders.values()]
        fronts = [front for order in orders for front in items.tops(order, small)]
        fronts += items.tops(self._race.order, sizes)
        return [Candidate(front, levels) for front in dict.fromkeys(fronts)]

    def suited(self, partials: Sequence[Candidate]) -> list[Indices]:
        prior, everything = self._data.prior, np.flatnonzero(self._data.prior.is_offered)
        found = []
        for partial in partials:
            gains = self._leader.gains(partial.items)
            offered = prior.addable(partial.items, everything)
            if len(offered) > (most := robust.POOL_SIZE):
                offered = np.sort(offered[np.argpartition(-gains[offered], most)[:most]])
            found.append(prior.best_first(offered, gains[offered]))
        return found

    def sources(self, ants: Source, ranking: Source) -> list[Source]:
        # With many rows and a bound, the best size is hardly in doubt. With no bound, a start may
        # hold an interaction that the ants' fitness missed, and so allow a far smaller panel.
        problem, has_few_rows = self._data.problem, len(self._data.rows) <= constants.ENOUGH_ROWS
        is_sure = problem.items.is_bounded and not has_few_rows
        tried = Tried.AT_THE_BEST_SIZE if is_sure else Tried.IF_IT_WINS_A_PROBE
        doubt = constants.SEARCH_HANDICAP * (has_few_rows and problem.target.task.is_noisy)
        found = {
            name: Source(name, order, (), tried, doubt + robust.CLEAR_GAIN)
            for name, order in self._race.orders.items()
        }
        found |= {"ranking": ranking} if doubt else {}
        return [ants._replace(order=self._race.order, handicap=doubt), *found.values()]

    def best_first(self, own: list[Candidate], offered: list[Candidate]) -> Subsets:
        subsets = list(dict.fromkeys(each.items for each in [*own, *offered]))
        return self._leader.best_first(subsets) if offered else subsets

    def _fitness(self, candidate: Candidate, result: Evaluation) -> float:
        assert isinstance(result, LossEvaluation)
        return -(result.loss + self._data.prior.price(candidate.items)) / len(self._data.rows)


def _race(data: FoldData, training: Training, names: list[str]) -> tuple[Race, bool]:
    """The better of a race on y, and of any on its logarithm."""
    items, prior, rows = data.problem.items, data.prior, data.rows
    places = np.zeros(len(data.problem.target.y), dtype=np.intp)
    places[rows] = training.rows
    pool = prior.ranking[: int(np.clip(len(rows) // 2, *constants.POOL_SIZES))]
    pool = np.union1d(pool[prior.is_offered[pool]], np.array(items.keep, dtype=np.intp))
    size = starting_size(items)
    splits = [(np.sort(places[train]), places[test]) for train, test in data.splits]
    partition = Partition(items.partition.owners[training.encoder.sources], len(items))
    outcomes = training.outcomes[: len(data.problem.space.levels.get("log_target", [False]))]
    are_alike = training.target.groups is None and treats_rows_alike(data.problem.family.options.cv)
    shared = splits, items, prior, partition, pool, size, are_alike, data.search.budget.is_late
    races = [Race(Ground(training, each, *shared), names) for each in outcomes]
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
                outputs = task.outputs(np.maximum(expected, self.metric.least_prediction))
                fold = FoldPredictions(self.rows[rows], task.classes, outputs)
                score = self.metric.mean([self.metric.score(fold)], [fold])
                results.append(LossEvaluation(score if math.isfinite(nats) else nats, loss=nats))
            except Exception as error:
                results.append(failure(error))
        return results
