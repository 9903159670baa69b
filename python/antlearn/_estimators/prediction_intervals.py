"""`predict_interval`, for every robust regressor."""

from typing import Any

import numpy as np
from sklearn.base import is_regressor
from sklearn.utils.metaestimators import available_if

from antlearn._scoring.held_out import HeldOut
from antlearn._types import Floats, Table


class IntervalMixin:
    @available_if(lambda self: is_regressor(self) and self.strategy == "robust")
    def predict_interval(self: Any, X: Table, coverage: float = 0.9) -> Floats:
        """Give a range for each row's y, from the held-out errors of similar predictions.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The rows.
        coverage : float, default=0.9
            The share of new rows whose y should lie within their range.

        Returns
        -------
        bounds : ndarray of shape (n_samples, 2)
            The low and the high end.
        """
        predicted = np.ravel(self.predict(X)).astype(float)
        if (held_out := HeldOut.of_fit(self)) is None:
            raise ValueError("predict_interval needs a robust fit that made an estimate")
        return held_out.errors.interval(predicted, coverage)
