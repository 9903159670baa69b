"""The race within one colony's rows: which family guides the ants, and which blend to try first."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from antlearn._panel.families import FAMILY_NAMES
from antlearn._panel.family import POOL_SIZES, PanelProposer, RaceData, load_family
from antlearn._panel.panel import blended
from antlearn._panel.training import Training
from antlearn._search.space import Space
from antlearn._selection import constants as selection
from antlearn._selection.heuristics import Prior, joined
from antlearn._selection.items import Partition, Subset, starting_size
from antlearn._selection.pairs import MOST_COLUMNS, find_pairs
from antlearn._selection.proposer import FoldData, prior_of
from antlearn._types import Indices

#: The nats by which trees or a kernel, and by which curves, must beat the steadiest family.
_HANDICAP, _CURVES_HANDICAP = 4.0, 1.0
#: The nats that a blend pays for the sum of its squared weights, and the rows beyond which it pays
#: ever less. A few rows cannot tell which family is best, and an even blend is then safer.
_SPREAD, _SPREAD_ROWS = 8.0, 200
#: The weights of a blend are multiples of one over this.
WEIGHT_STEPS = 4


def leading_proposer(
    data: FoldData, rows: Indices, training: Training, names: list[str], *, rows_are_alike: bool
) -> PanelProposer:
    """Race the named families, on y and on any logarithm of it, and return the winner."""
    problem, items = data.problem, data.problem.items
    prior = prior_of(problem, rows, None)
    places = np.zeros(len(problem.target.y), dtype=np.intp)
    places[rows] = training.rows
    partition = training.partition(items)
    sees_pairs = any(not load_family(name).is_readable for name in names)
    pairs = _hidden_pairs(training, partition, prior) if sees_pairs else prior.ranking[:0]
    pool = np.r_[prior.ranking[: int(np.clip(len(rows) // 2, *POOL_SIZES))], pairs]
    plain = RaceData(
        data,
        rows,
        training,
        training.outcome(is_log=False),
        splits=[(np.sort(places[train]), places[test]) for train, test in data.splits],
        prior=prior,
        partition=partition,
        pool=np.union1d(pool[prior.is_offered[pool]], np.array(items.keep, dtype=np.intp)),
        size=starting_size(items),
        rows_are_alike=rows_are_alike,
    )
    outcomes = training.outcomes[: len(problem.space.levels.get("log_target", [False]))]
    races = [Race(plain._replace(outcome=each), names, pairs) for each in outcomes]
    best = min(races, key=Race.loss) if len(races) > 1 else races[0]
    is_log, leader = best is not races[0], best.leader

    space, found = problem.space, best.levels | {"log_target": is_log}
    usual = space.values(space.central_and_spread(1)[0]) | dict.fromkeys(names, 0)
    fixed = Space({name: [found.get(name, usual[name])] for name in space.levels})
    # A race that `max_time` cut short may end otherwise, and a checkpoint must tell them apart.
    fitness = "-".join(map(str, [best.leader_name, is_log, *leader.levels.values()]))
    leader.lead(best.orders, best.order, fixed, f"{selection.METHOD} {fitness}")
    return leader


def _hidden_pairs(training: Training, partition: Partition, prior: Prior) -> Indices:
    """Return the items of the pairs that explain what a line in the best items leaves of y."""
    places = np.argsort(prior.ranking)[partition.owners]
    terms = np.argsort(places, kind="stable")[:MOST_COLUMNS]
    terms = terms[prior.is_offered[partition.owners[terms]]]
    targets = training.outcomes[-1].for_least_squares(training.weights)
    best = np.c_[training.numbers[:, terms[: selection.SMALL_SUBSET]], np.ones(len(targets))]
    residuals = (targets - best @ np.linalg.lstsq(best, targets)[0]) * training.weights[:, None]
    rows = training.target.without_copies(training.rows)
    pairs = find_pairs(training.numbers[np.ix_(rows, terms)], residuals[rows])
    return joined(partition.owners[terms[np.array(pairs, dtype=np.intp).ravel()]])


class Race:
    """Each family picks the best of all families' starts, and is cross-validated on that.

    Once time is short, no further family starts.
    """

    def __init__(self, race: RaceData, names: Sequence[str], pairs: Indices) -> None:
        self._race, self._tested = race, race.tested
        proposers: dict[str, PanelProposer] = {}
        self._margins = cache(lambda name, subset: proposers[name].margins(subset))
        ranking, items = race.prior.ranking, race.data.problem.items
        #: Each method's order of all items, best first.
        self.orders: dict[str, Indices] = {"ranking": ranking}
        for name in dict.fromkeys([FAMILY_NAMES[0], *names]):
            if name == names[0] or not race.data.search.budget.is_late():
                proposers[name] = load_family(name).proposer(race)
                found = proposers[name].orders().items()
                self.orders |= {method: joined(order, ranking) for method, order in found}
        names = [name for name in names if name in proposers]
        fronts = {items.tops(order, [race.size])[0]: order for order in self.orders.values()}
        subsets = {name: proposers[name].best_start(list(fronts)) for name in names}
        if pairs.size:
            paired = self._with_pairs(pairs)
            fronts = paired | fronts
            for name in names:
                subsets[name] = self._better_start(
                    name, proposers[name], subsets[name], list(paired)
                )

        self.leader_name, blend = names[0], {names[0]: WEIGHT_STEPS}
        if len(names) > 1:
            self.leader_name = min(names, key=lambda name: self._loss({name: 1.0}, subsets[name]))
            blend = self._best_blend(names, subsets[self.leader_name])
        self.leader, self._subset = proposers[self.leader_name], subsets[self.leader_name]
        #: The one of `orders` that suits the leader best.
        self.order = fronts[self._subset]
        self.levels: dict[str, Any] = dict(blend)
        for name in names:
            self.levels |= proposers[name].levels
        # Free the other proposers, which may each hold a copy of the table.
        for name in set(proposers) - {self.leader_name}:
            del proposers[name]

    def _with_pairs(self, pairs: Indices) -> dict[Subset, Indices]:
        """Add an order that starts with the pairs' items, and return its starts with that order."""
        items, size = self._race.data.problem.items, self._race.size
        self.orders["pairs"] = order = joined(
            pairs, self.orders.get("trees", self.orders["stepwise"])
        )
        # A pair is hard to see among other columns, so it also starts without them.
        fewest = items.size(sorted({*pairs.tolist(), *items.keep}))
        return dict.fromkeys(
            items.tops(order, [min(max(fewest, items.smallest), size), size]), order
        )

    def _better_start(
        self, name: str, proposer: PanelProposer, own: Subset, others: list[Subset]
    ) -> Subset:
        """Return the best of `others` if it beats a family's own start by about a standard error.

        `best_start` also tunes the proposer's levels, so those go back with the start.
        """
        loss, levels = self._loss({name: 1.0}, own), proposer.levels
        other = proposer.best_start(others)
        if self._loss({name: 1.0}, other) < loss - math.sqrt(len(self._tested)) / 2:
            return other
        proposer.levels = levels
        return own

    def loss(self) -> float:
        """Return the leader's loss, to compare with that of a race on another form of y."""
        return self._loss({self.leader_name: 1.0}, self._subset)

    def _best_blend(self, names: Sequence[str], subset: Subset) -> dict[str, int]:
        # Curves hold the straight formula, so a blend takes only the better of the two.
        if len(readable := [name for name in names if load_family(name).is_readable]) > 1:
            best = min(readable, key=lambda name: self._loss({name: 1.0}, subset))
            names = [name for name in names if name == best or name not in readable]
        steps = WEIGHT_STEPS
        blends = [
            dict(zip(names, counts, strict=True))
            for counts in product(range(steps + 1), repeat=len(names))
            if sum(counts) == steps
        ]
        penalty = _SPREAD * min(1, _SPREAD_ROWS / len(self._tested))

        def loss(blend: dict[str, int]) -> float:
            weights = {name: count / steps for name, count in blend.items()}
            return self._loss(weights, subset) + penalty * sum(w**2 for w in weights.values())

        return min(blends, key=loss)

    def _loss(self, weights: dict[str, float], subset: Subset) -> float:
        """Return a blend's held-out loss, with a handicap that favours the steadiest family."""
        training, rows = self._race.training, self._tested
        margins = blended(weights, {name: self._margins(name, subset) for name in weights})
        likelihood, targets = self._race.outcome
        margins += likelihood.offsets(margins, targets[rows], training.weights[rows])
        nats = likelihood.nats(margins, training.target.y[rows], training.weights[rows])
        of_readable = sum(w for name, w in weights.items() if load_family(name).is_readable)
        of_straight = weights.get(FAMILY_NAMES[0], 0)
        return nats + _HANDICAP * (1 - of_readable) + _CURVES_HANDICAP * (of_readable - of_straight)
