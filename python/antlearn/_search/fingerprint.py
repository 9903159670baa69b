"""Digests of a fit's data and settings, by which a checkpoint knows its own search."""

import functools
import hashlib
import inspect
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from antlearn._data.columns import as_pandas, is_frame
from antlearn._data.inputs import is_sparse, take_columns, take_rows
from antlearn._data.target import Target
from antlearn._search.space import Space
from antlearn._types import Estimator, Split, Table

#: Options that change no score and no draw, or that the digests of the splits and levels cover.
_FREE = {
    *("max_iter", "max_time", "n_iter_no_change", "callback", "checkpoint", "error_score"),
    *("n_jobs", "verbose", "cache_size", "random_state", "cv", "param_space", "threshold"),
}


def fingerprint(
    model: Estimator, X: Table, target: Target, splits: list[Split], space: Space
) -> dict[str, str]:
    """Return, by name, a digest of each thing that must not change, the likeliest to change first.

    An option at its default has no entry, so that a later release may add options.
    """
    parts = {
        "the estimator": type(model).__name__,
        "X": _table(X),
        "y": _column(target.y),
        "groups": _column(target.groups),
        "sample_weight": _column(target.weights),
        **{name: value for name, value in _options(model).items() if name not in _FREE},
        "param_space": space.levels,
        "cv": splits,
        **{f"the fit parameter {name}": value for name, value in target.params.items()},
    }
    return {name: _digest(_describe(value).encode()) for name, value in parts.items()}


def short_digest(X: Table) -> str:
    """Return a digest of the numbers in a few cells of X. It ignores names, types and precision."""
    rows, columns = (np.unique(np.linspace(0, n - 1, 32).astype(int)) for n in X.shape)
    part = take_rows(take_columns(X, columns), rows)
    cells = as_pandas(part.toarray() if is_sparse(part) else part).to_numpy(object).ravel()
    with np.errstate(over="ignore"):
        numbers = np.array([c if isinstance(c, Real) else np.nan for c in cells], dtype="<f4")
    return _digest(np.nan_to_num(numbers) + 0)


def _digest(content: Any) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _table(X: Table) -> Any:
    if is_sparse(X):
        rows = sparse.csr_array(X).sorted_indices()
        return rows.shape, rows.indptr, rows.indices, rows.data
    if is_frame(X):
        return [(str(name), _column(column)) for name, column in as_pandas(X).items()]
    return X.shape, _column(X.ravel())


def _column(values: Any) -> Any:
    if isinstance(values, np.ndarray) and values.dtype.names:
        return [_column(values[name]) for name in values.dtype.names]
    if values is None or (isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"):
        return values if values is None else np.asarray(values, dtype=float)
    codes, seen = pd.factorize(values)
    return codes, [str(value) for value in seen]


def _options(estimator: Estimator) -> dict[str, Any]:
    """Return the estimator's parameters that differ from their defaults."""
    defaults = inspect.signature(type(estimator).__init__).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in defaults or _describe(value) != _describe(defaults[name].default)
    }


def _describe(value: Any, depth: int = 0) -> str:
    """Return a text for a value that is like `repr`, but complete and alike in every process."""
    inner = functools.partial(_describe, depth=depth + 1)
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        return repr(value.item() if isinstance(value, np.generic) else value)
    if isinstance(value, np.ndarray | pd.Series | pd.Index):
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            return inner(array.tolist())
        return f"{array.shape}{_digest(np.ascontiguousarray(array, dtype='<f8'))}"
    if is_frame(value):
        return inner(_table(value))
    if depth > 20 or isinstance(value, type) or inspect.isroutine(value):
        # All lambdas have one name, so what they mention must tell them apart.
        code = value.__code__ if getattr(value, "__name__", "") == "<lambda>" else None
        mentions = inner([code.co_names, code.co_consts]) if code else ""
        return getattr(value, "__qualname__", type(value).__name__) + mentions
    if isinstance(value, Mapping):
        return str(sorted((inner(key), inner(each)) for key, each in value.items()))
    if isinstance(value, list | tuple | range | set | frozenset):
        parts = [inner(each) for each in value]
        return f"[{', '.join(sorted(parts) if isinstance(value, set | frozenset) else parts)}]"
    if isinstance(value, functools.partial):
        return inner([value.func, value.args, value.keywords])
    if hasattr(value, "get_params"):
        return type(value).__name__ + inner(_options(value))
    # An address would differ between runs. Stored checkpoints hold digests of exactly this text.
    text = repr(value)
    return type(value).__name__ if " at 0x" in text else text
