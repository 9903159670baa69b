"""The choice of size, source and parameters, by rows that the colonies never saw."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from antlearn._search.search import Search
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants
from antlearn._selection.robust.fold_search import FoldSearch
from antlearn._selection.robust.loss import Loss
from antlearn._selection.robust.trials import Offer, Setting, Trial, Trials


class HeldOutSelection:
    """`trials` has what every fold has scored, and `baseline` the trials of all columns."""

    def __init__(
        self, problem: Problem, search: Search, loss: Loss, searches: list[FoldSearch]
    ) -> None:
        self._problem, self._searches = problem, searches
        self.loss = loss
        offers = [each.offers() for each in searches]
        self._sources = {source: list(sizes)[::-1] for source, sizes in offers[0].items()}
        self._trials = Trials(problem, search, offers)
        self._suggested = cache(self._suggest)
        # Under a budget, more columns than the ants want are only cheaper and worse ones.
        sizes = sorted(problem.items.size(s.colony.best.items) for s in searches if s.colony.best)
        has_budget = problem.items.max_cost is not None
        self._useful_size = (
            sizes[len(sizes) // 2] if sizes and has_budget else problem.items.largest
        )

    @property
    def trials(self) -> list[Trial]:
        return [each for each in self._trials.finished if self._trials.is_allowed(each.offer)]

    @property
    def baseline(self) -> list[Trial]:
        return self._trials_of(self._trials.everything)

    def score_offers(self) -> None:
        """Try what matters most first, in case time runs out."""
        everything = self._trials.everything
        for at, (source, sizes) in enumerate(self._sources.items()):
            offers = [everything if s == everything.size else Offer(source, s) for s in sizes]
            if at < constants.N_FULL_SOURCES or self._wins_a_probe(offers):
                self._try((offer, self._suggested(offer.size)) for offer in offers)
            if self.trials:
                self.loss = self.loss.suited_to([each.results for each in self.trials])
        if not self.trials:
            return
        finalists = dict.fromkeys(each.offer for each in self._ranked(self.trials))
        for offer, most in zip(finalists, constants.FINALIST_SETTINGS, strict=False):
            self._tune(offer, most)
        # The winner's parameters often suit the other sizes better than the ants' did.
        winner, near = self.best(self.trials), constants.NEAR * self.loss.noise
        self._try(
            (each.offer, winner.setting)
            for each in self.best_of_each_size().values()
            if self.loss(each.results) < self.loss(winner.results) + near
        )
        self._try([(everything, self._suggested(everything.size))])
        self._tune(everything, constants.BASELINE_SETTINGS)

    def best(self, trials: Sequence[Trial], folds: Sequence[int] | None = None) -> Trial:
        """The choice among some trials, by some folds or by all."""
        return self._ranked(trials, folds)[0]

    def best_of_each_size(self) -> dict[int, Trial]:
        best: dict[int, Trial] = {}
        for trial in self._ranked(self.trials):
            best.setdefault(trial.offer.size, trial)
        return best

    def size_price(self, size: int, *, under_bound: bool) -> float:
        size = min(size, self._useful_size) if under_bound else size
        return self.loss.size_price(size, under_bound=under_bound)

    def _wins_a_probe(self, offers: list[Offer]) -> bool:
        """Try one source's offers at a few sizes, and say whether any is the best of its size."""
        if not self.trials:
            return True
        size = self.best(self.trials).offer.size
        probes = [
            min(offers, key=lambda offer: abs(offer.size - wanted))
            for wanted in (size, size / 2, 2 * size)
        ]
        self._try((offer, self._suggested(offer.size)) for offer in probes)
        best = self.best_of_each_size().values()
        return any(each.offer in probes and each.offer != self._trials.everything for each in best)

    def _trials_of(self, offer: Offer) -> list[Trial]:
        return [each for each in self._trials.finished if each.offer == offer]

    def _priced(self, trial: Trial, folds: Sequence[int] | None) -> float:
        size, prices = trial.offer.size, self._searches[0].LEVEL_PRICES
        moves = zip(self._problem.space.levels, trial.setting, self._suggested(size), strict=True)
        return (
            self.loss(trial.of(folds))
            + self.size_price(size, under_bound=self._problem.items.is_bounded)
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

    def _tune(self, offer: Offer, most: int) -> None:
        """Move the parameters for as long as the loss falls: by long steps, and then by short."""
        tried = {setting for each, setting in self._trials.started if each == offer}
        for far in (True, False):
            while len(tried) < most and (own := self._trials_of(offer)):
                near = self._problem.space.neighbours(self.best(own).setting, far=far)
                if not (new := [each for each in near if each not in tried][: most - len(tried)]):
                    break
                tried.update(new)
                self._try((offer, setting) for setting in new)

    def _try(self, asked: Iterable[tuple[Offer, Setting]]) -> None:
        self._trials.run(asked, self._is_hopeless)

    def _is_hopeless(self, trial: Trial) -> bool:
        """Whether its first folds leave it little chance of being the best of its size."""
        rivals = [each for each in self._trials.finished if each.offer.size == trial.offer.size]
        if not rivals:
            return False
        folds = range(len(trial.results))
        behind = self._priced(trial, folds) - self._priced(self.best(rivals), folds)
        unseen = len(trial.subsets) / len(folds) - 1
        return behind > constants.RACE_MARGIN * self.loss.noise * math.sqrt(unseen)
