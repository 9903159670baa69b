"""OneRClassifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from antlearn import _native
from antlearn._data.checks import check_integer
from antlearn._types import Floats, Table
from antlearn.learners._base import Learner
from antlearn.learners._text import column_name


class OneRClassifier(Learner):
    """The best rule that looks at one column (Holte 1993).

    Each category, or each interval of a numeric column, predicts its most frequent class. Missing
    values form one more category. The column whose rule gets most training rows right is chosen.
    Probabilities are 0 or 1.

    Parameters
    ----------
    min_bucket_size : int, default=6
        An interval grows until one class has this many rows in it.

    Attributes
    ----------
    column_ : int
        The position of the column.
    cuts_ : ndarray
        Where its intervals meet. A value equal to a cut belongs above it. Empty if it is nominal.
    outcomes_ : ndarray
        The predicted class of each category or interval, as a position in `classes_`. The last
        entry is for missing values.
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
    >>> from antlearn.learners import OneRClassifier
    >>> X = pd.DataFrame({"sky": ["clear", "rain"] * 6, "wind": range(12)})
    >>> print(OneRClassifier().fit(X, ["sail"] * 6 + ["stay"] * 6).export_text())
    wind < 5.5: sail
    wind >= 5.5: stay
    wind is missing: sail
    """

    def __init__(self, *, min_bucket_size: int = 6) -> None:
        self.min_bucket_size = min_bucket_size

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Find the rule.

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
        min_bucket = check_integer("min_bucket_size", self.min_bucket_size, 1)
        codes, n_categories, classes, _ = self._check_training_data(X, y)
        self.column_, cuts, outcomes = _native.fit_one_r(codes, n_categories, classes, min_bucket)
        self.cuts_, self.outcomes_ = np.array(cuts), np.array(outcomes)
        return self

    def export_text(self) -> str:
        """Give the rule as text."""
        check_is_fitted(self)
        name, cuts = column_name(self, self.column_), [f"{cut:.10g}" for cut in self.cuts_]
        if categories := self.categories_.get(self.column_):
            cases = [f"{name} = {category}" for category in categories]
        elif cuts:
            inner = [f"{cuts[at - 1]} <= {name} < {cuts[at]}" for at in range(1, len(cuts))]
            cases = [f"{name} < {cuts[0]}", *inner, f"{name} >= {cuts[-1]}"]
        else:
            cases = [f"{name} is known"]
        pairs = zip([*cases, f"{name} is missing"], self.classes_[self.outcomes_], strict=True)
        return "\n".join(f"{case}: {label}" for case, label in pairs)

    def _probabilities(self, codes: Floats) -> Floats:
        values = codes[:, self.column_]
        nominal = self.column_ in self.categories_
        cases = values if nominal else np.searchsorted(self.cuts_, values, side="right")
        outcomes = self.outcomes_[np.where(np.isnan(values), -1, cases).astype(np.intp)]
        votes: Floats = (outcomes[:, None] == np.arange(len(self.classes_))).astype(float)
        return votes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
