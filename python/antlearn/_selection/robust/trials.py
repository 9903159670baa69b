"""Scoring the folds' offers on the rows that each fold held out."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants
from antlearn._selection.robust.fold_search import Offers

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
    results: list[Evaluation] = field(default_factory=list)

    def of(self, folds: Sequence[int] | None) -> list[Evaluation]:
        return self.results if folds is None else [self.results[fold] for fold in folds]


class Trials:
    """Runs trials. `finished` has those that every fold has scored."""

    def __init__(self, problem: Problem, search: Search, offers: list[Offers]) -> None:
        self._space, self._budget, self._offers = problem.space, search.budget, offers
        #: The offer of all columns. It is tried for comparison even where the bounds forbid it.
        self.everything = Offer("ranking", sum(problem.items.widths))
        all_items = tuple(range(len(problem.items)))
        for each in offers:
            each["ranking"][self.everything.size] = all_items
        self._largest = problem.items.largest

        def recorders(stage: str, *, is_candidate: bool) -> list[Recorder]:
            context = partial(
                problem.context,
                detailed=True,
                stage=stage,
                is_candidate=is_candidate,
                method=constants.METHOD,
            )
            return [Recorder(search, context([s], fold=at)) for at, s in enumerate(problem.splits)]

        self._recorders = recorders("held-out", is_candidate=True)
        self._baseline_recorders = recorders("baseline", is_candidate=False)
        self.finished: list[Trial] = []
        self.started: set[tuple[Offer, Setting]] = set()
        # Sources often agree, and a subset is then scored once.
        self._known: dict[tuple[int, tuple[int, ...], Setting], Evaluation] = {}

    def is_allowed(self, offer: Offer) -> bool:
        return offer.size <= self._largest

    def run(
        self, asked: Iterable[tuple[Offer, Setting]], is_hopeless: Callable[[Trial], bool]
    ) -> None:
        """Score new trials fold by fold. `is_hopeless` may drop one after its first folds."""
        pairs = [pair for pair in dict.fromkeys(asked) if pair not in self.started]
        self.started.update(pairs)
        while pairs and not self._budget.is_spent():
            # A trial counts once all folds have it. Batches start small, so that when time runs
            # out, no more work is lost than was finished.
            count = len(self.finished) + 1
            batch = [
                Trial(offer, setting, [each[offer.source][offer.size] for each in self._offers])
                for offer, setting in pairs[:count]
            ]
            pairs = pairs[count:]
            for fold in range(len(self._offers)):
                if 0 < fold <= constants.RACE_FOLDS:
                    batch = [trial for trial in batch if not is_hopeless(trial)]
                self._score(batch, fold)
                batch = [trial for trial in batch if math.isfinite(trial.results[-1].score)]
            self.finished += batch

    def _score(self, batch: list[Trial], fold: int) -> None:
        is_candidate = all(self.is_allowed(trial.offer) for trial in batch)
        recorder = (self._recorders if is_candidate else self._baseline_recorders)[fold]
        keys = [(fold, trial.subsets[fold], trial.setting) for trial in batch]
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        candidates = [Candidate(items, self._space.values(at)) for _, items, at in new]
        self._known.update(zip(new, recorder.evaluate_in_full(candidates), strict=True))
        for trial, key in zip(batch, keys, strict=True):
            trial.results.append(self._known[key])
