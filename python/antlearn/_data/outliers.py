"""Clipping outliers, such as typing errors, that would otherwise set a column's scale."""

import numpy as np
from scipy.stats import chi2, rankdata

from antlearn._types import Array, Floats, Mask

#: The share of the values at each end of a column that may be outliers. It is at least one value.
_TAIL = 0.01
#: With fewer values than this, nothing can be called unusual.
_FEWEST = 10
#: An isolated outlier lies this many times further from the median than the next value, or more.
_GAP = 10
#: A column explains outliers if chance would match it this rarely.
_CHANCE = 0.01
#: The number of columns that are sorted at once.
_BLOCK = 1024


def usual_range(table: Floats) -> Floats:
    """Return the lowest and the highest plausible value of each column, as two rows.

    That is the range of all but the most extreme values, widened by its own width on either side.
    So a skewed column keeps nearly all of its tail, and a rare class that lies far out stays apart.
    """
    blocks = [table[:, at : at + _BLOCK] for at in range(0, table.shape[1], _BLOCK)]
    return np.hstack([_usual_range(np.sort(block, axis=0)) for block in blocks])


def without_outliers(values: Array) -> Floats:
    """Return one column clipped to its usual range."""
    low, high = usual_range(values.astype(float)[:, None])
    return np.asarray(np.clip(values, low, high), dtype=float)


def without_isolated_outliers(values: Array, codes: Floats, categorical: list[int]) -> Floats:
    """Clip the outliers that lie beyond a wide gap, unless a column of `codes` singles them out.

    So a long tail stays, and so do the large values of the few rows that have some rare flag.
    """
    values, usual = values.astype(float), without_outliers(values)
    distances = np.abs(values / 2 - np.median(values) / 2)
    ordered = np.sort(distances)[-1 - np.count_nonzero(usual != values) :]
    for least in ordered[1:][ordered[1:] / _GAP > ordered[:-1]]:
        if not _stand_out(is_beyond := distances >= least, codes, categorical):
            return np.where(is_beyond, usual, values)
    return values


def _stand_out(is_chosen: Mask, codes: Floats, categorical: list[int]) -> bool:
    """Return whether some rows have rarer values in some column than chance would give them.

    A value's rarity is the share of rows that are as extreme, or that have the same category.
    Fisher's method joins those of the rows, and Bonferroni's allows for the many columns.
    """
    known = np.nan_to_num(codes, nan=np.inf)
    up_to, down_to = (rankdata(each, "max", axis=0)[is_chosen] for each in (known, -known))
    counts = 2 * np.minimum(up_to, down_to)
    counts[:, categorical] = (up_to + down_to - len(codes))[:, categorical]
    statistic = -2 * np.log(np.minimum(counts / len(codes), 1)).sum(axis=0).min()
    return bool(chi2.sf(statistic, 2 * len(counts)) * codes.shape[1] < _CHANCE)


def _usual_range(ordered: Floats) -> Floats:
    # Missing values are sorted last.
    counts, columns = (~np.isnan(ordered)).sum(axis=0), np.arange(ordered.shape[1])
    skipped = np.where(counts < _FEWEST, 0, np.ceil(_TAIL * counts).astype(int))
    low, high = ordered[skipped, columns], ordered[counts - 1 - skipped, columns]
    # A nearly constant column is not clipped: its few other values are all its information.
    with np.errstate(over="ignore"):
        is_varied, width = high > low, high - low
        return np.where(is_varied, [low - width, high + width], [[-np.inf], [np.inf]])
