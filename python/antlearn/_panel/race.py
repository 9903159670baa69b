"""The race within one colony's rows: which family guides the ants, and which blend to try first."""

import math
from collections.abc import Collection, Sequence
from functools import cache
from itertools import product, repeat
from typing import Any, NamedTuple

import numpy as np

from antlearn._data.splits import rows_of
from antlearn._panel.families import FAMILY_NAMES
from antlearn._panel.family import POOL_SIZES, PanelProposer, RaceData, load_family
from antlearn._panel.panel import blended
from antlearn._panel.training import ENOUGH_ROWS, Training
from antlearn._search.executor import Executor
from antlearn._search.space import Space
from antlearn._selection import constants as selection
from antlearn._selection.heuristics import Prior, joined
from antlearn._selection.items import Partition, Subset, starting_size
from antlearn._selection.pairs import MOST_COLUMNS, find_pairs
from antlearn._selection.proposer import FoldData
from antlearn._types import Indices

#: The nats by which trees or a kernel, and by which curves, must beat the steadiest family.
_HANDICAP, _CURVES_HANDICAP = 4.0, 1.0
#: The nats that a blend pays for the sum of its squared weights, and the rows beyond which it pays
#: ever less. A few rows cannot tell which family is best, and an even blend is then safer.
_SPREAD, _SPREAD_ROWS = 8.0, 200
#: The weights of a blend are multiples of one over this.
WEIGHT_STEPS = 4


