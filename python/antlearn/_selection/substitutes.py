"""For each chosen column, the columns that could take its place."""

import math

import numpy as np

from antlearn import _native
from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.samples import mixed_order, sample_rows, stream
from antlearn._data.target import Target
from antlearn._search.candidate import Candidate
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence import Evidence, SubsetEvidence
from antlearn._selection.heuristics import joined, rank
from antlearn._selection.items import Partition
from antlearn._types import Floats, Indices, Table

#: The number of chosen columns whose correlations with all others are in memory at once.
_CHUNK = 128
#: The number of other columns that are encoded at once.
_BLOCK = 4096
#: With more encoded columns than this, the evidence would take longer than the search.
_MOST_NUMBERS = 400


def find_substitutes(X: Table, target: Target, chosen: list[int], seed: int) -> dict[int, Indices]:
    """Return, for each chosen column, the columns that could take its place, best first.

    There are none if no column will do, or if X cannot be read as numbers.
    """
    rows = sample_rows(
        target.rows_that_count(), target, constants.SUBSTITUTE_ROWS, stream(seed, "substitutes")
    )
    rows = mixed_order(rows, target, stream(seed, "their order"))

    def encoded(others: Indices) -> EncodedTable:
        """Encode the chosen columns, followed by some others."""
        part = take_rows(take_columns(X, [*chosen, *others]), rows)
        return EncodedTable.of(part, Partition(np.arange(part.shape[1])))

    def most_alike(others: Indices) -> Indices:
        found = _most_correlated(encoded(others), len(chosen)).values()
        return others[np.unique(np.concatenate([near for near, _ in found])) - len(chosen)]

    others = np.setdiff1d(np.arange(X.shape[1]), chosen)
    try:
        # A wide table is sifted block by block, which spares a copy of it.
        if len(others) > (width := max(_BLOCK, len(chosen))):
            blocks = np.array_split(others, math.ceil(len(others) / width))
            others = np.concatenate([most_alike(block) for block in blocks])
        table = encoded(others)
    except (TypeError, ValueError):
        others = others[:0]
    if not others.size:
        return dict.fromkeys(chosen, others)
    found = _evaluate(table, target.take(rows).without_outliers(), len(chosen))
    return {column: others[found[at] - len(chosen)] for at, column in enumerate(chosen)}


def _evaluate(table: EncodedTable, target: Target, n_chosen: int) -> dict[int, Indices]:
    """Return the substitutes of each of the table's first `n_chosen` items."""
    found, chosen = {}, range(n_chosen)
    others = np.arange(n_chosen, len(table.variances))
    similar = _most_correlated(table, n_chosen)
    if n_chosen > constants.REACH or table.partition.widths[:n_chosen].sum() > _MOST_NUMBERS:
        return {c: near[r >= constants.NEAR_COPY] for c, (near, r) in similar.items()}

    engine, order = _native.EvidenceEngine(1), np.arange(len(target.y))
    evidence = SubsetEvidence(
        table, Evidence(engine, table.numbers, target, order, part_size=len(order))
    )
    whole = evidence.tuned(Candidate(tuple(chosen), constants.FIRST_LEVELS))
    [loss] = evidence.losses([whole])
    for column, (near, correlations) in similar.items():
        rest = Candidate(tuple(each for each in chosen if each != column), whole.params)
        # A column that says the same in another form has no high correlation, but a high gain.
        offered = others if len(others) <= constants.POOL_SIZE else near
        [gains] = evidence.gains([rest], offered)
        tried = joined(near, offered[rank(gains)[: constants.MOST_SUBSTITUTES]])
        swaps = [Candidate((*rest.items, other), whole.params) for other in tried.tolist()]
        worth, *lost = evidence.losses([rest, *swaps]) - loss
        allowed = max(constants.SUBSTITUTE_SHARE_LOST * worth, constants.SUBSTITUTE_NATS_LOST)
        # Noise can replace a column that adds nothing, but it is no substitute.
        is_useful = np.array(lost) < worth - 2 * constants.SUBSTITUTE_NATS_LOST
        is_copy = np.isin(tried, near[correlations >= constants.NEAR_COPY])
        will_do = (np.array(lost) <= allowed) & (is_useful | is_copy)
        best_first = np.argsort(lost, kind="stable")
        found[column] = tried[best_first[will_do[best_first]]][: constants.MOST_SUBSTITUTES]
    return found


def _most_correlated(table: EncodedTable, n_chosen: int) -> dict[int, tuple[Indices, Floats]]:
    """Return, for each of the first `n_chosen` items, the closest others and their correlations.

    For a categorical column that is the mean, over its categories, of the best correlation.
    """
    owners, chosen = table.partition.owners, range(n_chosen)
    unit = table.numbers.astype(np.float32)
    unit -= unit.mean(axis=0)
    unit /= np.maximum(np.sqrt(np.einsum("ij,ij->j", unit, unit)), 1e-6)
    outside = np.flatnonzero(owners >= n_chosen)
    items, firsts = np.unique(owners[outside], return_index=True)
    candidates, count = unit[:, outside], min(len(items), constants.MOST_SUBSTITUTES)
    found = dict.fromkeys(chosen, (np.zeros(0, dtype=np.intp), np.zeros(0)))
    for start in range(0, len(chosen) if count else 0, _CHUNK):
        inside = np.flatnonzero(np.isin(owners, chosen[start : start + _CHUNK]))
        correlations = np.abs(unit[:, inside].T @ candidates)
        if len(items) < len(outside):
            correlations = np.maximum.reduceat(correlations, firsts, axis=1)
        for column in np.unique(owners[inside]).tolist():
            own = correlations[owners[inside] == column].mean(axis=0, dtype=float)
            best = np.sort(np.argpartition(-own, count - 1)[:count])
            best = best[rank(own[best])]
            found[column] = items[best], own[best]
    return found
