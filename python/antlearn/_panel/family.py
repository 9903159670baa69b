"""What a family of models must offer a panel: a fit, and a proposer for the ants."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from antlearn._panel.training import ENOUGH_ROWS, Outcome, Training, enough_folds
from antlearn._prediction.folds import FoldPredictions
from antlearn._prediction.steps import Part
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.space import Space
from antlearn._selection import constants as selection
from antlearn._selection.heuristics import Prior
from antlearn._selection.items import Partition, Subset, searched_sizes
from antlearn._selection.proposer import FoldData, Proposer, Source, Tried, scored
from antlearn._types import Floats, Indices, Split

#: With up to `ENOUGH_ROWS` rows of a noisy task, the nats by which any search must beat the plain
#: ranking. On the two gene tables of benches/survival.py, that gains 0.8 of C.
_SEARCH_HANDICAP = 3.0
#: A colony's pool has an item for every two rows, within these limits. Among more, chance wins.
POOL_SIZES = 128, 1000


class Family(NamedTuple):
    """What each module in `families` defines as ``FAMILY``."""

    #: Fits some terms of the training rows to an outcome, at a level of the parameter.
    fit: Callable[[Training, Indices, Outcome, Any], Part]
    proposer: type["PanelProposer"]
    #: The name of its parameter, if it has one, and the levels to try.
    parameter: str = ""
    levels: Sequence[float] = ()
    #: Whether its part is a sum over the columns, which `Readable` can show and export.
    is_readable: bool = False
    #: Whether it can obey `monotonic_cst`.
    obeys_directions: bool = True
    #: Whether it is only ever a panel's whole model, which then has one output.
    stands_alone: bool = False


@cache
def load_family(name: str) -> Family:
    family: Family = import_module(f"antlearn._panel.families.{name}").FAMILY
    return family


class RaceData(NamedTuple):
    """One colony's rows, as all the families in its race see them."""

    data: FoldData
    #: The positions in the table of the rows that `training` holds.
    rows: Indices
    training: Training
    outcome: Outcome
    #: A cross-validation of the training rows, which respects groups and time.
    splits: list[Split]
    prior: Prior
    #: The item of each term.
    partition: Partition
    #: The items that are worth the ants' attention, ascending.
    pool: Indices
    #: The size at which the families race.
    size: int
    #: Whether the rows follow no groups and no order in time.
    rows_are_alike: bool
    #: The items of any pairs that say much together.
    pairs: Indices

    @property
    def tested(self) -> Indices:
        """The rows that `PanelProposer.margins` predicts."""
        return np.concatenate([test for _, test in enough_folds(self.splits)])

    def terms(self, subset: Sequence[int]) -> Indices:
        return np.array(self.partition.columns(subset), dtype=np.intp)

    def by_item(self, terms: Indices, values: Floats) -> Floats:
        """Sum the values of some terms for each item."""
        n_items = len(self.partition.widths)
        return np.bincount(self.partition.owners[terms], values, n_items).astype(float)


class Measured(NamedTuple):
    """An ant's loss in nats, and what it predicted for some of the training rows."""

    nats: float
    rows: Indices
    expected: Floats


