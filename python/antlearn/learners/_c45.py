"""C45Classifier."""

from functools import partial
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from antlearn import _native
from antlearn._data.checks import check_choice, check_integer, check_number
from antlearn._types import Floats, Table
from antlearn.learners._base import Learner
from antlearn.learners._text import condition, leaf_summary, tree_lines


class C45Classifier(Learner):
    """The C4.5 decision tree (Quinlan 1993), which WEKA calls J48.

    It splits by gain ratio, with one branch for each category of a nominal column. A row whose
    value is missing goes down every branch, with a fraction of its weight in each. Pruning replaces
    a subtree by a leaf or by its largest branch, unless the subtree has a lower pessimistic
    estimate of its errors.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence level of that estimate, above 0 and at most 0.5. Lower values prune more.
    min_samples_leaf : int, default=2
        A split must give at least two of its branches this many rows, counted by weight.
    prune : bool, default=True
        Whether to prune.

    Attributes
    ----------
    tree_ : dict of ndarray
        The nodes, breadth first. Node ``i`` tests ``columns[i]`` against ``thresholds[i]`` (NaN
        if nominal), has the children ``starts[i]:starts[i + 1]`` and the class weights
        ``values[i]``.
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
    >>> from antlearn.learners import C45Classifier
    >>> sky, wind = ["clear"] * 6 + ["rain"] * 4, [1, 2, 3, 7, 8, 9, 2, 2, 2, 2]
    >>> X = pd.DataFrame({"sky": sky, "wind": wind})
    >>> y = ["sail"] * 3 + ["stay"] * 7
    >>> print(C45Classifier().fit(X, y).export_text())
    sky = clear
    |   wind <= 3: sail (3)
    |   wind > 3: stay (3)
    sky = rain: stay (4)
    """

    def __init__(
        self, *, confidence: float = 0.25, min_samples_leaf: int = 2, prune: bool = True
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.prune = prune

    def fit(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow and prune the tree.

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
        prune = bool(check_choice("prune", self.prune, (True, False)))
        codes, n_categories, classes, weights = self._check_training_data(X, y, sample_weight)
        self.tree_ = _native.fit_c45(
            codes, n_categories, classes, scale_to_row_counts(weights), settings, prune
        )
        return self

    def export_text(self) -> str:
        """Give the tree as text. A leaf shows its weight, and after a slash its errors."""
        check_is_fitted(self)
        counts = self.tree_["values"]

        def leaf_text(leaf: int, parent: int) -> str:
            return leaf_summary(self, counts[leaf], counts[parent])

        return "\n".join(tree_lines(self.tree_, partial(condition, self), leaf_text))

    def _probabilities(self, codes: Floats) -> Floats:
        return _native.predict_c45(self.tree_, codes)


def tree_settings(min_samples_leaf: int, confidence: float) -> tuple[int, float, float]:
    """Check the options of C4.5 and PART, and add the z-score that matches the confidence."""
    confidence = check_number("confidence", confidence, 0, 0.5)
    if confidence == 0:
        raise ValueError("confidence=0 must be above 0")
    min_samples_leaf = check_integer("min_samples_leaf", min_samples_leaf, 1)
    return min_samples_leaf, confidence, -NormalDist().inv_cdf(confidence)


def scale_to_row_counts(weights: Floats) -> Floats:
    """Scale small weights up to a mean of 1, since `min_samples_leaf` is compared with their sums.

    With weights that sum to 1, no node could be split.
    """
    total, n_rows = weights.sum(), np.count_nonzero(weights)
    return weights if total >= n_rows else weights / total * n_rows
