"""Orders of the items, by methods that fail in different ways. Their fronts start the ants."""

from collections.abc import Iterable

import numpy as np

from antlearn import _native
from antlearn._colony.candidate import Candidate
from antlearn._data.inputs import Target
from antlearn._data.types import Floats, Indices
from antlearn._evaluation.evidence import Kernel
from antlearn._selection.items import Items
from antlearn._selection.robust import constants
from antlearn._selection.robust.item_evidence import ItemEvidence
from antlearn._selection.robust.linear_orders import LinearOrders
from antlearn._selection.robust.prior import Prior, joined, rank


class Starts:
    """Computes `orders`, and the `pool` of items that is worth the ants' attention."""

    def __init__(
        self,
        judge: ItemEvidence,
        items: Items,
        prior: Prior,
        target: Target,
        *,
        seed: int,
        n_threads: int,
    ) -> None:
        self._judge, self._items, self._prior = judge, items, prior
        self._partition = judge.table.partition
        n_steps = min(items.largest, constants.MOST_STEPS)
        linear = self._linear_orders(n_steps)
        self.pool = self._first_pool(linear.values())
        by_gradient = self._eliminate_by_gradient()
        self._widen_pool(by_gradient[:4])
        fronts = {
            "gradient": by_gradient,
            "trees": self._eliminate_by_trees(target, seed, n_threads),
            "forward": self._forward(n_steps, per_cost=False),
            **linear,
        }
        if items.max_cost is not None:
            fronts["forward for its cost"] = self._forward(n_steps, per_cost=True)
        #: Each has every item, best first.
        self.orders = {
            name: joined(front, by_gradient, prior.ranking) for name, front in fronts.items()
        }

    def consensus(self) -> Indices:
        """An order for large subsets, which is steadier than any one of its three sources."""
        orders = self._prior.ranking, self.orders["trees"], self.orders["gradient"]
        return rank(-np.log1p(np.argsort(orders)).sum(axis=0))

    def _items_of(self, columns: Iterable[int]) -> Indices:
        return joined(self._partition.owners[list(columns)])

    def _linear_orders(self, n_steps: int) -> dict[str, Indices]:
        evidence, partition = self._judge.evidence, self._partition
        allowed = self._prior.is_offered[partition.owners]
        linear = LinearOrders(self._judge.table.numbers, evidence.rows, evidence.targets, allowed)
        kept = list(partition.columns(self._items.keep))[: constants.POOL_SIZE]
        return {
            "linear": self._items_of(linear.least_squares(kept, n_steps)),
            "mrmr": self._items_of(linear.mrmr(n_steps)),
        }

    def _first_pool(self, fronts: Iterable[Indices]) -> Indices:
        items, prior = self._items, self._prior
        parts = [np.array(items.keep, dtype=np.intp), prior.ranking[: constants.POOL_SIZE], *fronts]
        if items.max_cost is not None:
            parts.append(rank(prior.belief / prior.cost_shares)[: constants.POOL_SIZE // 2])
        pool: Indices = np.unique(np.concatenate(parts))
        return np.compress(prior.is_offered[pool], pool)

    def _widen_pool(self, front: Indices) -> None:
        """Add the items that matter only beside the best few, which no ranking can see."""
        others = np.setdiff1d(np.flatnonzero(self._prior.is_offered), self.pool)
        if others.size:
            subset = Candidate(tuple(sorted(front.tolist())), constants.FIRST_LEVELS)
            [gains] = self._judge.gains([subset], others)
            self.pool = np.union1d(self.pool, others[rank(gains)[: constants.POOL_ADDITIONS]])

    def _eliminate_by_gradient(self) -> Indices:
        """Give each item a weight in one kernel. Follow the gradient, and drop the lightest."""
        table, partition = self._judge.table, self._partition
        variances = np.where(table.variances > 0, table.variances, 1.0)
        noise = self._judge.noise(constants.FIRST_LEVELS["C"])
        left, dropped = self.pool, []
        weights = self._prior.belief[left] + 1e-3
        while len(left) > 2:
            weights /= weights.sum()
            columns = list(partition.columns(left.tolist()))
            owners, gammas = partition.owners[columns], np.zeros(len(variances))
            gammas[left] = weights / variances[left]
            [found] = self._judge.evidence.judge(
                [Kernel(columns, gammas[owners].tolist(), noise, columns)]
            )
            gains = np.bincount(owners, found.gains, len(variances))[left] / variances[left]
            gains -= weights @ gains
            gains /= np.sqrt(np.mean(gains**2)) or 1.0
            weights *= np.exp(constants.WEIGHT_STEP * np.clip(gains, -2, 2))
            order = rank(np.where(np.isin(left, self._items.keep), np.inf, weights))
            n_left = int(len(left) * constants.WEIGHTS_KEPT)
            n_left = n_left if len(left) > constants.MOST_STEPS else len(left) - 1
            dropped.append(left[order[n_left:]])
            left, weights = left[order[:n_left]], weights[order[:n_left]]
            weights = weights / weights.sum() * (1 - constants.EVEN_SHARE)
            weights += constants.EVEN_SHARE / n_left
        return joined(left, *reversed(dropped))

    def _eliminate_by_trees(self, target: Target, seed: int, n_threads: int) -> Indices:
        """Fit extra trees, drop the columns that matter least to them, and repeat."""
        evidence = self._judge.evidence
        count = min(len(evidence.rows), constants.PART_SIZE)
        values = evidence.targets[:, 0] if target.classes is None else np.ones(len(evidence.rows))
        fields = evidence.rows, target.codes[evidence.rows], values, evidence.weights
        rows = list(zip(*(each[:count].tolist() for each in fields), strict=True))
        left, dropped = np.array(self._partition.columns(self.pool.tolist()), dtype=np.intp), []
        while len(left) > 3:
            # As in scikit-learn, a regression tree tries more columns than a classification tree.
            n_tries = max(2, int(len(left) ** (0.75 if target.classes is None else 0.5)))
            shape = constants.N_TREES, n_tries, max(2, count // 40)
            importances = _native.tree_importances(
                self._judge.table.numbers, rows, left.tolist(), shape, seed + len(left), n_threads
            )
            ranked, n_left = left[rank(importances)], max(3, int(len(left) * constants.TREES_KEPT))
            left = ranked[:n_left]
            dropped.append(ranked[n_left:])
        return self._items_of(np.concatenate([left, *reversed(dropped)]))

    def _forward(self, n_steps: int, *, per_cost: bool) -> Indices:
        """Add the best of the few items with the highest gains, and repeat."""
        judge, items, prior = self._judge, self._items, self._prior
        chosen, levels = list(items.keep), constants.FIRST_LEVELS
        shares: Floats = prior.cost_shares if per_cost else np.ones(len(items))
        for step in range(n_steps):
            subset = Candidate(tuple(sorted(chosen)), levels)
            if not (offered := prior.addable(subset.items, self.pool)).size:
                break
            [gains] = judge.gains([subset], offered)
            tried = offered[rank(gains / shares[offered])[: constants.FORWARD_TRIES]]
            larger = [Candidate(tuple(sorted([*chosen, item])), levels) for item in tried.tolist()]
            losses = judge.losses(larger) + prior.prices[tried]
            if per_cost and (gained := judge.losses([subset])[0] - losses).max() > 0:
                losses = -gained / shares[tried]
            chosen.append(int(tried[losses.argmin()]))
            if step in (1, 4):
                levels = dict(judge.tuned(larger[losses.argmin()]).params)
        return np.array(chosen, dtype=np.intp)
