"""Folds for any `cv`, made once so that every candidate is scored on the same rows."""

import warnings
from dataclasses import replace
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    StratifiedShuffleSplit,
    check_cv,
)

from antlearn._data.checks import check_integer
from antlearn._data.target import Target
from antlearn._errors import OptionError
from antlearn._types import Floats, Indices, Split, Table

#: The maximum number of inner folds in a nested cross-validation.
_MAX_INNER_FOLDS = 4


def make_splits(cv: Any, X: Table, target: Target, seed: int) -> list[Split]:
    """Return the folds of `cv` that can be fitted and scored, without rows of zero weight."""
    n_rows = len(target.y)
    if cv is None or isinstance(cv, Integral):
        n_folds = 5 if cv is None else check_integer("cv", cv, 2)
        splits = shuffled_folds(np.arange(n_rows), target, n_folds, seed)
    else:
        given = check_cv(cv).split(X, target.task.for_splitters(target.y), target.groups)
        splits = [
            (_as_row_numbers(train, n_rows), _as_row_numbers(test, n_rows)) for train, test in given
        ]
        if not splits:
            raise ValueError("cv gave no splits. A generator can be used only once: pass a list")
        _check_groups_apart(splits, target)
        n_given, splits = len(splits), usable(splits, target)
        if 0 < len(splits) < n_given:
            warnings.warn(
                f"{n_given - len(splits)} of the {n_given} splits of cv were left out, because "
                "they train on one class or have no rows to test",
                stacklevel=2,
            )
    return require_splits(splits, n_rows)


def require_splits(splits: list[Split], n_rows: int) -> list[Split]:
    if not splits:
        raise OptionError(
            "`cv` has no split of these n_samples={} rows with something to test and enough to "
            "train on (two classes, for a classifier): give more rows or groups, or another split",
            n_rows,
        )
    return splits


def treats_rows_alike(cv: Any) -> bool:
    """Return whether `cv` is known to ignore groups and the order in time."""
    folds = KFold | StratifiedKFold | RepeatedKFold | RepeatedStratifiedKFold | LeaveOneOut
    return isinstance(cv, Integral | folds | ShuffleSplit | StratifiedShuffleSplit | None)


def are_independent(cv: Any, target: Target) -> bool:
    """Return whether the rows are known to follow no groups and no order in time."""
    return target.groups is None and treats_rows_alike(cv)


def follows_time(splits: list[Split]) -> bool:
    """Return whether the folds follow time: the first and another never train on each other."""
    (first_train, first_test), *others = splits
    return bool(others) and not any(
        np.isin(test, first_train).any() and np.isin(first_test, train).any()
        for train, test in others
    )


def period_weights(n_periods: int) -> Floats:
    """Return how much each of some folds that follow time says about the delivered model.

    The model of period k learned from about k periods, so its bias is about 1/k. Its weight is k^2.
    """
    return np.arange(1.0, n_periods + 1) ** 2


