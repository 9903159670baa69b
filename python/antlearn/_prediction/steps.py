"""The model of each family. It takes terms, and gives a margin for each row and output."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from antlearn import _native
from antlearn._panel.terms import within
from antlearn._types import Floats, Indices

#: The rows whose features are in memory at once, in a prediction.
_CHUNK = 4096


@dataclass(frozen=True)
class LinearModel:
    #: The lowest and the highest value of each term.
    limits: Floats
    #: A column for each output.
    slopes: Floats
    intercepts: Floats

    def margins(self, terms: Floats) -> Floats:
        return within(terms, self.limits) @ self.slopes + self.intercepts


@dataclass(frozen=True)
class TreeModel:
    """A sum of oblivious trees, in which all nodes of one depth make the same split."""

    #: For each tree and depth: the term, and the value above which it goes right. NaN goes left.
    terms: Indices
    thresholds: Floats
    #: By tree, output and leaf. Bit d of a leaf's number says that split d went right.
    leaves: NDArray[np.float32]
    intercepts: Floats

    def margins(self, terms: Floats) -> Floats:
        shape, splits = (self.terms.shape[1], len(self.intercepts)), self.terms.ravel()
        sums = _native.predict_trees(
            np.asfortranarray(terms), splits, self.thresholds.ravel(), self.leaves.ravel(), shape
        )
        return sums.reshape(-1, len(terms)).T + self.intercepts


@dataclass(frozen=True)
class KernelModel:
    """Its features are ``exp(-gamma * |terms - centre|^2)``, one for each centre."""

    centres: Floats
    gamma: float
    #: The lowest and the highest value of each term.
    limits: Floats
    slopes: Floats
    intercepts: Floats

    def margins(self, terms: Floats) -> Floats:
        points = within(terms, self.limits)
        sums = np.empty((len(points), len(self.intercepts)))
        for at in range(0, len(points), _CHUNK):
            features = rbf_features(points[at : at + _CHUNK], self.centres, self.gamma)
            sums[at : at + _CHUNK] = features @ self.slopes
        return sums + self.intercepts


Part = LinearModel | TreeModel | KernelModel


def rbf_features(points: Floats, centres: Floats, gamma: float) -> Floats:
    values = (2 * gamma * points) @ centres.T
    values -= gamma * np.einsum("ij,ij->i", centres, centres)
    values -= gamma * np.einsum("ij,ij->i", points, points)[:, None]
    # Far smaller numbers are subnormal once multiplied, which makes arithmetic slow.
    return np.asarray(np.exp(np.maximum(values, -60, out=values), out=values))
