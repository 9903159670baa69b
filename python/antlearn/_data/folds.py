"""The rows that a search works on: its folds, of a sample if the table is large."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from antlearn._data.checks import check_integer
from antlearn._data.copies import find_originals
from antlearn._data.inputs import Target
from antlearn._data.seeds import stream
from antlearn._data.splits import make_splits, require_splits, rows_of, shuffled_folds, usable
from antlearn._data.types import Floats, Split, Table

#: A sample takes this many rows of every class first, or all the rows of a smaller class.
_ROWS_PER_CLASS = 20
#: The same where no weights can undo that, so that the sample must stay like the table.
_UNWEIGHTED_ROWS_PER_CLASS = 2


class Folds(NamedTuple):
    splits: list[Split]
    #: It knows which rows are copies. Its weights make the sample stand for the whole table.
    target: Target
    #: A checkpoint knows its search by these folds, whose sample is drawn by the seed itself.
    plain: list[Split]
    #: Marks the scores of a classic search in a checkpoint, unless `plain` are its folds.
    method: str = ""


def plain_folds(cv: Any, X: Table, target: Target, seed: int, max_samples: int | None) -> Folds:
    """The folds of a classic search.

    Its results must not change, so the seed itself draws the sample wherever that is sound.
    """
    splits = make_splits(cv, X, target, seed)
    plain = _sample(splits, target, max_samples, seed, _ROWS_PER_CLASS)
    if plain is splits or not _shuffles_all_rows(cv, target):
        return Folds(require_splits(plain, len(target.y)), target, plain)
    sample = _sample(splits, target, max_samples, stream(seed, "sample"), _ROWS_PER_CLASS)
    return Folds(require_splits(sample, len(target.y)), target, plain, "own-sample")


def _shuffles_all_rows(cv: Any, target: Target) -> bool:
    """Whether the seed shuffles the rows for the folds just as it would for a sample."""
    n_rows = len(target.y)
    n_units = n_rows if target.groups is None else len(np.unique(target.groups))
    return isinstance(cv, Integral | None) and target.classes is None and n_units > 0.95 * n_rows


def fair_folds(
    cv: Any,
    X: Table,
    target: Target,
    seed: int,
    max_samples: int | None,
    *,
    may_weigh: bool,
    name_by_all_rows: bool = False,
) -> Folds:
    """Folds whose scores hold for new rows, even if X has copies of rows, or rare classes.

    `may_weigh` says that both the model and the scorer take weights. With `name_by_all_rows`, a
    checkpoint knows the search by the folds of the whole table.
    """
    splits = make_splits(cv, X, target, seed)
    plain = _sample(
        splits, target, None if name_by_all_rows else max_samples, seed, _ROWS_PER_CLASS
    )
    if target.groups is None and (originals := find_originals(X)) is not None:
        target = replace(target, originals=originals)
        if isinstance(cv, Integral | None):
            splits = shuffled_folds(np.arange(len(originals)), target, int(cv or 5), seed) or splits
        elif any(np.isin(originals[test], originals[train]).any() for train, test in splits):
            warnings.warn(
                f"{len(originals) - len(np.unique(originals))} rows of X repeat another, and cv "
                "puts copies on both sides of a split, so the estimate will be too high. Drop the "
                "copies, or give cv as a number",
                stacklevel=2,
            )
    least = _ROWS_PER_CLASS if may_weigh else _UNWEIGHTED_ROWS_PER_CLASS
    sample = _sample(splits, target, max_samples, stream(seed, "sample"), least)
    require_splits(sample, len(target.y))
    if may_weigh and (factors := _class_factors(splits, sample, target)) is not None:
        target = replace(
            target, weights=factors * (1 if target.weights is None else target.weights)
        )
    return Folds(sample, target, plain)


def _sample(
    splits: list[Split], target: Target, size: int | None, seed: int, least: int
) -> list[Split]:
    """Keep a stratified sample of the rows, in which a rare class has at least `least`."""
    if size is None or len(rows := rows_of(splits)) <= check_integer("max_samples", size, 10):
        return splits
    rows = np.random.RandomState(seed).permutation(rows)
    codes = target.codes[rows]
    counts = np.bincount(codes)
    order = np.argsort(codes, kind="stable")
    rank = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    # The rows of lowest priority value are kept. The first few rows of each class get negative
    # values. The others get their relative position in their class, which keeps the proportions.
    priority = np.where(rank < least, (rank - least) / least, rank / counts[codes[order]])
    kept = np.zeros(len(target.y), dtype=bool)
    kept[rows[order[np.argsort(priority, kind="stable")[:size]]]] = True
    return usable([(train[kept[train]], test[kept[test]]) for train, test in splits], target)


def _class_factors(splits: list[Split], sample: list[Split], target: Target) -> Floats | None:
    """For each row, the weight that gives its class the same share in the sample as in the table.

    It is None if the shares are already alike.
    """
    if target.classes is None:
        return None
    whole, part = (
        np.bincount(target.codes[rows_of(each)], minlength=len(target.classes))
        for each in (splits, sample)
    )
    expected = whole * part.sum() / whole.sum()
    if (np.abs(part - expected) <= 1 + 0.05 * expected).all():
        return None
    return np.asarray(expected / np.maximum(part, 1))[target.codes]
