"""The folds' subsets and parameters, scored on the rows that each fold held out."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.executor import Executor, count_threads
from antlearn._search.recorder import Recorder
from antlearn._selection import constants
from antlearn._selection.builder import ModelBuilder
from antlearn._selection.fold_search import FoldSearch
from antlearn._selection.items import Subset
from antlearn._selection.proposer import Source, Tried
from antlearn._selection.size_curve import SizeOption, SizeRule
from antlearn._types import Floats

#: A position among the levels of each parameter.
Setting = tuple[int, ...]


class SubsetChoice(NamedTuple):
    """The name of a source and a size, which together pick a subset from any colony."""

    source: str
    #: For `BUDGET`, the position of a budget in the ladder.
    size: int


BUDGET = "budget"
#: A simpler model is hopeless once it trails by this many times what its simplicity is worth.
_HOPELESS = 4.0


@dataclass(frozen=True, eq=False)
class Trial:
    """A choice with one setting: its subset for each fold, and what the fold's test rows said."""

    choice: SubsetChoice
    setting: Setting
    subsets: list[Subset]
    results: list[Evaluation]
    #: A row of `Loss.terms` for each fold.
    terms: Floats

    @property
    def score(self) -> float:
        return sum(each.score for each in self.results) / len(self.results)


def _size(trial: Trial) -> int:
    return trial.choice.size


