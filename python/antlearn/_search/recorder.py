"""The one path from a candidate to its evaluation."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, repeat, takewhile

from antlearn._search.batches import Batches
from antlearn._search.budget import OutOfTime
from antlearn._search.candidate import Candidate, Evaluation, EvaluationContext
from antlearn._search.executor import count_workers
from antlearn._search.search import Search

#: The result for a candidate that there was no time to evaluate.
SKIPPED = Evaluation(math.nan)


class Recorder:
    """Adds a search's checkpoint, time budget, `error_score` and history to an evaluator."""

    def __init__(self, search: Search, context: EvaluationContext) -> None:
        self.context = context
        self._search = search
        self._batches = Batches(
            context,
            count_workers(search.settings.n_jobs),
            search.forecast,
            brief=bool(search.budget.is_limited or search.checkpoint or search.failures.are_raised),
        )
        #: What `evaluate_ahead` found, until it is recorded.
        self._ahead: dict[object, Evaluation] = {}

    def evaluate_ahead(self, candidates: Sequence[Candidate]) -> None:
        """Do work of the next `evaluate` now. It records nothing, so any thread may call it."""
        _, stored = self._look_up(candidates)
        pending = [each for each, old in zip(candidates, stored, strict=True) if old is None]
        results = self._batches.evaluate(pending)
        for candidate in takewhile(lambda _: not self._search.budget.is_spent(), pending):
            self._ahead[_identity(candidate)] = next(results)

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        """Return what a colony is told: each candidate's fitness and weights, no predictions."""
        found = self._run(candidates, keep_predictions=False)
        results = (Evaluation(fitness, each.weights) for each, fitness in found)
        return _padded(results, len(candidates))

    def evaluate_in_full(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        """Return each candidate's evaluation as the evaluator gave it, or `SKIPPED` if too late."""
        found = self._run(candidates, keep_predictions=True)
        return _padded((result for result, _ in found), len(candidates))

    def _run(
        self, candidates: Sequence[Candidate], *, keep_predictions: bool
    ) -> Iterator[tuple[Evaluation, float]]:
        """Yield each evaluation with its fitness, until time runs out."""
        context, budget, checkpoint = self.context, self._search.budget, self._search.checkpoint
        keys, stored = self._look_up(candidates)
        ahead = [self._ahead.get(_identity(each)) if self._ahead else None for each in candidates]
        self._ahead = {}
        known = zip(candidates, stored, ahead, strict=True)
        results = self._batches.evaluate([each for each, *found in known if not any(found)])
        with suppress(OutOfTime):
            for candidate, key, result, early in zip(candidates, keys, stored, ahead, strict=True):
                if result is None:
                    budget.replaying = False
                    # Work that was done ahead counts, even if time has run out since.
                    if early is None and budget.is_spent():
                        return
                    result = self._checked(early or next(results))
                    if checkpoint:
                        kept = result if keep_predictions else replace(result, predictions=None)
                        checkpoint.add_evaluation(key, kept)
                else:
                    if context.on_replay:
                        context.on_replay(candidate)
                    self._checked(result)
                yield result, self._record(candidate, result)

    def _look_up(
        self, candidates: Sequence[Candidate]
    ) -> tuple[list[str], list[Evaluation | None]]:
        """Return each candidate's key in the checkpoint, and its stored evaluation or None."""
        checkpoint = self._search.checkpoint
        keys = [checkpoint.key(self.context, each) if checkpoint else "" for each in candidates]
        return keys, [checkpoint.evaluation(key) if checkpoint else None for key in keys]

    def _checked(self, result: Evaluation) -> Evaluation:
        """Turn a score that is not finite into a failure, and raise a failure if the user asks."""
        if result.error is None and not math.isfinite(result.score):
            result = Evaluation(math.nan, error=ValueError(f"the score was {result.score}"))
        if result.error and self._search.failures.are_raised and self.context.is_candidate:
            raise result.error
        return result

    def _record(self, candidate: Candidate, result: Evaluation) -> float:
        """Add a result to the history, and return its fitness."""
        search, context = self._search, self.context
        fitness = result.score
        if not context.is_candidate:
            return fitness
        if context.fitness and not result.error:
            fitness = context.fitness(candidate, result)
        search.history.add(context, candidate, result, fitness)
        search.budget.has_result |= math.isfinite(fitness)
        # The limit waits for a first result, but not for ever.
        all_fail = not search.budget.has_result and len(search.history) >= search.settings.n_ants
        if all_fail and search.budget.is_late():
            search.failures.raise_first()
        return fitness


def _identity(candidate: Candidate) -> object:
    return candidate.items, repr(candidate.params)


def _padded(results: Iterator[Evaluation], count: int) -> list[Evaluation]:
    return list(islice(chain(results, repeat(SKIPPED)), count))
