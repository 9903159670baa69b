"""The record of every evaluation of a fit."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import FitFailedWarning

from antlearn._candidate import Candidate, Evaluation
from antlearn.evaluators._base import BaseEvaluator


@dataclass(frozen=True)
class Site:
    """Where candidates are scored: an evaluator, under a name that is unique in the fit."""

    evaluator: BaseEvaluator = field(compare=False)
    stage: str = "search"
    #: The fold whose test rows are held out, or -1 if the site has all rows.
    fold: int = -1
    #: What a colony is told in place of the score.
    judge: Callable[[Candidate, Evaluation], float] | None = field(default=None, compare=False)


class Entry(NamedTuple):
    site: Site
    iteration: int
    candidate: Candidate
    evaluation: Evaluation
    #: What the site's judge made of the evaluation, or else the score.
    fitness: float

    @property
    def merit(self) -> tuple[float, int]:
        return self.fitness, -len(self.candidate.items)


class History:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        #: The fittest entry of each site that has scored any.
        self.leaders: dict[Site, Entry] = {}

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        leader = self.leaders.get(entry.site)
        if math.isfinite(entry.fitness) and (leader is None or entry.merit > leader.merit):
            self.leaders[entry.site] = entry

    def columns(self, failed_score: float) -> dict[str, Any]:
        """One row for each evaluation, in the user's terms."""
        shown = [each.site.evaluator._resolve(each.candidate) for each in self.entries]
        results = [each.evaluation for each in self.entries]
        return {
            "stage": [each.site.stage for each in self.entries],
            "fold": np.array([each.site.fold for each in self.entries]),
            "iteration": np.array([each.iteration for each in self.entries]),
            "items": [candidate.items for candidate in shown],
            "n_items": np.array([len(candidate.items) for candidate in shown]),
            "params": [dict(candidate.params) for candidate in shown],
            "score": np.array([failed_score if each.error else each.score for each in results]),
            "fitness": np.array([each.fitness for each in self.entries]),
            "error": [each.error and describe(each.error) for each in results],
        }

    def errors(self) -> list[Exception]:
        return [error for each in self.entries if (error := each.evaluation.error)]

    def warn_of_failures(self) -> None:
        if errors := self.errors():
            warnings.warn(
                f"{len(errors)} of {len(self.entries)} candidates failed and were ranked last: "
                f"see history_['error']. The first was {describe(errors[0])}",
                FitFailedWarning,
                stacklevel=2,
            )


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
