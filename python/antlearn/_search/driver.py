"""The one loop that steps colonies, keeps the budget and records what was scored."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import NoReturn, Self

import numpy as np
from tqdm import tqdm

from antlearn._candidate import Candidate, Evaluation
from antlearn._colony import Colony
from antlearn._data.inputs import Target
from antlearn._search.checkpoint import Checkpoint
from antlearn._search.fingerprint import fingerprint
from antlearn._search.history import Entry, History, Site
from antlearn._search.settings import Settings
from antlearn._space import Space
from antlearn._types import Estimator, Floats, Split, Table
from antlearn._workers import one_thread

#: The answer for a candidate that there was no time to score.
SKIPPED = Evaluation(math.nan)


class OutOfTime(Exception):
    """Unwinds an evaluator from the middle of a candidate."""


@dataclass(frozen=True)
class Progress:
    """What a callback is told after each iteration."""

    #: The number of complete iterations.
    iteration: int
    max_iter: int
    #: The scores of the colonies' best ants, averaged. It is optimistic.
    best_score: float
    n_evaluations: int
    #: Seconds since the fit began.
    elapsed: float


class Search:
    """The search of one fit. A strategy decides what is scored, and this does the scoring."""

    def __init__(self, settings: Settings) -> None:
        self.history = History()
        self.stop_reason = "max_iter"
        self._started = time.monotonic()
        self._time_limit = settings.max_time
        self._iteration = 0
        self._resources = ExitStack()
        self._space = Space(None)
        self._journal = (
            None if settings.checkpoint is None else Checkpoint.open(settings.checkpoint)
        )
        stored_seed = self._journal.seed if self._journal else None
        if stored_seed is not None and not settings.seeded:
            settings = replace(settings, seed=stored_seed)
        self.settings = settings
        #: True until the journal lacks a score. What it has costs no time, so no limit applies.
        self._replaying = bool(self._journal and self._journal.evaluations)
        self._has_member = False

    def __enter__(self) -> Self:
        self._resources.enter_context(one_thread())
        return self

    def __exit__(self, *_: object) -> None:
        with self._resources:
            self.save()

    def begin(
        self, model: Estimator, X: Table, target: Target, splits: list[Split], space: Space
    ) -> None:
        """Say what is searched, before anything is scored."""
        self._space = space
        if self._journal:
            self._journal.claim(self.settings.seed, fingerprint(model, X, target, splits, space))

    def save(self) -> None:
        if self._journal:
            self._journal.save()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def out_of_time(self) -> bool:
        # Some candidate must be scored, or there would be no model to return.
        return bool(self.history.leaders) and self._is_late()

    def _is_late(self) -> bool:
        if self._replaying or self.elapsed < self._time_limit:
            return False
        self.stop_reason = "max_time"
        return True

    def check_time(self) -> None:
        """For an evaluator, between the fits of one candidate."""
        before_the_ants = self._iteration == 0 and self._has_member
        if self.out_of_time or (before_the_ants and self._is_late()):
            raise OutOfTime

    def recall_member(self, name: str) -> Floats | Exception | None:
        found = self._journal.members.get(name) if self._journal else None
        self._has_member |= isinstance(found, np.ndarray)
        return found

    def record_member(self, name: str, found: Floats | Exception) -> None:
        self._has_member |= isinstance(found, np.ndarray)
        if isinstance(found, Exception) and self.settings.error_score == "raise":
            raise found
        if self._journal:
            self._journal.members[name] = found
            self._journal.touch()

    @contextmanager
    def within(self, share: float) -> Iterator[None]:
        """Make time run out early, at a share of `max_time`, to leave some for later steps."""
        self._time_limit = share * self.settings.max_time
        try:
            yield
        finally:
            self._time_limit = self.settings.max_time

    def evaluate(self, site: Site, candidates: Sequence[Candidate]) -> list[Evaluation]:
        """Score and record candidates. Those that there is no time for get `SKIPPED`."""
        results = [entry.evaluation for entry in self._score(site, candidates)]
        return results + [SKIPPED] * (len(candidates) - len(results))

    def _score(self, site: Site, candidates: Sequence[Candidate]) -> list[Entry]:
        journal, entries = self._journal, []
        keys = [self._key(site, each) if journal else "" for each in candidates]
        known = [journal.evaluations.get(key) if journal else None for key in keys]
        new = [each for each, result in zip(candidates, known, strict=True) if result is None]
        with closing(site.evaluator._stream(new)) as stream, suppress(OutOfTime):
            for candidate, key, recalled in zip(candidates, keys, known, strict=True):
                if recalled is not None:
                    site.evaluator._recall(candidate)
                    entries.append(self._record(site, candidate, recalled))
                    continue
                self._replaying = False
                if self.out_of_time:
                    break
                entries.append(self._record(site, candidate, next(stream)))
                if journal:
                    journal.evaluations[key] = entries[-1].evaluation
                    journal.touch()
            else:
                # Lets the workers end in peace: closing early would abort them.
                next(stream, None)
        return entries

    def _key(self, site: Site, candidate: Candidate) -> str:
        items = hashlib.sha256(np.array(candidate.items, "<i8").data).hexdigest()[:24]
        levels = ",".join(map(str, self._space.positions(candidate.params)))
        return f"{site.stage} {site.fold} {items} {levels}"

    def _record(self, site: Site, candidate: Candidate, result: Evaluation) -> Entry:
        if result.error is None and not math.isfinite(result.score):
            result = Evaluation(math.nan, error=ValueError(f"the score was {result.score}"))
        if result.error and self.settings.error_score == "raise":
            raise result.error
        judge = None if result.error else site.judge
        fitness = judge(candidate, result) if judge else result.score
        entry = Entry(site, self._iteration, candidate, result, fitness)
        self.history.add(entry)
        if self.history.is_hopeless(self.settings.n_ants) and self._is_late():
            self.fail()
        return entry

    def walk(
        self, colonies: dict[Site, Colony], prepare: dict[Site, Callable[[], None]] | None = None
    ) -> None:
        """Step colonies side by side until a stop rule holds.

        `prepare` has what to do before each iteration of a colony.
        """
        settings = self.settings
        with tqdm(
            total=settings.max_iter, desc="ants", leave=False, disable=not settings.verbose
        ) as bar:
            while self._iteration < settings.max_iter:
                self._iteration += 1
                for site, colony in colonies.items():
                    if prepare and not self.out_of_time:
                        prepare[site]()
                    colony._run(_Recorder(self, site), 1)
                    self.history.add_trails(site, colony)
                progress = self._progress(list(colonies))
                bar.set_postfix(best=f"{progress.best_score:.4f}", refresh=False)
                bar.update()
                if self._should_stop(progress, list(colonies.values())):
                    break

    def _progress(self, sites: list[Site]) -> Progress:
        leaders = self.history.leaders
        scores = [leaders[site].evaluation.score for site in sites if site in leaders]
        return Progress(
            iteration=self._iteration,
            max_iter=self.settings.max_iter,
            best_score=sum(scores) / len(scores) if scores else math.nan,
            n_evaluations=len(self.history.entries),
            elapsed=self.elapsed,
        )

    def _should_stop(self, progress: Progress, colonies: list[Colony]) -> bool:
        callback, patience = self.settings.callback, self.settings.n_iter_no_change
        if callback is not None and callback(progress):
            self.stop_reason = "callback"
        elif patience and all(each._core.stagnation() >= patience for each in colonies):
            self.stop_reason = "stagnation"
        else:
            return self.stop_reason == "max_time" or (
                progress.iteration < progress.max_iter and self.out_of_time
            )
        return True

    def fail(self) -> NoReturn:
        """Raise the first error, when no candidate was scored."""
        errors = self.history.errors()
        errors[0].add_note(f"All {len(errors)} candidates failed. This is the first error.")
        raise errors[0]

    def report(self, model: Estimator) -> None:
        """Set the attributes that every estimator has."""
        error_score = self.settings.error_score
        model.history_ = self.history.columns(math.nan if error_score == "raise" else error_score)
        model.trails_ = self.history.trails()
        model.n_evaluations_ = len(self.history.entries)
        model.n_iter_ = self._iteration
        model.stop_reason_ = self.stop_reason
        self.history.warn_of_failures()


@dataclass(frozen=True)
class _Recorder:
    """The evaluator that a colony calls."""

    search: Search
    site: Site

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        entries = self.search._score(self.site, candidates)
        results = [Evaluation(each.fitness, each.evaluation.weights) for each in entries]
        return results + [SKIPPED] * (len(candidates) - len(results))
