"""All items of a table, and the pool of the likeliest, among which the ants walk."""

import numpy as np

from antlearn._discovery.evidence import Models, PoolEvaluator, Priors, chances
from antlearn._discovery.responses import Response
from antlearn._discovery.shapes import FINE_STEP_ODDS, SCORE, VALUE, Floats32, ItemTable, Shapes
from antlearn._search.executor import Executor
from antlearn._selection.heuristics import rank
from antlearn._selection.pairs import MOST_COLUMNS
from antlearn._types import Floats, Indices, Mask

#: The pool has so many items, and so many more for each item that an ant holds.
_SIZE, _SIZE_FOR_AN_ITEM = 300, 4
#: Its largest size, for one response. Several share that work.
_LARGEST = 1000
#: The pairs that a screen proposes.
_SCREENED = 150
#: The prior odds that a column has a pair of one shape. They are divided among the owners that are
#: present, which are its likely partners, and which count as at least so many.
_PAIR_ODDS, _FEWEST_PARTNERS = 0.05, 3
#: A response learns from so many variables which rows have extreme values.
_TYPICAL_VARIABLES = 200


class Pool:
    """Knows each item by its position in `items`, to which it adds the likely further ones."""

    def __init__(
        self,
        shapes: Shapes,
        responses: list[Response],
        owners: Indices,
        kept: Floats32,
        n_unseen: int,
    ) -> None:
        """`owners` has the owner of each variable, or -1 if its column is kept.

        `n_unseen` counts the owners that a screen left out of the table, for the prior.
        """
        self._shapes, self._responses, self._owners = shapes, responses, owners
        is_kept = owners[shapes.singles[:, 0]] < 0
        self.items: ItemTable = shapes.singles[~is_kept]
        of_singles, shares = owners[self.items[:, 0]], shapes.shares[~is_kept]
        self._of_singles = np.log(shares / np.bincount(of_singles, shares)[of_singles])
        self._n_owners = len(np.unique(of_singles)) + n_unseen
        #: The pool, ascending, and the merit of each item when it was last chosen.
        self.members: Indices = np.zeros(0, dtype=np.intp)
        self._merits, self._joining = np.zeros((2, len(self.items)))
        self._priors = self._priors_beside([self.members])
        plain = self.items[self.items[:, 1] == VALUE]
        typical = shapes.of(plain[:: len(plain) // _TYPICAL_VARIABLES + 1])
        for response in responses:
            response.start(kept, typical)

    def evaluator(self) -> PoolEvaluator:
        values = self._shapes.of(self.items[self.members])
        priors = self._priors.take(self.members)
        overlaps = self._overlaps(np.unique(priors.owners))
        return PoolEvaluator(values, self._responses, priors, overlaps)

    def models(self, subsets: list[Indices]) -> list[Models]:
        held = np.unique(np.concatenate(subsets))
        values, places = self._shapes.of(self.items[held]), list(map(held.searchsorted, subsets))
        return [Models(values, response, places) for response in self._responses]

    def choose(self, subsets: list[Indices], n_jobs: int | None) -> float:
        """Choose a pool beside some subsets. Return the highest merit that the old one lacked."""
        held, models = np.unique(np.concatenate(subsets)), self.models(subsets)
        if len(self.members):
            self._add_items(held, models)
        self._priors = priors = self._priors_beside(subsets)

        def weigh(block: slice) -> Floats:
            values = self._shapes.of(self.items[block])
            return chances(models, list(map(priors.take, subsets)), values, priors.take(block))

        blocks = list(self._shapes.blocks(len(self.items)))
        self._joining, merits = np.hstack(Executor(n_jobs).map_on_threads(weigh, blocks))
        missed = float(np.delete(merits, self.members).max(initial=0))
        # A few subsets say only so much, so a member keeps half of its earlier merit.
        merits[self.members] = np.maximum(merits[self.members], self._merits[self.members] / 2)
        merits[held] = 1
        largest = max(int(_LARGEST / np.sqrt(len(self._responses))), _SIZE)
        size = min(_SIZE + _SIZE_FOR_AN_ITEM * max(map(len, subsets)), largest)
        self.members, self._merits = np.union1d(rank(merits)[:size], held), merits
        return missed

    def correct(self, subsets: list[Indices]) -> None:
        """Move the items' priors by what the quadratic losses miss, as far as some subsets show.

        Where classes can nearly be separated, those overrate a rival of the best column by several
        nats.
        """
        missed, held = (
            sum(each.missed_nats() for each in self.models(subsets)),
            np.unique(np.concatenate(subsets)),
        )
        has = np.array([np.isin(held, each) for each in subsets], dtype=float)
        has -= has.mean(axis=0)
        self._priors.log_odds[held] += np.linalg.solve(
            has.T @ has + np.eye(len(held)), has.T @ missed
        )

    def cost_of_a_step(self, subsets: list[Indices]) -> int:
        """Return about how many numbers change when an ant on such a subset moves."""
        return len(self._responses) * len(self.members) * max(1, *map(len, subsets))

    def odds_outside(self, n_owners: int) -> Floats:
        """Return each owner's odds of being present by a single item that the pool lacks."""
        outside = np.setdiff1d(np.arange(len(self._of_singles)), self.members)
        owners = self._priors.owners[outside, 0]
        # These chances are small, so they are about odds.
        return np.bincount(owners, self._joining[outside], n_owners).astype(float)

    def _overlaps(self, owners: Indices) -> Floats:
        """Return the mean squared canonical correlation of each two owners' variables."""
        variables = np.flatnonzero(np.isin(self._owners, owners))
        scores = self._shapes.standardised(variables, np.full(len(variables), SCORE)).astype(float)
        is_owned = self._owners[variables][:, None] == owners
        scores -= scores.mean(axis=0)
        scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-30)
        for own in is_owned.T[is_owned.sum(axis=0) > 1]:
            basis, lengths, _ = np.linalg.svd(scores[:, own], full_matrices=False)
            scores[:, own] = 0
            scores[:, np.flatnonzero(own)[: len(lengths)]] = basis * (lengths > 1e-4)
        sums = is_owned.T @ np.square(scores.T @ scores) @ is_owned
        return np.asarray(sums / np.minimum.outer(sums.diagonal(), sums.diagonal()))

    def _priors_beside(self, subsets: list[Indices]) -> Priors:
        first, other = self._owners[self.items[:, [0, 2]]].T
        second = np.where(self.items[:, 2] < 0, first, other)
        # A pair with a kept column belongs to the other alone.
        owners = np.c_[np.where(first < 0, second, first), np.where(second < 0, first, second)]
        n_present = sum(len(np.unique(owners[each])) for each in subsets) / len(subsets)
        is_pair = self.items[len(self._of_singles) :, 2] >= 0
        odds = np.where(is_pair, _PAIR_ODDS / max(n_present, _FEWEST_PARTNERS), FINE_STEP_ODDS)
        return Priors(owners, np.r_[self._of_singles, np.log(odds)], self._n_owners)

    def _add_items(self, held: Indices, models: list[Models]) -> None:
        """Add finer shapes of the held variables, and the pairs that a screen proposes."""
        n_singles, merits = len(self._of_singles), np.zeros(len(self._owners))
        np.maximum.at(merits, self.items[:n_singles, 0], self._merits[:n_singles])
        is_present = np.isin(self._owners, [-1, *self._priors.owners[held].ravel()])
        variables = np.unique(self._shapes.singles[:, 0])
        variables = np.sort(variables[rank((merits + is_present)[variables])[:MOST_COLUMNS]])
        is_single = self.items[held, 2] < 0
        found = [
            self.items[n_singles:],
            self._shapes.finer(np.unique(self.items[held[is_single], 0])),
        ]
        # Without the held pairs, the residuals also show those that could stand in for them.
        for is_used in [is_single, *([] if is_single.all() else [np.ones_like(is_single)])]:
            errors = [each.response.by_row(each.residuals(is_used)) for each in models]
            found.append(self._screened(variables, is_present[variables], errors))
        further = np.vstack(found)
        distinct = np.sort(np.unique(further, axis=0, return_index=True)[1])
        self.items = np.r_[self.items[:n_singles], further[distinct]]

    def _screened(
        self, variables: Indices, is_present: Mask, errors: list[tuple[Indices | slice, Floats]]
    ) -> ItemTable:
        """Return the pairs of some variables that do best in a score test against some errors."""
        scores = self._shapes.standardised(variables, np.full(len(variables), SCORE))
        # An owner that is present has paid its prior already, which is about this.
        bonus = (is_present * np.log(self._n_owners)).astype(np.float32)
        nats = bonus[:, None] + bonus
        for rows, own in errors:
            scaled = (own / (np.sqrt(2 * own @ own) + 1e-30)).astype(np.float32)
            nats += np.square(scores[rows].T @ (scores[rows] * scaled[:, None]))
        is_allowed = np.triu(self._owners[variables][:, None] != self._owners[variables], 1)
        nats = nats[is_allowed]
        least = np.partition(nats, -_SCREENED)[-_SCREENED] if len(nats) > _SCREENED else 0
        best = np.flatnonzero(is_allowed)[nats >= least][: 2 * _SCREENED]
        return self._shapes.pairs(*variables[np.array(np.divmod(best, len(variables)))])
