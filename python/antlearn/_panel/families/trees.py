"""Boosted trees. rust/core/src/booster grows them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antlearn import _native
from antlearn._panel import constants
from antlearn._panel.constants import Pace
from antlearn._panel.training import Outcome, Training, enough_folds
from antlearn._prediction.steps import TreeModel
from antlearn._selection.heuristics import f_score
from antlearn._selection.prior import rank
from antlearn._types import Floats, Indices, Split

#: With this many rows, one model is as good as the mean of several.
_MANY_ROWS = 100_000


class Boosted(NamedTuple):
    """The fields of the native `Model`, as flat arrays."""

    splits: NDArray[np.uint32]
    leaves: NDArray[np.float32]
    gains: Floats
    potentials: Floats
    margins: NDArray[np.float32]
    loss: float


class Booster:
    """Boosts on some training rows, from their mean or from given margins."""

    def __init__(self, training: Training, outcome: Outcome) -> None:
        self._training, (self._likelihood, targets) = training, outcome
        is_gentle = self._likelihood.is_of_classes or len(targets) <= constants.GENTLE_ROWS
        paces = constants.GENTLE_PACES if is_gentle else constants.QUICK_PACES
        self.ant_pace, self.elimination_pace = paces
        self._targets = np.asfortranarray(targets)
        self.intercepts = self._likelihood.intercepts(targets, training.weights)
        self._start = np.full(targets.shape, self.intercepts, order="F")

    def boost(
        self, jobs: Sequence[tuple[Indices, Split]], pace: Pace, start: Floats | None = None
    ) -> list[Boosted]:
        """A job is some terms, the rows to learn from, and any rows that say when to stop."""
        training, start = self._training, self._start if start is None else np.asfortranarray(start)
        if not jobs:
            return []
        bins = training.bins(np.unique(np.concatenate([terms for terms, _ in jobs])))
        found = _native.boost(
            (bins.values, len(bins.edges)),
            (self._likelihood.name, self._targets, start, training.weights),
            (*pace, constants.LEAF_PENALTY),
            [(terms.tolist(), *rows, training.seed + at) for at, (terms, rows) in enumerate(jobs)],
            training.n_threads,
        )
        return [Boosted(*each) for each in found]

    def on_all_rows(self, terms: Indices, pace: Pace, start: Floats | None = None) -> Boosted:
        rows = self._training.rows
        return self.boost([(terms, (rows, rows[:0]))], pace, start)[0]

    def margins(self, folds: Sequence[Boosted]) -> Floats:
        """One fold after another."""
        n_outputs = len(self.intercepts)
        return np.hstack([f.margins.reshape(n_outputs, -1) for f in folds], dtype=float).T


def fit_trees(training: Training, terms: Indices, outcome: Outcome, depth: int) -> TreeModel:
    if training.is_final:
        return bag_of_trees(training, terms, outcome, constants.FINAL_PACE._replace(depth=depth))
    pace, count = constants.SEARCH_PACE._replace(depth=depth), len(enough_folds(training.folds))
    return bag_of_trees(training, terms, outcome, pace, count, constants.MOST_TREE_TERMS)


def bag_of_trees(
    training: Training,
    terms: Indices,
    outcome: Outcome,
    pace: Pace,
    most_models: int | None = None,
    most_terms: int | None = None,
) -> TreeModel:
    """The mean of a few models, each of which is stopped by a fold that it does not learn from."""
    booster, used, depth = Booster(training, outcome), np.arange(len(terms)), pace.depth
    if most_terms and len(terms) > most_terms:
        alone = f_score(training.numbers[:, terms], training.target)
        used = rank(alone)[: max(constants.POOL_SIZES)]
        glance = booster.on_all_rows(terms[used], booster.ant_pace._replace(rounds=6))
        used = np.sort(used[rank(glance.potentials)[:most_terms]])
    folds = training.folds[:most_models][: max(2, 2 * _MANY_ROWS // len(training.rows))]
    found = booster.boost([(terms[used], fold) for fold in folds], pace)
    splits = np.concatenate([each.splits for each in found]).reshape(-1, depth, 2)
    leaves = np.concatenate([each.leaves for each in found]) / np.float32(len(found))
    places = used[splits[..., 0]]
    return TreeModel(
        places,
        training.bins(terms[used]).edges[splits[..., 1], terms[places]],
        leaves.reshape(len(splits), len(booster.intercepts), 2**depth),
        booster.intercepts,
    )
