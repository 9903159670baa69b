"""Clipping outliers, such as typing errors, that would otherwise set a column's scale."""

import numpy as np

from antlearn._types import Array, Floats

#: The share of the values at each end of a column that may be outliers. It is at least one value.
_TAIL = 0.01
#: With fewer values than this, nothing can be called unusual.
_FEWEST = 10
#: An isolated outlier lies this many times further from the median than the next value, or more.
_GAP = 10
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


def without_isolated_outliers(values: Array) -> Floats:
    """Clip only the outliers that a wide gap separates from the rest, and so keep a long tail."""
    values, usual = values.astype(float), without_outliers(values)
    distances = np.abs(values / 2 - np.median(values) / 2)
    ordered = np.sort(distances)[-1 - np.count_nonzero(usual != values) :]
    beyond_a_gap = ordered[1:][ordered[1:] / _GAP > ordered[:-1]]
    return np.where(distances >= beyond_a_gap.min(initial=np.inf), usual, values)


def _usual_range(ordered: Floats) -> Floats:
    # Missing values are sorted last.
    counts, columns = (~np.isnan(ordered)).sum(axis=0), np.arange(ordered.shape[1])
    skipped = np.where(counts < _FEWEST, 0, np.ceil(_TAIL * counts).astype(int))
    low, high = ordered[skipped, columns], ordered[counts - 1 - skipped, columns]
    # A nearly constant column is not clipped: its few other values are all its information.
    with np.errstate(over="ignore"):
        is_varied, width = high > low, high - low
        return np.where(is_varied, [low - width, high + width], [[-np.inf], [np.inf]])
