"""The evidence of a Gaussian process: a cheap measure of how well some columns explain y.

It needs no folds and has less noise than cross-validation. Its gradient also tells what every
other column would add. rust/core/src/evidence.rs has the formulas.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from antlearn import _native
from antlearn._data.samples import mixed_order, sample_rows, stream
from antlearn._data.target import Target
from antlearn._prediction.folds import FoldPredictions
from antlearn._search.candidate import Candidate
from antlearn._search.space import Space
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.items import Partition
from antlearn._types import Floats, Indices

#: The levels of an RBF machine. A level of gamma is divided by the total variance of the subset,
#: which for standardised columns is its size. One level then suits subsets of every size.
KERNEL_LEVELS = {
    "C": [2.0**power for power in range(-1, 8)],
    "gamma": [2.0**power for power in range(-4, 5)],
}
KERNEL_SPACE = Space(KERNEL_LEVELS)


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
        # With two classes, one column of targets is enough.
        self._is_binary = targets.shape[1] == 2
        targets = targets[:, int(self._is_binary) :]
        self._mean = np.average(targets, axis=0, weights=weights)
        self._factors, self._scale = class_factors, np.abs(targets - self._mean).max() or 1.0
        if class_factors is not None and targets.shape[1] > 1:
            self._scale = self._scale * np.sqrt(class_factors.max() / class_factors)
        #: The centred targets, with a row for each of `rows`.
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
            KernelFit(math.nan, np.zeros(self.targets.size), np.zeros(len(kernel.probes)))
            if isinstance(each, str)
            else KernelFit(*each)
            for kernel, each in zip(kernels, found, strict=True)
        ]

    def held_out(self, fit: KernelFit, *, probabilities: bool = False) -> FoldPredictions:
        """Return the predictions for each part's later half, each made from the rows before it."""
        values = fit.predictions.reshape(self.targets.shape)[self._scored]
        values = values * self._scale + self._mean
        values = np.hstack([1 - values, values]) if self._is_binary else values
        values = values if self._factors is None else values * self._factors
        if probabilities:
            # The values estimate probabilities, but are not held between 0 and 1.
            values = np.maximum(values, 0.04 / values.shape[1])
            values /= values.sum(axis=1, keepdims=True)
        return FoldPredictions(self._scored_rows, self._task.classes, self._task.outputs(values))


@dataclass(frozen=True)
class SubsetEvidence:
    """The evidence of a colony's candidates, which have items and levels of C and gamma.

    A loss here is in nats: the negated log of a likelihood, summed over the rows.
    """

    table: EncodedTable
    evidence: Evidence

    @classmethod
    def of_sample(
        cls,
        table: EncodedTable,
        target: Target,
        rows: Indices,
        seed: int,
        *,
        part_size: int = constants.FOLD_PART_SIZE,
        n_threads: int = 1,
        class_factors: Floats | None = None,
    ) -> Self:
        """Return the evidence on as many of the rows as it can afford, in a mixed order."""
        rows = sample_rows(rows, target, constants.EVIDENCE_ROWS, stream(seed, "sample"))
        evidence = Evidence(
            _native.EvidenceEngine(n_threads),
            table.numbers,
            target,
            mixed_order(rows, target, seed),
            part_size=part_size,
            class_factors=class_factors,
        )
        return cls(table, evidence)

    def kernel(self, candidate: Candidate) -> Kernel:
        columns = self.table.partition.columns(candidate.items)
        gamma = candidate.params["gamma"] / self.table.variance(candidate.items)
        return Kernel(columns, [gamma] * len(columns), self.noise(candidate.params["C"]))

    def noise(self, C: float) -> float:
        """Return the Gaussian process's noise for an SVM's C. A large C is a small noise."""
        return 1 / C + constants.LEAST_NOISE / len(self.evidence.rows)

    def losses(self, candidates: Sequence[Candidate]) -> Floats:
        found = self.evidence.evaluate([self.kernel(each) for each in candidates])
        losses = np.array([each.loss for each in found]) * self.evidence.n_values
        return np.where(np.isnan(losses), np.inf, losses)

    def predict(
        self, candidates: Sequence[Candidate], *, probabilities: bool
    ) -> list[tuple[float, FoldPredictions]]:
        """Return each candidate's loss, with its predictions of rows from the rows before them."""
        evidence = self.evidence
        return [
            (fit.loss * evidence.n_values, evidence.held_out(fit, probabilities=probabilities))
            for fit in evidence.evaluate([self.kernel(each) for each in candidates])
        ]

    def gains(self, partials: Sequence[Candidate], probes: Indices) -> list[Floats]:
        """Return what each item of `probes` would add to each partial subset, on no set scale."""
        partition = self.table.partition
        columns = partition.columns(probes.tolist())
        kernels = []
        for partial in partials:
            kernel, n_items = self.kernel(partial), len(partial.items)
            # Use the gammas that the kernel will have once the subset has one more item.
            gammas = [gamma * n_items / (n_items + 1) for gamma in kernel.gammas]
            kernels.append(kernel._replace(gammas=gammas, probes=columns))
        totals = Partition(partition.owners[list(columns)], len(partition.widths)).total
        return [totals(each.gains)[probes] for each in self.evidence.evaluate(kernels)]

    def tuned(self, candidate: Candidate) -> Candidate:
        """Return the candidate with its levels moved, a step at a time, while the loss falls."""

        def at(setting: tuple[int, ...]) -> Candidate:
            return Candidate(candidate.items, KERNEL_SPACE.values(setting))

        best = tuple(KERNEL_SPACE.positions(candidate.params))
        known: dict[tuple[int, ...], float] = {}
        while new := [
            s for s in [best, *KERNEL_SPACE.neighbours(best, far=False)] if s not in known
        ]:
            known.update(zip(new, self.losses([at(each) for each in new]).tolist(), strict=True))
            # A gain of less than half a nat is not worth more steps.
            if known[leader := min(known, key=known.__getitem__)] < known[best] - 0.5:
                best = leader
        return at(best)
