"""Rules that turn a fold's search into a model, and their scores on rows that it never saw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.fitness import Fitness
from antlearn._selection.fold_search import Proposal
from antlearn._selection.problem import Problem

T = TypeVar("T")

#: How many of the best subsets go on from the coarse grid of parameters to the fine one.
_FINALISTS = 4


class Subset(NamedTuple):
    #: Whose order the columns are taken in.
    source: Literal["ant", "ranking"]
    #: About how many columns. None is the best ant as it stands.
    size: int | None

    def items(self, problem: Problem, proposal: Proposal) -> tuple[int, ...]:
        if self.size is None and proposal.ant:
            return proposal.ant.items
        order = proposal.ant_ranking if self.source == "ant" else proposal.ranking
        return problem.items.tops(order, [self.size or 1])[0]


class SelectionRule(NamedTuple):
    subset: Subset
    #: A position in the problem's grid. None is the best ant's parameters.
    setting: int | None

    def candidate(self, problem: Problem, proposal: Proposal, items: tuple[int, ...]) -> Candidate:
        if self.setting is not None:
            return Candidate(items, problem.grid[self.setting])
        return Candidate(items, proposal.ant.params if proposal.ant else problem.starts[0])


@dataclass(frozen=True)
class Trial:
    """A rule's subset for each fold, and what the fold's test rows said of it."""

    rule: SelectionRule
    items: list[tuple[int, ...]]
    #: The mean number of columns.
    size: float
    results: list[Evaluation]

    @cached_property
    def scores(self) -> list[float]:
        return [each.score for each in self.results]


class HeldOutSelection:
    """The test rows of every fold. `trials` has the rules that all of them scored."""

    def __init__(
        self, problem: Problem, search: Search, fitness: Fitness, proposals: list[Proposal]
    ) -> None:
        self.trials: list[Trial] = []
        self._problem = problem
        self._search = search
        self._fitness = fitness
        self._proposals = proposals
        self._recorders = [
            Recorder(
                search,
                problem.context([split], margins=fitness.smooth, stage="held-out", fold=fold),
            )
            for fold, split in enumerate(problem.splits)
        ]
        self._known: dict[tuple[int, tuple[int, ...], int | None], Evaluation] = {}

    def score_rules(self) -> None:
        """Try the rules, with those that matter most first, in case time runs out."""
        subsets, problem = self._subsets(), self._problem
        for subset in subsets:
            self._try(subset, [None])
        if len(problem.grid) == 1:
            return
        for subset in subsets:
            self._try(subset, list(range(problem.n_coarse)))
        for _, trial in self.ranked()[:_FINALISTS]:
            self._try(trial.rule.subset, list(range(problem.n_coarse, len(problem.grid))))

    def ranked(self, folds: list[int] | None = None) -> list[tuple[float, Trial]]:
        """Each subset's best trial and its cost, cheapest first, by some folds or by all."""
        fitness = self._fitness
        costs = [
            (fitness.priced(fitness.loss(_of(each.results, folds)), each.size), each)
            for each in self.trials
        ]
        best: dict[Subset, tuple[float, Trial]] = {}
        for cost, trial in sorted(costs, key=lambda pair: (pair[0], pair[1].size)):
            best.setdefault(trial.rule.subset, (cost, trial))
        return list(best.values())

    def best_rule(self, folds: list[int] | None = None) -> Trial:
        """The smallest trial that scores as well as the cheapest, and costs nearly as little."""
        ranked = self.ranked(folds)
        least, leader = ranked[0]
        bar = sum(_of(leader.scores, folds)) - 1e-12
        equals = [
            trial
            for cost, trial in ranked
            if self._fitness.is_near(cost, least) and sum(_of(trial.scores, folds)) >= bar
        ]
        return min(equals, key=lambda trial: trial.size, default=leader)

    def _subsets(self) -> list[Subset]:
        items = self._problem.items
        *smaller, everything = items.ladder
        ants = [items.size(each.ant.items) if each.ant else 0 for each in self._proposals]
        return [
            Subset("ant", None),
            Subset("ranking", everything),
            *(Subset("ranking", size) for size in smaller),
            *(Subset("ant", size) for size in smaller if size < np.median(ants)),
        ]

    def _try(self, subset: Subset, settings: Sequence[int | None]) -> None:
        if self._search.budget.is_spent():
            return
        problem, known = self._problem, self._known
        chosen = [subset.items(problem, proposal) for proposal in self._proposals]
        for fold, (proposal, items) in enumerate(zip(self._proposals, chosen, strict=True)):
            new = [setting for setting in settings if (fold, items, setting) not in known]
            candidates = [
                SelectionRule(subset, each).candidate(problem, proposal, items) for each in new
            ]
            results = self._recorders[fold].evaluate_in_full(candidates)
            known.update(zip([(fold, items, setting) for setting in new], results, strict=True))
        size = float(np.mean([problem.items.size(items) for items in chosen]))
        for setting in settings:
            results = [known[fold, items, setting] for fold, items in enumerate(chosen)]
            if all(math.isfinite(each.score) for each in results):
                self.trials.append(Trial(SelectionRule(subset, setting), chosen, size, results))


def _of(values: list[T], folds: list[int] | None) -> list[T]:
    return values if folds is None else [values[fold] for fold in folds]
