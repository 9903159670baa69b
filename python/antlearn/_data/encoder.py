"""Turns a table with missing values and categories into the numbers that most models need."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_cells
from antlearn._data.columns import find_categories, to_codes
from antlearn._data.inputs import as_table
from antlearn._data.outliers import usual_range
from antlearn._types import Floats, Indices, Table

#: The maximum number of one-hot columns for one input column, so that a column of identifiers
#: cannot fill the memory.
MOST_CATEGORIES = 100


class TableEncoder(TransformerMixin, BaseEstimator):
    """Impute missing values with the mean, standardise numbers, and one-hot encode categories.

    In a categorical column, missing values form a category of their own, and an unseen category
    counts as missing. Columns are encoded independently, so a subset of the input columns encodes
    to a subset of the output columns.

    Parameters
    ----------
    scale : bool, default=True
        Whether to standardise.
    clip : bool, default=False
        Whether to pull in numbers that lie far outside the rest of their column. One such number
        would otherwise set the column's scale, and make all others look alike. With it, a column
        that has one value or none becomes 1 or 0.

    Attributes
    ----------
    sources_ : ndarray
        The input column of each output column, ascending.
    """

    def __init__(self, *, scale: bool = True, clip: bool = False) -> None:
        self.scale = scale
        self.clip = clip

    def fit(self, X: Table, y: object = None) -> Self:
        self._learn(as_table(X))
        return self

    def fit_transform(self, X: Table, y: object = None) -> Floats:
        return self._encode(self._learn(as_table(X)))

    def transform(self, X: Table) -> Floats:
        check_is_fitted(self)
        return self._encode(to_codes(as_table(X), self.categories_))

    def _learn(self, X: Table) -> Floats:
        check_cells(*X.shape)
        self.categories_ = find_categories(X)
        codes = to_codes(X, self.categories_)
        self.n_features_in_ = codes.shape[1]
        self.range_ = usual_range(codes) if self.clip else None
        self.is_tick_ = None
        if self.range_ is not None:
            # A column with one value and blanks is a tick box. Imputing the mean would erase it.
            lowest, highest = np.fmin.reduce(codes, axis=0), np.fmax.reduce(codes, axis=0)
            self.is_tick_ = (lowest == highest) & np.isnan(codes).any(axis=0)
            self.is_tick_[list(self.categories_)] = False
            # A constant or empty column taught nothing, so its later values are ignored.
            is_flat = ~(lowest < highest)
            self.range_[:, is_flat] = np.nan_to_num(lowest[is_flat])
        self.mean_, self.scale_ = mean_and_std(self._clipped(codes))
        self.one_hot_codes_ = {at: _most_frequent(codes[:, at]) for at in self.categories_}
        widths = np.ones(codes.shape[1], dtype=np.intp)
        widths[list(self.one_hot_codes_)] = [len(kept) for kept in self.one_hot_codes_.values()]
        check_cells(len(codes), int(widths.sum()))
        self.sources_: Indices = np.repeat(np.arange(codes.shape[1]), widths)
        return codes

    def _clipped(self, codes: Floats) -> Floats:
        """Return a clipped copy, in Fortran order so that sums round alike for any layout of X."""
        numbers = np.array(codes, order="F")
        if self.range_ is not None:
            numbers.clip(self.range_[0], self.range_[1], out=numbers)
        if self.is_tick_ is not None:
            numbers[:, self.is_tick_] = ~np.isnan(codes[:, self.is_tick_])
        return numbers

    def _encode(self, codes: Floats) -> Floats:
        numbers = self._clipped(codes)
        if self.scale:
            numbers -= self.mean_
            numbers /= self.scale_
        np.copyto(numbers, 0.0 if self.scale else self.mean_, where=np.isnan(numbers))
        if not self.one_hot_codes_:
            return numbers
        encoded = np.asfortranarray(numbers[:, self.sources_])
        for at, kept in self.one_hot_codes_.items():
            first = np.searchsorted(self.sources_, at)
            encoded[:, first : first + len(kept)] = np.fmax(codes[:, at, None], -1) == kept
        return encoded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


def mean_and_std(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of each column, ignoring NaN. Overwrites `values`.

    In place of 0, a constant column gets its absolute value or 1, whichever is larger.
    """
    known = ~np.isnan(values)
    counts = np.maximum(known.sum(axis=0), 1)
    values[~known] = 0.0
    # Divide by the largest absolute value, so that the squares neither overflow nor underflow.
    largest = np.maximum(np.maximum(values.max(axis=0), -values.min(axis=0)), np.finfo(float).tiny)
    values /= largest
    mean = values.sum(axis=0) / counts
    values -= mean
    values *= known
    std = np.sqrt(np.square(values, out=values).sum(axis=0) / counts)
    return mean * largest, np.where(std > 1e-14, std * largest, np.maximum(largest, 1.0))


def _most_frequent(codes: Floats) -> Floats:
    """Return the `MOST_CATEGORIES` most frequent codes, sorted. A missing value has the code -1."""
    kept, counts = np.unique(np.fmax(codes, -1), return_counts=True)
    return np.sort(kept[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])
