"""What a strategy needs to know of a selection, whatever the model."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from antlearn._candidate import Candidate, Evaluation
from antlearn._colony import FeatureColony
from antlearn._data.inputs import Target
from antlearn._search.settings import Settings
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items, Partition
from antlearn._types import Estimator, Floats, Split
from antlearn.evaluators._base import BaseEvaluator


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
    def evaluator(
        self, splits: list[Split], *, weigh: bool, grade: bool = False
    ) -> "ItemEvaluator":
        """An evaluator of items. `weigh` asks for their weights too, and `grade` for losses."""

    @abstractmethod
    def refit(self, chosen: Candidate) -> dict[str, Estimator]:
        """Fit the delivered model on all rows of the chosen input columns, as named attributes."""

    def params(self, candidate: Candidate) -> Mapping[str, Any]:
        """The model's parameters at a candidate's levels."""
        return candidate.params

    def resolve(self, candidate: Candidate) -> Candidate:
        """The input columns and the model's parameters."""
        return Candidate(self.items.partition.columns(candidate.items), self.params(candidate))

    def colony(self, settings: Settings, **options: Any) -> FeatureColony:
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
        return FeatureColony(len(self.items), **shared | options)


@dataclass
class ItemEvaluator(BaseEvaluator):
    """Lets an evaluator of columns score candidates of items."""

    problem: Problem
    inner: BaseEvaluator
    #: The items of the inner evaluator's columns.
    partition: Partition

    def _stream(self, candidates: Sequence[Candidate]) -> Generator[Evaluation, None, None]:
        asked = [
            Candidate(self.partition.columns(each.items), self.problem.params(each))
            for each in candidates
        ]
        with closing(self.inner._stream(asked)) as results:
            for candidate, result in zip(asked, results, strict=True):
                if result.weights is None:
                    yield result
                    continue
                weights = self.partition.item_weights(candidate.items, result.weights)
                yield result if weights is result.weights else replace(result, weights=weights)

    def _resolve(self, candidate: Candidate) -> Candidate:
        return self.problem.resolve(candidate)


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
