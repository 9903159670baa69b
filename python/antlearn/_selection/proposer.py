"""A proposer tells one colony where to start, how good a subset is, and what to add to one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple

import numpy as np

from antlearn._data.samples import stream
from antlearn._data.target import Target
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import (
    Candidate,
    Evaluation,
    EvaluationContext,
    LossEvaluation,
    as_evaluations,
)
from antlearn._search.executor import count_threads
from antlearn._search.failures import failure
from antlearn._search.search import Search
from antlearn._search.space import Space
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence import SubsetEvidence
from antlearn._selection.heuristics import Prior
from antlearn._selection.items import Subset, searched_sizes, starting_size
from antlearn._selection.loss import Loss
from antlearn._selection.problem import Problem
from antlearn._selection.ranker import EvidenceRanker
from antlearn._types import Indices, Split


class FoldData(NamedTuple):
    """All that one colony may know."""

    problem: Problem
    search: Search
    loss: Loss
    #: The fold whose test rows it never sees, and a cross-validation of the other rows.
    fold: int
    splits: list[Split]


class Tried(Enum):
    """The sizes at which held-out rows score a source of subsets.

    A probe tries the source at the best size so far, at its half and at its double.
    """

    AT_EVERY_SIZE = auto()
    IF_IT_WINS_A_PROBE = auto()
    AT_THE_BEST_SIZE = auto()


class Source(NamedTuple):
    """A supply of subsets: for each size, the first such of `subsets`, or a front of `order`."""

    name: str
    order: Indices
    subsets: Sequence[Subset] = ()
    tried: Tried = Tried.AT_EVERY_SIZE
    #: The nats by which it must beat the others.
    handicap: float = 0.0
    #: The largest size that it offers.
    largest: float = math.inf
    #: The levels to start from in place of the ants'. A parameter that is not searched stays fixed.
    levels: Mapping[str, Any] = {}


class Proposer(ABC):
    """The starts, the fitness and the visibility of one colony. It is that colony's evaluator."""

    #: Whether several colonies may work side by side in this process.
    runs_on_threads: ClassVar[bool] = True

    def __init__(self, data: FoldData, prior: Prior, space: Space, n_values: int) -> None:
        """Take the levels that the ants choose among, and how many values a loss sums over."""
        self.data, self.prior, self.space, self._n_values = data, prior, space, n_values
        self.items = data.problem.items
        self.context = EvaluationContext(
            self,
            fold=data.fold,
            fitness=self._fitness,
            describe=data.problem.resolve,
            is_native=True,
            method=constants.METHOD,
        )

    @abstractmethod
    def starts(self) -> list[Candidate]:
        """Return the candidates of the first iteration."""

    @abstractmethod
    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        """Return each candidate's score, with its loss in nats wherever that is known."""

    @abstractmethod
    def visibility(self, partials: Sequence[Candidate]) -> list[Indices]:
        """Return, for each partial subset, the items that could join it, best first."""

    @abstractmethod
    def sources(self, own: list[Candidate], offered: list[Candidate]) -> list[Source]:
        """Return what the held-out rows should choose among, the most promising first.

        `own` has the ants' best subset of each size, and `offered` those of other colonies.
        """

    def model_levels(self, levels: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return the levels of the model that correspond to an ant's."""
        return levels

    def _fitness(self, candidate: Candidate, result: Evaluation) -> float:
        if not isinstance(result, LossEvaluation):
            return result.score
        return -(result.loss + self.prior.price(candidate.items)) / self._n_values


class CrossValidationProposer(Proposer):
    """A proposer whose fitness cross-validates the model itself. The evidence guides the rest."""

    runs_on_threads = False

    def __init__(
        self,
        data: FoldData,
        splits: list[Split],
        prior: Prior,
        ranker: EvidenceRanker | None,
        *,
        has_users_heuristic: bool,
    ) -> None:
        """Cross-validate on `splits`. `ranker` is None if X cannot be read as numbers."""
        problem = data.problem
        super().__init__(data, prior, problem.space, data.loss.n_rows)
        self._ranker, self._has_users_heuristic = ranker, has_users_heuristic
        self._best_starts: list[Subset] = []
        detailed = data.loss.is_in_nats and problem.metric.needs_smoothing
        self._model = problem.context(splits, detailed=detailed)
        self.context = replace(self.context, is_native=self._model.is_native, n_fits=len(splits))

    def starts(self) -> list[Candidate]:
        items, space, size = self.items, self.space, starting_size(self.items)
        # A heuristic of the user's own may know what none of our measures can see.
        ranked_at = searched_sizes(items)[::-1] if self._has_users_heuristic else [size]
        subsets = items.tops(self.prior.ranking, ranked_at) + self._further_starts(size)
        if ranker := self._ranker:
            self._best_starts = best = ranker.best_first(ranker.starts())
            subsets += [best[0], *[each for each in best if items.size(each) == size][:1]]
            subsets += items.tops(ranker.orders["linear"], [size])
        middle, *others = map(space.values, space.central_and_spread(2))
        return [
            *(Candidate(subset, middle) for subset in subsets),
            *(Candidate(subsets[0], params) for params in others),
        ]

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        results, loss = as_evaluations(self._model.evaluator.evaluate(candidates)), self.data.loss
        return [
            LossEvaluation(each.score, loss=loss(loss.terms(each)))
            if loss.is_in_nats and math.isfinite(each.score)
            else each
            for each in results
        ]

    def visibility(self, partials: Sequence[Candidate]) -> list[Indices]:
        asked = [Candidate(each.items, constants.FIRST_LEVELS) for each in partials]
        return self._ranker.visibility(asked) if self._ranker else []

    def _further_starts(self, size: int) -> list[Subset]:
        return []

    def _usual_sources(self, own: list[Candidate]) -> tuple[Source, Source, Source, Source]:
        """Return the sources of the ants, the heuristic, least squares and the evidence."""
        ranking, orders = self.prior.ranking, self._ranker.orders if self._ranker else {}
        order = orders.get("gradient", ranking)
        return (
            # So few ants may have no good subset of some size.
            Source("ants", order, [*(each.items for each in own), *self._best_starts]),
            Source("ranking", ranking),
            Source("linear", orders.get("linear", ranking), tried=Tried.IF_IT_WINS_A_PROBE),
            Source("kernel", order, self._best_starts),
        )


def scored(metric: Metric, loss: float, fold: FoldPredictions) -> Evaluation:
    """Return an ant's evaluation from its loss and its predictions, or else its failure."""
    try:
        if not math.isfinite(loss):
            raise ValueError(
                f"the loss is {loss}, as for a singular kernel: scale X or the weights"
            )
        return LossEvaluation(metric.mean([metric.score(fold)], [fold]), loss=loss)
    except Exception as error:
        return failure(error)


def prior_of(problem: Problem, rows: Indices, table: EncodedTable | None) -> Prior:
    """Return the prior of some rows, which offers no item that only repeats another of `table`.

    A kernel would use a copy to give a column more weight, and nobody measures one twice. But
    with costs, the copy may be the cheaper one.
    """
    items = problem.items
    is_copy = np.zeros(len(items), dtype=bool)
    if table and not items.has_costs:
        is_copy = ~table.is_original
    return Prior(problem.heuristic(rows), items, is_copy)


def ranker_of(
    data: FoldData, table: EncodedTable, target: Target, rows: Indices, prior: Prior, **options: Any
) -> EvidenceRanker:
    """Return the ranker of a colony's rows. The options are those of `SubsetEvidence.of_sample`."""
    settings = data.search.settings
    seed, n_threads = stream(settings.seed, "evidence", data.fold), count_threads(settings.n_jobs)
    evidence = SubsetEvidence.of_sample(table, target, rows, seed, n_threads=n_threads, **options)
    return EvidenceRanker(evidence, data.problem.items, prior, data.search.budget.is_late)
