"""PARTClassifier."""

from itertools import pairwise
from typing import Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from antlearn import _native
from antlearn._data.types import Floats, Table
from antlearn.learners._base import Learner
from antlearn.learners._c45 import as_rows, tree_settings
from antlearn.learners._text import condition, verdict


class PARTClassifier(Learner):
    """A list of rules from partial C4.5 trees (Frank and Witten 1998).

    Each rule is the largest leaf of a tree that is grown, only as far as needed, on the rows that
    earlier rules left. The first rule that covers a row decides. A row with a gap is covered in
    part, and the rest of it goes on to later rules.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence of pruning, above 0 and at most 0.5. Less prunes more.
    min_samples_leaf : int, default=2
        The weight of rows that at least two branches of a test must have.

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
        codes, arities, classes, weights = self._read(X, y, sample_weight)
        self.rules_ = _native.fit_part(codes, arities, classes, as_rows(weights), settings)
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
            lines.append(f"{premise}: {verdict(self, counts)}")
        return "\n".join(lines)

    def _probabilities(self, codes: Floats) -> Floats:
        return _native.predict_part(self.rules_, codes)
