"""From a table's columns to the numbers that the models of a panel take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from antlearn._data.columns import Categories, to_codes
from antlearn._types import Floats, Indices, Mask, Table

#: What a term is: a number; whether that is missing; one category; a category's mean target.
NUMBER, MISSING, CATEGORY, MEAN = range(4)


@dataclass(frozen=True)
class Terms:
    """Gives each column one or more terms, centred and scaled.

    A missing number becomes the mean. If that was common in training, it stays NaN for the trees,
    and the next term marks it. An unseen category counts as missing.
    """

    categories: Categories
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
    #: Two rows: where a formula and a kernel then clip it. They are infinite for a long tail that
    #: follows y. Trees need no such guard, and a rare class often lies in a tail.
    limits: Floats

    def transform(self, X: Table) -> Floats:
        return self.of_codes(to_codes(X, self.categories))

    def of_codes(self, codes: Floats) -> Floats:
        return self.scaled(self.unscaled(codes))

    def unscaled(self, codes: Floats) -> Floats:
        terms = np.asfortranarray(codes[:, self.sources])
        if len(marks := self._marks):
            terms[:, marks] = np.isnan(terms[:, marks])
        places = {column: positions(codes[:, column]) for column in self.categories}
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
        return np.append(self.kinds[1:] != MISSING, True)

    @cached_property
    def _marks(self) -> Indices:
        return np.flatnonzero(self.kinds == MISSING)


def within(terms: Floats, limits: Floats) -> Floats:
    """As a formula or a kernel takes them: clipped, and with the mean in place of NaN."""
    numbers: Floats = np.maximum(terms, limits[0])
    np.minimum(numbers, limits[1], out=numbers)
    numbers[np.isnan(numbers)] = 0.0
    return numbers


def positions(codes: Floats) -> Indices:
    """A missing value gets -1, which picks the end of a table."""
    return np.fmax(codes, -1).astype(np.intp)
