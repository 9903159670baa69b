"""A table of counts, in which a row and its weight stand for that many individuals.

Its rows cannot be held out as they are. A model that saw the sick of one kind of patient, and not
the healthy, would be scored as worse than guessing. So each row is repeated by its count.
"""

from dataclasses import replace

import numpy as np

from antlearn._data.copies import equal_rows
from antlearn._data.inputs import take_rows
from antlearn._data.target import Target
from antlearn._types import Indices, Table

#: With a higher total count, each repeat stands for several individuals.
_MOST_ROWS = 100_000
#: If this many pairs of equal rows are expected, chance leaves none in under one table of 100.
_TOO_MANY = 5


def find_repeats(X: Table, target: Target) -> Indices | None:
    """Return how often to repeat each row if the weights are counts, and else None.

    They are counts if they are whole numbers, and the rows are the cells of a cross table: X
    repeats so often that individuals would have given equal rows, and yet no two are equal. Whole
    weights of a survey fail that test, and would make a model sure of far too much.
    """
    weights = target.weights
    if weights is None or (weights % 1).any() or weights.max() == 1:
        return None
    if (kinds := equal_rows(X)) is None:
        return None
    if target.groups is not None:
        kinds = kinds * len(kinds) + np.unique(target.groups, return_inverse=True)[1]
    kinds, values = (np.unique(each, return_inverse=True)[1] for each in (kinds, target.y))
    if len(np.unique(kinds * len(kinds) + values)) < len(kinds):
        return None
    # Count the pairs of equal rows that independent individuals would have given.
    sizes, shares = np.bincount(kinds), np.bincount(values) / len(values)
    n_expected = sizes @ (sizes - 1) / 2 * (shares @ shares - 1 / len(values))
    is_shared = sizes[kinds] > 1
    if n_expected < min(len(kinds) / 8, _TOO_MANY) or np.average(is_shared, weights=weights) < 0.5:
        return None
    # Only the largest cells are cut down, so that a rare class keeps all of its individuals.
    most = weights.max()
    while most > 1 and np.minimum(weights, most).sum() > _MOST_ROWS:
        most //= 2
    return np.asarray(np.minimum(weights, most), dtype=np.intp)


def repeated(X: Table, target: Target, repeats: Indices | None) -> tuple[Table, Target]:
    """Return the table and the target with each row repeated, and its weight shared out."""
    if repeats is None:
        return X, target
    if len(repeats) != len(target.y):
        raise ValueError("fit was given a table of counts, with other rows: pass the same ones")
    rows = np.repeat(np.arange(len(repeats)), repeats)
    own = target.take(rows)
    weights = None if own.weights is None else own.weights / repeats[rows]
    is_even = weights is None or (weights == 1).all()
    return take_rows(X, rows), replace(own, weights=None if is_even else weights)
