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
from antlearn._discovery.pool import Pool
from antlearn._discovery.responses import responses_of
from antlearn._discovery.shapes import Shapes
from antlearn._types import Floats, Indices, Mask, Table

#: The fewest and the most rounds. They end once no item outside the pool has this merit.
_ROUNDS, _MISSED_MERIT = (3, 6), 0.25
#: The iterations of a round, and of the last. Each has one more for so many items of an ant.
_SHORT_WALK, _LONG_WALK, _ITEMS_FOR_AN_ITERATION = 4, 32, 4
#: The steps with which the responses follow the ants after a round, and the subsets they see.
_REFITS, _MOST_SUBSETS = 3, 128
#: The most iterations of the last walk by default. Where a step costs more than the second number,
#: as with dozens of classes or hundreds of real columns, walks and refits are cut in proportion.
_MOST_ITERATIONS, _USUAL_COST = 1000, 50_000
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

    #: The probability of every owner, and the largest standard error of one.
    probabilities: Floats
    error: float
    #: The owners in the pool, and their trails after each iteration.
    owners: Indices
    trails: Floats
    #: The squared correlation of each two of them.
    overlaps: Floats
    #: For some subsets that the ants were on: whether each of `owners` was present, and a weight.
    samples: Mask
    weights: Floats


def discover(
    X: Table, target: Target, owners: Indices, options: WalkOptions, n_unseen: int = 0
) -> Walk:
    """Let the ants walk on a table whose rows are distinct, and all count.

    `owners` has the owner of each column, or -1 if it is kept. `n_unseen` counts the columns that a
    screen left out of X, since the others had as many chances to look good.
    """
    categories = find_categories(X)
    shapes = Shapes(to_codes(X, categories), categories)
    of_variables, responses = owners[shapes.columns], list(responses_of(target))
    if not responses or (of_variables[shapes.singles[:, 0]] < 0).all():
        nothing, none = np.zeros((1, 0)), np.zeros(0, dtype=np.intp)
        return Walk(
            np.zeros(owners.max() + 1), 0.0, none, nothing, nothing, nothing > 0, np.ones(1)
        )
    pool = Pool(shapes, responses, of_variables, n_unseen)
    ants = Ants(pool, options)
    pool.choose(ants.subsets[:1], options.n_jobs)
    for done in range(1, _ROUNDS[1] + 1):
        ants.explore(_SHORT_WALK)
        if pool.choose(ants.subsets, options.n_jobs) < _MISSED_MERIT and done >= _ROUNDS[0]:
            break
    ants.explore(_LONG_WALK)
    pool.choose(ants.subsets, options.n_jobs)
    max_iter = options.max_iter or ants.affordable(_MOST_ITERATIONS, _SHORT_WALK)
    return _result(*ants.walk(max_iter, TOLERANCE), pool.odds_outside(owners.max() + 1))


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

    def explore(self, n_iterations: int) -> None:
        """Walk for a while, and refit the responses to the later half of that walk."""
        n_iterations += max(map(len, self.subsets)) // _ITEMS_FOR_AN_ITERATION
        colony, _ = self.walk(self.affordable(n_iterations, _SHORT_WALK), 0.0)
        samples, n_ants = colony.samples(), len(self.subsets)
        self.subsets = [self._pool.members[subset] for subset, _ in samples[-n_ants:]]
        later = samples[len(samples) // n_ants // 2 * n_ants :]
        weights = _weights(later, n_ants)
        # Systematic resampling, by the time that each stands for.
        n_drawn = min(len(later), self.affordable(_MOST_SUBSETS, n_ants))
        drawn = weights.cumsum().searchsorted((np.arange(n_drawn) + 0.5) / n_drawn)
        self._refit([self._pool.members[later[at][0]] for at in drawn])

    def _refit(self, subsets: list[Indices]) -> None:
        for _ in range(_REFITS):
            for models in self._pool.models(subsets):
                models.response.refit(*models.fitted())


def _weights(samples: list[tuple[list[int], float]], n_ants: int) -> Floats:
    """Return the share of each sample, as in the trails: ants count alike, and later steps more."""
    times = np.reshape([time for _, time in samples], (-1, n_ants)) + 1e-300
    times *= np.arange(1, len(times) + 1)[:, None]
    return np.asarray((times / times.sum(axis=0)).ravel() / n_ants)


def _result(colony: _native.InclusionColony, evaluator: PoolEvaluator, outside: Floats) -> Walk:
    owners, samples = evaluator.owners, colony.samples()
    trails, probabilities = colony.history().reshape(-1, len(owners)), np.zeros(len(outside))
    probabilities[owners] = trails[-1]
    probabilities += (1 - probabilities) * outside / (1 + outside)
    is_present = np.zeros((len(samples), len(owners)), dtype=bool)
    for row, (subset, _) in zip(is_present, samples, strict=True):
        row[evaluator.places[subset]] = True
    weights = _weights(samples, len(samples) // len(trails))
    return Walk(
        probabilities, colony.error(), owners, trails, evaluator.overlaps, is_present, weights
    )