def race_data(
    data: FoldData, rows: Indices, training: Training, shortlist: Indices | None, *, are_alike: bool
) -> RaceData:
    """Return what the families know of one colony's rows, and of any `shortlist` of columns."""
    problem, items = data.problem, data.problem.items
    # Another colony's shortlist was chosen with the rows that this one must not see.
    is_own = np.ones(len(items), dtype=bool)
    if shortlist is not None:
        is_own = np.isin(np.arange(len(items)), items.partition.owners[shortlist])
    prior = Prior(problem.heuristic(rows) * is_own, items, ~is_own)
    order = np.argsort(rows)

    def places(some: Indices) -> Indices:
        return order[rows.searchsorted(some, sorter=order)]

    partition = training.partition(problem.partition)
    sees_pairs = any(
        not load_family(n).is_readable for n in FAMILY_NAMES if n in problem.space.levels
    )
    pairs = _hidden_pairs(training, partition, prior) if sees_pairs else prior.ranking[:0]
    pool = np.r_[prior.ranking[: int(np.clip(len(rows) // 2, *POOL_SIZES))], pairs]
    return RaceData(
        data,
        rows,
        training,
        training.outcome(is_log=False),
        splits=[(np.sort(places(train)), places(test)) for train, test in data.splits],
        prior=prior,
        partition=partition,
        pool=np.union1d(pool[prior.is_offered[pool]], np.array(items.keep, dtype=np.intp)),
        size=starting_size(items),
        rows_are_alike=are_alike,
        pairs=pairs,
    )


class Winner(NamedTuple):
    """What a race decided. Other colonies on many of the same rows need not decide it again."""

    family: str
    is_log: bool
    #: The weights of the blend to try first, and the levels of each family.
    levels: dict[str, Any]
    #: The ranking, such as "lasso", that suits the winner best, and the families whose orders the
    #: other colonies compute.
    method: str
    order_families: list[str]


def race_families(race: RaceData, names: list[str]) -> tuple[PanelProposer, Winner]:
    """Race the named families, on y and on any logarithm of it, and return the one that leads."""
    outcomes = race.training.outcomes[: len(race.data.problem.space.levels.get("log_target", [0]))]
    races = [Race(race._replace(outcome=each), names) for each in outcomes]
    best = min(races, key=Race.loss) if len(races) > 1 else races[0]
    family_of, leader = best.family_of_method, best.leader_name
    followed = {FAMILY_NAMES[0], leader, family_of.get(best.method, leader)}
    winner = Winner(leader, best is not races[0], best.levels, best.method, sorted(followed))
    missing_in_folds = [method for method, name in family_of.items() if name not in followed]
    only_starts = missing_in_folds if folds_share_winner(race) else []
    return _leading(best.leader, winner, best.orders, only_starts), winner


def folds_share_winner(race: RaceData) -> bool:
    """Return whether the race on all rows decides for the folds too.

    With so many rows they would seldom decide otherwise, and one choice among a few families cannot
    flatter their scores.
    """
    return (
        len(race.data.problem.target.without_copies(rows_of(race.data.problem.splits)))
        > ENOUGH_ROWS
    )


def follow(race: RaceData, winner: Winner) -> PanelProposer:
    """Return the proposer of a family that won elsewhere, with orders from these rows alone."""
    race = race._replace(outcome=race.training.outcome(is_log=winner.is_log))
    proposers = {name: load_family(name).proposer(race) for name in winner.order_families}
    orders = _orders(race, [each.orders() for each in proposers.values()])
    leader = proposers[winner.family]
    leader.levels = {name: winner.levels[name] for name in leader.levels}
    return _leading(leader, winner, orders)


def _orders(race: RaceData, found: list[dict[str, Indices]]) -> dict[str, Indices]:
    """Return each method's order of all items, best first."""
    orders = {"ranking": (ranking := race.prior.ranking)}
    orders |= {method: joined(order, ranking) for own in found for method, order in own.items()}
    if race.pairs.size:
        orders["pairs"] = joined(race.pairs, _general_order(orders))
    return orders


def _general_order(orders: dict[str, Indices]) -> Indices:
    return orders.get("trees", orders["stepwise"])


def _leading(
    leader: PanelProposer,
    winner: Winner,
    orders: dict[str, Indices],
    only_starts: Collection[str] = (),
) -> PanelProposer:
    space, found = leader.data.problem.space, winner.levels | {"log_target": winner.is_log}
    usual = space.values(space.central_and_spread(1)[0]) | dict.fromkeys(FAMILY_NAMES, 0)
    fixed = Space({name: [found.get(name, usual[name])] for name in space.levels})
    # A race that `max_time` cut short may end otherwise, and a checkpoint must tell them apart.
    fitness = "-".join(map(str, [winner.family, winner.is_log, *leader.levels.values()]))
    # A fold may have found no pair.
    order = orders.get(winner.method, _general_order(orders))
    leader.lead(orders, order, only_starts, fixed, f"{selection.METHOD} {fitness}")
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

    def __init__(self, race: RaceData, names: Sequence[str]) -> None:
        self._race, self._tested = race, race.tested
        proposers: dict[str, PanelProposer] = {}
        self._proposers = proposers
        self._margins = cache(lambda name, subset: proposers[name].margins(subset))
        # Where every colony has a race of its own, those already fill the threads.
        n_jobs = race.data.search.settings.n_jobs if folds_share_winner(race) else 1
        self._on_threads = Executor(n_jobs).map_on_threads
        found = self._enter(names)
        self.family_of_method = {method: name for name, own in found.items() for method in own}
        self.orders = _orders(race, [*found.values()])
        names, items = [name for name in names if name in proposers], race.data.problem.items
        fronts = {items.tops(o, [race.size])[0]: m for m, o in self.orders.items() if m != "pairs"}
        subsets = self._starts(names, list(fronts))
        self.leader_name, blend = self._leader_and_blend(subsets)
        self.leader, self._subset = proposers[self.leader_name], subsets[self.leader_name]
        #: The one of `orders` that suits the leader best.
        self.method = fronts.get(self._subset, "pairs")
        self.levels: dict[str, Any] = dict(blend)
        for name in names:
            self.levels |= proposers[name].levels
        # Free the other proposers, which may each hold a copy of the table.
        for name in set(proposers) - {self.leader_name}:
            del proposers[name]

    def _enter(self, names: Sequence[str]) -> dict[str, dict[str, Indices]]:
        """Make each family's proposer, and return its orders. The linear one always gives some."""

        def orders_of(name: str) -> dict[str, Indices]:
            if name not in (FAMILY_NAMES[0], names[0]) and self._race.data.search.budget.is_late():
                return {}
            self._proposers[name] = load_family(name).proposer(self._race)
            return self._proposers[name].orders()

        entered = [*dict.fromkeys([FAMILY_NAMES[0], *names])]
        return dict(zip(entered, self._on_threads(orders_of, entered), strict=True))

    def _starts(self, names: list[str], fronts: list[Subset]) -> dict[str, Subset]:
        paired = self._paired_starts() if self._race.pairs.size else []

        def start_of(name: str) -> Subset:
            own = self._proposers[name].best_start(fronts)
            own = self._better_start(name, self._proposers[name], own, paired) if paired else own
            if len(names) > 1:
                # Fill the cache while on a thread.
                self._margins(name, own)
            return own

        return dict(zip(names, self._on_threads(start_of, names), strict=True))

    def _leader_and_blend(self, subsets: dict[str, Subset]) -> tuple[str, dict[str, int]]:
        if len(names := list(subsets)) == 1:
            return names[0], {names[0]: WEIGHT_STEPS}
        leader = min(names, key=lambda name: self._loss({name: 1.0}, subsets[name]))
        # Fill the cache on threads.
        self._on_threads(self._margins, names, repeat(subsets[leader], len(names)))
        return leader, self._best_blend(names, subsets[leader])

    def _paired_starts(self) -> list[Subset]:
        race, items = self._race, self._race.data.problem.items
        # A pair is hard to see among other columns, so it also starts without them.
        fewest = max(items.size(sorted({*race.pairs.tolist(), *items.keep})), items.smallest)
        return [
            *dict.fromkeys(items.tops(self.orders["pairs"], [min(fewest, race.size), race.size]))
        ]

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
