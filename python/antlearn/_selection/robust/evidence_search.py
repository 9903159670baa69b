"""The colony of a support vector machine whose rows are independent."""

import math
from collections.abc import Mapping
from typing import Any

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._colony.space import Space
from antlearn._data.types import Split
from antlearn._evaluation.margins import LossEvaluation
from antlearn._search.context import EvaluationContext
from antlearn._selection.robust import constants
from antlearn._selection.robust.fold_search import FoldSearch, Offers
from antlearn._selection.robust.item_evidence import EvidenceEvaluator
from antlearn._selection.robust.kernel_search import KernelSearch


class EvidenceSearch(FoldSearch):
    """The evidence scores the ants, at a small share of the cost of cross-validation."""

    LEVEL_PRICES = constants.LEVEL_PRICES
    _kernel: KernelSearch

    def offers(self) -> Offers:
        return {"ants": self._at_every_size(self.colony.best_of_each_size())} | super().offers()

    def suggested_params(self, size: int) -> Mapping[str, Any] | None:
        if (params := super().suggested_params(size)) is None:
            return None
        # The evidence had more noise than its level of C says, and the SVM should have as much.
        noise = self._kernel.judge.noise(params["C"])
        C = min(self._problem.space.levels["C"], key=lambda level: abs(math.log(level * noise)))
        return {**params, "C": C}

    def _ants_space(self) -> Space:
        # The evidence has no epsilon, so that is left to the held-out rows.
        return Space(self._problem.space.levels | {k: [v] for k, v in self._fixed().items()})

    def _fixed(self) -> dict[str, float]:
        return {"epsilon": constants.FIRST_EPSILON} if self._loss.metric.is_regression else {}

    def _context(self, splits: list[Split], fold: int) -> EvaluationContext:
        def fitness(candidate: Candidate, result: Evaluation) -> float:
            assert isinstance(result, LossEvaluation)
            nats = result.losses[0] + self._prior.price(candidate.items)
            return -nats / self._kernel.judge.evidence.n_values

        return EvaluationContext(
            EvidenceEvaluator(self._kernel.judge, self._loss.metric),
            fold=fold,
            fitness=fitness,
            describe=self._problem.resolve,
            is_native=True,
            method=constants.METHOD,
        )

    def _first_candidates(self) -> list[Candidate]:
        starts = self._kernel.first_candidates()
        return [Candidate(each.items, {**each.params, **self._fixed()}) for each in starts]

    def _guide(self) -> None:
        if (self.colony.iteration + 1) % constants.SHARE_EVERY == 0:
            own = self.colony.best_of_each_size()
            for adviser in self.advisers:
                self.colony.propose(
                    Candidate(each.items, own.get(size, each).params)
                    for size, each in adviser.colony.best_of_each_size().items()
                )
        self._kernel.update_visibility(self.colony, has_kernel_levels=True)
