"""Setting rows aside, so that a score comes from rows that the search never saw."""

import warnings

import numpy as np
from numpy.typing import NDArray

from antlearn.cli._columns import quote_names
from antlearn.cli._dataset import Dataset

# Cross-validation inside the search needs two rows of a class, and the score needs a third.
_MIN_ROWS = 3


def held_out_rows(data: Dataset, seed: int, *, cross_fitted: bool) -> NDArray[np.bool_]:
    """Mark a random quarter of each class that can spare a row, or a quarter of the groups.

    scikit-learn's stratified split is not used, because it refuses a class of one row, and can
    leave a class of two with too few rows to train on.
    """
    y = data.y
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    large = counts >= _MIN_ROWS
    if large.sum() < 2:
        raise ValueError(
            f"{len(y)} labelled rows are too few to score a model; "
            f"at least two classes need {_MIN_ROWS} rows or more"
        )
    if not (large.all() or cross_fitted):
        warnings.warn(
            f"the score leaves out classes with fewer than {_MIN_ROWS} rows: "
            f"{quote_names(classes[~large].tolist())}",
            stacklevel=2,
        )
    generator = np.random.default_rng(seed)
    if data.groups is not None:
        groups = np.unique(data.groups)
        if len(groups) < _MIN_ROWS:
            raise ValueError(f"--groups has {len(groups)} groups, and a score needs {_MIN_ROWS}")
        return np.isin(data.groups, generator.choice(groups, round(len(groups) / 4), replace=False))
    held_out = np.zeros(len(y), dtype=bool)
    for code in np.flatnonzero(large):
        rows = np.flatnonzero(codes == code)
        held_out[generator.choice(rows, round(len(rows) / 4), replace=False)] = True
    return held_out
