"""The option `feature_costs`."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from antlearn._selection.lookup import ColumnLookup
from antlearn._types import Floats


def column_costs(given: Any, lookup: ColumnLookup) -> Floats:
    """The cost of each input column. One that a mapping does not name costs 1."""
    costs = np.ones(lookup.n_columns)
    if given is None:
        return costs
    if isinstance(given, Mapping | pd.Series):
        columns, values = list(given.keys()), [value for _, value in given.items()]
    elif np.ndim(given) == 1 and len(given) == lookup.n_columns:
        columns, values = list(range(lookup.n_columns)), list(given)
    else:
        raise ValueError(
            f"feature_costs has shape {np.shape(given)}: give a dict from column to cost, or one "
            f"cost for each of the {lookup.n_columns} columns"
        )
    positions = lookup.positions("feature_costs", columns)
    for at, value in zip(positions, values, strict=True):
        if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
            shown = value.item() if isinstance(value, np.generic) else value
            raise ValueError(
                f"feature_costs gives column {lookup.name(at)!r} the cost {shown!r}: "
                "a cost must be a finite number, and not negative"
            )
    if len(set(positions)) < len(positions):
        repeated = lookup.name(int(np.bincount(positions).argmax()))
        raise ValueError(f"feature_costs gives column {repeated!r} more than one cost")
    costs[positions] = values
    return costs
