"""ModelTreeClassifier."""

import sys
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from antlearn import _native
from antlearn._data.checks import check_integer, check_number
from antlearn._data.encoder import MOST_CATEGORIES
from antlearn._types import Array, Floats, Mask, Table
from antlearn.learners._base import Learner
from antlearn.learners._text import column_name, tree_lines


class ModelTreeClassifier(Learner):
    """A multi-response model tree: one M5' tree for each class (Frank and others 1998).

    Each tree has linear models in its leaves, and predicts the indicator of its class. The
    predictions are clipped to [0, 1] and scaled to sum to 1. A missing value is imputed with the
    mean or the most frequent category. A nominal column's categories are sorted by the fraction of
    their rows that are in the class, and each way of cutting that order in two becomes a 0/1
    indicator column.

    Parameters
    ----------
    min_samples_split : int, default=4
        A node with fewer rows is a leaf.
    smoothing : float, default=15.0
        The weight, in rows, of a parent's model when it is averaged with its child's.

    Attributes
    ----------
    trees_ : list of dict of ndarray
        A tree for each class. With two classes there is only that of the second, since the other
        is its mirror image. They are laid out as in `C45Classifier`, over the numeric columns and
        then the indicators. The ``values`` of a leaf are its rows, intercept and coefficients.
    indicators_ : list of dict of ndarray
        For each tree and nominal column, a table of shape (n_categories, n_indicators).
    fill_ : ndarray of shape (n_features_in_,)
        The value imputed for a missing value in each column.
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
    >>> from antlearn.learners import ModelTreeClassifier
    >>> X = pd.DataFrame({"sky": ["clear", "fog", "rain"] * 4, "wind": range(12)})
    >>> print(ModelTreeClassifier().fit(X, ["sail", "stay", "stay"] * 4).export_text())
    stay:
      0 + 1 * [sky in {fog, rain}] (12)
    """

    def __init__(self, *, min_samples_split: int = 4, smoothing: float = 15.0) -> None:
        self.min_samples_split = min_samples_split
        self.smoothing = smoothing

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Grow, prune and smooth the trees.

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
        min_split = check_integer("min_samples_split", self.min_samples_split, 2)
        smoothing = check_number("smoothing", self.smoothing, 0, sys.float_info.max)
        codes, n_categories, classes, _ = self._check_training_data(X, y)
        self.fill_ = _fill_values(codes, n_categories)
        codes = self._imputed(codes)
        self.trees_: list[dict[str, Array]] = []
        self.indicators_: list[dict[int, Mask]] = []
        for in_class in (classes == at for at in self._modelled_classes()):
            indicators = {
                at: _indicators(codes[:, at], n_categories[at], in_class) for at in self.categories_
            }
            inputs = _inputs(codes, indicators)
            self.trees_.append(_native.fit_model_tree(inputs, in_class, min_split, smoothing))
            self.indicators_.append(indicators)
        return self

    def export_text(self) -> str:
        """Give the trees as text. A leaf shows its smoothed model and its number of rows."""
        check_is_fitted(self)
        lines = []
        for at, tree, tables in zip(
            self._modelled_classes(), self.trees_, self.indicators_, strict=True
        ):
            lines += [f"{self.classes_[at]}:", *("  " + line for line in self._lines(tree, tables))]
        return "\n".join(lines)

    def _lines(self, tree: dict[str, Array], indicators: dict[int, Mask]) -> list[str]:
        names = [column_name(self, at) for at in range(self.n_features_in_) if at not in indicators]
        n_numeric = len(names)
        for at, table in indicators.items():
            for chosen in table.T:
                listed = ", ".join(str(self.categories_[at][c]) for c in np.flatnonzero(chosen))
                names.append(f"[{column_name(self, at)} in {{{listed}}}]")

        def branch_text(column: int, threshold: float, branch: int) -> str:
            if column >= n_numeric:
                return names[column] if branch else f"not {names[column]}"
            return f"{names[column]} {'>' if branch else '<='} {threshold:.10g}"

        def leaf_text(leaf: int, _: int) -> str:
            n_rows, intercept, *slopes = tree["values"][leaf].tolist()
            terms = "".join(
                f" {'-' if slope < 0 else '+'} {abs(slope):.4g} * {name}"
                for slope, name in zip(slopes, names, strict=False)
                if slope
            )
            return f"{round(intercept, 6) + 0.0:.4g}{terms} ({n_rows:.0f})"

        return tree_lines(tree, branch_text, leaf_text)

    def _modelled_classes(self) -> range:
        return range(1, 2) if len(self.classes_) == 2 else range(len(self.classes_))

    def _imputed(self, codes: Floats) -> Floats:
        missing = np.isnan(codes)
        return np.asfortranarray(np.where(missing, self.fill_, codes)) if missing.any() else codes

    def _probabilities(self, codes: Floats) -> Floats:
        codes = self._imputed(codes)
        values = [
            _native.predict_model_tree(tree, _inputs(codes, indicators))
            for tree, indicators in zip(self.trees_, self.indicators_, strict=True)
        ]
        if len(self.classes_) == 2:
            values.insert(0, 1 - values[0])
        # Unlike np.clip, fmax and fmin also turn a NaN, which an overflow can cause, into 0.
        scores: Floats = np.fmin(np.fmax(np.column_stack(values), 0), 1)
        scores[~scores.any(axis=1)] = 1
        scores /= scores.sum(axis=1, keepdims=True)
        return scores


def _fill_values(codes: Floats, n_categories: list[int]) -> Floats:
    """Return the mean of each numeric column, and the commonest category of each nominal one."""
    known = ~np.isnan(codes)
    fill: Floats = (codes / np.maximum(known.sum(axis=0), 1)).sum(axis=0, where=known)
    for at in np.flatnonzero(n_categories):
        fill[at] = np.bincount(codes[known[:, at], at].astype(np.intp), minlength=1).argmax()
    return fill


def _indicators(column: Floats, n_categories: int, in_class: Mask) -> Mask:
    """Return, for each category and cut, whether the category lies above the cut.

    Categories are ordered by the fraction of their rows that are in the class.
    """
    positions, n_categories = column.astype(np.intp), max(n_categories, 1)
    counts = np.bincount(positions, minlength=n_categories)
    shares = np.full(n_categories, in_class.mean())
    np.divide(np.bincount(positions, in_class, n_categories), counts, out=shares, where=counts > 0)
    ranks = np.argsort(np.argsort(shares, kind="stable"))
    # A column with very many categories, such as an identifier, gets only some of its cuts.
    return ranks[:, None] >= np.arange(1, n_categories, -(-n_categories // MOST_CATEGORIES))


def _inputs(codes: Floats, indicators: dict[int, Mask]) -> Floats:
    if not indicators:
        return codes
    parts = [table[codes[:, at].astype(np.intp)] for at, table in indicators.items()]
    return np.asfortranarray(np.hstack([np.delete(codes, list(indicators), axis=1), *parts]))
