"""What a strategy needs to know of a selection, whatever the model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from antlearn._colony.candidate import Candidate, Evaluation, Evaluator, as_evaluations
from antlearn._colony.space import Space
from antlearn._data.folds import Folds
from antlearn._data.inputs import Target
from antlearn._data.types import Floats, Split
from antlearn._evaluation.probabilities import Calibrator
from antlearn._search.context import EvaluationContext
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items, Partition
from antlearn._selection.size_curve import SizeCurve

#: The levels of an RBF machine. A level of gamma is divided by the total variance of the subset,
#: which for standardised columns is its size. One level then suits subsets of every size.
KERNEL_LEVELS = {
    "C": [2.0**power for power in range(-1, 8)],
    "gamma": [2.0**power for power in range(-4, 5)],
}
#: The levels of an SVR's epsilon. They, and those of C, are multiplied by the spread of y.
EPSILON_LEVELS = [0.025, 0.05, 0.1, 0.2, 0.4, 0.8]


@dataclass
class Problem(ABC):
    items: Items
    folds: Folds
    #: y as the evidence sees it: without outliers, and without the weights of a sample.
    evidence_target: Target
    scoring: Any
    heuristic: Heuristic
    space: Space
    #: Whether a Gaussian process can stand in for cross-validating the model. That takes an RBF
    #: machine with the levels of `KERNEL_LEVELS`, and rows with no groups or order to respect.
    suits_evidence: bool
    #: Whether the model is the user's own, whose every fit may be slow.
    is_slow: bool = False
    #: How much each class counts in the search, unless all count alike.
    class_factors: Floats | None = None
    #: For a model that has no probabilities of its own.
    calibrator: Calibrator | None = None

    @property
    def target(self) -> Target:
        return self.folds.target

    @property
    def splits(self) -> list[Split]:
        return self.folds.splits

    @abstractmethod
    def encoded(self) -> EncodedTable | None:
        """X as numbers, unless it holds values that only the user's estimator understands."""

    @abstractmethod
    def evaluator(self, splits: list[Split], *, weigh: bool, detailed: bool) -> "ItemEvaluator":
        """`weigh` asks for items' weights, and `detailed` for all predictions and losses."""

    def context(
        self, splits: list[Split], *, weigh: bool = False, detailed: bool = False, **fields: Any
    ) -> EvaluationContext:
        evaluator = self.evaluator(splits, weigh=weigh, detailed=detailed)
        return EvaluationContext(
            evaluator,
            describe=self.resolve,
            is_native=evaluator.is_native,
            n_fits=len(splits),
            **fields,
        )

    def params(self, candidate: Candidate) -> Mapping[str, Any]:
        """The model's parameters at a candidate's levels."""
        return candidate.params

    def resolve(self, candidate: Candidate) -> Candidate:
        """The input columns and the model's parameters."""
        return Candidate(self.items.partition.columns(candidate.items), self.params(candidate))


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
class Selection:
    """What a strategy found."""

    #: Input columns, and the model's parameters.
    best: Candidate
    best_score: float
    #: For each item.
    importances: Floats
    #: Only the robust strategy has a curve. It is empty if there was no time to measure it.
    curve: SizeCurve | None = None
