"""Telling the rows that a model learned from, or was recalibrated on, from an outside cohort."""

import warnings

import numpy as np

from antlearn._data.inputs import take_rows
from antlearn._data.profile import shifts
from antlearn._estimators.result import FitResult
from antlearn._types import Array, Table


def are_own_rows(fit: FitResult, columns: Table, y: Array, *, in_order: bool) -> bool:
    """Return whether the model's columns and y are those of its fit, by the little that it kept."""
    if fit.repeats is not None and len(fit.repeats) == len(y):
        rows = np.repeat(np.arange(len(y)), fit.repeats)
        columns, y = take_rows(columns, rows), y[rows]
    if fit.held_out:
        known = fit.held_out.target.y
        if len(known) != len(y) or known.dtype.names != y.dtype.names:
            return False
        first, second = (each if in_order else np.sort(each) for each in (known, y))
        if not np.array_equal(first, second):
            return False
    if fit.profile is None:
        return fit.held_out is not None
    return all(
        each.size < 1e-9 and np.isclose(*each.means, 1e-5, 1e-12, equal_nan=True)
        for each in shifts(fit.profile, columns)
    )


def warn_if_seen(fit: FitResult, columns: Table, y: Array) -> bool:
    if has_seen := are_own_rows(fit, columns, y, in_order=False):
        what = "was recalibrated on" if fit.is_recalibrated else "learned from"
        warnings.warn(
            f"These are the rows that the model {what}, so their score flatters it", stacklevel=3
        )
    return has_seen
