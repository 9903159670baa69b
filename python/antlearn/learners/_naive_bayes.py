"""Naive Bayes for nominal and numeric columns together. scikit-learn has one model for each."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from antlearn._types import Floats, Table
from antlearn.learners._base import Learner

#: The precision of a column that has a single value.
_DEFAULT_PRECISION = 0.01
#: The lowest log-likelihood of one value, so that an outlier cannot outweigh all other columns.
_MIN_LOG_LIKELIHOOD = np.log(1e-75)


class NaiveBayes(Learner):
    """Laplace-smoothed counts for categories, and a Gaussian for numbers.

    Missing values are ignored. Numbers are rounded to the column's precision, which is the mean
    step between its distinct values. A class's standard deviation is at least a sixth of that, so a
    column may be constant within a class.
    """

    def fit(self, X: Table, y: ArrayLike) -> Self:
        codes, n_categories, classes, _ = self._check_training_data(X, y)
        k = len(self.classes_)
        self.log_prior_ = np.log((np.bincount(classes) + 1) / (len(classes) + k))
        self.log_tables_ = {}
        for at in np.flatnonzero(n_categories).tolist():
            known = ~np.isnan(codes[:, at])
            cells = codes[known, at].astype(np.intp) * k + classes[known]
            counts = np.bincount(cells, minlength=n_categories[at] * k).reshape(-1, k) + 1
            # The last row, of zeros, is for missing values.
            self.log_tables_[at] = np.vstack([np.log(counts / counts.sum(axis=0)), np.zeros(k)])

        self.numeric_ = np.flatnonzero(np.equal(n_categories, 0))
        numbers = codes[:, self.numeric_]
        self.precision_ = _precision(numbers)
        # Means and deviations are in steps of the precision, with shape (n_classes, n_numeric).
        steps, known = np.rint(numbers / self.precision_), ~np.isnan(numbers)
        in_class = (classes == np.arange(k)[:, None]).astype(float)
        sizes = np.maximum(in_class @ known, 1)
        self.means_ = in_class @ np.where(known, steps, 0) / sizes
        squares = np.where(known, steps - self.means_[classes], 0) ** 2
        self.deviations_ = np.maximum(np.sqrt(in_class @ squares / sizes), 1 / 6)
        return self

    def _probabilities(self, codes: Floats) -> Floats:
        steps = np.rint(codes[:, None, self.numeric_] / self.precision_)
        # The probability of the interval of one step around the value. By symmetry it is computed
        # in the Gaussian's lower tail, where floating point is accurate.
        distance = np.minimum(np.abs(steps - self.means_), 1e3 * self.deviations_)
        near, far = (log_ndtr((edge - distance) / self.deviations_) for edge in (0.5, -0.5))
        masses = np.maximum(near + np.log(-np.expm1(far - near)), _MIN_LOG_LIKELIHOOD)
        logs = self.log_prior_ + masses.sum(axis=2, where=~np.isnan(steps))
        for at, table in self.log_tables_.items():
            logs += table[np.fmax(codes[:, at], -1).astype(np.intp)]
        scores: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
        scores /= scores.sum(axis=1, keepdims=True)
        return scores


def _precision(numbers: Floats) -> Floats:
    ordered = np.sort(numbers, axis=0)
    with np.errstate(over="ignore"):
        rises = np.fmax(np.diff(ordered, axis=0, prepend=ordered[:1]), 0)
        # cumsum adds strictly in order, unlike sum. That matters because the last bit of the
        # precision decides how a value halfway between two steps is rounded.
        spans = rises.cumsum(axis=0)[-1]
    counts = np.count_nonzero(rises, axis=0)
    return np.where(counts > 0, spans / np.maximum(counts, 1), _DEFAULT_PRECISION)
