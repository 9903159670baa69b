"""From a table's columns to the numbers that the models of a panel take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from antlearn._data.columns import positions
from antlearn._types import Floats, Indices, Mask

#: What a term is: a number; whether that is missing; one category; a category's mean target.
NUMBER, MISSING, CATEGORY, MEAN = range(4)


@dataclass(frozen=True)
class Terms:
    """Gives each column one or more terms, centred and scaled.

    A missing number is filled in. If it was common in training, it stays NaN, and the next term
    marks it. An unseen category counts as missing.
    """

    #: For each categorical column, the position of its commonest category.
    commonest: dict[int, int]
    #: The input column of each term, ascending, and its kind.
    sources: Indices
    kinds: Indices
    #: For each term of a categorical column: its value for each category, and last if missing.
    tables: dict[int, Floats]
    #: What is subtracted from each term, and what it is then divided by.
    centres: Floats
    scales: Floats
    #: Two rows: the limits at which a formula and a kernel clip each scaled term. They are infinite
    #: for a long tail that follows y. Trees need no such guard, and a rare class may lie in a tail.
    limits: Floats
    #: The scaled value that stands for a missing number with no mark. By default it is the mean.
    fills: Floats | float = 0.0

    def take(self, columns: Sequence[int]) -> "Terms":
        """Return the terms of some of the columns, which must be ascending."""
        own = np.flatnonzero(np.isin(self.sources, columns))
        return Terms(
            {at: self.commonest[c] for at, c in enumerate(columns) if c in self.commonest},
            np.searchsorted(columns, self.sources[own]),
            self.kinds[own],
            {at: self.tables[term] for at, term in enumerate(own.tolist()) if term in self.tables},
            self.centres[own],
            self.scales[own],
            self.limits[:, own],
            np.broadcast_to(self.fills, self.kinds.shape)[own],
        )

    def of_codes(self, codes: Floats) -> Floats:
        return self.scaled(self.unscaled(codes))

    def unscaled(self, codes: Floats) -> Floats:
        terms = np.asfortranarray(codes[:, self.sources])
        if len(marks := self._marks):
            terms[:, marks] = np.isnan(terms[:, marks])
        places = {column: positions(codes[:, column]) for column in self.commonest}
        for at, table in self.tables.items():
            terms[:, at] = table[places[self.sources[at]]]
        return terms

    def scaled(self, terms: Floats) -> Floats:
        with np.errstate(over="ignore"):
            terms -= self.centres
            terms /= self.scales
        np.copyto(terms, self.fills, where=np.isnan(terms) & self.is_unmarked)
        return terms

    @cached_property
    def is_unmarked(self) -> Mask:
        """For each term, whether no `MISSING` term follows it."""
        return np.append(self.kinds[1:] != MISSING, True)

    @cached_property
    def _marks(self) -> Indices:
        return np.flatnonzero(self.kinds == MISSING)


def in_own_unit(scaled: Floats, centre: float, scale: float) -> Floats:
    """Undo a term's scaling, and round away the error of doing so."""
    of_size, of_spread = (math.floor(math.log10(each)) for each in (abs(centre) + scale, scale))
    digits = max(12 - of_size, 8 - of_spread)
    values = scaled * scale + centre
    # Past these, NumPy's rounding adds an error of its own.
    can_round = abs(digits) < 22 and digits + of_size < 15
    return np.asarray(np.round(values, digits) + 0.0) if can_round else values
