"""The prior and the evidence of subsets of items: for the ants, and to choose their pool."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from antlearn import _native
from antlearn._discovery.responses import Response
from antlearn._discovery.shapes import Floats32
from antlearn._types import Floats, Indices, Mask

Subsets = Sequence[Sequence[int]]

#: Beside k present owners of p, a further one has prior odds of about (k + _EXPECTED) / p. Like the
#: beta-binomial (Scott and Berger, 2010), this corrects for the number of columns, and yet learns
#: if many are real.
_EXPECTED = 3
#: The highest such odds, so that in a narrow table too a column needs evidence.
_HIGHEST_ODDS = 0.25


class Priors(NamedTuple):
    """The prior of some items. An *owner* is a column, or one of the `feature_groups`."""

    #: The two owners of each item, which are the same unless it is a pair.
    owners: Indices
    #: The log odds of each item, once its owners are present.
    log_odds: Floats
    #: The number of owners in the whole table.
    n_owners: int

    def take(self, items: Indices | slice) -> "Priors":
        return Priors(self.owners[items], self.log_odds[items], self.n_owners)

    def of_a_further_owner(self, n_present: Indices) -> Floats:
        return np.log(np.minimum((n_present + _EXPECTED) / self.n_owners, _HIGHEST_ODDS))

    def beside(self, held: Indices) -> Floats:
        """Return each item's log odds beside items whose owners are `held`."""
        is_new = ~np.isin(self.owners, present := np.unique(held)) & _is_distinct(self.owners)
        of_new = np.r_[0, self.of_a_further_owner(len(present) + np.arange(2)).cumsum()]
        return np.asarray(self.log_odds + of_new[is_new.sum(axis=1)])

    def within(self) -> Floats:
        """Return about what log odds each of these items has, beside all the others."""
        counts = np.bincount(self.owners[_is_distinct(self.owners)], minlength=1)
        n_sole = ((counts[self.owners] == 1) & _is_distinct(self.owners)).sum(axis=1)
        return np.asarray(self.log_odds + n_sole * self.of_a_further_owner((counts > 0).sum() - 1))


def _is_distinct(owners: Indices) -> Mask:
    """Return, for the two owners of each item, whether each is more than a repeat."""
    return np.column_stack([np.ones(len(owners), dtype=bool), owners[:, 0] != owners[:, 1]])


class PoolEvaluator:
    """Tells ants the odds of each item of a pool, given the subset that each of them holds."""

    def __init__(
        self, values: Floats32, responses: list[Response], priors: Priors, overlaps: Floats
    ) -> None:
        """`overlaps` has the squared correlation of each two of the pool's owners, ascending."""
        #: The owners in the pool, and the positions among them of each item's two.
        self.owners, places = np.unique(priors.owners, return_inverse=True)
        self.places, self.overlaps = places.reshape(-1, 2), overlaps
        regressions = []
        for response in responses:
            own = response.whitened(values).astype(float)
            regressions.append(((own.T @ own).ravel(), response.targets @ own))
        # Near copies would share the shapes of one curve between them, and both seem real. This is
        # George's (2010) dilution prior for each two, squared again so that a mild overlap is free.
        of_twos = np.log(np.maximum(1 - np.square(overlaps), 1e-6)) / 2
        np.fill_diagonal(of_twos, 0)
        of_further = priors.of_a_further_owner(np.arange(len(self.owners)))
        prior = self.places.tolist(), priors.log_odds.tolist(), of_further.tolist(), of_twos.ravel()
        self._posterior = _native.Posterior(regressions, *prior)

    def visibility(self, subsets: Subsets) -> Floats:
        """Return, for each subset in turn and each item, the log odds that it belongs."""
        return self._posterior.log_odds(subsets)


class _Model(NamedTuple):
    items: Indices
    #: The posterior of those items' slopes.
    slopes: Floats
    covariance: Floats


