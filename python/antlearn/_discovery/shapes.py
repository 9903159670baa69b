"""The items of a discovery: shapes that an effect of a column, or of two, may take.

A *variable* is a column of numbers, or a flag for a category or for a missing value. An item is one
shape of a variable, or the product of two. So the ants choose the shapes along with the columns.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri
from scipy.stats import rankdata

from antlearn._data.columns import positions
from antlearn._data.encoder import mean_and_std
from antlearn._types import Floats, Indices, Mask

Floats32 = NDArray[np.float32]
#: A row for each item: a variable and its shape, and for a pair another of each, or else -1 twice.
ItemTable = Indices

#: A value counts for at most so many standard deviations.
_CLIP = 4.0
#: A category gets a flag if it has so many rows, and is among so many of the commonest.
_FEWEST_ROWS, _MOST_FLAGS = 3, 100
#: Items are worked on in blocks of about so many numbers.
_CELLS = 1_000_000


def _step(share: float | np.floating) -> Callable[[Floats32], Floats32]:
    cut = np.float32(ndtri(share))
    return lambda scores: (scores > cut).astype(np.float32)


#: The shapes of every variable, with their prior odds. All but the first are of its normal score.
_SHAPES: list[tuple[Callable[[Floats32], Floats32], float]] = [
    (np.asarray, 0.4),  # The clipped value
    (np.asarray, 0.2),  # The normal score
    (_step(0.5), 0.04),  # Whether it is above its median
    (np.abs, 0.1),  # A U
    *((_step(share), 0.04) for share in (0.05, 0.15, 0.3, 0.7, 0.85, 0.95)),
]
VALUE, SCORE, _SIDE = range(3)
#: A variable that matters also gets a step at each of these shares of the rows. Otherwise a noisy
#: flag of its threshold would seem to add to it. Their shapes are numbered on from the others.
_FINE_STEPS = np.arange(1, 100) / 100
#: The prior odds of one of those.
FINE_STEP_ODDS = 0.1 / len(_FINE_STEPS)
#: The shapes that the two variables of a pair may have.
_PAIR_SHAPES = (SCORE, SCORE), (SCORE, _SIDE), (_SIDE, SCORE), (_SIDE, _SIDE)


class Shapes:
    """The variables of a table, and the value of any item in each row."""

    def __init__(self, codes: Floats, is_categorical: Mask) -> None:
        numbers, columns, self.is_flag = _variables(codes, is_categorical)
        #: The input column of each variable.
        self.columns: Indices = columns
        self._values, self._scores = (np.empty(numbers.shape, np.float32, "F") for _ in range(2))
        for own in self.blocks(len(columns)):
            self._values[:, own], self._scores[:, own] = values_and_scores(numbers[:, own])
        self._centres, self._scales = np.zeros((2, len(_SHAPES), len(columns)), np.float32)
        is_used = np.zeros(self._scales.shape, dtype=bool)
        for own in self.blocks(len(columns)):
            is_used[:, own] = self._learn_scales(own)
        shapes, variables = np.nonzero(is_used)
        #: Every item of one variable.
        self.singles: ItemTable = np.c_[variables, shapes, np.full((len(shapes), 2), -1)]
        # All of a column's flags together are as likely as its value.
        n_flags = np.bincount(columns, self.is_flag)[columns]
        odds = np.array([odds for _, odds in _SHAPES])[shapes]
        odds /= np.where(self.is_flag, n_flags, 1)[variables]
        #: The share of each single item in the prior odds of its column.
        self.shares: Floats = odds / np.bincount(columns[variables], odds)[columns[variables]]

    def _learn_scales(self, variables: slice) -> Mask:
        """Set the centres and scales, and return which shapes differ from the earlier ones."""
        scores = self._scores[:, variables]
        low, high = scores.min(axis=0), scores.max(axis=0)
        has_three = ((scores > low) & (scores < high)).any(axis=0)
        is_used = []
        for at, (shape, _) in enumerate(_SHAPES):
            values = shape(self._values[:, variables] if at == VALUE else scores)
            centres, width = values.mean(axis=0), np.ptp(values, axis=0)
            # The steps are nested, so two with equal means are the same.
            is_new = (self._centres[_SIDE:at, variables] != centres).all(axis=0)
            is_used.append((width > 0) & ((at == VALUE) | (has_three & is_new)))
            # A rare flag is not expected to have a far larger effect than a common one.
            scales = np.maximum(values.std(axis=0), width / (2 * _CLIP))
            self._centres[at, variables] = centres
            self._scales[at, variables] = np.where(width > 0, scales, 1)
        return np.array(is_used)

    def blocks(self, count: int) -> Iterator[slice]:
        """Divide some variables or items into blocks whose values fit in the processor's cache."""
        width = max(_CELLS // len(self._values), 16)
        return (slice(start, start + width) for start in range(0, count, width))

    def of(self, items: ItemTable) -> Floats32:
        """Return the items' values, with a column for each, and a variance of up to about 1."""
        found, are_pairs = self.standardised(items[:, 0], items[:, 1]), items[:, 2] >= 0
        found[:, are_pairs] *= self.standardised(*items[are_pairs, 2:].T)
        return found

    def standardised(self, variables: Indices, shapes: Indices) -> Floats32:
        found = np.empty((len(self._values), len(variables)), np.float32, "F")
        for at in np.unique(shapes).tolist():
            source, own = self._values if at == VALUE else self._scores, variables[shapes == at]
            if at < len(_SHAPES):
                shape, centres, scales = (
                    _SHAPES[at][0],
                    self._centres[at, own],
                    self._scales[at, own],
                )
            else:
                share = np.float32(_FINE_STEPS[at - len(_SHAPES)])
                shape, centres = _step(share), 1 - share
                scales = max(np.sqrt(share * centres), np.float32(1 / (2 * _CLIP)))
            found[:, shapes == at] = (shape(source[:, own]) - centres) / scales
        return found

    def finer(self, variables: Indices) -> ItemTable:
        """Return the further items of some variables that matter: a square, and fine steps."""
        found, cuts = [np.zeros((0, 4), dtype=np.intp)], ndtri(_FINE_STEPS)
        for variable in variables.tolist():
            if len(values := np.unique(self._scores[:, variable])) > 2:
                places, firsts = np.unique(values.searchsorted(cuts, "right"), return_index=True)
                steps = len(_SHAPES) + firsts[(places > 0) & (places < len(values))]
                found.append(np.column_stack(np.broadcast_arrays(variable, steps, -1, -1)))
                found.append(np.array([[variable, SCORE, variable, SCORE]]))
        return np.vstack(found)

    def pairs(self, firsts: Indices, seconds: Indices) -> ItemTable:
        """Return the items of some pairs of variables."""
        is_used = np.zeros(self._scales.shape, dtype=bool)
        is_used[self.singles[:, 1], self.singles[:, 0]] = True
        is_used[SCORE] = True
        found = []
        for first, second in _PAIR_SHAPES:
            items = np.column_stack(np.broadcast_arrays(firsts, first, seconds, second))
            found.append(items[is_used[first, firsts] & is_used[second, seconds]])
        return np.vstack(found)


def _variables(codes: Floats, is_categorical: Mask) -> tuple[Floats, Indices, Mask]:
    """Return the variables, the column of each, and whether each is a flag."""
    numeric = np.flatnonzero(~is_categorical)
    is_missing = np.isnan(numbers := codes[:, numeric] if is_categorical.any() else codes)
    marked = np.flatnonzero(is_missing.sum(axis=0) >= _FEWEST_ROWS)
    flags, columns = [is_missing[:, marked]], [numeric, numeric[marked]]
    for column in np.flatnonzero(is_categorical):
        seen, counts = np.unique(places := positions(codes[:, column]), return_counts=True)
        order = np.argsort(-counts, kind="stable")[: 1 if len(seen) == 2 else _MOST_FLAGS]
        common = seen[order[counts[order] >= _FEWEST_ROWS]]
        flags.append(places[:, None] == common)
        columns.append(np.full(len(common), column))
    is_flag = np.arange(sum(map(len, columns))) >= len(numeric)
    return (
        np.hstack([numbers, *flags]) if is_flag.any() else numbers,
        np.concatenate(columns),
        is_flag,
    )


def values_and_scores(numbers: Floats) -> tuple[Floats, Floats]:
    """Return the standardised values and the normal scores of their ranks, or 0 where missing."""
    is_missing = np.isnan(numbers)
    centres, scales = mean_and_std(numbers.copy(order="F"))
    values = np.nan_to_num((numbers - centres) / scales).clip(-_CLIP, _CLIP)
    ranks = rankdata(np.where(is_missing, np.inf, numbers).T, axis=1).T
    shares = np.where(is_missing, 0.5, (ranks - 0.5) / np.maximum((~is_missing).sum(axis=0), 1))
    return values, ndtri(shares)
