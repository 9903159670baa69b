"""Terms as the booster takes them."""

import numpy as np

from antlearn._types import Floats, Indices


class Bins:
    """They hold about equally many rows, and end half-way between two values."""

    def __init__(self, shape: tuple[int, ...], most: int) -> None:
        n_rows, n_terms = shape
        #: The number of a term's `edges` that lie below each value. That is 0 for a missing one.
        self.values = np.zeros(shape, dtype=np.uint8, order="F")
        #: A row for each bin. The first is minus infinity, and the last infinity.
        self.edges = np.zeros((min(most, max(n_rows // 8, 12)), n_terms), order="F")
        self.is_known = np.zeros(n_terms, dtype=bool)

    def add(self, which: Indices, terms: Floats) -> None:
        ordered, known = np.sort(terms, axis=0), (~np.isnan(terms)).sum(axis=0)
        shares = np.linspace(0, 1, len(self.edges))[1:-1, None]
        places = np.maximum((shares * known).astype(np.intp), 1).clip(max=len(ordered) - 1)
        below, above = (np.take_along_axis(ordered, at, axis=0) for at in (places - 1, places))
        inner = below / 2 + above / 2
        # A rare value at either end, as of an indicator, must not share its bin with a common one.
        lowest, highest = ordered[0], np.fmax.reduce(ordered, axis=0)
        next_highest = np.where(ordered < highest, ordered, lowest).max(axis=0)
        inner = np.where(inner >= highest, highest / 2 + next_highest / 2, inner)
        edges = np.pad(inner, ((1, 1), (0, 0)), constant_values=((-np.inf, np.inf), (0, 0)))
        values = np.zeros(terms.shape, dtype=np.uint8, order="F")
        for edge in edges[:-1]:
            values += terms > edge
        self.values[:, which], self.edges[:, which], self.is_known[which] = values, edges, True
