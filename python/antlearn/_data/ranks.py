"""Where each row's y lies among all rows, as a range of shares."""

from typing import NamedTuple

import numpy as np

from antlearn._types import Array, Floats, Indices, Mask


class RankRanges(NamedTuple):
    rows: Indices
    #: The share of those rows that is known to lie below each, and the share that may.
    low: Floats
    high: Floats

    def take(self, which: Mask) -> "RankRanges":
        return RankRanges(self.rows[which], self.low[which], self.high[which])


def rank_ranges(values: Array, weights: Floats) -> RankRanges:
    """Return the ranges of values that were all seen. Equal values share one."""
    places = np.unique(values, return_inverse=True)[1]
    ends = np.r_[0, np.bincount(places, weights).cumsum()]
    return RankRanges(np.arange(len(values)), ends[places] / ends[-1], ends[places + 1] / ends[-1])
