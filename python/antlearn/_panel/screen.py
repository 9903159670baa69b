"""Before a panel's search: the columns of a very wide table, and the rows of a very tall one."""

import math
from collections.abc import Callable

import numpy as np

from antlearn._data.columns import as_pandas
from antlearn._data.inputs import take_cells, take_rows
from antlearn._data.samples import rows_per_class, sample_rows
from antlearn._data.target import Target
from antlearn._search.executor import Executor
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import f_score, joined, rank
from antlearn._selection.items import Items, Partition
from antlearn._selection.ranker import forward_least_squares
from antlearn._types import Floats, Indices, Table

#: Among more columns than the first number, each colony keeps the second. That is more than its
#: pool and its screen of pairs take, so only a stepwise start could have used the others.
WIDE, _SHORTLIST = 10_000, 3000
#: The cells that are encoded at once.
_BLOCK_CELLS = 1_000_000
#: The usual rows of a search, and the most that it takes if only those show the columns.
_USUAL_ROWS, _MOST_ROWS = 5000, 80_000
#: The most rows, and the most cells, in which such columns are sought. That needs at least so many
#: rows, or they could show little more than the usual ones.
_SCANNED_ROWS, _SCANNED_CELLS, _FEWEST_SCANNED = 100_000, 20_000_000, 20_000
#: The nats from which a column is surely real among those cells, and clear to a search.
_CLEAR = 15.0
#: More rows are worth their time if the faint columns hold this share of all that is explained.
_WORTH = 0.05


def merits_by_block(
    X: Table, target: Target, row_sets: list[Indices], n_jobs: int | None
) -> Floats:
    """Return each column's F-score, or that of its gaps, on each set of rows.

    The first set holds all the others.
    """
    rows, width = row_sets[0], max(_BLOCK_CELLS // len(row_sets[0]), 1)
    parts = [(rows.searchsorted(own), target.take(own).without_outliers()) for own in row_sets]

    def of_block(start: int) -> Floats:
        columns = np.arange(start, min(start + width, X.shape[1]))
        table = EncodedTable.of(cells := take_cells(X, rows, columns), Partition(columns - start))
        found = np.array([table.partition.largest(f_score(table.numbers[r], t)) for r, t in parts])
        is_missing = as_pandas(cells).isna().to_numpy()
        if (has_gaps := is_missing.any(axis=0)).any():
            of_gaps = [f_score(is_missing[np.ix_(r, has_gaps)] * 1.0, t) for r, t in parts]
            found[:, has_gaps] = np.maximum(found[:, has_gaps], of_gaps)
        return found

    return np.hstack(Executor(n_jobs).map_on_threads(of_block, range(0, X.shape[1], width)))


def shortlist(items: Items) -> tuple[int, Callable[[Floats], Indices]]:
    """Return the size of a colony's shortlist, and what gives its columns from some merits."""
    size = max(_SHORTLIST, items.smallest, items.max_features or 0)
    # Any budget that some subset fits must have a panel.
    cheapest = rank(-items.costs / items.widths)[: items.smallest * items.has_costs]
    first = np.r_[np.array(items.keep, dtype=np.intp), cheapest]
    is_affordable = items.costs <= (math.inf if items.max_cost is None else items.max_cost)

    def columns(merits: Floats) -> Indices:
        # The best items take turns with those that are best for their cost.
        orders = [rank(merits * is_affordable / by) for by in (1, items.costs + 1e-9)]
        order = joined(first, np.column_stack(orders).ravel())
        count = int(items.partition.widths[order].cumsum().searchsorted(size)) + 1
        return np.flatnonzero(np.isin(items.partition.owners, order[:count]))

    return size, columns


def rows_to_search(X: Table, target: Target, items: Items, seed: int) -> int:
    """Return the usual rows of a search, doubled while they hide columns that more rows show."""
    rows = target.without_copies(target.rows_that_count())
    if (count := min(len(rows), _SCANNED_ROWS, _SCANNED_CELLS // X.shape[1])) < _FEWEST_SCANNED:
        return _USUAL_ROWS

    def drawn(size: int) -> Indices:
        return sample_rows(rows, target, size, seed, rows_per_class(size, target, math.inf))

    def information(some: Indices) -> float:
        """Return the rows, times any classes' Gini impurity. A column's nats grow with that."""
        counts = np.bincount(target.strata[some])
        return float(len(some) - counts @ counts / len(some)) or float(len(some))

    gains = _stepwise_gains(X, target, seen := drawn(count), min(items.largest, constants.REACH))
    gains, size = gains[gains > _CLEAR] / information(seen), _USUAL_ROWS
    while 2 * size <= min(_MOST_ROWS, len(rows) / 2):
        if gains[gains * information(drawn(size)) < _CLEAR].sum() <= _WORTH * gains.sum():
            break
        size *= 2
    return size


def _stepwise_gains(X: Table, target: Target, rows: Indices, count: int) -> Floats:
    """Return the nats that each step of forward least squares gains on some rows."""
    numbers = EncodedTable.of(take_rows(X, rows), Partition(np.arange(X.shape[1]))).numbers
    own = target.take(rows)
    targets = own.task.as_numbers(own.without_outliers().y)
    targets = (targets - targets.mean(axis=0)) / (np.abs(targets).max() or 1.0)
    everything = np.ones(numbers.shape[1], dtype=bool)
    chosen = forward_least_squares(numbers, np.arange(len(rows)), targets, everything, [], count)
    basis = np.linalg.qr(numbers[:, chosen] - numbers[:, chosen].mean(axis=0))[0]
    explained = np.square(basis.T @ targets).sum(axis=1)
    noise = (np.square(targets).sum() - explained.sum()) / len(rows)
    return np.asarray(explained / max(2 * noise, 1e-12))
