"""The splits of a whole large table that score a model whose search saw only a sample."""

from dataclasses import replace

import numpy as np

from antlearn._data.folds import Folds
from antlearn._data.samples import class_factors
from antlearn._data.splits import follows_time, rows_of, shuffled_folds
from antlearn._data.target import Target
from antlearn._types import Indices

#: The fold whose search never saw the test rows, or None if no search did; the training rows; and
#: the test rows.
WholeSplit = tuple[int | None, Indices, Indices]

#: Splits are added until they test this many independent rows or groups of each class.
_ENOUGH_UNITS = 500
#: Rows that no search saw are tested in parts of at most this share of the table, so that each
#: model learns from nearly as many rows as the delivered one.
_MOST_TESTED = 0.15


def whole_splits(
    folds: Folds, seed: int, *, rows_are_alike: bool
) -> tuple[list[WholeSplit], Target]:
    """Return the splits that score a search on a sample, and the target to score them by.

    If the sample left enough independent rows, those test the delivered columns themselves.
    Otherwise each fold's columns are fitted and tested on all of that fold's rows.
    """
    whole, sample = folds.whole or folds.splits, rows_of(folds.splits)
    target, rows = replace(folds.target, weights=folds.given_weights), rows_of(whole)
    units = np.arange(len(target.y)) if target.units is None else target.units
    unseen = rows[~np.isin(units[rows], units[sample])]
    has_enough_unseen = (_counts(unseen, target) >= _counts(sample, target)).all()
    if not (rows_are_alike and has_enough_unseen):
        found: list[WholeSplit] = [(at, *folds.widened(s)) for at, s in enumerate(folds.splits)]
        # The interval of a time split needs every period.
        return (found if follows_time(whole) else _enough(found, len(sample), target)), target
    n_parts = max(round(len(unseen) / (_MOST_TESTED * len(rows))), 2)
    tests = [test for _, test in shuffled_folds(unseen, target, n_parts, seed)]
    # These rows test the delivered columns themselves, so half as many as the sample's will do.
    found = _enough(
        [(None, np.setdiff1d(rows, test), test) for test in tests], len(sample) // 2, target
    )
    # A sample that favours a rare class leaves too little of it.
    if (
        folds.class_factors is not None
        and (factors := class_factors(rows, unseen, target)) is not None
    ):
        weights = factors[target.strata] * target.weights_or_ones(np.arange(len(target.y)))
        target = replace(target, weights=weights)
    return found, target


def _enough(splits: list[WholeSplit], n_rows: int, target: Target) -> list[WholeSplit]:
    """Return the first splits, which test `n_rows` rows and enough units of each class."""
    for count in range(1, len(splits)):
        tested = np.concatenate([test for *_, test in splits[:count]])
        if len(tested) >= n_rows and _counts(tested, target).min() >= _ENOUGH_UNITS:
            return splits[:count]
    return splits


def _counts(rows: Indices, target: Target) -> Indices:
    """Return the number of independent units that hold a row of each class."""
    units, strata = rows if target.units is None else target.units[rows], target.strata[rows]
    return np.array([len(np.unique(units[strata == at])) for at in range(target.task.n_strata)])
