"""Setting rows aside, so that a score comes from rows that the search never saw."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antlearn._text import quote_names
from antlearn._types import Split
from antlearn.cli._dataset import Dataset

#: Cross-validation inside the search needs two groups, and the score needs a third.
_FEWEST_GROUPS = 3
#: With --time, the rows are cut into this many periods. All but the first are held out in turn.
_PERIODS = 6


def held_out_rows(data: Dataset, seed: int, *, cross_fitted: bool) -> NDArray[np.bool_]:
    """Mark a random quarter of each class that can spare a row, or a quarter of the groups.

    With ``--time``, mark the last quarter of the rows.

    scikit-learn's stratified split is not used, because it refuses a class of one row, and can
    leave a class of two with too few rows to train on.
    """
    y, task = data.y, data.task
    if data.times is not None:
        return np.asarray(_periods(data.times, 4) == 3)
    codes, (fewest, needs) = task.strata(y), task.fewest_to_score
    large = np.bincount(codes) >= fewest
    if large.sum() < task.fewest_strata:
        raise ValueError(f"{len(y)} labelled rows are too few to score a model; {needs}")
    if not (large.all() or cross_fitted):
        warnings.warn(
            f"the score leaves out classes with fewer than {fewest} rows: "
            f"{quote_names(np.unique(y[~large[codes]]).tolist())}",
            stacklevel=2,
        )
    generator = np.random.default_rng(seed)
    if data.groups is not None:
        groups = np.unique(data.groups)
        if len(groups) < _FEWEST_GROUPS:
            raise ValueError(
                f"--groups has {len(groups)} groups, and a score needs {_FEWEST_GROUPS}"
            )
        return np.isin(data.groups, generator.choice(groups, round(len(groups) / 4), replace=False))
    held_out = np.zeros(len(y), dtype=bool)
    for code in np.flatnonzero(large):
        rows = np.flatnonzero(codes == code)
        held_out[generator.choice(rows, round(len(rows) / 4), replace=False)] = True
    return held_out


def time_splits(data: Dataset) -> list[Split]:
    """Return splits that each train on all rows before a period, and test on that period."""
    periods, splits = _periods(np.asarray(data.times), _PERIODS), []
    for period in np.unique(periods)[1:]:
        is_test, is_train = periods == period, periods < period
        if data.groups is not None:
            is_train &= ~np.isin(data.groups, data.groups[is_test])
        if is_train.any():
            splits.append((np.flatnonzero(is_train), np.flatnonzero(is_test)))
    if not splits:
        raise ValueError("every group reaches into later periods, so use --time or --groups alone")
    return splits


def _periods(times: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Number each row's period, of `count` even ones. Ties share one; the last is never empty."""
    distinct, codes, counts = np.unique(times, return_inverse=True, return_counts=True)
    if len(distinct) < 2:
        raise ValueError("--time has too few different values to leave later rows to validate on")
    periods = (np.cumsum(counts) - counts) * count // len(times)
    periods[-1] = count - 1
    return np.asarray(periods[codes])
