"""Checks of X, y, groups and weights, made once, where they enter the package."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import _safe_indexing, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from antlearn._data.limits import check_classes, check_columns
from antlearn._data.outliers import without_outliers
from antlearn._data.types import Array, Estimator, Floats, Indices, Table


@dataclass(frozen=True)
class Target:
    """y, with the groups and sample weights of its rows."""

    y: Array
    #: The sorted labels. None in regression.
    classes: Array | None
    groups: Array | None = None
    weights: Floats | None = None
    #: If X has copies of rows, a number for each row that it shares with its copies alone.
    originals: Indices | None = None
    #: Further parameters for the estimator's `fit`, and the names of those with a value a row.
    params: Mapping[str, Any] = field(default_factory=dict)
    row_params: frozenset[str] = frozenset()

    @property
    def codes(self) -> Indices:
        """The position of each label in `classes`. All zero in regression."""
        if self.classes is None:
            return np.zeros(len(self.y), dtype=np.intp)
        return np.searchsorted(self.classes, self.y)

    def take(self, rows: Indices) -> "Target":
        groups = None if self.groups is None else self.groups[rows]
        originals = None if self.originals is None else self.originals[rows]
        params = {
            k: take_rows(v, rows) if k in self.row_params else v for k, v in self.params.items()
        }
        weights = self.weights_of(rows)
        return Target(
            self.y[rows], self.classes, groups, weights, originals, params, self.row_params
        )

    def with_params(self, params: Mapping[str, Any], of_columns: Collection[str]) -> "Target":
        """Those that are as long as y go with their rows, unless `of_columns` names them."""
        is_long = {
            key: np.shape(value)[:1] == self.y.shape
            if hasattr(value, "shape")
            else isinstance(value, list) and len(value) == len(self.y)
            for key, value in params.items()
            if key.rpartition("__")[2] not in of_columns
        }
        return replace(
            self, params=dict(params), row_params=frozenset(filter(is_long.get, is_long))
        )

    def without_copies(self, rows: Indices) -> Indices:
        """Those of some rows that do not repeat an earlier one of them."""
        if self.originals is None:
            return rows
        return rows[np.sort(np.unique(self.originals[rows], return_index=True)[1])]

    def with_unit_weights(self) -> "Target":
        """The same, but with weights whose mean is 1 over the rows that have any."""
        if self.weights is None:
            return self
        weights = self.weights / self.weights.max()
        return replace(self, weights=weights / weights[weights > 0].mean())

    def without_outliers(self) -> "Target":
        """The same, but with amounts that are clipped to their usual range."""
        return replace(self, y=without_outliers(self.y)) if self.classes is None else self

    def weights_of(self, rows: Indices) -> Floats | None:
        return None if self.weights is None else self.weights[rows]


def is_frame(X: Table) -> bool:
    return bool(nw.dependencies.is_into_dataframe(X))


def is_sparse(X: Table) -> bool:
    return sparse.issparse(X)


def take_rows(X: Table, rows: Indices) -> Table:
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


def take_columns(X: Table, columns: ArrayLike) -> Table:
    return _safe_indexing(X, np.asarray(columns), axis=1)


def as_table(X: Table, *, accept_sparse: bool = False) -> Table:
    """Leave a frame as it is, and make anything else a two-dimensional array."""
    if is_frame(X):
        if 0 in X.shape:
            raise ValueError(f"X has {X.shape[0]} rows and {X.shape[1]} columns: it needs both")
        return X
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        # NumPy would turn the numbers of mixed rows into text.
        X = np.array(X, dtype=object)
    X = check_array(X, accept_sparse=accept_sparse and "csr", dtype=None, ensure_all_finite=False)
    # pandas takes only the machine's own byte order.
    return X if X.dtype.isnative else X.astype(X.dtype.newbyteorder())


def check_table(
    estimator: Estimator, X: Table, *, reset: bool, accept_sparse: bool = False
) -> Table:
    """Check X. With `reset`, record its columns on the estimator, and otherwise compare them."""
    if not is_frame(X):
        X = as_table(X, accept_sparse=accept_sparse)
    check_columns(X.shape[1])
    try:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    except ValueError as error:
        fitted = list(getattr(estimator, "feature_names_in_", ()))
        if reset or not is_frame(X) or sorted(map(str, X.columns)) != sorted(fitted):
            raise
        moved = [
            f"{a!r} stands where {b!r} was"
            for a, b in zip(X.columns, fitted, strict=True)
            if a != b
        ]
        raise ValueError(f"{error}{', '.join(moved[:5])}: use X[model.feature_names_in_]") from None
    return as_table(X) if is_frame(X) else X


def check_target(
    n_rows: int,
    y: Any,
    *,
    classify: bool,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    min_classes: int = 2,
) -> Target:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    labels = _one_for_each_row("y", column_or_1d(y, warn=True), n_rows)
    if (missing := np.flatnonzero(pd.isna(labels))).size:
        raise ValueError(f"y is missing (NaN) in {missing.size} rows, first row {missing[0]}")
    if labels.dtype == object and not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, str) for label in labels):
            raise ValueError("y mixes text and numbers: make all labels one kind")
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("y contains infinity")
    weights = None if sample_weight is None else _check_weights(sample_weight, n_rows)

    classes = None
    if classify:
        check_classification_targets(labels)
        classes = np.unique(labels)
        check_classes(len(classes))
        present = classes if weights is None else np.unique(labels[weights > 0])
        if len(present) < min_classes:
            raise ValueError(
                f"y has one class, {present.tolist()[0]!r}, in the {n_rows} sample(s) that count: "
                "a classifier needs at least two"
            )
    elif labels.dtype.kind not in "biuf":
        raise ValueError(f"y must hold numbers for regression, got {labels.tolist()[0]!r}")
    if groups is not None:
        groups = _one_for_each_row("groups", np.asarray(groups), n_rows)
        if pd.isna(groups).any():
            raise ValueError("groups has missing values: give every row a group")
    return Target(labels, classes, groups, weights)


def warn_of_rare_classes(y: Any, target: Target) -> None:
    """Warn of classes with two rows or fewer, including unused categories of a categorical y."""
    if target.classes is None:
        return
    counts = dict(zip(target.classes.tolist(), np.bincount(target.codes).tolist(), strict=True))
    declared = getattr(getattr(y, "dtype", None), "categories", None)
    for label in [] if declared is None else list(declared):
        counts.setdefault(label, 0)
    if rare := [f"{label!r} has {count}" for label, count in counts.items() if count <= 2]:
        warnings.warn(
            f"Some classes have too few rows to be learned or scored reliably: {', '.join(rare)}",
            stacklevel=4,
        )


def _one_for_each_row(name: str, values: Array, n_rows: int) -> Array:
    if values.shape != (n_rows,):
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, "
            f"and {name} has shape {values.shape}"
        )
    return values


def _check_weights(sample_weight: ArrayLike, n_rows: int) -> Floats:
    weights = np.array(sample_weight, dtype=float)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    _one_for_each_row("sample_weight", weights, n_rows)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("sample_weight is zero in every row: at least one must be non-zero")
    return weights
