"""Telling the rows that a model learned from, or was recalibrated on, from an outside cohort."""

import numpy as np

from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.profile import Profile, shifts
from antlearn._estimators.result import FitResult
from antlearn._search.fingerprint import short_digest
from antlearn._types import Array, Table


def are_scored_rows(fit: FitResult, X: Table, y: Array) -> bool:
    """Return whether these are the rows of a fit or of its recalibration, in the same order."""
    if fit.profile is None and not (fit.columns and fit.columns.digest == short_digest(X)):
        return False
    return _are_alike(fit, X, y, in_order=True)


def has_learned_from(fit: FitResult, X: Table, y: Array) -> bool:
    """Return whether these seem to be all rows that a model learned from, in any order."""
    columns = take_columns(X, fit.schema.places(X))
    is_earlier = any(_matches(each, columns) for each in fit.earlier_profiles)
    return is_earlier or _are_alike(fit, X, y, in_order=False)


def _are_alike(fit: FitResult, X: Table, y: Array, *, in_order: bool) -> bool:
    columns = take_columns(X, fit.schema.places(X))
    if fit.repeats is not None and len(fit.repeats) == len(y):
        rows = np.repeat(np.arange(len(y)), fit.repeats)
        columns, y = take_rows(columns, rows), y[rows]
    if fit.held_out:
        known = fit.held_out.target.y
        if len(known) != len(y) or known.dtype.names != y.dtype.names:
            return False
        first, second = (each if in_order else np.sort(each) for each in (known, y))
        # Reading a number from text may change its last digit.
        is_near = {first.dtype.kind, second.dtype.kind} == {"f"} and np.allclose(
            first, second, 1e-12, 0
        )
        if not (is_near or np.array_equal(first, second)):
            return False
    return _matches(fit.profile, columns) if fit.profile else fit.held_out is not None


def _matches(profile: Profile, columns: Table) -> bool:
    return all(
        each.size < 1e-9 and np.isclose(*each.means, 1e-5, 1e-12, equal_nan=True)
        for each in shifts(profile, columns)
    )
