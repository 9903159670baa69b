"""Orders of the items, by methods that fail in different ways. Their fronts start the ants."""

from collections.abc import Callable

import numpy as np

from antlearn._search.candidate import Candidate
from antlearn._selection import constants
from antlearn._selection.evidence import Kernel
from antlearn._selection.item_evidence import ItemEvidence
from antlearn._selection.items import Items
from antlearn._selection.least_squares import DISTINCT, first_columns
from antlearn._selection.prior import Prior, joined, rank
from antlearn._types import Floats, Indices


class Starts:
    """Computes `orders`, and the `pool` of items that is worth the ants' attention.

    Once `is_late` says so, each method gives the order that it has reached.
    """

    def __init__(
        self, evidence: ItemEvidence, items: Items, prior: Prior, is_late: Callable[[], bool]
    ) -> None:
        self._evidence, self._items, self._prior, self._is_late = evidence, items, prior, is_late
        n_steps = min(items.largest, constants.SMALL_PANEL)
        columns = first_columns(evidence, items, prior, least_left=DISTINCT)
        linear = joined(evidence.table.partition.owners[columns])
        kept = np.array(items.keep, dtype=np.intp)
        best = (rank(prior.belief / units)[: constants.POOL_SIZE] for units in prior.units)
        pool = np.unique(np.concatenate([kept, *best, linear]))
        self.pool: Indices = np.compress(prior.is_offered[pool], pool)
        by_gradient = eliminate_by_gradient(evidence, items, prior, self.pool, is_late)
        fronts = {"gradient": by_gradient, "linear": linear}
        fronts |= {f"forward {at}": self._forward(n_steps, u) for at, u in enumerate(prior.units)}
        #: Each has every item, best first.
        self.orders = {
            name: joined(front, by_gradient, prior.ranking) for name, front in fronts.items()
        }

    def _forward(self, n_steps: int, units: Floats) -> Indices:
        """Add the best of the few items with the highest gains for each unit, and repeat."""
        evidence, prior = self._evidence, self._prior
        chosen, levels = list(self._items.keep), constants.FIRST_LEVELS
        for step in range(n_steps):
            subset = Candidate(tuple(sorted(chosen)), levels)
            if not (offered := prior.addable(subset.items, self.pool)).size or self._is_late():
                break
            [gains] = evidence.gains([subset], offered)
            tried = offered[rank(gains / units[offered])[: constants.FORWARD_TRIES]]
            larger = [Candidate(tuple(sorted([*chosen, item])), levels) for item in tried.tolist()]
            before, *after = evidence.losses([subset, *larger])
            losses = after - before + prior.prices[tried]
            losses = losses / units[tried] if losses.min() < 0 else losses
            chosen.append(int(tried[losses.argmin()]))
            if step in (1, 4):
                levels = dict(evidence.tuned(larger[losses.argmin()]).params)
        return np.array(chosen, dtype=np.intp)


def eliminate_by_gradient(
    evidence: ItemEvidence, items: Items, prior: Prior, pool: Indices, is_late: Callable[[], bool]
) -> Indices:
    """Give each item a weight in one kernel. Follow the gradient, and drop the lightest."""
    table, partition = evidence.table, evidence.table.partition
    variances = np.where(table.variances > 0, table.variances, 1.0)
    noise = evidence.noise(constants.FIRST_LEVELS["C"])
    left, dropped = pool, []
    weights = prior.belief[left] + 1e-3
    while len(left) > 2:
        if is_late():
            left = left[rank(weights)]
            break
        weights /= weights.sum()
        columns = list(partition.columns(left.tolist()))
        owners, gammas = partition.owners[columns], np.zeros(len(variances))
        gammas[left] = weights / variances[left]
        [found] = evidence.evidence.evaluate(
            [Kernel(columns, gammas[owners].tolist(), noise, columns)]
        )
        gains = np.bincount(owners, found.gains, len(variances))[left] / variances[left]
        gains -= weights @ gains
        gains /= np.sqrt(np.mean(gains**2)) or 1.0
        weights *= np.exp(constants.WEIGHT_STEP * np.clip(gains, -2, 2))
        order = rank(np.where(np.isin(left, items.keep), np.inf, weights))
        n_left = int(len(left) * constants.WEIGHTS_KEPT)
        n_left = n_left if len(left) > constants.SMALL_PANEL else len(left) - 1
        dropped.append(left[order[n_left:]])
        left, weights = left[order[:n_left]], weights[order[:n_left]]
        weights = weights / weights.sum() * (1 - constants.EVEN_SHARE)
        weights += constants.EVEN_SHARE / n_left
    return joined(left, *reversed(dropped))
