"""The base class of all of antlearn's estimators."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from antlearn._data.counts import find_repeats
from antlearn._data.inputs import as_table, check_table
from antlearn._data.splits import treats_rows_alike
from antlearn._data.target import Target, check_target
from antlearn._estimators.result import FitResult
from antlearn._targets.kinds import task_type
from antlearn._types import Floats, Indices, Table
from antlearn._wrapped.column_settings import NOT_BY_ROW


class AntEstimator(BaseEstimator):
    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}

    # Only some of the classifiers take these as options.
    pos_label: Any = None
    threshold: Any = None
    class_weight: Any = None

    _result_: FitResult

    @available_if(lambda self: is_regressor(self) and self.strategy == "robust")
    def predict_interval(self, X: Table, coverage: float = 0.9) -> Floats:
        """Give a range for each row's y, from the held-out errors of similar rows.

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
        if (ranges := self._result_.ranges) is None:
            raise ValueError("predict_interval needs a robust fit that made an estimate")
        return ranges.interval(as_table(X, accept_sparse=True), predicted, coverage)

    def _forget_fit(self) -> None:
        """Delete the fitted attributes, so that a fit that fails leaves no mix of two models."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _check(self, X: Table, *, reset: bool) -> Table:
        return check_table(self, X, reset=reset, accept_sparse=get_tags(self).input_tags.sparse)

    def _check_target(
        self, X: Table, y: ArrayLike, groups: Any, weights: Any, params: Mapping[str, Any]
    ) -> Target:
        y = (kind := task_type(self)).as_read_by(self, y)
        target = check_target(X.shape[0], y, kind, groups=groups, sample_weight=weights)
        return target.with_params(params, NOT_BY_ROW)

    def _repeats(self, X: Table, target: Target) -> Indices | None:
        """Return how often to repeat each row of a table of counts, or None for any other."""
        # A classic search follows its paper, and splits of the user's own name the given rows.
        may_repeat = self.strategy == "robust" and (
            treats_rows_alike(self.cv) or target.groups is not None
        )
        return find_repeats(X, target) if may_repeat and not isinstance(self.cv, Iterable) else None

    def __sklearn_is_fitted__(self) -> bool:
        return "_result_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
