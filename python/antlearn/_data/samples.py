"""Samples of the rows, for steps that cannot afford them all, and a seed for each use."""

import math
import zlib
from dataclasses import replace

import numpy as np

from antlearn._data.target import Target
from antlearn._types import Floats, Indices

#: A sample takes this many rows of every class, or all the rows of a smaller class. Where there are
#: so many classes that this would fill half of it, it takes fewer, down to the second number.
_ROWS_PER_CLASS, FEWEST_PER_CLASS = 100, 20


def mixed_order(rows: Indices, target: Target, seed: int) -> Indices:
    """Shuffle some rows so that every stretch of them holds each class in proportion."""
    rows, place, count = _shuffled_within_strata(rows, target, seed)
    return rows[np.argsort((place + 0.5) / count, kind="stable")]


def rows_per_class(size: int, target: Target, most: float = _ROWS_PER_CLASS) -> int:
    """Return the fewest rows that a sample of this size takes of each class."""
    return int(min(most, max(FEWEST_PER_CLASS, size // (2 * target.task.n_strata))))


def sample_rows(
    rows: Indices, target: Target, size: int, seed: int, least: int | None = None
) -> Indices:
    """Return up to `size` of the rows, ascending, with `least` or more of each class if possible.

    The default `least` is enough to learn a rare class, which is then commoner than in the table.
    """
    if least is None:
        least = rows_per_class(size, target)
    rows, place, count = _shuffled_within_strata(rows, target, seed)
    # The rows of lowest priority value are kept. The first few rows of each class get negative
    # values. The others get their relative position in their class, which keeps the proportions.
    priority = np.where(place < least, (place - least) / least, place / count)
    return np.sort(rows[np.argsort(priority, kind="stable")[:size]])


def class_factors(rows: Indices, sample: Indices, target: Target) -> Floats | None:
    """Return the weight that restores each class's share in a sample, or None if none is needed."""
    whole, part = (
        np.bincount(target.strata[each], minlength=target.task.n_strata) for each in (rows, sample)
    )
    expected = whole * part.sum() / whole.sum()
    if (np.abs(part - expected) <= 1 + 0.05 * expected).all():
        return None
    return np.asarray(expected / np.maximum(part, 1))


def weighted_sample(target: Target, size: int, seed: int) -> tuple[Indices, Target]:
    """Return some rows that favour any rare class, and their target with weights that undo it."""
    rows = np.arange(len(target.y))
    sample = sample_rows(rows, target, size, seed, rows_per_class(size, target, math.inf))
    own, factors = target.take(sample), class_factors(rows, sample, target)
    if factors is None:
        return sample, own
    return sample, replace(own, weights=factors[own.strata] * target.weights_or_ones(sample))


def like_the_sample(rows: Indices, factors: Floats, target: Target, seed: int) -> Indices:
    """Return the largest subset of `rows` with the class shares of the sample behind `factors`."""
    rows, place, count = _shuffled_within_strata(rows, target, seed)
    own = factors[target.strata[rows]]
    return np.sort(rows[place * own < count * own.min()])


def _shuffled_within_strata(
    rows: Indices, target: Target, seed: int
) -> tuple[Indices, Indices, Indices]:
    """Return the rows shuffled within strata, each one's place in its stratum, and its size."""
    rows = np.random.RandomState(seed).permutation(rows)
    rows = rows[np.argsort(target.strata[rows], kind="stable")]
    strata = target.strata[rows]
    counts = np.bincount(strata)
    return rows, np.arange(len(rows)) - (np.cumsum(counts) - counts)[strata], counts[strata]


def stream(seed: int, use: str, fold: int = -1) -> int:
    """Return the seed for one use, and one fold. The folds themselves are shuffled by `seed`.

    Two steps that shuffle the same rows with the same seed get the same order. A sample would then
    be the test rows of the first folds, and leave the others empty.
    """
    entropy = [seed, zlib.crc32(use.encode()), fold + 1]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)