class PanelProposer(Proposer):
    """One family's proposer. Several race, and the winner guides the colony once told to `lead`.

    A family writes the four abstract methods.
    """

    def __init__(self, race: RaceData) -> None:
        super().__init__(race.data, race.prior, race.data.problem.space, len(race.rows))
        self.race, self._training = race, race.training
        #: The levels of its own parameters that suit these rows.
        self.levels: dict[str, Any] = {}

    @abstractmethod
    def orders(self) -> dict[str, Indices]:
        """Return orders of the items to start from, best first. They need not have every item."""

    @abstractmethod
    def margins(self, subset: Subset) -> Floats:
        """Return the held-out margins of the rows `race.tested`, by which the race is judged."""

    @abstractmethod
    def _measure(self, subsets: Sequence[Subset]) -> list[Measured]:
        """Measure the ants' subsets by a shortcut that takes the rows to be independent."""

    @abstractmethod
    def _gains(self, partial: Subset) -> Floats:
        """Return what each item would add to a subset, on no set scale."""

    def best_start(self, subsets: Sequence[Subset]) -> Subset:
        """Return the subset that this family enters in the race. It may also set `levels`."""
        return self._best_first(subsets)[0]

    def lead(
        self,
        orders: dict[str, Indices],
        order: Indices,
        only_starts: Collection[str],
        space: Space,
        method: str,
    ) -> None:
        """Take on the families' orders, of which `order` suits this one best.

        Those named in `only_starts` are no sources, since the folds lack them.
        """
        self._orders, self._order, self._only_starts, self.space = orders, order, only_starts, space
        self.context = replace(self.context, method=method)
        problem = self.data.problem
        self._metric = (
            Metric(None, problem.target) if problem.metric.needs_model else problem.metric
        )

    def starts(self) -> list[Candidate]:
        """Return the best order at every size, and the others up to the size of the race."""
        levels = self.space.values([0] * len(self.space.levels))
        sizes = searched_sizes(self.items)[::-1]
        small = [size for size in sizes if size <= self.race.size]
        orders = [self._order, *self._orders.values()]
        fronts = [front for order in orders for front in self.items.tops(order, small)]
        fronts += self.items.tops(self._order, sizes)
        return [Candidate(front, levels) for front in dict.fromkeys(fronts)]

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        metric, task, results = self._metric, self._metric.target.task, []
        for nats, rows, expected in self._measure_any([each.items for each in candidates]):
            outputs = task.outputs(np.maximum(expected, metric.least_prediction))
            fold = FoldPredictions(self.race.rows[rows], task.classes, outputs)
            results.append(scored(metric, nats, fold))
        return results

    def visibility(self, partials: Sequence[Candidate]) -> list[Indices]:
        prior, everything, found = self.prior, np.flatnonzero(self.prior.is_offered), []
        for partial in partials:
            gains = self._gains(partial.items)
            offered = prior.addable(partial.items, everything)
            if len(offered) > (most := selection.POOL_SIZE):
                offered = np.sort(offered[np.argpartition(-gains[offered], most)[:most]])
            found.append(prior.best_items(offered, gains[offered]))
        return found

    def sources(self, own: list[Candidate], offered: list[Candidate]) -> list[Source]:
        subsets = list(dict.fromkeys(each.items for each in [*own, *offered]))
        subsets = self._best_first(subsets) if offered else subsets
        # With many rows and a bound, the best size is nearly certain. With no bound, a start may
        # hold an interaction that the ants' fitness missed, and so allow a far smaller panel.
        has_few_rows = len(self.race.rows) <= ENOUGH_ROWS
        is_sure = self.items.is_bounded and not has_few_rows
        tried = Tried.AT_THE_BEST_SIZE if is_sure else Tried.IF_IT_WINS_A_PROBE
        handicap = _SEARCH_HANDICAP * (has_few_rows and self._training.target.task.is_noisy)
        found = {
            name: Source(name, order, (), tried, handicap + selection.CLEAR_GAIN)
            for name, order in self._orders.items()
            if name not in self._only_starts
        }
        if is_sure:
            # The ants weighed every start on rows enough to tell. Only a pair may escape them.
            # The others stay listed, with no sizes, since the baseline takes the ranking's.
            found = {n: s if n == "pairs" else s._replace(largest=0) for n, s in found.items()}
        if handicap:
            found["ranking"] = Source("ranking", self.prior.ranking)
        return [Source("ants", self._order, subsets, handicap=handicap), *found.values()]

    def _best_first(self, subsets: Sequence[Subset]) -> list[Subset]:
        losses = np.array([each.nats for each in self._measure_any(subsets)])
        return self.prior.best_subsets(subsets, losses)

    def _measure_any(self, subsets: Sequence[Subset]) -> list[Measured]:
        if self.race.rows_are_alike:
            return self._measure(subsets)
        # Under groups or time, only folds can tell a true column from one that names the rows.
        return [self._measured(self.margins(each), self.race.tested) for each in subsets]

    def _measured(self, margins: Floats, rows: Indices) -> Measured:
        likelihood, training = self.race.outcome.likelihood, self._training
        nats = likelihood.nats(margins, training.target.y[rows], training.weights[rows])
        return Measured(nats, rows, likelihood.expected(margins))

    def _cross_validated(self, fit: Callable[..., Part], subset: Subset, level: Any) -> Floats:
        training, terms, found = self._training, self.race.terms(subset), []
        for train, test in enough_folds(self.race.splits):
            model = fit(training, terms, self.race.outcome, level, train)
            found.append(model.margins(training.terms(terms)[test]))
        return np.concatenate(found)
