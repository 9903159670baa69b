"""What a strategy needs to know of a selection, whatever the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from antlearn._data.folds import classic_folds, robust_folds
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate, Evaluation, Evaluator, as_evaluations
from antlearn._search.context import EvaluationContext
from antlearn._search.settings import Settings
from antlearn._selection.builder import Family
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items, Partition
from antlearn._selection.size_curve import SizeCurve
from antlearn._types import Floats, Split, Table


class Problem:
    def __init__(self, family: Family, X: Table, items: Items, settings: Settings) -> None:
        self.family, self.X, self.items, self.n_jobs = family, X, items, settings.n_jobs
        options, target = family.options, family.target
        arguments = options.cv, X, target, settings.seed, options.max_samples
        if family.is_classic:
            self.folds = classic_folds(*arguments)
        else:
            accepts = family.accepts_weights() and Metric(family.scoring, target).accepts_weights()
            self.folds = robust_folds(
                *arguments, accepts_weights=accepts, favours_rare_rows=family.favours_rare_rows
            )
        self.target, self.splits, self.space = self.folds.target, self.folds.splits, family.space
        self.metric = Metric(family.scoring, self.target)
        #: Its weights are the user's alone, so a rare class counts as it does in the sample.
        self.measured_target = family.measured_target()
        self.encode = cache(partial(family.encode, X, items.partition))
        self._evaluator = family.evaluator(self)

    @cached_property
    def heuristic(self) -> Heuristic:
        option, target = self.family.options.heuristic, self.measured_target
        return Heuristic(option, self.X, target, self.items, self.n_jobs, self.encode)

    @cached_property
    def table(self) -> EncodedTable | None:
        """X as numbers, unless it holds values that only the user's estimator understands."""
        return self.family.table(self)

    @cached_property
    def partition(self) -> Partition:
        """The item of each of the evaluator's columns."""
        return self.family.partition(self)

    def context(
        self,
        splits: list[Split],
        *,
        with_importances: bool = False,
        detailed: bool = False,
        **fields: Any,
    ) -> EvaluationContext:
        """Cross-validation of the model itself."""
        inner = self._evaluator.with_splits(
            splits, with_importances=with_importances, detailed=detailed
        )
        return EvaluationContext(
            _ItemEvaluator(self, inner),
            describe=self.resolve,
            is_native=self._evaluator.is_native,
            n_fits=len(splits),
            **fields,
        )

    def resolve(self, candidate: Candidate) -> Candidate:
        """The input columns and the model's parameters."""
        columns = self.items.partition.columns(candidate.items)
        return Candidate(columns, self.family.params(candidate, self))


@dataclass
class _ItemEvaluator:
    """Lets an evaluator of columns score candidates of items."""

    problem: Problem
    inner: Evaluator

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        problem = self.problem
        asked = [
            Candidate(problem.partition.columns(each.items), problem.family.params(each, problem))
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
    #: For each item.
    importances: Floats
    #: Only the robust strategy has a curve. It is empty if there was no time to measure it.
    curve: SizeCurve | None = None
