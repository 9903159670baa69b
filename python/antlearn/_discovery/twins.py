"""Columns that say the same: one measure in two units, or a category with its code.

No rows can tell twins apart, and an ant that holds several shapes of one could seldom move to
another. So only the first of them takes part in the walk, and they share its probability.
"""

import numpy as np
from scipy.spatial import KDTree

from antlearn._discovery.shapes import values_and_scores
from antlearn._types import Floats, Indices, Mask

#: The least correlation of twins, which allows for rounding.
_LEAST_CORRELATION = 0.9997
#: A column with at most so many values is known by how it divides the rows, and any other by ranks.
_MOST_VALUES = 50
#: Twins are sought among the columns that are near one another in so many random directions.
_DIRECTIONS = 12


def first_twins(codes: Floats, is_categorical: Mask, order: Indices) -> Indices:
    """Return each column's twin that comes first in `order`, or itself, as for any not in that."""
    random, found = np.random.default_rng(0), np.arange(codes.shape[1])
    draws = random.normal(size=(2, len(codes)))
    marks = np.empty((2, len(order), len(codes)), dtype=np.float32)
    for start in range(0, len(order), 1000):
        own = order[start : start + 1000]
        marks[:, start : start + 1000] = _marks(codes[:, own], is_categorical[own], draws)
    varying = np.flatnonzero(marks[0].any(axis=1))
    sketches = marks[0, varying] @ random.normal(size=(len(codes), _DIRECTIONS)) / _DIRECTIONS**0.5
    # A twin may run the other way. Twice the distance of twins allows for the sketch's error.
    reach = 2 * np.sqrt(2 - 2 * _LEAST_CORRELATION)
    tree, is_free = KDTree(np.r_[sketches, -sketches]), np.ones(len(order), dtype=bool)
    for at in np.flatnonzero(tree.query_ball_point(sketches, reach, return_length=True) > 1):
        if is_free[first := varying[at]]:
            near = varying[np.array(tree.query_ball_point(sketches[at], reach)) % len(varying)]
            correlations = np.abs((marks[:, near] * marks[:, [first]]).sum(axis=2)).min(axis=0)
            twins = near[is_free[near] & (correlations >= _LEAST_CORRELATION)]
            found[order[twins]], is_free[twins] = order[first], False
    return found


def _marks(codes: Floats, is_categorical: Mask, draws: Floats) -> Floats:
    """Return, for each draw and column, a centred vector of length 1 that its twins share."""
    marks = np.array([values_and_scores(codes)[1].T] * len(draws))
    n_values = (np.diff(np.sort(codes, axis=0), axis=0) > 0).sum(axis=0) + 1
    for at in np.flatnonzero(is_categorical | (n_values <= _MOST_VALUES)):
        _, places, counts = np.unique(codes[:, at], return_inverse=True, return_counts=True)
        marks[:, at] = [(np.bincount(places, each) / counts)[places] for each in draws]
    marks -= marks.mean(axis=2, keepdims=True)
    lengths = np.linalg.norm(marks, axis=2, keepdims=True)
    return np.asarray(marks / np.where(lengths > 1e-9, lengths, np.inf))
