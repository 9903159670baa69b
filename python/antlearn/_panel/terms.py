"""From a table's columns to the numbers that the models of a panel take."""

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

    A missing number becomes the mean. If that was common in training, it stays NaN for the trees,
    and the next term marks it. An unseen category counts as missing.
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
        terms[np.isnan(terms) & self.is_unmarked] = 0.0
        return terms

    @cached_property
    def is_unmarked(self) -> Mask:
        """For each term, whether no `MISSING` term follows it."""
        return np.append(self.kinds[1:] != MISSING, True)

    @cached_property
    def _marks(self) -> Indices:
        return np.flatnonzero(self.kinds == MISSING)
