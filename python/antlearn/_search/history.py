"""The record of a fit: its evaluations, its failures, and the trails of each iteration."""

import math
import warnings
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np
from sklearn.exceptions import FitFailedWarning

from antlearn._search.candidate import Candidate, Evaluation, EvaluationContext
from antlearn._search.colonies import Colony, ParameterColony
from antlearn._search.failures import describe
from antlearn._search.space import Space
from antlearn._types import Array, Floats


class Entry(NamedTuple):
    """One evaluation. It keeps no predictions, which would fill the memory."""

    context: EvaluationContext
    iteration: int
    candidate: Candidate
    score: float
    #: What the colony was told in place of the score.
    fitness: float
    error: Exception | None


class History:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        #: The iteration that is running, counted from 1, or else the last one.
        self.iteration = 0
        #: Why the ants stopped, unless time ran out.
        self.stop_reason = "max_iter"
        self._index: dict[tuple[object, ...], Entry] = {}
        self._n_indexed = 0
        self._trails: list[tuple[Array, dict[str, Floats]]] = []

    def __len__(self) -> int:
        return len(self.entries)

    def add(
        self, context: EvaluationContext, candidate: Candidate, result: Evaluation, fitness: float
    ) -> None:
        entry = Entry(context, self.iteration, candidate, result.score, fitness, result.error)
        self.entries.append(entry)

    def best_of(self, context: EvaluationContext, colony: Colony) -> Entry | None:
        """Return the entry of the colony's best candidate. The colony knows only its fitness."""
        for entry in self.entries[self._n_indexed :]:
            self._index.setdefault((entry.context, entry.candidate.items, entry.fitness), entry)
        self._n_indexed = len(self.entries)
        best = colony.best
        return None if best is None else self._index[context, best.items, colony.best_score]

    def add_trails(self, colony: Colony) -> None:
        levels = colony.param_trails if isinstance(colony, ParameterColony) else {}
        self._trails.append((colony.trails.astype(np.float32), levels))

    def trails(self, space: Space) -> dict[str, Any]:
        """Return the attribute `trails_`: the trails on items and levels after each iteration."""
        items, levels = zip(*self._trails, strict=True)
        # A parameter that the ants were given only one level of has no trails to speak of.
        names = [name for name, each in levels[0].items() if len(each) == len(space.levels[name])]
        return {
            "items": np.array(items),
            "params": {name: np.array([each[name] for each in levels]) for name in names},
            "levels": {name: space.levels[name] for name in names},
        }

    def columns(self, failed_score: float) -> dict[str, Any]:
        """Return the attribute `history_`: a row for each evaluation, in the user's terms."""
        entries = self.entries
        shown = [
            each.context.describe(each.candidate) if each.context.describe else each.candidate
            for each in entries
        ]
        return {
            "stage": [each.context.stage for each in entries],
            "fold": np.array([each.context.fold for each in entries]),
            "iteration": np.array([each.iteration for each in entries]),
            "items": [candidate.items for candidate in shown],
            "n_items": np.array([len(candidate.items) for candidate in shown]),
            "params": [dict(candidate.params) for candidate in shown],
            "score": np.array([failed_score if each.error else each.score for each in entries]),
            "fitness": np.array([each.fitness for each in entries]),
            "error": [each.error and describe(each.error) for each in entries],
        }


class Failures:
    """Applies the option `error_score` to the failed candidates of a history."""

    def __init__(self, error_score: float | Literal["raise"], history: History) -> None:
        self.are_raised = error_score == "raise"
        #: What `history_` shows as the score of a failure.
        self.shown_score = math.nan if error_score == "raise" else error_score
        self._history = history

    def raise_first(self) -> NoReturn:
        """Raise the first error of a search in which no candidate got a score."""
        errors = self._errors()
        errors[0].add_note(f"All {len(errors)} candidates failed. This is the first error.")
        raise errors[0]

    def warn(self) -> None:
        if errors := self._errors():
            warnings.warn(
                f"{len(errors)} of {len(self._history)} candidates failed and were ranked last: "
                f"see history_['error']. The first was {describe(errors[0])}",
                FitFailedWarning,
                stacklevel=2,
            )

    def _errors(self) -> list[Exception]:
        return [entry.error for entry in self._history.entries if entry.error]
