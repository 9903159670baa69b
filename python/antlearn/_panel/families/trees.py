"""Boosted trees. rust/core/src/booster grows them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antlearn import _native
from antlearn._panel.family import POOL_SIZES, Family, Measured, PanelProposer, RaceData
from antlearn._panel.training import Outcome, Training, enough_folds
from antlearn._prediction.steps import Part, TreeSum
from antlearn._selection.heuristics import f_score, joined, rank
from antlearn._selection.items import Subset
from antlearn._types import Floats, Indices, Split


class BoostingSettings(NamedTuple):
    """How to boost. The fields are those of `Settings` in rust/core/src/booster."""

    depth: int
    rate: float
    rounds: int
    patience: int
    row_share: float


_DEPTHS = [2, 4, 6]
#: The settings for the models that held-out rows score, and for the delivered model.
_SEARCH_BOOSTING, FINAL_BOOSTING = (
    BoostingSettings(4, 0.2, 200, 8, 0.33),
    BoostingSettings(4, 0.05, 800, 40, 0.33),
)
#: The settings for an ant, and for each step of an elimination. Trees find a product of two columns
#: only once they have fitted the main effects, so a few trees must take long steps.
_QUICK_BOOSTING = BoostingSettings(4, 0.5, 16, 16, 1.0), BoostingSettings(4, 0.4, 24, 24, 0.5)
#: These replace `_QUICK_BOOSTING` for classes, where Newton's steps are long already, and for up to
#: `_GENTLE_ROWS` rows, where long steps fit noise.
_GENTLE_BOOSTING, _GENTLE_ROWS = (
    (BoostingSettings(3, 0.25, 20, 20, 1.0), BoostingSettings(4, 0.2, 24, 24, 0.5)),
    200,
)
#: The curvature that is added to each leaf.
_LEAF_PENALTY = 0.5
#: For the search and for the delivered model: the most bins of equal size, and the ratio between
#: the rows beyond one cut in a tail and those beyond the next.
_SEARCH_BINS, _FINAL_BINS = (32, 2.0), (64, 1.3)
#: The fewest rows of a bin, unless the rows are very few.
_BIN_ROWS = 8
#: Among more terms than this, a few trees first pick so many.
_MOST_TREE_TERMS = 64
#: The share of items that stay after each fit of the trees.
_TREES_KEPT = 0.6
#: With this many rows, one model is as good as the mean of several.
_MANY_ROWS = 100_000


class Bins:
    """The terms cut into bins, which are even apart from the tails, and end between values."""

    def __init__(self, shape: tuple[int, ...], most: int, tail_ratio: float) -> None:
        n_rows, n_terms = shape
        even = np.linspace(0, 1, min(most, max(n_rows // _BIN_ROWS, 12)))[1:-1]
        # A few extreme rows can decide a class, so the bins at either end are cut again and again.
        n_cuts = int(np.log(max(even[0] * n_rows / _BIN_ROWS, 1)) / np.log(tail_ratio))
        tail = even[0] / tail_ratio ** np.arange(1, n_cuts + 1)
        self._shares = np.r_[tail[::-1], even, 1 - tail][:, None]
        #: The number of a term's `edges` that lie below each value. That is 0 for a missing one.
        self.values = np.zeros(shape, dtype=np.uint8, order="F")
        #: A row for each bin. The first is minus infinity, and the last infinity.
        self.edges = np.zeros((len(self._shares) + 2, n_terms), order="F")
        self.is_known = np.zeros(n_terms, dtype=bool)

    def add(self, which: Indices, terms: Floats) -> None:
        ordered, known = np.sort(terms, axis=0), (~np.isnan(terms)).sum(axis=0)
        places = np.maximum((self._shares * known).astype(np.intp), 1).clip(max=len(ordered) - 1)
        below, above = (np.take_along_axis(ordered, at, axis=0) for at in (places - 1, places))
        inner = below / 2 + above / 2
        # A rare value at either end, as of an indicator, must not share its bin with a common one.
        lowest, highest = ordered[0], np.fmax.reduce(ordered, axis=0)
        next_highest = np.where(ordered < highest, ordered, lowest).max(axis=0)
        inner = np.where(inner >= highest, highest / 2 + next_highest / 2, inner)
        edges = np.pad(inner, ((1, 1), (0, 0)), constant_values=((-np.inf, np.inf), (0, 0)))
        values = np.zeros(terms.shape, dtype=np.uint8, order="F")
        for edge in edges[:-1]:
            values += terms > edge
        self.values[:, which], self.edges[:, which], self.is_known[which] = values, edges, True


class Boosted(NamedTuple):
    """The fields of the native `Model`, as flat arrays."""

    splits: NDArray[np.uint32]
    leaves: NDArray[np.float32]
    gains: Floats
    potentials: Floats
    margins: NDArray[np.float32]
    loss: float


def _bins(training: Training, terms: Indices) -> Bins:
    """Return bins that include these terms. In a wide table, most are never needed."""
    settings = _FINAL_BINS if training.is_final else _SEARCH_BINS
    bins: Bins = training.shared("bins", lambda: Bins(training.numbers.shape, *settings))
    if (new := terms[~bins.is_known[terms]]).size:
        bins.add(new, training.terms(new))
    return bins


class Booster:
    """Boosts on some training rows, from their mean or from given margins."""

    def __init__(self, training: Training, outcome: Outcome) -> None:
        self._training, (self._likelihood, targets) = training, outcome
        is_gentle = self._likelihood.classes is not None or len(targets) <= _GENTLE_ROWS
        both = _GENTLE_BOOSTING if is_gentle else _QUICK_BOOSTING
        self.for_ants, self.for_elimination = both
        self._targets = np.asfortranarray(targets)
        self.intercepts = self._likelihood.intercepts(targets, training.weights)
        self._start = np.full(targets.shape, self.intercepts, order="F")

    def boost(
        self,
        jobs: Sequence[tuple[Indices, Split]],
        settings: BoostingSettings,
        start: Floats | None = None,
    ) -> list[Boosted]:
        """Fit a model for each job: some terms, the rows to learn from, and any rows to stop by."""
        training, start = self._training, self._start if start is None else np.asfortranarray(start)
        if not jobs:
            return []
        bins = _bins(training, np.unique(np.concatenate([terms for terms, _ in jobs])))
        found = _native.boost(
            (bins.values, len(bins.edges), training.directions),
            (self._likelihood.name, self._targets, start, training.weights),
            (*settings, _LEAF_PENALTY),
            [(terms.tolist(), *rows, training.seed + at) for at, (terms, rows) in enumerate(jobs)],
            training.n_threads,
        )
        return [Boosted(*each) for each in found]

    def on_all_rows(
        self, terms: Indices, settings: BoostingSettings, start: Floats | None = None
    ) -> Boosted:
        rows = self._training.rows
        return self.boost([(terms, (rows, rows[:0]))], settings, start)[0]

    def margins(self, folds: Sequence[Boosted]) -> Floats:
        """Return the margins of some models, with the rows of one fold after those of another."""
        n_outputs = len(self.intercepts)
        return np.hstack([f.margins.reshape(n_outputs, -1) for f in folds], dtype=float).T


def fit_trees(training: Training, terms: Indices, outcome: Outcome, depth: int) -> Part:
    if training.is_final:
        return bag_of_trees(
            training, terms, outcome, FINAL_BOOSTING._replace(depth=depth), training.folds
        )
    settings, folds = _SEARCH_BOOSTING._replace(depth=depth), enough_folds(training.folds)
    return bag_of_trees(training, terms, outcome, settings, folds, _MOST_TREE_TERMS)


def bag_of_trees(
    training: Training,
    terms: Indices,
    outcome: Outcome,
    settings: BoostingSettings,
    folds: list[Split],
    most_terms: int | None = None,
) -> Part:
    """Return the mean of a few boosted models, each stopped early by a held-out fold."""
    booster, used, depth = Booster(training, outcome), np.arange(len(terms)), settings.depth
    if most_terms and len(terms) > most_terms:
        alone = f_score(training.numbers[:, terms], training.target)
        used = rank(alone)[: max(POOL_SIZES)]
        glance = booster.on_all_rows(terms[used], booster.for_ants._replace(rounds=6))
        used = np.sort(used[rank(glance.potentials)[:most_terms]])
    folds = folds[: max(2, 2 * _MANY_ROWS // len(training.rows))]
    found = booster.boost([(terms[used], fold) for fold in folds], settings)
    splits = np.concatenate([each.splits for each in found]).reshape(-1, depth, 2)
    leaves = np.concatenate([each.leaves for each in found]) / np.float32(len(found))
    places = used[splits[..., 0]]
    trees = TreeSum(
        places,
        _bins(training, terms[used]).edges[splits[..., 1], terms[places]],
        leaves.reshape(len(splits), len(booster.intercepts), 2**depth),
        booster.intercepts,
    )
    return Part([trees])


class TreeProposer(PanelProposer):
    """Guides ants by the loss of a few shallow trees on their own training rows.

    So few trees cannot fit much noise. Their loss orders subsets of one size as well as five folds
    do, in a third of the time. Held-out rows choose among the sizes.
    """

    def __init__(self, race: RaceData) -> None:
        super().__init__(race)
        self._booster = Booster(self._training, race.outcome)

    def orders(self) -> dict[str, Indices]:
        return {"trees": self._eliminate()}

    def _eliminate(self) -> Indices:
        """Order the pool by elimination: boost, drop the items that gained least, and repeat."""
        race, settings = self.race, self._booster.for_elimination
        left, orders = race.pool, list[Indices]()
        while len(left) > max(2, len(self.items.keep)) and not (
            orders and self.data.search.budget.is_late()
        ):
            terms = race.terms(left.tolist())
            rounds = settings.rounds // (2 if len(left) > _MOST_TREE_TERMS else 1)
            found = self._booster.on_all_rows(terms, settings._replace(rounds=rounds))
            merits = race.by_item(terms, found.gains + found.potentials / len(terms))
            merits[self.items.keep] = np.inf
            orders.append(left[rank(merits[left] / self.prior.units[-1][left] ** 0.5)])
            share = _TREES_KEPT if len(left) > 2 * race.size else 0.8
            left = np.sort(orders[-1][: int(len(left) * share)])
        return joined(*reversed(orders), race.pool)

    def margins(self, subset: Subset) -> Floats:
        jobs = [(self.race.terms(subset), fold) for fold in enough_folds(self.race.splits)]
        return self._booster.margins(self._booster.boost(jobs, _SEARCH_BOOSTING))

    def _measure(self, subsets: Sequence[Subset]) -> list[Measured]:
        return [self._measured(each, self._training.rows) for each in self._fitted(subsets)]

    def _gains(self, partial: Subset) -> Floats:
        start = self._fitted([partial])[0] if partial else None
        terms = self.race.terms(self.race.pool.tolist())
        found = self._booster.on_all_rows(terms, self._booster.for_ants._replace(rounds=2), start)
        return self.race.by_item(terms, found.potentials)

    def _fitted(self, subsets: Sequence[Subset]) -> list[Floats]:
        rows = self._training.rows
        jobs = [(self.race.terms(each), (rows, rows[:0])) for each in subsets]
        return [
            self._booster.margins([f]) for f in self._booster.boost(jobs, self._booster.for_ants)
        ]


FAMILY = Family(fit_trees, TreeProposer, "depth", _DEPTHS)
