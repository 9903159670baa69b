"""All that a discovery adjusts for, of the columns of `keep`.

A confounder that is adjusted for only in part leaks into the columns that follow it. So these get
far more shapes than a column that must earn its place, and all at once.
"""

from itertools import combinations

import numpy as np

from antlearn._discovery.shapes import Floats32, values_and_scores
from antlearn._types import Floats, Mask

#: A number gets a ramp for every so many rows.
_ROWS_FOR_A_RAMP = 25
_MOST_RAMPS = 40
#: Whole numbers may be the codes of batches. They get flags if each has so many rows on average.
_ROWS_FOR_A_CODE = 8
#: There is at most one product of two kept columns for every so many rows.
_ROWS_FOR_A_PRODUCT = 10
#: The prior standard deviation of a category's effect, where the hidden score has 1.
_FLAG_SIZE = 2.0


def kept_features(codes: Floats, is_categorical: Mask) -> Floats32:
    """Return features of some columns, for slopes whose prior variance is 1."""
    n_rows, found, factors = len(codes), [codes[:, :0]], []
    for column, has_categories in zip(codes.T, is_categorical, strict=True):
        levels, places, counts = np.unique(column, return_inverse=True, return_counts=True)
        is_coded = not np.nansum(levels % 1) and len(levels) * _ROWS_FOR_A_CODE <= n_rows
        if has_categories or is_coded:
            found.append(flags := _FLAG_SIZE * (places[:, None] == np.flatnonzero(counts > 1)))
            own = flags[:, np.argsort(-counts[counts > 1], kind="stable")[1:4]]
        if not has_categories:
            values, own = values_and_scores(column[:, None])
            knots = np.unique(np.quantile(own, np.linspace(0, 1, _n_ramps(n_rows) + 1)))
            ramps = ((own - knots[:-1]) / np.diff(knots)).clip(0, 1)
            found += [values, own, ramps, _FLAG_SIZE * np.isnan(column)[:, None]]
        factors.append(own - own.mean(axis=0))
    products = [
        (a[:, :, None] * b[:, None]).reshape(n_rows, -1) for a, b in combinations(factors, 2)
    ]
    found.append(np.hstack([codes[:, :0], *products])[:, : n_rows // _ROWS_FOR_A_PRODUCT])
    return np.hstack(found, dtype=np.float32)


def _n_ramps(n_rows: int) -> int:
    return int(np.clip(n_rows // _ROWS_FOR_A_RAMP, 2, _MOST_RAMPS))
