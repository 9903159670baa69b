"""What the evidence of some rows tells a colony: where to start, and which items to add."""

from collections.abc import Callable, Sequence

import numpy as np

from antlearn._search.candidate import Candidate
from antlearn._selection import constants
from antlearn._selection.evidence import Kernel, SubsetEvidence
from antlearn._selection.heuristics import Prior, joined, rank
from antlearn._selection.items import Items, Subset, searched_sizes
from antlearn._types import Floats, Indices, Mask

#: Values of `least_left`: for a kernel, and for a model that can use nearly collinear columns.
DISTINCT, COLLINEAR = 1e-3, 1e-9


class EvidenceRanker:
    """Orders the items by several methods, which fail in different ways.

    Once `is_late` says that time is short, each method gives the order that it has reached.
    """

    def __init__(
        self,
        evidence: SubsetEvidence,
        items: Items,
        prior: Prior,
        is_late: Callable[[], bool] = lambda: False,
    ) -> None:
        self.evidence, self.items, self.prior, self._is_late = evidence, items, prior, is_late
        #: Each method's order of all items, best first. `starts` fills it in.
        self.orders: dict[str, Indices] = {}
        #: The items that are worth the ants' attention, ascending.
        self._pool: Indices = np.zeros(0, dtype=np.intp)

    def starts(self) -> list[Candidate]:
        """Return the front of each order at each size, with levels that suit that order."""
        self._find_orders()
        items, ranking = self.items, self.prior.ranking
        sizes = searched_sizes(items)[::-1]
        middle = min(range(len(sizes)), key=lambda at: abs(sizes[at] - constants.SMALL_SUBSET))
        candidates: list[Candidate] = []
        for order in [ranking, *self.orders.values()]:
            fronts = items.tops(order, sizes)
            start = Candidate(fronts[middle], constants.FIRST_LEVELS)
            if self._is_late():
                # There may be time for one only, which should then be of a usual size.
                return [start, *candidates]
            levels = self.evidence.tuned(start).params
            fronts = [each for each in fronts if items.size(each) <= sizes[0]] or fronts[-1:]
            candidates += [Candidate(front, levels) for front in fronts]
        narrow = constants.FIRST_LEVELS | {"gamma": constants.NARROW_GAMMA}
        return candidates + [
            Candidate(front, narrow) for front in items.tops(ranking, sizes[middle:])
        ]

    def best_first(self, candidates: Sequence[Candidate]) -> list[Subset]:
        """Return the candidates' subsets in the order of the ants' fitness."""
        subsets = [each.items for each in candidates]
        return self.prior.best_subsets(subsets, self.evidence.losses(candidates))

    def visibility(self, partials: Sequence[Candidate]) -> list[Indices]:
        """Return, for each partial subset, the items that could join it, best first."""
        prior, pool, found = self.prior, self._pool, []
        for partial, gains in zip(partials, self.evidence.gains(partials, pool), strict=True):
            offered = prior.addable(partial.items, pool)
            found.append(prior.best_items(offered, gains[np.searchsorted(pool, offered)]))
        return found

    def least_squares_columns(self, least_left: float) -> list[int]:
        """Return the encoded columns of `keep`, and then the next few by forward least squares."""
        table, own = self.evidence.table, self.evidence.evidence
        allowed = self.prior.is_offered[table.partition.owners]
        kept = list(table.partition.columns(self.items.keep))[: constants.POOL_SIZE]
        count = min(self.items.largest, constants.SMALL_SUBSET)
        return forward_least_squares(
            table.numbers, own.rows, own.targets, allowed, kept, count, least_left=least_left
        )

    def _find_orders(self) -> None:
        evidence, items, prior = self.evidence, self.items, self.prior
        linear = joined(evidence.table.partition.owners[self.least_squares_columns(DISTINCT)])
        kept = np.array(items.keep, dtype=np.intp)
        best = (rank(prior.belief / units)[: constants.POOL_SIZE] for units in prior.units)
        pool = np.unique(np.concatenate([kept, *best, linear]))
        self._pool = np.compress(prior.is_offered[pool], pool)
        by_gradient = self.eliminate_by_gradient(self._pool)
        fronts = {"gradient": by_gradient, "linear": linear}
        fronts |= {f"forward {at}": self._forward(units) for at, units in enumerate(prior.units)}
        self.orders = {
            name: joined(front, by_gradient, prior.ranking) for name, front in fronts.items()
        }

    def _forward(self, units: Floats) -> Indices:
        """Order items by forward selection, trying the few with the highest gains over `units`."""
        evidence, prior = self.evidence, self.prior
        chosen, levels = list(self.items.keep), constants.FIRST_LEVELS
        for step in range(min(self.items.largest, constants.SMALL_SUBSET)):
            subset = Candidate(tuple(sorted(chosen)), levels)
            if not (offered := prior.addable(subset.items, self._pool)).size or self._is_late():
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

    def eliminate_by_gradient(self, pool: Indices) -> Indices:
        """Order the pool by weights in one kernel: follow the gradient, and drop the lightest."""
        evidence, items, prior = self.evidence, self.items, self.prior
        table, partition = evidence.table, evidence.table.partition
        variances = np.where(table.variances > 0, table.variances, 1.0)
        noise = evidence.noise(constants.FIRST_LEVELS["C"])
        left, dropped = pool, []
        weights = prior.belief[left] + 1e-3
        while len(left) > 2:
            if self._is_late():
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
            n_left = n_left if len(left) > constants.SMALL_SUBSET else len(left) - 1
            dropped.append(left[order[n_left:]])
            left, weights = left[order[:n_left]], weights[order[:n_left]]
            weights = weights / weights.sum() * (1 - constants.EVEN_SHARE)
            weights += constants.EVEN_SHARE / n_left
        return joined(left, *reversed(dropped))


def forward_least_squares(
    X: Floats,
    rows: Indices,
    targets: Floats,
    allowed: Mask,
    first: list[int],
    count: int,
    *,
    least_left: float = DISTINCT,
) -> list[int]:
    """After `first`, add the column that lowers the squared error most, `count` times.

    `targets` are centred, and belong to `rows`. X may be large, and is never copied. A column adds
    nothing if those chosen explain all but the share `least_left` of its variance.
    """

    def times(vectors: Floats) -> Floats:
        padded = np.zeros((len(X), vectors.shape[1]))
        padded[rows] = vectors
        return X.T @ padded

    counted = np.bincount(rows, minlength=len(X)).astype(float)
    squares = np.einsum("ij,ij,i->j", X, X, counted)
    spreads = squares - (counted @ X) ** 2 / len(rows)
    allowed = allowed & (spreads > 1e-12 * squares)
    products, left, basis = times(targets), spreads.copy(), np.zeros((len(rows), 0))
    chosen: list[int] = []
    while len(chosen) < len(first) + count:
        usable = allowed & (left > least_left * spreads)
        if len(chosen) < len(first):
            column = first[len(chosen)]
        elif usable.any():
            gains = np.square(products).sum(axis=1) / np.where(usable, left, 1.0)
            column = int(np.where(usable, gains, -1.0).argmax())
        else:
            break
        chosen.append(column)
        direction = X[rows, column] - X[rows, column].mean()
        direction -= basis @ (direction @ basis)
        if (length := np.linalg.norm(direction)) ** 2 > least_left * spreads[column] > 0:
            basis = np.column_stack([basis, direction / length])
            along = times(basis[:, -1:])
            left -= along[:, 0] ** 2
            products -= along * (basis[:, -1] @ targets)
    return chosen