class Models:
    """The linear models of one response, on some subsets of the items that have these `values`."""

    def __init__(self, values: Floats32, response: Response, subsets: list[Indices]) -> None:
        self.response, self._values, self._models = response, response.whitened(values), []
        exact = self._values.astype(float)
        gram, products = exact.T @ exact + np.eye(exact.shape[1]), response.targets @ exact
        for items in subsets:
            covariance = np.linalg.inv(gram[items][:, items])
            self._models.append(_Model(items, covariance @ products[items], covariance))
        self._mean = np.zeros(len(gram))
        for items, slopes, _ in self._models:
            self._mean[items] += slopes / len(subsets)

    def residuals(self, is_used: Mask) -> Floats:
        """Return what the mean model leaves of the response, by the slopes of some items alone."""
        return np.asarray(self.response.targets - self._values @ (self._mean * is_used))

    def fitted(self) -> tuple[Floats, Floats]:
        """Return the mean and the variance of each row's fitted value, over models and slopes."""
        squares = np.zeros((len(self._mean),) * 2)
        for items, slopes, covariance in self._models:
            squares[items[:, None], items] += covariance + slopes[:, None] * slopes
        covariance = squares / len(self._models) - np.outer(self._mean, self._mean)
        variances = np.einsum("ij,ij->i", self._values @ covariance, self._values)
        return self._values @ self._mean, variances

    def missed_nats(self) -> Floats:
        """Return, for each subset, the evidence that the response's quadratic loss misses."""
        found = []
        for items, slopes, covariance in self._models:
            own = self._values[:, items]
            variances = np.einsum("ij,ij->i", own @ covariance, own)
            found.append(self.response.missed_nats(own @ slopes, variances))
        return np.array(found)

    def held_gains(self) -> list[Floats]:
        """Return, for each subset, the nats that each of its items adds to the others."""
        pairs = ((each.slopes, each.covariance.diagonal()) for each in self._models)
        return [(np.square(slopes) / own + np.log(own)) / 2 for slopes, own in pairs]

    def gains(self, values: Floats32) -> list[Floats32]:
        """Return, for each subset, the nats that each of some other items would add to it.

        The first row is for the whole subset, and each further one for it without one of its items.
        """
        others, found = self.response.whitened(values), []
        crossed, squares = self._values.T @ others, np.einsum("ij,ij->j", others, others) + 1
        products = self.response.targets.astype(np.float32) @ others
        for items, slopes, covariance in self._models:
            shared, spreads = covariance @ crossed[items], np.sqrt(covariance.diagonal())
            # What the subset leaves of each item's square, and of its product with the response.
            square = np.maximum(squares - np.einsum("ij,ij->j", shared, crossed[items]), 1)
            product = products - slopes @ crossed[items]
            # What dropping a held item gives back to both.
            freed = np.zeros((len(items) + 1, len(square)), np.float32)
            freed[1:] = shared / spreads[:, None]
            sizes = np.r_[0, slopes / spreads].astype(np.float32)[:, None]
            square = square.astype(np.float32) + np.square(freed)
            product = product.astype(np.float32) + freed * sizes
            found.append((np.square(product) / square - np.log(square)) / 2)
        return found


def chances(models: list[Models], held: list[Priors], values: Floats32, priors: Priors) -> Floats:
    """Return two rows: the chance that each of some items joins the subsets, and its *merit*.

    That also counts taking the place of a held item, as a near copy of it may. `held` has the
    priors of each subset's items.
    """
    gains = map(sum, zip(*(each.gains(values) for each in models), strict=True))
    held_gains = map(sum, zip(*(each.held_gains() for each in models), strict=True))
    found = np.zeros((2, values.shape[1]))
    for own, gain, held_gain in zip(held, gains, held_gains, strict=True):
        to_beat = np.r_[0, np.maximum(held_gain + own.within(), 0)].astype(np.float32)
        log_odds = np.asarray(gain) - to_beat[:, None]
        found += expit(priors.beside(own.owners) + np.array([log_odds[0], log_odds.max(axis=0)]))
    return found / len(held)
