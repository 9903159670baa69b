"""Each column's part in a row's margins.

A sum over columns has its parts. Trees and kernels get exact Shapley values, against training rows
whose columns were shuffled apart. A leaf of a tree and a centre of a kernel are each a product of
one factor for each column, and a product's values are a short integral (Owen, 1972).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from antlearn._data.columns import Categories
from antlearn._panel.terms import Terms
from antlearn._prediction.steps import (
    Clip,
    Cuts,
    Part,
    RadialBasis,
    Ramps,
    Rescale,
    TreeSum,
    WeightedSum,
)
from antlearn._types import Floats, Indices

#: The most rows that a summary needs.
BACKGROUND_ROWS = 20_000
#: A column is summed up by at most so many values. A number is the mean of at least so many rows.
_VALUES, _FEWEST_ROWS = 64, 3
#: The integral is exact for twice as many columns, and beyond that its error is rounding.
_MOST_NODES = 16
#: About how many numbers are worked on at once.
_CELLS = 1_000_000


@dataclass(frozen=True)
class Background:
    """How each column was spread in training, by itself. It holds no row."""

    #: Typical codes, with a column for each of the panel's, and the share that each stands for.
    codes: Floats
    shares: Floats

    @classmethod
    def of(cls, codes: Floats, categories: Categories, weights: Floats) -> Self:
        typical, shares = np.full((2, _VALUES + 1, codes.shape[1]), [[[np.nan]], [[0.0]]])
        for at, column in enumerate(codes.T):
            known = ~np.isnan(column)
            values, cells, counts = np.unique(
                column[known], return_inverse=True, return_counts=True
            )
            totals = np.bincount(cells, weights[known], len(values)).astype(float)
            if at in categories:
                commonest = np.argsort(-totals, kind="stable")[:_VALUES]
                values, totals = values[commonest], totals[commonest]
            elif len(values):
                values, totals = _binned(values, counts, totals)
            typical[: len(values), at], shares[: len(values), at] = values, totals
            shares[-1, at] = weights[~known].sum()
        return cls(typical, shares / shares.sum(axis=0))


def _binned(values: Floats, counts: Indices, totals: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the weight of each of some runs of neighbouring values."""
    size = max(counts.sum() / _VALUES, _FEWEST_ROWS) if len(values) > 2 else 1
    ends, starts = counts.cumsum(), [0]
    while True:
        before = ends[starts[-1] - 1] if starts[-1] else 0
        last = int(np.searchsorted(ends, before + size))
        if last >= len(ends) or ends[-1] - ends[last] < size:
            sums = np.add.reduceat(totals, starts)
            return np.add.reduceat(totals * values, starts) / sums, sums
        starts.append(last + 1)


def column_parts(part: Part, terms: Terms, codes: Floats, background: Background | None) -> Floats:
    """Return the parts of one family's margins, by row, column and output."""
    values, owners = terms.of_codes(codes), np.eye(codes.shape[1])[terms.sources]
    match part.steps:
        case [Clip() | Ramps() | Cuts() as first, WeightedSum(slopes), *last]:
            own = owners if isinstance(first, Clip) else owners[first.sources]
            factor = np.prod([step.factor for step in last if isinstance(step, Rescale)])
            features = first(values)
            by_column = [features[:, mask] @ slopes[mask] for mask in own.T.astype(bool)]
            return np.asarray(factor * np.stack(by_column, axis=1))
        case _ if background is None:
            raise ValueError(
                "This panel was saved without the summary of its training rows that explaining "
                "trees or a kernel needs: fit it again"
            )
        case [TreeSum() as trees]:
            return _of_trees(trees, terms, values, background)
        case [Clip() as clip, RadialBasis() as basis, WeightedSum(slopes)]:
            typical = clip(terms.of_codes(background.codes))
            return _of_kernel(basis, slopes, owners, clip(values), typical, background.shares)
    raise ValueError("These steps cannot be explained")


def _of_products(own: Floats, usual: Floats) -> Floats:
    """Return the Shapley values of products, whose factors lie along the last axis.

    A factor is `own` if its column takes the row's value, and else its mean, which is `usual`.
    """
    nodes, weights = np.polynomial.legendre.leggauss(min(own.shape[-1] // 2 + 1, _MOST_NODES))
    change = own - usual
    total = np.zeros(change.shape)
    for node, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        factors = np.maximum(usual + node * change, 1e-300)
        total += weight * factors.prod(axis=-1, keepdims=True) / factors
    return np.asarray(change * total)


def _of_kernel(
    basis: RadialBasis,
    slopes: Floats,
    owners: Floats,
    values: Floats,
    typical: Floats,
    shares: Floats,
) -> Floats:
    def factors(rows: Floats) -> Floats:
        """By row, centre and column."""
        return np.asarray(np.exp(-basis.gamma * np.square(rows[:, None] - basis.centres) @ owners))

    usual = np.einsum("rcj,rj->cj", factors(typical), shares)
    chunks = np.array_split(
        values, min(len(values) * basis.centres.size // _CELLS + 1, len(values))
    )
    return np.concatenate([_of_products(factors(rows), usual).mT @ slopes for rows in chunks])


def _of_trees(trees: TreeSum, terms: Terms, values: Floats, background: Background) -> Floats:
    """Work out the values once for each leaf of a tree that some row reaches."""
    typical, bits = terms.of_codes(background.codes), 1 << np.arange(trees.terms.shape[1])
    every_leaf = np.arange(trees.leaves.shape[2])[:, None]
    found = np.zeros((background.codes.shape[1], len(values), len(trees.intercepts)))
    for splits, thresholds, leaves in zip(trees.terms, trees.thresholds, trees.leaves, strict=True):
        columns, places = np.unique(terms.sources[splits], return_inverse=True)
        # For each column: the bits of a leaf's number that its splits set.
        masks = np.bincount(places, bits).astype(np.intp)
        reached, of_rows = np.unique((values[:, splits] > thresholds) @ bits, return_inverse=True)
        usual_leaves = (typical[:, splits] > thresholds) @ bits
        own, usual = (
            ((at[:, None, None] ^ every_leaf) & masks) == 0 for at in (reached, usual_leaves)
        )
        means = np.einsum("rlj,rj->lj", usual, background.shares[:, columns])
        table = _of_products(own.astype(float), means).mT @ leaves.T.astype(float)
        found[columns] += table.swapaxes(0, 1)[:, of_rows]
    return found.swapaxes(0, 1)
