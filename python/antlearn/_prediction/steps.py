"""The steps of arithmetic that a fitted panel is made of.

A fitted family, and the link of a likelihood, is a list of these. Predicting calls them, and the
formula and each export render the same list. Each takes and gives a row of numbers for each row.
Saved files know a step by the names of its class and its fields.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from antlearn import _native
from antlearn._types import Floats, Indices

#: The number of rows that are predicted at once, which bounds the memory for their features.
_CHUNK = 4096
_SIGNS = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Clip:
    """Holds each value within its limits, and puts 0 in place of NaN."""

    #: A row of the lowest values, and a row of the highest.
    limits: Floats

    def __call__(self, values: Floats) -> Floats:
        clipped: Floats = np.maximum(values, self.limits[0])
        np.minimum(clipped, self.limits[1], out=clipped)
        clipped[np.isnan(clipped)] = 0.0
        return clipped


@dataclass(frozen=True)
class Ramps:
    """Gives pieces of the values, each held within its limits. A weighted sum of them is a curve.

    NaN counts as 0.
    """

    #: For each piece: the value that it is of, its two limits, and its mean in training.
    sources: Indices
    limits: Floats
    means: Floats

    def __call__(self, values: Floats) -> Floats:
        pieces = np.where(np.isnan(values), 0.0, values)[:, self.sources]
        return np.asarray(
            np.minimum(np.maximum(pieces, self.limits[0]), self.limits[1]) - self.means
        )


@dataclass(frozen=True)
class Cuts:
    """Gives 1 where a value reaches a cut, and else or for NaN 0, less the mean of that."""

    #: For each cut: the value that it is for, where it lies, and the share of training beyond it.
    sources: Indices
    cuts: Floats
    means: Floats

    def __call__(self, values: Floats) -> Floats:
        return np.asarray((values[:, self.sources] >= self.cuts) - self.means)


@dataclass(frozen=True)
class WeightedSum:
    #: The slopes, with a row for each input and a column for each output.
    slopes: Floats
    intercepts: Floats

    def __call__(self, values: Floats) -> Floats:
        return values @ self.slopes + self.intercepts


@dataclass(frozen=True)
class RadialBasis:
    """Gives ``exp(-gamma * |values - centre|^2)`` for each centre."""

    centres: Floats
    gamma: float

    def __call__(self, values: Floats) -> Floats:
        centres, gamma = self.centres, self.gamma
        # The two sums of squares join the product as further columns, which spares two passes.
        own, theirs = (np.einsum("ij,ij->i", each, each)[:, None] for each in (values, centres))
        others = gamma * np.hstack([2 * centres, -theirs, np.full_like(theirs, -1)])
        powers = np.hstack([values, np.ones_like(own), own]) @ others.T
        # Far smaller numbers are subnormal once multiplied, which makes arithmetic slow.
        return np.asarray(np.exp(np.maximum(powers, -60, out=powers), out=powers))


@dataclass(frozen=True)
class TreeSum:
    """A sum of oblivious trees, in which all nodes of one depth make the same split."""

    #: For each tree and depth: the term, and the value above which it goes right. NaN goes left.
    terms: Indices
    thresholds: Floats
    #: The values by tree, output and leaf. Bit d of a leaf's number says that split d went right.
    leaves: NDArray[np.float32]
    intercepts: Floats

    def __call__(self, values: Floats) -> Floats:
        shape, splits = (self.terms.shape[1], len(self.intercepts)), self.terms.ravel()
        sums = _native.predict_trees(
            np.asfortranarray(values), splits, self.thresholds.ravel(), self.leaves.ravel(), shape
        )
        return sums.reshape(-1, len(values)).T + self.intercepts


@dataclass(frozen=True)
class Rescale:
    """Holds each value at or below `highest`, multiplies it by `factor`, and adds `offset`."""

    factor: float
    offset: float
    highest: float = math.inf

    def __call__(self, values: Floats) -> Floats:
        return np.minimum(values, self.highest) * self.factor + self.offset


@dataclass(frozen=True)
class Exponential:
    def __call__(self, values: Floats) -> Floats:
        return np.exp(values)


@dataclass(frozen=True)
class FromLogOdds:
    """Turns the log odds of the second of two classes into the probabilities of both."""

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(np.minimum(values * _SIGNS, 700))))


@dataclass(frozen=True)
class FromLogits:
    """Turns a value for each class into probabilities, by the softmax."""

    def __call__(self, values: Floats) -> Floats:
        powers = np.exp(values - values.max(axis=1, keepdims=True))
        return np.asarray(powers / powers.sum(axis=1, keepdims=True))


Step = (
    Clip
    | Ramps
    | Cuts
    | RadialBasis
    | WeightedSum
    | TreeSum
    | Rescale
    | Exponential
    | FromLogOdds
    | FromLogits
)


def compute(steps: Sequence[Step], values: Floats) -> Floats:
    """Apply the steps one after another."""
    for step in steps:
        values = step(values)
    return values


@dataclass(frozen=True)
class Part:
    """One fitted family of a panel: the steps from its terms to a margin for each output."""

    steps: list[Step]

    def margins(self, terms: Floats) -> Floats:
        if len(terms) <= _CHUNK:
            return compute(self.steps, terms)
        starts = range(0, len(terms), _CHUNK)
        return np.concatenate([compute(self.steps, terms[at : at + _CHUNK]) for at in starts])