def shuffled_folds(rows: Indices, target: Target, n_folds: int, seed: int) -> list[Split]:
    """Return stratified folds of `rows` that keep groups whole, and the copies of a row together.

    Too few rows give fewer folds, or none.
    """
    rows = _drop_zero_weight(rows, target)
    if (originals := target.originals) is not None:

        def with_copies(some: Indices) -> Indices:
            return rows[np.isin(originals[rows], originals[some])]

        distinct = replace(target, originals=None)
        folds = shuffled_folds(target.without_copies(rows), distinct, n_folds, seed)
        return [(with_copies(train), with_copies(test)) for train, test in folds]
    part, task = target.take(rows), target.task
    codes = part.strata
    counts = np.bincount(codes)
    n_folds = min(n_folds, counts.max(initial=0) // task.fewest_test_rows)
    if part.groups is not None:
        n_folds = min(n_folds, len(np.unique(part.groups)))
    if n_folds < 2:
        return []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        kind = task.splitters[part.groups is not None]
        splitter = kind(int(n_folds), shuffle=True, random_state=seed % 2**32)
        tests = [test for _, test in splitter.split(codes, codes, part.groups)]
    if part.groups is None:
        # The only row of a class is always trained on: no model could predict it when held out.
        tests = [test[counts[codes[test]] > 1] for test in tests]
    return usable([(np.delete(rows, test), rows[test]) for test in tests], target)


def inner_splits(splits: list[Split], target: Target, seed: int) -> list[list[Split]]:
    """Return a cross-validation inside the training rows of each split.

    Where possible the other splits are reused as inner splits, because they respect whatever time
    order or groups `cv` respects.
    """
    nested = []
    for at, (rows, _) in enumerate(splits):
        others = [
            (train[np.isin(train, rows)], test)
            for train, test in splits[at + 1 :] + splits[:at]
            if np.isin(test, rows).all()
        ]
        inner = usable(others, target)[:_MAX_INNER_FOLDS]
        if len(inner) < 2:
            inner = shuffled_folds(np.unique(rows), target, _MAX_INNER_FOLDS, seed) or inner
        # With too few rows to hold any out, the colony scores on its training rows.
        nested.append(inner or [(rows, rows)])
    return nested


def in_two(splits: list[Split], target: Target) -> list[Split]:
    """Merge many splits into two that test the same rows, for a model that is slow to fit."""
    halves = [splits[: len(splits) // 2], splits[len(splits) // 2 :]] if len(splits) > 3 else []
    merged = [
        (
            reduce(np.intersect1d, [train for train, _ in half]),
            reduce(np.union1d, [test for _, test in half]),
        )
        for half in halves
    ]
    # Splits that are drawn at random leave few rows that all of them train on.
    roomy = all(3 * len(train) >= len(rows_of(splits)) for train, _ in merged[1:])
    return merged if roomy and len(usable(merged, target)) == 2 else splits[:_MAX_INNER_FOLDS]


def rows_of(splits: list[Split]) -> Indices:
    return np.unique(np.concatenate([rows for split in splits for rows in split]))


def row_shares(splits: list[Split], target: Target) -> Floats:
    """Return the weight of each test row in the cross-validation score. The weights sum to 1.

    That score is the plain mean over folds of each fold's weighted mean over its rows.
    """
    folds = [target.weights_or_ones(test) for _, test in splits]
    return np.concatenate([fold / (fold.sum() * len(folds)) for fold in folds])


def usable(splits: list[Split], target: Target) -> list[Split]:
    """Drop the rows of zero weight, and then the splits that cannot be fitted or scored."""
    splits = [
        (_drop_zero_weight(train, target), _drop_zero_weight(test, target))
        for train, test in splits
    ]
    codes, needed = target.strata, target.task.fewest_strata
    return [
        split for split in splits if len(split[1]) and len(np.unique(codes[split[0]])) >= needed
    ]


def _drop_zero_weight(rows: Indices, target: Target) -> Indices:
    return rows if target.weights is None else rows[target.weights[rows] > 0]


def _as_row_numbers(given: Any, n_rows: int) -> Indices:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (n_rows,):
        return np.flatnonzero(rows)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise ValueError(f"cv must give pairs of row numbers, got {given!r}")
    if (outside := rows[(rows < 0) | (rows >= n_rows)]).size:
        raise ValueError(f"cv names row {outside[0]}, and X has rows 0 to {n_rows - 1}")
    return rows.astype(np.intp)


def _check_groups_apart(splits: list[Split], target: Target) -> None:
    if target.groups is None:
        return
    for train, test in splits:
        if (shared := np.intersect1d(target.groups[train], target.groups[test])).size:
            raise ValueError(
                f"cv puts group {shared.tolist()[0]!r} on both sides of a split: "
                "use a number of folds, or a splitter such as GroupKFold"
            )
