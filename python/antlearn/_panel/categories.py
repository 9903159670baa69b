"""What is learned of each category of a column that has too many for a term each."""

import numpy as np
from scipy import sparse

from antlearn._data.columns import positions
from antlearn._data.target import Target
from antlearn._types import Floats, Indices

#: A slope counts as differing among the categories at this many standard errors, and a column gets
#: a term for at most so many slopes.
_CLEAR, _MOST_SLOPES = 5.0, 3


class CategoryMeans:
    """The means by category of the target, and of its slope along a few other columns.

    With the mean target alone, no model could learn that a dose helps at some sites and harms at
    others. With the slope as a term, trees and kernels learn it as a product of two terms.
    """

    def __init__(self, codes: Floats, n_categories: int, target: Target, others: Floats) -> None:
        """Take a column's codes, and the standardised columns along which a slope may differ."""
        self._size, self._rows = n_categories + 1, np.arange(len(codes))
        #: The category of each row. The last one stands for a missing value.
        self.places = positions(codes) % self._size
        self._weights = target.with_unit_weights().weights_or_ones(self._rows)
        values = target.task.as_numbers(target.without_outliers().y)
        self._values = values[:, 1:] if values.shape[1] == 2 else values
        self._values = self._values / (np.abs(self._values).max() or 1.0)
        residuals = self._centred(self._rows) - self.table(self._rows)[self.places]
        if others.size:
            found = np.array([self._differences(each, others) for each in residuals.T])
            best = np.argsort(-found, axis=None)[:_MOST_SLOPES]
            outputs, columns = np.unravel_index(best[found.flat[best] > _CLEAR], found.shape)
            self._values = np.hstack([self._values, residuals[:, outputs] * others[:, columns]])

    def table(self, rows: Indices) -> Floats:
        """Return how far each category's means lie from the overall ones, judged from some rows.

        This is empirical Bayes: they are pulled to 0 by as much as the categories are alike.
        """
        values, by_category = self._centred(rows), self._by_category(rows, self._weights[rows])
        sums, counts = by_category @ values, by_category.sum(axis=1)[:, None]
        # The products of two rows of one category tell the variance between the categories.
        squared_weights = np.square(self._weights[rows])
        products = np.square(sums).sum(axis=0) - squared_weights @ np.square(values)
        between = products / max(np.square(counts).sum() - squared_weights.sum(), 1e-9)
        total = np.average(np.square(values), axis=0, weights=self._weights[rows]) + 1e-300
        share = np.clip(between / total, 0.01, 0.99)
        return np.asarray(sums / (counts + (1 - share) / share))

    def _centred(self, rows: Indices) -> Floats:
        values = self._values[rows]
        return np.asarray(values - np.average(values, axis=0, weights=self._weights[rows]))

    def _by_category(self, rows: Indices, factors: Floats) -> sparse.csr_array:
        """Return the matrix that sums some rows by category, each times its factor."""
        cells = self.places[rows], np.arange(len(rows))
        return sparse.csr_array((factors, cells), shape=(self._size, len(rows)))

    def _differences(self, residuals: Floats, others: Floats) -> Floats:
        """Return by how many standard errors the slope along each column differs by category."""
        products = residuals[:, None] * others
        products -= products.mean(axis=0)
        by_category = self._by_category(self._rows, np.ones(len(products)))
        sums, squares = by_category @ products, by_category @ np.square(products)
        variance = 2 * (np.square(squares).sum(axis=0) - np.square(np.square(products)).sum(axis=0))
        excess = (np.square(sums) - squares).sum(axis=0)
        return np.asarray(excess / np.sqrt(np.maximum(variance, 0) + 1e-12))
