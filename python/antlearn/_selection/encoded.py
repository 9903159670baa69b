"""X as numbers, for the measures that guide a search."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import is_sparse
from antlearn._selection.items import Partition
from antlearn._types import Floats, Indices, Mask, Table

#: Of a sparse table, only so many cells are made dense.
_MOST_SPARSE_CELLS = 20_000_000


@dataclass(frozen=True)
class EncodedTable:
    #: The table, in Fortran order. A categorical column has a column here for each category.
    numbers: Floats
    #: The item of each column of `numbers`.
    partition: Partition

    @classmethod
    def of(cls, X: Table, items: Partition, *, clip: bool = True) -> Self:
        """Standardise and one-hot encode X. Of a sparse X, only the fullest columns are kept."""
        columns: Indices = np.arange(X.shape[1])
        if is_sparse(X):
            counts = np.bincount(X.indices, minlength=X.shape[1])
            n_kept = max(1, _MOST_SPARSE_CELLS // X.shape[0])
            columns = np.sort(np.argsort(-counts, kind="stable")[:n_kept])
            X = X[:, columns].toarray()
        encoder = TableEncoder(clip=clip)
        numbers = encoder.fit_transform(X)
        return cls(numbers, Partition(items.owners[columns[encoder.sources_]], len(items.widths)))

    @cached_property
    def variances(self) -> Floats:
        """The total variance of each item's columns."""
        return self.partition.total(self.numbers.var(axis=0))

    @cached_property
    def is_original(self) -> Mask:
        """For each item, False if it only repeats earlier columns, in whatever unit."""
        # Standardised copies are equal up to their sign, and so are their random projections.
        directions = np.random.default_rng(0).normal(size=(2, len(self.numbers)))
        prints = np.abs(directions @ self.numbers).astype(np.float32)
        _, firsts = np.unique(prints, axis=1, return_index=True)
        return np.bincount(self.partition.owners[firsts], minlength=len(self.variances)) > 0

    @cached_property
    def _variances(self) -> list[float]:
        return list(self.variances.tolist())

    def variance(self, items: tuple[int, ...]) -> float:
        """Return the total variance of a subset, or 1 if it is constant."""
        return sum(map(self._variances.__getitem__, items)) or 1.0
