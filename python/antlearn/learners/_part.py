"""PARTClassifier."""

from itertools import pairwise
from typing import Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from antlearn import _native
from antlearn._types import Floats, Table
from antlearn.learners._base import Learner
from antlearn.learners._c45 import scale_to_row_counts, tree_settings
from antlearn.learners._text import condition, leaf_summary


class PARTClassifier(Learner):
    """A list of rules from partial C4.5 trees (Frank and Witten 1998).

    Each rule is the largest leaf of a tree that is grown, only as far as needed, on the rows that
    earlier rules did not cover. The first rule that covers a row decides. If a rule tests a value
    that is missing, it covers a fraction of the row's weight, and the rest goes on to later rules.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level for pruning, above 0 and at most 0.5. Lower values prune more.
    min_samples_leaf : int, default=2
        A split must give at least two of its branches this many rows, counted by weight.

    Attributes
    ----------
    rules_ : dict of ndarray
        Rule ``i`` has the class weights ``counts[i]`` and the conditions
        ``starts[i]:starts[i + 1]`` of ``columns``, ``thresholds``, ``branches`` and ``shares``.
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
    >>> from antlearn.learners import PARTClassifier
    >>> sky, wind = ["clear"] * 6 + ["rain"] * 4, [1, 2, 3, 7, 8, 9, 2, 2, 2, 2]
    >>> X = pd.DataFrame({"sky": sky, "wind": wind})
    >>> y = ["sail"] * 3 + ["stay"] * 7
    >>> print(PARTClassifier().fit(X, y).export_text())
    if sky = rain: stay (4)
    if wind <= 3: sail (3)
    otherwise: stay (3)
    """

    def __init__(self, *, confidence: float = 0.25, min_samples_leaf: int = 2) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the rules.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            Columns of text or of a categorical type are nominal. Values may be missing.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows each counts as. Weights that average under 1, like those of AdaBoost,
            are scaled to average 1.

        Returns
        -------
        self
        """
        settings = tree_settings(self.min_samples_leaf, self.confidence)
        codes, n_categories, classes, weights = self._check_training_data(X, y, sample_weight)
        self.rules_ = _native.fit_part(
            codes, n_categories, classes, scale_to_row_counts(weights), settings
        )
        return self

    def export_text(self) -> str:
        """Give the rules as text. Each shows its weight, and after a slash its errors."""
        check_is_fitted(self)
        rules = self.rules_
        parts = (rules[key].tolist() for key in ("columns", "thresholds", "branches"))
        conditions = [condition(self, *test) for test in zip(*parts, strict=True)]
        lines = []
        for (start, end), counts in zip(pairwise(rules["starts"]), rules["counts"], strict=True):
            premise = "if " + " and ".join(conditions[start:end]) if start < end else "otherwise"
            lines.append(f"{premise}: {leaf_summary(self, counts)}")
        return "\n".join(lines)

    def _probabilities(self, codes: Floats) -> Floats:
        return _native.predict_part(self.rules_, codes)
