"""The rows that a search works on: its folds, of a sample if the table is large."""

import math
import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from antlearn._data.checks import check_integer
from antlearn._data.copies import find_originals
from antlearn._data.samples import (
    FEWEST_PER_CLASS,
    class_factors,
    like_the_sample,
    rows_per_class,
    sample_rows,
    stream,
)
from antlearn._data.splits import make_splits, require_splits, rows_of, shuffled_folds, usable
from antlearn._data.target import Target
from antlearn._types import Floats, Indices, Split, Table

#: The fewest rows of each class in a sample, when no weights can undo a bias to rare classes.
_UNWEIGHTED_ROWS_PER_CLASS = 5
#: A larger sample has a quarter of the training rows, within these multiples of the search's
#: sample.
_MORE_ROWS = 3, 6


class Folds(NamedTuple):
    splits: list[Split]
    #: The target, with copies of rows marked, and weights that make the sample stand for the table.
    target: Target
    #: The sample weights as the user passed them.
    given_weights: Floats | None
    #: The folds that identify the search in a checkpoint. Any sample is drawn by the seed itself.
    plain: list[Split]
    #: A tag on a classic search's scores in a checkpoint, or "" if the search uses `plain`.
    method: str = ""
    #: The factor on each class that the weights include, if the sample favours rare classes.
    class_factors: Floats | None = None
    #: The folds of the whole table, if `splits` are of a sample.
    whole: list[Split] | None = None

    def log2_more_rows(self) -> float:
        """Return log2 of the whole folds' training size over the sample's."""
        if self.whole is None:
            return 0.0
        full, own = ([len(t) for t, _ in splits] for splits in (self.whole, self.splits))
        return max(0.0, float(np.log2(np.mean(full) / np.mean(own))))

    def widened(self, split: Split) -> Split:
        """Return the split of the whole table that one of `splits` was drawn from."""
        (train, test), whole = split, self.whole or self.splits
        return next((a, b) for a, b in whole if np.isin(test, b).all() and np.isin(train, a).all())

    def more_training_rows(self, seed: int) -> list[Indices]:
        """Return a larger sample of each fold's training rows, or [] if it would add few rows."""
        found = []
        for train, test in self.splits if self.whole else ():
            rows, _ = self.widened((train, test))
            size = np.clip(len(rows) // 4, *(len(train) * np.array(_MORE_ROWS)))
            if self.class_factors is not None:
                rows = like_the_sample(rows, self.class_factors, self.target, seed)
            found.append(sample_rows(rows, self.target, int(size), seed, 1))
        n_before = sum(len(train) for train, _ in self.splits)
        return found if sum(map(len, found)) > 1.25 * n_before else []


def classic_folds(cv: Any, X: Table, target: Target, seed: int, max_samples: int | None) -> Folds:
    """Return the folds of a classic search, on a sample if the table is large.

    Classic results must not change, so the seed itself draws the sample, unless it would shuffle
    the rows just as it did for the folds.
    """
    splits = make_splits(cv, X, target, seed)
    plain = _sample(splits, target, max_samples, seed, FEWEST_PER_CLASS)
    if plain is splits or not _shuffles_all_rows(cv, target):
        return Folds(require_splits(plain, len(target.y)), target, target.weights, plain)
    sample = _sample(splits, target, max_samples, stream(seed, "sample"), FEWEST_PER_CLASS)
    return Folds(require_splits(sample, len(target.y)), target, target.weights, plain, "own-sample")


def robust_folds(
    cv: Any,
    X: Table,
    target: Target,
    seed: int,
    max_samples: int | None,
    *,
    accepts_weights: bool,
    name_by_all_rows: bool = False,
    favours_rare_rows: bool = False,
) -> Folds:
    """Return folds whose scores hold for new rows, even if X has copies of rows or rare classes.

    `accepts_weights` says that weights can make up for a sample that favours rare classes. With
    `name_by_all_rows`, the folds of the whole table identify the search in a checkpoint. With
    `favours_rare_rows`, rare classes may fill half of a sample.
    """
    splits = make_splits(cv, X, target, seed)
    plain = splits
    if not name_by_all_rows:
        plain = _sample(splits, target, max_samples, seed, FEWEST_PER_CLASS)
    target = with_copies_marked(X, target)
    if (originals := target.originals) is not None:
        if isinstance(cv, Integral | None):
            splits = shuffled_folds(np.arange(len(originals)), target, int(cv or 5), seed) or splits
        elif any(np.isin(originals[test], originals[train]).any() for train, test in splits):
            warnings.warn(
                f"{len(originals) - len(np.unique(originals))} rows of X repeat another, and cv "
                "puts copies on both sides of a split, so the estimate will be too high. Drop the "
                "copies, or give cv as a number",
                stacklevel=2,
            )
    least = None if accepts_weights else _UNWEIGHTED_ROWS_PER_CLASS
    if accepts_weights and favours_rare_rows and max_samples:
        least = rows_per_class(max_samples, target, math.inf)
    sample = _sample(splits, target, max_samples, stream(seed, "sample"), least)
    require_splits(sample, len(target.y))
    factors, given = None, target.weights
    if accepts_weights and sample is not splits:
        factors = class_factors(rows_of(splits), rows_of(sample), target)
    if factors is not None:
        weights = factors[target.strata] * (1 if given is None else given)
        target = replace(target, weights=weights)
    return Folds(
        sample,
        target,
        given,
        plain,
        class_factors=factors,
        whole=None if sample is splits else splits,
    )


def with_copies_marked(X: Table, target: Target) -> Target:
    """Return the target with `originals`. Groups make them needless, since they hold the copies."""
    is_settled = target.groups is not None or target.originals is not None
    return target if is_settled else replace(target, originals=find_originals(X, target.y))


def _shuffles_all_rows(cv: Any, target: Target) -> bool:
    """Return whether the seed shuffles the rows for the folds just as it would for a sample."""
    n_rows = len(target.y)
    n_units = n_rows if target.groups is None else len(np.unique(target.groups))
    return isinstance(cv, Integral | None) and target.task.n_strata == 1 and n_units > 0.95 * n_rows


def _sample(
    splits: list[Split], target: Target, size: int | None, seed: int, least: int | None
) -> list[Split]:
    """Restrict the folds to a sample of `size` rows. Return `splits` itself if none is needed."""
    if size is None or len(rows := rows_of(splits)) <= check_integer("max_samples", size, 10):
        return splits
    kept = np.zeros(len(target.y), dtype=bool)
    kept[sample_rows(rows, target, size, seed, least)] = True
    return usable([(train[kept[train]], test[kept[test]]) for train, test in splits], target)
