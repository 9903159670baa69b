"""Checks of X, made once, where it enters the package."""

from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import _safe_indexing, check_array
from sklearn.utils.validation import validate_data

from antlearn._data.checks import check_columns
from antlearn._data.columns import as_pandas, is_frame, without_arrow
from antlearn._errors import OptionError
from antlearn._types import Estimator, Indices, Mask, Table


def is_sparse(X: Table) -> bool:
    return sparse.issparse(X)


def constant_columns(X: Table) -> Mask:
    """Return whether each column holds a single value in all rows, or is always missing."""
    if is_sparse(X):
        return np.asarray(X.max(axis=0).toarray() == X.min(axis=0).toarray()).ravel()
    frame, found = as_pandas(X), np.zeros(X.shape[1], dtype=bool)
    # Cells that are lists or the like cannot be compared, and only the user's estimator reads them.
    with suppress(TypeError, ValueError):
        # The first rows clear most columns.
        head = frame.iloc[:10].to_numpy()
        head = np.where(pd.isna(head), np.zeros(1, head.dtype), head)
        for at in np.flatnonzero((head == head[0]).all(axis=0)).tolist():
            found[at] = frame.iloc[:, at].nunique(dropna=False) == 1
    return found


def take_rows(X: Table, rows: Indices) -> Table:
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


def take_columns(X: Table, columns: ArrayLike) -> Table:
    return _safe_indexing(X, np.asarray(columns), axis=1)


def take_cells(X: Table, rows: Indices, columns: Indices | None) -> Table:
    """Return some rows of some or all columns, with no copy of X on the way.

    The columns of an array keep their positions as labels, so that a message can name them.
    """
    if columns is None:
        return take_rows(X, rows)
    if not is_frame(X):
        return pd.DataFrame(X[np.ix_(rows, columns)], columns=columns, copy=False)
    if len(rows) * X.shape[1] < len(columns) * X.shape[0]:
        return take_columns(take_rows(X, rows), columns)
    return take_rows(take_columns(X, columns), rows)


def as_table(X: Table, *, accept_sparse: bool = False) -> Table:
    """Leave a frame a frame, and make anything else a two-dimensional array."""
    if is_frame(X := without_arrow(X)):
        if 0 in X.shape:
            raise OptionError(
                "`X` has {} rows and {} columns: it needs both", X.shape[0], X.shape[1]
            )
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
    if not is_frame(X := without_arrow(X)):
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
