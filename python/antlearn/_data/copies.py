"""Rows that repeat an earlier row, as after a faulty join or after oversampling.

A model that was trained on one copy of a row says nothing of new rows when it predicts another.
"""

from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.columns import as_pandas
from antlearn._data.inputs import is_sparse, take_columns
from antlearn._types import Array, Indices, Table

#: Rows are compared in at most this many columns, spread evenly over the table.
_MOST_COLUMNS = 256
#: Copies are ignored below this share of the rows, since so few hardly move a score.
_LEAST_SHARE = 0.01
#: If y differs in more than this share of the rows that repeat an X, the repeats are genuine.
_MOST_CONFLICTS = 0.05


def find_originals(X: Table, y: Array) -> Indices | None:
    """Return the index of the row that each row copies, or its own, or None if copies are rare.

    Rows of a few common values are equal by chance, and new rows will repeat them too. So equal
    rows count as copies only if their values are too unusual for that. Nor are rows copies whose y
    differs, such as the sales of one product.
    """
    if (kinds := equal_rows(X)) is None:
        return None
    n_rows, firsts = len(kinds), np.unique(kinds, return_index=True)[1]
    columns = [_codes(column) for _, column in _some_columns(X).items()]
    # Compute the log of the chance of drawing each distinct row, if the columns were independent.
    # They are not, hence the factor of two on the log of the number of rows.
    chances = sum(np.log(np.bincount(c[firsts])[c[firsts]] / len(firsts)) for c in columns)
    is_unusual = np.asarray(chances < -1.99 * np.log(len(firsts)))
    originals = _with_equal_y(np.where(is_unusual[kinds], firsts[kinds], np.arange(n_rows)), y)
    return originals if np.mean(originals != np.arange(n_rows)) >= _LEAST_SHARE else None


def equal_rows(X: Table) -> Indices | None:
    """Return a number for each row, which only equal rows share, or None if hardly any do."""
    n_rows = X.shape[0]
    kinds = np.zeros(n_rows, dtype=np.intp)
    for _, column in _some_columns(X).items():
        try:
            kinds = pd.factorize(kinds * n_rows + _codes(column))[0]
        except TypeError:
            # Its cells are lists or the like, which only the user's estimator understands.
            return None
        if n_rows - (kinds.max() + 1) < _LEAST_SHARE * n_rows:
            return None
    return kinds


def _codes(column: "pd.Series[Any]") -> Indices:
    return pd.factorize(column, use_na_sentinel=False)[0]


def _with_equal_y(originals: Indices, y: Array) -> Indices:
    """Narrow `originals`, which match rows by X alone, to the rows that are copies in y too."""
    rows, values = np.arange(len(y)), np.unique(y, return_inverse=True)[1]
    _, firsts, pairs = np.unique(originals * len(y) + values, True, True)
    differs = values != values[originals]
    is_natural = np.isin(originals, originals[differs])
    is_natural |= differs.sum() > _MOST_CONFLICTS * (originals != rows).sum()
    # Where X genuinely repeats, a label repeats by chance, unless no other X has that value of y.
    is_chance = is_natural & (np.bincount(values[firsts])[values] > 1)
    return np.where(is_chance, rows, firsts[pairs])


def _some_columns(X: Table) -> pd.DataFrame:
    n_columns = X.shape[1]
    if is_sparse(X):
        # A sum with random weights tells rows apart, whichever few columns they fill.
        mixtures = np.random.default_rng(0).random((n_columns, 2))
        return pd.DataFrame(X @ mixtures)
    step = -(-n_columns // _MOST_COLUMNS)
    return as_pandas(take_columns(X, np.arange(0, n_columns, step)) if step > 1 else X)
