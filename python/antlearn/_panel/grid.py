"""Round numbers among a term's values: the knots of curves, and the cuts of cards."""

import math
from functools import cached_property

import numpy as np

from antlearn._panel.terms import NUMBER, in_own_unit
from antlearn._panel.training import Training
from antlearn._types import Floats, Indices

#: A value so many standard deviations below a card's cut reaches it: 0.3 - 0.2 is meant as 0.1.
CUT_TOLERANCE = 1e-9


def roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits that is above `low`, and at most `high`."""
    if low < 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    first = math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(-first, 17 - first):
        # 15 and 0.25 are rounder than their neighbours.
        half = round(round(middle * 2, digits) / 2, digits + 1)
        for found in (round(middle, digits), round(high, digits), half):
            if low < found <= high:
                return float(found)
    return high


class Grid:
    """The values of one term in training. It takes and gives them as they are scaled."""

    def __init__(self, training: Training, term: int) -> None:
        encoder, column = training.encoder, training.terms(np.array([term]))[:, 0]
        self._centre, self._scale = float(encoder.centres[term]), float(encoder.scales[term])
        self.is_number = encoder.kinds[term] == NUMBER
        self.is_known = ~np.isnan(column)
        #: The term in each row, with 0 if it is missing, as a curve takes it.
        self.column = np.where(self.is_known, column, 0.0)
        self.values, self._counts = np.unique(column[self.is_known], return_counts=True)

    @cached_property
    def _cells(self) -> Indices:
        """The position in `values` of each row's value."""
        return np.asarray(np.searchsorted(self.values, self.column, "right").clip(min=1) - 1)

    def sums_below(self, rows: Indices, amounts: Floats) -> Floats:
        """Return each column's sum of `amounts` over the rows below each value but the lowest."""
        cells, n_cells = self._cells[rows], len(self.values)
        sums = np.array([np.bincount(cells, each, n_cells) for each in amounts.T]).T
        return np.asarray(sums.cumsum(axis=0)[:-1])

    def places(self, n_cells: int, shares: Floats) -> Indices:
        """Return the positions in `values` at which some shares of the rows are reached.

        A value that many rows have counts for one cell at most, so that the others get cells too.
        """
        counts, total = self._counts, float(self._counts.sum())
        # The cap depends on the total that it leaves, and three rounds come near enough.
        for _ in range(3):
            counts = np.minimum(self._counts, max(total / n_cells, 1))
            total = counts.sum()
        middles = (np.cumsum(counts) - counts / 2) / total
        return np.minimum(np.searchsorted(middles, shares), len(counts) - 1)

    def round_values(self, n_cells: int, shares: Floats) -> Floats:
        """Return round numbers near those at which some shares of the rows are reached."""
        room = np.minimum(0.25 / n_cells, np.minimum(shares, 1 - shares) / 3)
        lows, highs = np.split(self.places(n_cells, np.r_[shares - room, shares + room]), 2)
        return np.array(list(map(self.between, lows, highs)))

    def round_cuts(self, n_cells: int, shares: Floats) -> Floats:
        """Return round numbers that cut the values near some shares, or between all of a few."""
        if len(self.values) <= n_cells:
            return np.array([self.between(at - 1, at) for at in range(1, len(self.values))])
        return np.unique([self.between(0, 1), *self.round_values(n_cells, shares)])

    def round_near(self, value: float) -> float:
        """Return a round cut below one of the values, or within a hundredth of them from that."""
        place, room = int(np.searchsorted(self.values, value)), len(self.values) // 100
        return self.between(max(place - 1 - room, 0), min(place + room, len(self.values) - 1))

    def between(self, low: int, high: int) -> float:
        """Return the roundest number above the value at one position, and at most another."""
        first, last = self._in_own_unit[[low, high]].tolist()
        return self.scaled(roundest(first, last) if first < last else last)

    def rounded_outwards(self, low: float, high: float) -> Floats:
        """Return two round numbers that lie at or a little beyond the ends of a range."""
        first, last = in_own_unit(np.array([low, high]), self._centre, self._scale).tolist()
        if not (room := (last - first) / 50):
            return np.array([low, high])
        ends = roundest(first - room, first), -roundest(-last - room, -last)
        return np.array(list(map(self.scaled, ends)))

    def scaled(self, value: float) -> float:
        """Return a number in the column's own unit as the term has it."""
        return (value - self._centre) / self._scale

    @cached_property
    def _in_own_unit(self) -> Floats:
        return in_own_unit(self.values, self._centre, self._scale)


def grid_of(training: Training, term: int) -> Grid:
    grid: Grid = training.shared(f"grid {term}", lambda: Grid(training, term))
    return grid
