"""All that a strategy needs to know of a selection, whatever the model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from antlearn._data.folds import Folds
from antlearn._data.target import Target
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import (
    Candidate,
    Evaluation,
    EvaluationContext,
    Evaluator,
    as_evaluations,
)
from antlearn._search.space import Space
from antlearn._selection.items import Items, Partition
from antlearn._selection.size_curve import SizeCurve
from antlearn._types import Floats, Indices, Split


@dataclass(frozen=True)
class SearchPolicy:
    """How to search with one kind of model. Most of it follows from what a fit costs."""

    #: The subset sizes that held-out rows compare, ascending.
    sizes: list[int]
    #: Whether `SizeRule` treats the model as a panel.
    is_panel: bool = False
    #: Whether several folds may be started and scored side by side on threads.
    folds_on_threads: bool = False
    #: Whether to time the first fits, and warn if the search will be long.
    forecasts_time: bool = False
    #: Whether the model of all columns needs its parameters tuned, to be a fair baseline.
    tunes_baseline: bool = True
    #: Whether calibration may change a score that reads no probabilities.
    calibrates_scores: bool = False
    #: Whether its colonies may differ in their fitness, so that one misses what the others find.
    checks_delivered_subset: bool = False
    #: The nats that a subset pays for each item that it lacks and all the scored subsets had.
    missing_item_penalty: float = 0.0


class SharedEvaluator(Evaluator, Protocol):
    """An evaluator that cross-validates columns, and whose data all steps of one fit share."""

    @property
    def is_native(self) -> bool: ...

    def with_splits(
        self, splits: list[Split], *, with_importances: bool, detailed: bool
    ) -> Evaluator:
        """Return a view for other splits. `detailed` asks for every kind of prediction."""


@dataclass(frozen=True)
class Problem:
    """The items, parameter levels and folds of one search, with what scores a model on them."""

    items: Items
    space: Space
    folds: Folds
    metric: Metric
    evaluator: SharedEvaluator
    #: The item of each of the evaluator's columns.
    partition: Partition
    #: Gives the model's parameters at a candidate's levels.
    params: Callable[[Candidate], Mapping[str, Any]]
    #: Gives the belief in each item, learned from some rows alone.
    heuristic: Callable[[Indices], Floats]
    #: How much a row of each class counts in the search, unless all count alike.
    class_factors: Floats | None
    policy: SearchPolicy

    @property
    def target(self) -> Target:
        return self.folds.target

    @property
    def splits(self) -> list[Split]:
        return self.folds.splits

    def context(
        self,
        splits: list[Split],
        *,
        with_importances: bool = False,
        detailed: bool = False,
        **fields: Any,
    ) -> EvaluationContext:
        """Return a context that cross-validates the model itself on these splits."""
        inner = self.evaluator.with_splits(
            splits, with_importances=with_importances, detailed=detailed
        )
        return EvaluationContext(
            _ItemEvaluator(self, inner),
            describe=self.resolve,
            is_native=self.evaluator.is_native,
            n_fits=len(splits),
            **fields,
        )

    def resolve(self, candidate: Candidate) -> Candidate:
        """Turn a candidate's items and levels into input columns and the model's parameters."""
        return Candidate(self.items.partition.columns(candidate.items), self.params(candidate))


@dataclass
class _ItemEvaluator:
    """Lets an evaluator of columns score candidates of items."""

    problem: Problem
    inner: Evaluator

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        problem = self.problem
        asked = [
            Candidate(problem.partition.columns(each.items), problem.params(each))
            for each in candidates
        ]
        results = as_evaluations(self.inner.evaluate(asked))
        return [self._by_item(*pair) for pair in zip(asked, results, strict=True)]

    def _by_item(self, candidate: Candidate, result: Evaluation) -> Evaluation:
        if result.weights is None:
            return result
        weights = self.problem.partition.item_weights(candidate.items, result.weights)
        return result if weights is result.weights else replace(result, weights=weights)


@dataclass(frozen=True)
class Selection:
    """What a strategy found."""

    #: Input columns, and the model's parameters.
    best: Candidate
    best_score: float
    #: The importance of each item.
    importances: Floats
    #: Only the robust strategy has a curve. It is empty if there was no time to measure it.
    curve: SizeCurve | None = None
