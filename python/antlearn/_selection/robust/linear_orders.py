"""Two orders of columns that take only products of the table with a vector."""

import numpy as np

from antlearn._data.types import Floats, Indices, Mask

#: mRMR's least correlation, so that a column unrelated to those chosen cannot win by that alone.
_LEAST_CORRELATION = 0.05
#: A column that those chosen explain to within this share of its variance adds nothing.
_LEAST_LEFT = 1e-3


class LinearOrders:
    """For some rows of X, and their centred targets. X may be large, and is never copied."""

    def __init__(self, X: Floats, rows: Indices, targets: Floats, allowed: Mask) -> None:
        self._X, self._rows, self._targets = X, rows, targets
        counted = np.bincount(rows, minlength=len(X)).astype(float)
        squares = np.einsum("ij,ij,i->j", X, X, counted)
        self._spreads = squares - (counted @ X) ** 2 / len(rows)
        self._allowed = allowed & (self._spreads > 1e-12 * squares)
        self._products = self._times(targets)

    def least_squares(self, first: list[int], count: int) -> list[int]:
        """After `first`, add the column that lowers the squared error of a linear fit most."""
        products, left = self._products.copy(), self._spreads.copy()
        chosen: list[int] = []
        basis = np.zeros((len(self._rows), 0))
        while len(chosen) < len(first) + count:
            usable = self._allowed & (left > _LEAST_LEFT * self._spreads)
            if len(chosen) < len(first):
                column = first[len(chosen)]
            elif usable.any():
                gains = np.square(products).sum(axis=1) / np.where(usable, left, 1.0)
                column = int(np.where(usable, gains, -1.0).argmax())
            else:
                break
            chosen.append(column)
            direction = self._centred(column)
            direction -= basis @ (direction @ basis)
            if (length := np.linalg.norm(direction)) ** 2 > _LEAST_LEFT * self._spreads[column] > 0:
                basis = np.column_stack([basis, direction / length])
                along = self._times(basis[:, -1:])
                left -= along[:, 0] ** 2
                products -= along * (basis[:, -1] @ self._targets)
        return chosen

    def mrmr(self, count: int) -> list[int]:
        """Add the column with the most F-score for its mean correlation with those chosen."""
        spreads = np.where(self._allowed, self._spreads, np.inf)
        explained = np.square(self._products).sum(axis=1) / spreads
        explained /= np.linalg.norm(self._targets, 2) ** 2 or 1.0
        relevance = np.where(self._allowed, explained / np.maximum(1 - explained, 0.01), -1.0)
        redundancy = np.full(len(spreads), 1e-9)
        chosen: list[int] = []
        for _ in range(min(count, int(self._allowed.sum()))):
            chosen.append(column := int((relevance / redundancy).argmax()))
            relevance[column] = -1.0
            along = self._times(self._centred(column)[:, None])[:, 0]
            correlations = np.abs(along) / np.sqrt(spreads * spreads[column])
            redundancy += np.maximum(correlations, _LEAST_CORRELATION)
        return chosen

    def _centred(self, column: int) -> Floats:
        values = self._X[self._rows, column]
        return np.asarray(values - values.mean())

    def _times(self, vectors: Floats) -> Floats:
        padded = np.zeros((len(self._X), vectors.shape[1]))
        padded[self._rows] = vectors
        return self._X.T @ padded
