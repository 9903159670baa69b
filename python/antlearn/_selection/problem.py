"""What a strategy needs to know of a selection, whatever the model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from antlearn._colony.candidate import Candidate, Evaluation, Evaluator, as_evaluations
from antlearn._colony.colonies import GuidedColony
from antlearn._data.inputs import Target
from antlearn._data.types import Estimator, Floats, Split
from antlearn._search.context import EvaluationContext
from antlearn._search.settings import Settings
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items, Partition


@dataclass
class Problem(ABC):
    items: Items
    target: Target
    splits: list[Split]
    scoring: Any
    heuristic: Heuristic
    param_space: Mapping[str, Any]
    #: Settings of the parameters. The first `n_coarse` are tried at every subset size.
    grid: list[dict[str, Any]]
    n_coarse: int
    #: The settings of the first ants.
    starts: list[dict[str, Any]]

    @abstractmethod
    def evaluator(self, splits: list[Split], *, weigh: bool, margins: bool) -> "ItemEvaluator":
        """`weigh` asks for the items' weights too, and `margins` for the margin losses."""

    def context(
        self, splits: list[Split], *, weigh: bool = False, margins: bool = False, **fields: Any
    ) -> EvaluationContext:
        evaluator = self.evaluator(splits, weigh=weigh, margins=margins)
        return EvaluationContext(
            evaluator, describe=self.resolve, is_native=evaluator.is_native, **fields
        )

    @abstractmethod
    def refit(self, chosen: Candidate) -> dict[str, Estimator]:
        """Fit the delivered model on all rows of the chosen input columns, as named attributes."""

    def params(self, candidate: Candidate) -> Mapping[str, Any]:
        """The model's parameters at a candidate's levels."""
        return candidate.params

    def resolve(self, candidate: Candidate) -> Candidate:
        """The input columns and the model's parameters."""
        return Candidate(self.items.partition.columns(candidate.items), self.params(candidate))

    def colony(self, settings: Settings, **options: Any) -> GuidedColony:
        shared: dict[str, Any] = {
            "param_space": self.param_space,
            "widths": self.items.widths,
            "keep": self.items.keep,
            "min_features": self.items.min_features,
            "max_features": self.items.max_features,
            "n_ants": settings.n_ants,
            "evaporation": settings.evaporation,
            "seed": settings.seed,
        }
        return GuidedColony(len(self.items), **shared | options)


@dataclass
class ItemEvaluator:
    """Lets an evaluator of columns score candidates of items."""

    problem: Problem
    inner: Evaluator
    #: The items of the inner evaluator's columns.
    partition: Partition
    is_native: bool = False

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        asked = [
            Candidate(self.partition.columns(each.items), self.problem.params(each))
            for each in candidates
        ]
        results = as_evaluations(self.inner.evaluate(asked))
        return [self._by_item(*pair) for pair in zip(asked, results, strict=True)]

    def _by_item(self, candidate: Candidate, result: Evaluation) -> Evaluation:
        if result.weights is None:
            return result
        weights = self.partition.item_weights(candidate.items, result.weights)
        return result if weights is result.weights else replace(result, weights=weights)


@dataclass(frozen=True)
class Estimate:
    """What rows that the choosing colonies never saw say of a selection."""

    score: float
    #: For each item, the share of folds that chose it.
    frequency: Floats
    curve: dict[str, Any]


@dataclass(frozen=True)
class Selection:
    """What a strategy found."""

    best: Candidate
    best_score: float
    #: For each item.
    importances: Floats
    estimate: Estimate | None = None
