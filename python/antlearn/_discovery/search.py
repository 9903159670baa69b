"""From a table to the probability that each of its columns is real.

A table has too many items to weigh at every step, above all with pairs. So the search goes in
rounds. Each weighs all items beside the subsets that the ants hold, takes the likeliest as the
pool, lets the ants walk, and refits the responses. Once the pool has settled, the ants walk until
they agree.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from antlearn import _native
from antlearn._data.columns import find_categories, to_codes
from antlearn._data.samples import stream
from antlearn._data.target import Target
from antlearn._discovery.evidence import PoolEvaluator
from antlearn._discovery.kept import kept_features
from antlearn._discovery.pool import Pool
from antlearn._discovery.responses import responses_of
from antlearn._discovery.shapes import Shapes
from antlearn._discovery.twins import first_twins
from antlearn._types import Floats, Indices, Mask, Table

_FEWEST_ROUNDS = 3
_MOST_ROUNDS = 6
#: The rounds end once the pool lacked no item with this merit.
_MISSED_MERIT = 0.25
#: The iterations of a round's walk, and of the two longer ones that settle the responses.
_SHORT_WALK, _LONG_WALK = 4, 20
#: Such a walk has one more iteration for every so many items that an ant holds.
_ITEMS_FOR_AN_ITERATION = 4
#: The steps with which the responses follow the ants after a walk.
_REFITS = 3
#: The most subsets that those steps see, and that the final pool is chosen beside.
_MOST_SUBSETS, _POOL_SUBSETS = 128, 24
#: The most iterations of the final walk, by default.
_MOST_ITERATIONS = 1000
#: Where a step changes more numbers than this, as with dozens of classes or hundreds of real
#: columns, walks and refits are cut in proportion.
_USUAL_COST = 50_000
#: The pace of an item that is not in doubt. benches/discovery.py --part trails measures it.
LEAST_PACE = 0.05
#: The ants agree once no probability has a larger standard error.
TOLERANCE = 0.02


class WalkOptions(NamedTuple):
    n_ants: int
    max_iter: int | None
    seed: int
    n_jobs: int | None
    #: The share of the usual work that may be spent.
    effort: float = 1.0


@dataclass(frozen=True)
class Walk:
    """What the ants found. An *owner* is a column, or one of the `feature_groups`."""

    #: For every owner: the one that walked for it and its twins, or -1 for a twin of a kept column.
    leaders: Indices
    #: For every leader: the probability that it or one of its twins is real.
    of_leaders: Floats
    #: The largest standard error of a trail.
    error: float
    #: The leaders in the pool, and their trails after each iteration.
    in_pool: Indices
    trails: Floats
    #: The squared correlation of each two of them.
    overlaps: Floats
    #: For some subsets that the ants were on: whether each of them was present, and a weight.
    samples: Mask
    weights: Floats

    @property
    def n_twins(self) -> Indices:
        """For every owner, how many share its leader."""
        return np.bincount(self.leaders + 1)[self.leaders + 1]

    @property
    def probabilities(self) -> Floats:
        return np.asarray(np.append(self.of_leaders, 0)[self.leaders] / self.n_twins)


def discover(
    X: Table, target: Target, owners: Indices, options: WalkOptions, n_unseen: int = 0
) -> Walk:
    """Let the ants walk on a table whose rows are distinct, and all count.

    `owners` has the owner of each column, or -1 if it is kept. `n_unseen` counts the columns that a
    screen left out of X, since the others had as many chances to look good.
    """
    categories, is_kept = find_categories(X), owners < 0
    codes = to_codes(X, categories)
    is_categorical = np.isin(np.arange(len(owners)), list(categories))
    is_alone = ~is_kept & (np.bincount(owners + 1)[owners + 1] == 1)
    order = np.r_[np.flatnonzero(is_kept), np.flatnonzero(is_alone)]
    firsts, leaders = first_twins(codes, is_categorical, order), np.arange(owners.max() + 1)
    leaders[owners[is_alone]] = owners[firsts[is_alone]]
    used = np.flatnonzero(firsts == np.arange(len(owners)))
    shapes, responses = Shapes(codes[:, used], is_categorical[used]), list(responses_of(target))
    of_variables = owners[used][shapes.columns]
    if not responses or (of_variables[shapes.singles[:, 0]] < 0).all():
        empty, none = np.zeros((1, 0)), np.zeros(0, dtype=np.intp)
        return Walk(leaders, 0.0 * leaders, 0.0, none, empty, empty, empty > 0, np.ones(1))
    kept = kept_features(codes[:, is_kept], is_categorical[is_kept])
    pool = Pool(shapes, responses, of_variables, kept, n_unseen)
    ants = Ants(pool, options)
    pool.choose(ants.subsets[:1], options.n_jobs)
    for done in range(1, _MOST_ROUNDS + 1):
        ants.explore(_SHORT_WALK)
        if pool.choose(ants.subsets, options.n_jobs) < _MISSED_MERIT and done >= _FEWEST_ROUNDS:
            break
    seen = ants.explore(_LONG_WALK)
    pool.choose(ants.subsets + seen[:: _MOST_SUBSETS // _POOL_SUBSETS], options.n_jobs)
    pool.correct(ants.sampled(_LONG_WALK))
    max_iter = options.max_iter or ants.affordable(_MOST_ITERATIONS, _SHORT_WALK)
    return _result(*ants.walk(max_iter, TOLERANCE), leaders, pool.odds_outside(len(leaders)))


class Ants:
    """Takes the ants from one pool to the next. Each pool has a colony, with trails of its own."""

    def __init__(self, pool: Pool, options: WalkOptions) -> None:
        self._pool, self._seed, self._n_walks = pool, options.seed, 0
        self._usual_cost = _USUAL_COST * options.effort
        self.subsets = [np.zeros(0, dtype=np.intp)] * options.n_ants
        self._refit(self.subsets[:1])

    def walk(
        self, max_iter: int, tolerance: float
    ) -> tuple[_native.InclusionColony, PoolEvaluator]:
        evaluator, self._n_walks = self._pool.evaluator(), self._n_walks + 1
        starts = [self._pool.members.searchsorted(each).tolist() for each in self.subsets]
        seed = stream(self._seed, "discovery", self._n_walks)
        colony = _native.InclusionColony(evaluator.places.tolist(), starts, LEAST_PACE, seed)
        colony.run(evaluator, max_iter, tolerance)
        return colony, evaluator

    def affordable(self, wanted: int, fewest: int) -> int:
        share = self._usual_cost / self._pool.cost_of_a_step(self.subsets)
        return min(wanted, max(int(wanted * share), fewest))

    def explore(self, n_iterations: int) -> list[Indices]:
        """Walk for a while, refit the responses to the subsets that were met, and return those."""
        self._refit(subsets := self.sampled(n_iterations))
        return subsets

    def sampled(self, n_iterations: int) -> list[Indices]:
        """Walk for a while, and return some subsets of the later half of that walk."""
        n_iterations += max(map(len, self.subsets)) // _ITEMS_FOR_AN_ITERATION
        colony, _ = self.walk(self.affordable(n_iterations, _SHORT_WALK), 0.0)
        samples, n_ants = colony.samples(), len(self.subsets)
        self.subsets = [self._pool.members[subset] for subset, _ in samples[-n_ants:]]
        later = samples[len(samples) // n_ants // 2 * n_ants :]
        weights = _weights(later, n_ants)
        # Systematic resampling, by the time that each stands for.
        n_drawn = min(len(later), self.affordable(_MOST_SUBSETS, n_ants))
        drawn = weights.cumsum().searchsorted((np.arange(n_drawn) + 0.5) / n_drawn)
        return [self._pool.members[later[at][0]] for at in drawn]

    def _refit(self, subsets: list[Indices]) -> None:
        for _ in range(_REFITS):
            for models in self._pool.models(subsets):
                models.response.refit(*models.fitted())


def _weights(samples: list[tuple[list[int], float]], n_ants: int) -> Floats:
    """Return the share of each sample, as in the trails: ants count alike, and later steps more."""
    times = np.reshape([time for _, time in samples], (-1, n_ants)) + 1e-300
    times *= np.arange(1, len(times) + 1)[:, None]
    return np.asarray((times / times.sum(axis=0)).ravel() / n_ants)


def _result(
    colony: _native.InclusionColony, evaluator: PoolEvaluator, leaders: Indices, outside: Floats
) -> Walk:
    owners, samples = evaluator.owners, colony.samples()
    trails, probabilities = colony.history().reshape(-1, len(owners)), np.zeros(len(outside))
    probabilities[owners] = trails[-1]
    probabilities += (1 - probabilities) * outside / (1 + outside)
    is_present = np.zeros((len(samples), len(owners)), dtype=bool)
    for row, (subset, _) in zip(is_present, samples, strict=True):
        row[evaluator.places[subset]] = True
    weights = _weights(samples, len(samples) // len(trails))
    return Walk(
        leaders,
        probabilities,
        colony.error(),
        owners,
        trails,
        evaluator.overlaps,
        is_present,
        weights,
    )
