"""Setting rows aside, so that a score comes from rows that the search never saw."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antlearn.cli._columns import listed

# Cross-validation inside the search needs two rows of a class, and the score needs a third.
_MIN_ROWS = 3


def held_out_rows(y: NDArray[Any], seed: int) -> NDArray[np.bool_]:
    """Mark a random quarter of each class that can spare a row.

    scikit-learn's stratified split refuses a class of one row, and can starve a class of two.
    """
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    large = counts >= _MIN_ROWS
    if large.sum() < 2:
        raise ValueError(
            f"{len(y)} labelled rows are too few to score a model; "
            f"at least two classes need {_MIN_ROWS} rows or more"
        )
    if not large.all():
        warnings.warn(
            f"the score leaves out classes with fewer than {_MIN_ROWS} rows: "
            f"{listed(classes[~large].tolist())}",
            stacklevel=2,
        )
    generator = np.random.default_rng(seed)
    held_out = np.zeros(len(y), dtype=bool)
    for code in np.flatnonzero(large):
        rows = np.flatnonzero(codes == code)
        held_out[generator.choice(rows, round(len(rows) / 4), replace=False)] = True
    return held_out
