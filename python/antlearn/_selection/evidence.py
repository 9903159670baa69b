"""The evidence of a Gaussian process: a cheap measure of how well some columns explain y.

It needs no folds and has less noise than cross-validation. Its gradient also tells what every
other column would add. rust/core/src/evidence.rs has the formulas.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from antlearn import _native
from antlearn._data.target import Target
from antlearn._prediction.folds import FoldPredictions
from antlearn._types import Floats, Indices


class Kernel(NamedTuple):
    """An RBF kernel with noise, and the columns whose gains are wanted beside it."""

    columns: Sequence[int]
    #: The factor on each column's squared differences.
    gammas: Sequence[float]
    noise: float
    probes: Sequence[int] = ()


class KernelFit(NamedTuple):
    #: The log loss for each row and target, up to a constant. It is NaN if the kernel is singular.
    loss: float
    #: The targets of each row, as predicted from the rows before it, in one flat array.
    predictions: Floats
    #: For each probe, how fast the loss falls as its gamma rises.
    gains: Floats


class Evidence:
    """Evaluates kernels on some rows of X, which must be in Fortran order.

    The cost is cubic in the rows, so they are cut into parts of at most `part_size`. They should
    come in a mixed order.

    `class_factors` stretch the targets of their classes. As weights on the rows they would say that
    a rare class has no noise, and a narrow kernel would then learn it by heart.
    """

    def __init__(
        self,
        engine: _native.EvidenceEngine,
        X: Floats,
        target: Target,
        rows: Indices,
        *,
        part_size: int,
        class_factors: Floats | None = None,
    ) -> None:
        self._engine, self._X, self._task = engine, X, target.task
        self.rows, own = rows, target.take(rows)
        weights = np.ones(len(rows)) if own.weights is None else own.weights / own.weights.mean()
        targets = own.task.as_numbers(own.y)
        # Of two classes, one says all.
        self._is_binary = targets.shape[1] == 2
        targets = targets[:, int(self._is_binary) :]
        self._mean = np.average(targets, axis=0, weights=weights)
        self._factors, self._scale = class_factors, np.abs(targets - self._mean).max() or 1.0
        if class_factors is not None and targets.shape[1] > 1:
            self._scale = self._scale * np.sqrt(class_factors.max() / class_factors)
        #: Centred, with a row for each of `rows`.
        self.targets: Floats = (targets - self._mean) / self._scale
        self.weights: Floats = weights
        #: How many numbers there are to explain. A loss times this is a log likelihood.
        self.n_values = len(rows) * max(1, len(np.unique(own.strata)) - 1)
        places = np.array_split(np.arange(len(rows)), math.ceil(len(rows) / part_size))
        self._parts = _native.EvidenceRows(
            [
                (rows[at].tolist(), np.asfortranarray(self.targets[at]), weights[at].tolist())
                for at in places
            ]
        )
        # The first rows of a part are predicted from too few others to say anything of a model.
        self._scored = np.concatenate([at[len(at) // 2 :] for at in places])
        self._scored_rows = self.rows[self._scored]

    def evaluate(self, kernels: Sequence[Kernel]) -> list[KernelFit]:
        found = self._engine.evaluate(self._X, self._parts, kernels)
        return [
            KernelFit(math.nan, np.zeros(0), np.zeros(len(kernel.probes)))
            if isinstance(each, str)
            else KernelFit(*each)
            for kernel, each in zip(kernels, found, strict=True)
        ]

    def held_out(self, fit: KernelFit, *, probabilities: bool = False) -> FoldPredictions:
        """The predictions for the later half of the rows, each made from the rows before it."""
        values = fit.predictions.reshape(self.targets.shape)[self._scored]
        values = values * self._scale + self._mean
        values = np.hstack([1 - values, values]) if self._is_binary else values
        values = values if self._factors is None else values * self._factors
        if probabilities:
            # The values estimate them, but are not held between 0 and 1.
            values = np.maximum(values, 0.04 / values.shape[1])
            values /= values.sum(axis=1, keepdims=True)
        return FoldPredictions(self._scored_rows, self._task.classes, self._task.outputs(values))
