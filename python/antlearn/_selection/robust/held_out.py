"""The choice of size, source and parameters, by rows that the colonies never saw."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants
from antlearn._selection.robust.fold_search import FoldSearch
from antlearn._selection.robust.loss import Loss, mean_score
from antlearn._selection.robust.sizes import compared_sizes

#: A position among the levels of each parameter.
Setting = tuple[int, ...]


class Offer(NamedTuple):
    """A way to get a subset from any fold's search."""

    source: str
    size: int


@dataclass(frozen=True)
class Trial:
    """An offer with one setting: its subset for each fold, and what the fold's test rows said."""

    offer: Offer
    setting: Setting
    subsets: list[tuple[int, ...]]
    results: list[Evaluation]

    def of(self, folds: Sequence[int] | None) -> list[Evaluation]:
        return self.results if folds is None else [self.results[fold] for fold in folds]


class HeldOutSelection:
    """`trials` has what every fold has scored, and `baseline` the trials of all columns."""

    def __init__(
        self, problem: Problem, search: Search, loss: Loss, searches: list[FoldSearch]
    ) -> None:
        self._problem, self._budget, self._searches = problem, search.budget, searches
        self.loss = loss
        self._offers = [each.offers() for each in searches]
        self._everything = Offer("ranking", sum(problem.items.widths))
        for offers in self._offers:
            offers["ranking"][self._everything.size] = tuple(range(len(problem.items)))
        self._is_everything_allowed = problem.items.largest == self._everything.size

        def recorders(stage: str, *, is_candidate: bool) -> list[Recorder]:
            fields = {"stage": stage, "is_candidate": is_candidate, "method": constants.METHOD}
            return [
                Recorder(
                    search, problem.context([split], margins=loss.is_smooth, fold=at, **fields)
                )
                for at, split in enumerate(problem.splits)
            ]

        self._recorders = recorders("held-out", is_candidate=True)
        self._baseline_recorders = recorders("baseline", is_candidate=False)
        self._trials: dict[tuple[Offer, Setting], Trial] = {}
        # Sources often agree, and a subset is then scored once.
        self._known: dict[tuple[int, tuple[int, ...], Setting], Evaluation] = {}
        self._suggested = cache(self._suggest)

    @property
    def trials(self) -> list[Trial]:
        return [each for each in self._trials.values() if self._is_allowed(each.offer)]

    @property
    def baseline(self) -> list[Trial]:
        return [each for each in self._trials.values() if each.offer == self._everything]

    def score_offers(self) -> None:
        """Try what matters most first, in case time runs out."""
        sizes = compared_sizes(self._problem.items)
        smaller = [size for size in sizes[::-1] if size != self._everything.size]
        offers = [Offer(source, size) for source in self._offers[0] for size in smaller]
        first = [self._everything] if self._is_everything_allowed else []
        self._try((offer, self._suggested(offer.size)) for offer in [*first, *offers])
        self.loss = self.loss.with_scale_of([mean_score(each.results) for each in self.trials])
        finalists = list(dict.fromkeys(each.offer for each in self._ranked(self.trials)))
        for offer in finalists[: constants.N_FINALISTS]:
            self._tune(offer)
        if self.trials:
            # The winner's parameters often suit the other sizes better than the ants' did.
            setting, best = self.best(self.trials).setting, self.best_of_each_size()
            self._try((each.offer, setting) for each in best.values())
            self._try([(self._everything, self._suggested(self._everything.size))])
            self._tune(self._everything)

    def best(self, trials: Sequence[Trial], folds: Sequence[int] | None = None) -> Trial:
        """The choice among some trials, by some folds or by all."""
        return self._ranked(trials, folds)[0]

    def best_of_each_size(self) -> dict[int, Trial]:
        best: dict[int, Trial] = {}
        for trial in self._ranked(self.trials):
            best.setdefault(trial.offer.size, trial)
        return best

    def _is_allowed(self, offer: Offer) -> bool:
        return offer != self._everything or self._is_everything_allowed

    def _priced(self, trial: Trial, folds: Sequence[int] | None) -> float:
        size, prices = trial.offer.size, self._searches[0].LEVEL_PRICES
        moves = zip(self._problem.space.levels, trial.setting, self._suggested(size), strict=True)
        return (
            self.loss(trial.of(folds))
            + self.loss.size_price(size, under_bound=self._problem.items.is_bounded)
            + sum(prices.get(name, 0) * (level - start) ** 2 for name, level, start in moves)
        )

    def _ranked(self, trials: Sequence[Trial], folds: Sequence[int] | None = None) -> list[Trial]:
        return sorted(trials, key=lambda trial: (self._priced(trial, folds), trial.offer.size))

    def _suggest(self, size: int) -> Setting:
        """For each parameter, the middle one of the levels that the folds' ants found best."""
        space = self._problem.space
        found = [each.suggested_params(size) for each in self._searches]
        settings = [space.positions(params) for params in found if params is not None]
        if not settings:
            return space.central_and_spread(1)[0]
        return tuple(
            sorted(levels)[len(levels) // 2] if ordered else Counter(levels).most_common(1)[0][0]
            for levels, (_, ordered) in zip(
                zip(*settings, strict=True), space.tables(), strict=True
            )
        )

    def _tune(self, offer: Offer) -> None:
        """Move the parameters for as long as the loss falls: by long steps, and then by short."""
        tried = {setting for each, setting in self._trials if each == offer}
        for far in (True, False):
            while tried and len(tried) < constants.MOST_SETTINGS:
                own = [each for each in self._trials.values() if each.offer == offer]
                near = self._problem.space.neighbours(self._ranked(own)[0].setting, far=far)
                if not (new := [each for each in near if each not in tried]):
                    break
                new = new[: constants.MOST_SETTINGS - len(tried)]
                tried.update(new)
                self._try((offer, setting) for setting in new)

    def _try(self, asked: Iterable[tuple[Offer, Setting]]) -> None:
        pairs = [pair for pair in dict.fromkeys(asked) if pair not in self._trials]
        # Against the clock, all folds finish one trial before any starts the next.
        for batch in [[pair] for pair in pairs] if self._budget.is_limited else [pairs]:
            if not batch or self._budget.is_spent():
                return
            subsets = [[each[o.source][o.size] for each in self._offers] for o, _ in batch]
            recorders = (
                self._recorders if self._is_allowed(batch[0][0]) else self._baseline_recorders
            )
            by_fold = [
                self._evaluate(
                    recorder, fold, [(s[fold], p[1]) for s, p in zip(subsets, batch, strict=True)]
                )
                for fold, recorder in enumerate(recorders)
            ]
            for pair, own, results in zip(batch, subsets, zip(*by_fold, strict=True), strict=True):
                if all(math.isfinite(each.score) for each in results):
                    self._trials[pair] = Trial(*pair, own, list(results))

    def _evaluate(
        self, recorder: Recorder, fold: int, asked: list[tuple[tuple[int, ...], Setting]]
    ) -> list[Evaluation]:
        keys = [(fold, *each) for each in asked]
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        candidates = [Candidate(items, self._problem.space.values(at)) for _, items, at in new]
        self._known.update(zip(new, recorder.evaluate_in_full(candidates), strict=True))
        return [self._known[key] for key in keys]
