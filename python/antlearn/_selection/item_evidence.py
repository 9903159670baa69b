"""The evidence in a colony's terms: items, and levels of C and gamma."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from antlearn._scoring.metric import METHODS, Metric
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.context import LossEvaluation
from antlearn._search.failures import failure
from antlearn._search.space import Space
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence import Evidence, Kernel
from antlearn._selection.items import Partition
from antlearn._types import Floats, Indices

#: The levels of an RBF machine. A level of gamma is divided by the total variance of the subset,
#: which for standardised columns is its size. One level then suits subsets of every size.
KERNEL_LEVELS = {
    "C": [2.0**power for power in range(-1, 8)],
    "gamma": [2.0**power for power in range(-4, 5)],
}
KERNEL_SPACE = Space(KERNEL_LEVELS)


@dataclass(frozen=True)
class ItemEvidence:
    """Losses here are in nats: the negated log of a likelihood, summed over the rows."""

    table: EncodedTable
    evidence: Evidence

    def kernel(self, candidate: Candidate) -> Kernel:
        columns = self.table.partition.columns(candidate.items)
        gamma = candidate.params["gamma"] / self.table.variance(candidate.items)
        return Kernel(columns, [gamma] * len(columns), self.noise(candidate.params["C"]))

    def noise(self, C: float) -> float:
        """A large C in an SVM is a small noise in a Gaussian process."""
        return 1 / C + constants.LEAST_NOISE / len(self.evidence.rows)

    def losses(self, candidates: Sequence[Candidate]) -> Floats:
        found = self.evidence.evaluate([self.kernel(each) for each in candidates])
        losses = np.array([each.loss for each in found]) * self.evidence.n_values
        return np.where(np.isnan(losses), np.inf, losses)

    def gains(self, partials: Sequence[Candidate], probes: Indices) -> list[Floats]:
        """For each partial subset, what each item of `probes` would add to it, on no set scale."""
        partition = self.table.partition
        columns = partition.columns(probes.tolist())
        kernels = []
        for partial in partials:
            kernel, n_items = self.kernel(partial), len(partial.items)
            # As narrow as it will be once the subset has one more item.
            gammas = [gamma * n_items / (n_items + 1) for gamma in kernel.gammas]
            kernels.append(kernel._replace(gammas=gammas, probes=columns))
        totals = Partition(partition.owners[list(columns)], len(partition.widths)).total
        return [totals(each.gains)[probes] for each in self.evidence.evaluate(kernels)]

    def tuned(self, candidate: Candidate) -> Candidate:
        """Move the levels one step at a time for as long as the loss falls."""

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


@dataclass(frozen=True)
class EvidenceEvaluator:
    """Gives each candidate its loss in nats, and its score on rows predicted from earlier ones."""

    items: ItemEvidence
    metric: Metric

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        evidence = self.items.evidence
        probabilities = self.metric.method(METHODS) == "predict_proba"
        results: list[Evaluation] = []
        for each in evidence.evaluate([self.items.kernel(candidate) for candidate in candidates]):
            try:
                if math.isnan(each.loss):
                    raise ValueError("the kernel is singular: scale the columns or the weights")
                fold = evidence.held_out(each, probabilities=probabilities)
                score = self.metric.mean([self.metric.score(fold)], [fold])
            except Exception as error:
                results.append(failure(error))
            else:
                results.append(LossEvaluation(score, loss=each.loss * evidence.n_values))
        return results