class Trials:
    """Chooses the trials and runs them. `finished` has those that every fold has scored."""

    def __init__(self, builder: ModelBuilder, whole: FoldSearch, folds: list[FoldSearch]) -> None:
        problem, search, self.loss, *_ = whole.proposer.data
        self.problem, self._search, self._whole, self._folds = problem, search, whole, folds
        self._builder, self._policy, items = builder, problem.policy, problem.items
        self.rule = SizeRule(
            self.loss.n_even_rows,
            items.max_features,
            items.max_cost,
            has_costs=items.has_costs,
            is_panel=problem.policy.is_panel,
        )
        #: The choice of all columns, or of a whole shortlist. It is tried for comparison even where
        #: the bounds forbid it.
        self.everything = SubsetChoice("ranking", items.n_usable)
        #: The choice of the columns of `keep` alone, which is likewise only for comparison.
        self.kept = SubsetChoice("ranking", 0)
        self.finished: list[Trial] = []
        #: The nats by which a fold's subset must beat that of all rows, to be delivered. A row's
        #: loss varies by up to about a nat, so this is at least a standard error.
        self._margin = math.sqrt(self.loss.n_rows)
        self._started: set[tuple[SubsetChoice, Setting]] = set()
        self._suggested, self.subset = cache(self._suggest), cache(self._subset)
        self.delivered = cache(self._delivered)
        self._complexity = cache(
            lambda setting: builder.complexity(problem.space.values(setting), self.rule.n_rows)
        )
        self._losses: dict[object, float] = {}
        # Sources often agree, and a subset is then scored once.
        self._known: dict[object, tuple[Evaluation, Floats]] = {}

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

    @property
    def allowed(self) -> list[Trial]:
        """The trials of sizes that the bounds allow."""
        own = [t for t in self.finished if t.choice.source != BUDGET and self._is_allowed(t.choice)]
        return [t for t in own if not self._overshoots(t)] or own

    def _overshoots(self, trial: Trial) -> bool:
        """Return whether a group made a fold's subset larger than the one that it is scored for."""
        size = self.problem.items.size
        own = size(self.subset(self._whole, trial.choice))
        return max(map(size, trial.subsets)) > max(own, trial.choice.size)

    @property
    def of_budgets(self) -> list[list[Trial]]:
        own = sorted((t for t in self.finished if t.choice.source == BUDGET), key=_size)
        return [list(trials) for _, trials in groupby(own, _size)]

    def run(self) -> None:
        """Score the sources, tune the winner and then score the baselines, until time runs out."""
        items, everything = self.problem.items, self.everything
        sizes = self._policy.sizes[::-1]
        for name, source in self._whole.sources.items():
            # Beyond the pool, every source would offer nearly what the ranking does.
            most = math.inf if name == "ranking" else items.smallest + constants.POOL_SIZE
            choices = [
                everything if s == everything.size and not source.levels else SubsetChoice(name, s)
                for s in sizes
                if s <= min(most, source.largest)
            ]
            if not choices:
                continue
            if source.tried is Tried.AT_THE_BEST_SIZE and self.allowed:
                self._try_as_suggested(self._near_the_winner(choices, 1))
            elif source.tried is Tried.AT_EVERY_SIZE or self._wins_a_probe(choices):
                self._try_as_suggested(choices)
            if self.finished:
                self.loss = self.loss.having_seen([each.score for each in self.finished])
        if self.allowed:
            self._tune(self._winner().choice, constants.WINNER_SETTINGS)
            if items.kept_by_user:
                self._try_as_suggested([self.kept])
                self._tune(self.kept, constants.BASELINE_SETTINGS)
            self._try_as_suggested([everything])
            if self._policy.tunes_baseline:
                self._tune(everything, constants.BASELINE_SETTINGS)
            self._try_variants([best for best, _ in self._bests()])
            if items.has_costs:
                self._try_budgets()

    def _try_variants(self, bests: list[Trial]) -> None:
        """Score the winner's variants, and those of some trials until they fall hopelessly behind.

        A simple model does best with few columns, so the trials should ascend in size.
        """
        self._try_variants_of(self._winner())
        for best in bests:
            tried = self._try_variants_of(best)
            cost = self._complexity(best.setting)
            simpler = [self.loss_of(t) for t in tried if self._complexity(t.setting) < cost]
            if min(simpler, default=-math.inf) > self.loss_of(best) + _HOPELESS * cost:
                return

    def _try_variants_of(self, trial: Trial) -> list[Trial]:
        settings = self.variants(trial).values()
        self._try((trial.choice, each) for each in settings)
        return [t for t in self.finished if t.choice == trial.choice and t.setting in settings]

    def _try_budgets(self) -> None:
        """Score each budget that gives new subsets, with the winner's setting."""
        by_colony = (each.by_budget for each in (self._whole, *self._folds))
        by_budget = list(zip(*by_colony, strict=True))
        choices = [SubsetChoice(BUDGET, by_budget.index(each)) for each in dict.fromkeys(by_budget)]
        self._try_as_suggested(choices)
        self._try_variants([self.best(own)[0] for own in self.of_budgets])

    def variants(self, trial: Trial) -> dict[str, Setting]:
        space = self.problem.space
        found = self._builder.variants(space.values(trial.setting))
        return {name: tuple(space.positions(levels)) for name, levels in found.items()}

    def best(self, trials: Sequence[Trial], without: int | None = None) -> tuple[Trial, float]:
        """Return the best trial, as judged by all folds or `without` one, and its untuned loss.

        Choices are compared at their suggested settings, and the winner then gets its best setting,
        or a simpler one that is nearly as good.
        Only the choice that all folds prefer is tuned. If tuned losses counted, every fold would
        follow that choice, which its own rows helped to make.
        """
        loss_of = partial(self.loss_of, without=without)
        firsts = [t for t in trials if t.setting == self._suggested(t.choice)] or trials
        # The other folds cannot tell apart choices that gave them the same subsets.
        distinct: dict[object, Trial] = {}
        for each in sorted(firsts, key=partial(self._penalty, fold=without)):
            others = [subset for at, subset in enumerate(each.subsets) if at != without]
            key = each if without is None or not others else (*others, *self._fixed(each.choice))
            distinct.setdefault(key, each)
        first = min(distinct.values(), key=lambda t: loss_of(t) + self._penalty(t, without))
        tuned = min(own := [t for t in trials if t.choice == first.choice], key=loss_of)
        best = tuned if loss_of(tuned) < loss_of(first) - constants.CLEAR_GAIN else first
        simpler = [t for t in own if self._complexity(t.setting) < self._complexity(best.setting)]
        best = min([best, *simpler], key=lambda t: loss_of(t) + self._complexity(t.setting))
        return best, loss_of(first)

    def _penalty(self, trial: Trial, fold: int | None) -> float:
        """Return the nats that a trial pays on top of its loss, in the choice without a fold.

        That is its source's handicap. And a loss says little of a subset that lacks an item which
        all the scored ones had, so each such item may cost more.
        """
        handicap = self._source(trial.choice).handicap
        others = [set(each) for at, each in enumerate(trial.subsets) if at != fold]
        if not (self._policy.missing_item_penalty and others):
            return handicap
        own = self.subset(self._whole, trial.choice) if fold is None else trial.subsets[fold]
        missing = set.intersection(*others).difference(own)
        return handicap + self._policy.missing_item_penalty * len(missing)

    def loss_of(self, trial: Trial, without: int | None = None) -> float:
        if (key := (trial, without, self.loss.observed)) not in self._losses:
            self._losses[key] = self.loss.without(trial.terms, without)
        return self._losses[key]

    def option(self, subset: Subset, loss: float) -> SizeOption:
        items = self.problem.items
        columns = np.array(items.partition.columns(subset))
        return SizeOption(columns=columns, cost=float(items.column_costs[columns].sum()), loss=loss)

    def candidate(self, trial: Trial, fold: int | None = None) -> Candidate:
        """Return a trial's candidate in one fold, or else the one that all rows give for it."""
        own = self._candidate(self._whole, trial.choice, trial.setting)
        return own if fold is None else Candidate(trial.subsets[fold], own.params)

    def in_every_fold(self, trial: Trial, subset: Subset) -> Trial | None:
        """Return the trial with one subset in all folds, or None if some fold gives no score."""
        candidate = Candidate(subset, self.candidate(trial).params)
        asked = {at: [candidate] for at, own in enumerate(trial.subsets) if own != subset}
        self._work_ahead(self._baseline_recorders, asked)
        results = [
            known if own == subset else recorder.evaluate_in_full([candidate])[0]
            for own, known, recorder in zip(
                trial.subsets, trial.results, self._baseline_recorders, strict=True
            )
        ]
        if not all(math.isfinite(each.score) for each in results):
            return None
        terms = np.array([self.loss.terms(each) for each in results])
        return Trial(trial.choice, trial.setting, [subset] * len(results), results, terms)

    def _delivered(self, trial: Trial) -> Candidate:
        """Return the candidate to deliver for a trial, which must do as well as its folds' did.

        The colony on all rows can miss what the folds found, such as a pair that says nothing
        singly. So its subset is scored on the fold that did best. If it is far behind there, and
        then on all folds, that fold's subset takes its place.
        """
        own = self.candidate(trial)
        if not self._policy.checks_delivered_subset:
            return own
        fold = int(np.argmin([self.loss(terms) for terms in trial.terms]))
        rival = Candidate(trial.subsets[fold], own.params)
        size = self.problem.items.size
        if own == rival or size(own.items) != size(rival.items):
            return own
        [result] = self._baseline_recorders[fold].evaluate_in_full([own])
        if not math.isfinite(result.score):
            return own
        gap = self.loss(self.loss.terms(result)) - self.loss(trial.terms[fold])
        if gap <= self._margin * math.sqrt(len(self._folds)):
            return own
        first, second = (self.in_every_fold(trial, each.items) for each in (own, rival))
        is_behind = first and second and self.loss_of(first) - self.loss_of(second) > self._margin
        return rival if is_behind else own

    def _candidate(self, search: FoldSearch, choice: SubsetChoice, setting: Setting) -> Candidate:
        levels = self.problem.space.values(setting) | self._fixed(choice)
        return Candidate(self.subset(search, choice), levels)

    def _source(self, choice: SubsetChoice) -> Source:
        return self._whole.sources["ranking" if choice.source == BUDGET else choice.source]

    def _fixed(self, choice: SubsetChoice) -> dict[str, Any]:
        """Return the parameters that a choice's source sets and that are not searched."""
        levels, searched = self._source(choice).levels, self.problem.space.levels
        return {name: value for name, value in levels.items() if name not in searched}

    def _key(self, fold: int, choice: SubsetChoice, setting: Setting) -> object:
        return fold, self.subset(self._folds[fold], choice), setting, *self._fixed(choice)

    def _bests(self) -> list[tuple[Trial, float]]:
        return [self.best(list(own)) for _, own in groupby(sorted(self.allowed, key=_size), _size)]

    def _winner(self) -> Trial:
        bests = self._bests()
        options = [self.option(self.subset(self._whole, t.choice), loss) for t, loss in bests]
        chosen = self.rule.choose(options)
        return next(t for (t, _), each in zip(bests, options, strict=True) if each is chosen)

    def _subset(self, search: FoldSearch, choice: SubsetChoice) -> Subset:
        if choice == self.kept:
            return tuple(self.problem.items.kept_by_user)
        if choice.source == BUDGET:
            return search.by_budget[choice.size]
        items, is_all = (
            self.problem.items,
            choice == self.everything and self.problem.items.searched is None,
        )
        return items.without_constants(
            tuple(range(len(items))) if is_all else search.subset(*choice)
        )

    def _is_allowed(self, choice: SubsetChoice) -> bool:
        if choice != self.everything:
            return choice != self.kept
        return self.rule.allows(self.option(self.subset(self._whole, choice), 0.0))

    def _wins_a_probe(self, choices: list[SubsetChoice]) -> bool:
        """Try a source near the best size so far, its half and its double, to see if it leads."""
        if not self.allowed:
            return True
        self._try_as_suggested(probes := self._near_the_winner(choices, 1, 0.5, 2))
        rivals = ([t for t in self.finished if t.choice.size == each.size] for each in probes)
        return any(own and min(own, key=self.loss_of).choice in probes for own in rivals)

    def _near_the_winner(self, choices: list[SubsetChoice], *factors: float) -> list[SubsetChoice]:
        size = self._winner().choice.size
        near = {min(choices, key=lambda each: abs(each.size - at * size)) for at in factors}
        return sorted(near - {self.everything})

    def _suggest(self, choice: SubsetChoice) -> Setting:
        """Return the setting to try first: the median, or mode, of the folds' ants' best levels."""
        space, own = self.problem.space, self._source(choice).levels
        if choice.source == BUDGET:
            return self._winner().setting
        found = [each.suggested_levels(choice.size) for each in self._folds]
        if not (settings := [space.positions({**f, **own}) for f in found if f is not None]):
            return space.central_and_spread(1)[0]
        by_parameter = zip(zip(*settings, strict=True), space.tables(), strict=True)
        return tuple(
            sorted(levels)[len(levels) // 2] if ordered else Counter(levels).most_common(1)[0][0]
            for levels, (_, ordered) in by_parameter
        )

    def _tune(self, choice: SubsetChoice, most: int) -> None:
        """Move the parameters for as long as the loss falls: by long steps, and then by short."""
        tried = {setting for each, setting in self._started if each == choice}
        for far in (True, False):
            while len(tried) < most and (own := [t for t in self.finished if t.choice == choice]):
                near = self.problem.space.neighbours(min(own, key=self.loss_of).setting, far=far)
                if not (new := [each for each in near if each not in tried][: most - len(tried)]):
                    break
                tried.update(new)
                self._try((choice, setting) for setting in new)

    def _try_as_suggested(self, choices: Iterable[SubsetChoice]) -> None:
        self._try((choice, self._suggested(choice)) for choice in choices)

    def _try(self, asked: Iterable[tuple[SubsetChoice, Setting]]) -> None:
        pairs = [pair for pair in dict.fromkeys(asked) if pair not in self._started]
        self._started.update(pairs)
        while pairs and not self._search.budget.is_spent():
            # A trial counts once all folds have it. Batches start small, so that when time runs
            # out, no more work is lost than was finished.
            count = len(self.finished) + 1
            batch, pairs = pairs[:count], pairs[count:]
            folds = range(len(self._folds))
            for some in [folds] if self._policy.folds_on_threads else zip(folds):
                batch = self._score(batch, some)
            self.finished += [self._trial(*pair) for pair in batch]

    def _score(
        self, batch: Sequence[tuple[SubsetChoice, Setting]], folds: Sequence[int]
    ) -> list[tuple[SubsetChoice, Setting]]:
        """Score a batch on some folds side by side, and return the pairs that failed on none."""
        is_candidate = all(self._is_allowed(choice) for choice, _ in batch)
        recorders = self._recorders if is_candidate else self._baseline_recorders
        keys = {f: [self._key(f, *pair) for pair in batch] for f in folds}
        new = {
            f: {key: p for key, p in zip(keys[f], batch, strict=True) if key not in self._known}
            for f in folds
        }
        asked = {
            f: [self._candidate(self._folds[f], *pair) for pair in new[f].values()]
            for f in folds
            if new[f]
        }
        self._work_ahead(recorders, asked)
        for fold, candidates in asked.items():
            results = recorders[fold].evaluate_in_full(candidates)
            for key, result in zip(new[fold], results, strict=True):
                is_scored = math.isfinite(result.score)
                self._known[key] = result, self.loss.terms(result) if is_scored else np.zeros(0)
        return [
            pair
            for at, pair in enumerate(batch)
            if all(self._known[keys[fold][at]][1].size for fold in folds)
        ]

    def _work_ahead(self, recorders: list[Recorder], asked: dict[int, list[Candidate]]) -> None:
        """Score the folds' candidates on threads. Those of one subset share fits, and a thread."""
        executor = Executor(n_jobs := self._search.settings.n_jobs)
        if not self._policy.folds_on_threads or count_threads(n_jobs) == 1 or executor.is_remote:
            return
        jobs: dict[tuple[Subset, int], list[Candidate]] = defaultdict(list)
        for fold, candidates in asked.items():
            for each in candidates:
                jobs[each.items, fold].append(each)
        largest_first = sorted(jobs, key=lambda job: -len(job[0]))
        executor.map_on_threads(
            lambda job: recorders[job[1]].evaluate_ahead(jobs[job]), largest_first
        )

    def _trial(self, choice: SubsetChoice, setting: Setting) -> Trial:
        subsets = [self.subset(each, choice) for each in self._folds]
        found = [self._known[self._key(fold, choice, setting)] for fold in range(len(subsets))]
        results, terms = zip(*found, strict=True)
        return Trial(choice, setting, subsets, list(results), np.array(terms))
