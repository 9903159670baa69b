"""KStarClassifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from antlearn import _native
from antlearn._data.checks import check_number
from antlearn._types import Floats, Table
from antlearn.learners._base import Learner


class KStarClassifier(Learner):
    """K*, the instance-based learner with an entropic distance (Cleary and Trigg 1995).

    Every training row votes for its class. Its vote is the probability that random changes would
    transform the row to predict into that training row. The probability is a product over columns.
    Each column's kernel width is fitted around the value to predict from, so columns need no
    scaling.

    Parameters
    ----------
    blend : float, default=0.2
        The share of the rows that effectively count in each column: 0 is the nearest rows alone,
        and 1 is all rows alike. WEKA gives it in percent.

    Attributes
    ----------
    rows_ : ndarray of shape (n_samples, n_features_in_)
        The training rows, sorted by class. A category is coded as its position in `categories_`.
    row_classes_ : ndarray of shape (n_samples,)
        The class of each row, as a position in `classes_`.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    categories_ : dict of list
        The categories of each nominal column, by its position.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names.

    Examples
    --------
    >>> import pandas as pd
    >>> from antlearn.learners import KStarClassifier
    >>> sky, wind = ["clear"] * 6 + ["rain"] * 4, [1, 2, 3, 7, 8, 9, 2, 2, 2, 2]
    >>> X = pd.DataFrame({"sky": sky, "wind": wind})
    >>> model = KStarClassifier().fit(X, ["sail"] * 3 + ["stay"] * 7)
    >>> model.predict(pd.DataFrame({"sky": ["clear", None], "wind": [2.5, 8]})).tolist()
    ['sail', 'stay']
    """

    def __init__(self, *, blend: float = 0.2) -> None:
        self.blend = blend

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Store the training rows.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            Columns of text or of a categorical type are nominal. Values may be missing.
        y : array-like of shape (n_samples,)
            The labels.

        Returns
        -------
        self
        """
        check_number("blend", self.blend, 0, 1)
        codes, _, classes, _ = self._check_training_data(X, y)
        order = np.argsort(classes, kind="stable")
        self.rows_, self.row_classes_ = np.asfortranarray(codes[order]), classes[order]
        return self

    def _probabilities(self, codes: Floats) -> Floats:
        rows = np.asfortranarray(self.rows_)
        return _native.predict_kstar(
            rows, self._category_counts(), self.row_classes_, self.blend, codes
        )
