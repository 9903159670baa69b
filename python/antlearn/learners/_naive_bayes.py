"""Naive Bayes over nominal and numeric columns with gaps, which scikit-learn has only apart."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from antlearn._data.types import Floats, Table
from antlearn.learners._base import Learner

#: The precision of a column that has a single value.
_DEFAULT_PRECISION = 0.01
#: No value makes a class less likely than this, so that one outlier cannot outvote all the rest.
_LEAST_LOG = np.log(1e-75)


class NaiveBayes(Learner):
    """Add-one counts for categories, a normal law for numbers, and nothing for a gap.

    Numbers are rounded to the column's precision, the mean step between its distinct values. A
    class's deviation is at least a sixth of that, so a column may be constant within a class.
    """

    def fit(self, X: Table, y: ArrayLike) -> Self:
        codes, arities, classes, _ = self._read(X, y)
        k = len(self.classes_)
        self.log_prior_ = np.log((np.bincount(classes) + 1) / (len(classes) + k))
        self.log_tables_ = {}
        for at in np.flatnonzero(arities).tolist():
            known = ~np.isnan(codes[:, at])
            cells = codes[known, at].astype(np.intp) * k + classes[known]
            counts = np.bincount(cells, minlength=arities[at] * k).reshape(-1, k) + 1
            # The last row, of zeros, is for gaps.
            self.log_tables_[at] = np.vstack([np.log(counts / counts.sum(axis=0)), np.zeros(k)])

        self.numeric_ = np.flatnonzero(np.equal(arities, 0))
        numbers = codes[:, self.numeric_]
        self.precision_ = _precision(numbers)
        # Means and deviations are in steps of the precision, with shape (n_classes, n_numeric).
        steps, known = np.rint(numbers / self.precision_), ~np.isnan(numbers)
        members = (classes == np.arange(k)[:, None]).astype(float)
        sizes = np.maximum(members @ known, 1)
        self.means_ = members @ np.where(known, steps, 0) / sizes
        squares = np.where(known, steps - self.means_[classes], 0) ** 2
        self.deviations_ = np.maximum(np.sqrt(members @ squares / sizes), 1 / 6)
        return self

    def _probabilities(self, codes: Floats) -> Floats:
        steps = np.rint(codes[:, None, self.numeric_] / self.precision_)
        # The mass of the step around the value, taken in the lower tail, where it is accurate.
        away = np.minimum(np.abs(steps - self.means_), 1e3 * self.deviations_)
        near, far = (log_ndtr((edge - away) / self.deviations_) for edge in (0.5, -0.5))
        masses = np.maximum(near + np.log(-np.expm1(far - near)), _LEAST_LOG)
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
        # Added in order, since the last bit decides how a value halfway between steps rounds.
        spans = rises.cumsum(axis=0)[-1]
    counts = np.count_nonzero(rises, axis=0)
    return np.where(counts > 0, spans / np.maximum(counts, 1), _DEFAULT_PRECISION)
