"""The record of every evaluation of a fit."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import FitFailedWarning

from antlearn._candidate import Candidate, Evaluation
from antlearn._colony import Colony, FeatureColony
from antlearn._types import Array, Floats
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
        self._trails: list[tuple[Array, dict[str, Floats]]] = []
        self._levels: dict[str, list[Any]] = {}
        #: The fittest entry of each site that has scored any.
        self.leaders: dict[Site, Entry] = {}

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        leader = self.leaders.get(entry.site)
        if math.isfinite(entry.fitness) and (leader is None or entry.merit > leader.merit):
            self.leaders[entry.site] = entry

    def is_hopeless(self, n_tries: int) -> bool:
        return not self.leaders and len(self.entries) >= n_tries

    def add_trails(self, site: Site, colony: Colony) -> None:
        """Keep the trails after an iteration, of the colony that sees all rows."""
        if site.fold == -1:
            levels = colony.param_trails if isinstance(colony, FeatureColony) else {}
            self._trails.append((colony.trails.astype(np.float32), levels))
            self._levels = colony._space.levels

    def trails(self) -> dict[str, Any]:
        items, levels = zip(*self._trails, strict=True)
        return {
            "items": np.array(items),
            "params": {name: np.array([each[name] for each in levels]) for name in levels[0]},
            "levels": {name: self._levels[name] for name in levels[0]},
        }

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


class RecordedError(Exception):
    """A failure that a checkpoint remembers by its description."""


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, RecordedError) else f"{type(error).__name__}: {error}"
