"""The parts that every step of one fit shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from antlearn._data.target import Target
from antlearn._search.budget import Forecast, TimeBudget
from antlearn._search.checkpoint import Checkpoint
from antlearn._search.fingerprint import fingerprint
from antlearn._search.history import Failures, History
from antlearn._search.process import one_thread
from antlearn._search.settings import Settings
from antlearn._search.space import Space
from antlearn._types import Estimator, Indices, Split, Table


@dataclass(frozen=True)
class SearchRecord:
    """How a search went, as the fitted attributes of these names. Saving drops the first two."""

    history: dict[str, Any] | None
    trails: dict[str, Any] | None
    n_evaluations: int
    n_iter: int
    stop_reason: str


@dataclass(frozen=True)
class Search:
    """The settings, time budget, checkpoint and history of one fit."""

    settings: Settings
    budget: TimeBudget
    checkpoint: Checkpoint | None
    history: History
    failures: Failures
    forecast: Forecast

    def identify(
        self, model: Estimator, X: Table, target: Target, splits: list[Split], space: Space
    ) -> None:
        """Say what is searched, so that the checkpoint of another search is refused."""
        if self.checkpoint:
            digests = fingerprint(model, X, target, splits, space)
            is_users = "param_space" in model.get_params(deep=False)
            self.checkpoint.claim(self.settings.seed, digests, space, is_users_space=is_users)

    def save(self) -> None:
        if self.checkpoint:
            self.checkpoint.save()

    def record(self, space: Space, owners: Indices | None = None) -> SearchRecord:
        """Return how the search went, and warn of failed candidates.

        With `owners`, which has the item of each column, the trails are given for the columns.
        """
        history, trails = self.history, self.history.trails(space)
        if owners is not None:
            trails["items"] = trails["items"][:, owners]
        self.failures.warn()
        return SearchRecord(
            history.columns(self.failures.shown_score),
            trails,
            len(history),
            history.iteration,
            "max_time" if self.budget.ran_out else history.stop_reason,
        )


@contextmanager
def searching(settings: Settings) -> Iterator[Search]:
    """Start the clock, read the checkpoint and yield a `Search`, which is saved however it ends."""
    checkpoint = None if settings.checkpoint is None else Checkpoint.open(settings.checkpoint)
    if checkpoint and checkpoint.seed is not None and not settings.seeded:
        settings = replace(settings, seed=checkpoint.seed)
    budget = TimeBudget(settings.max_time, replaying=bool(checkpoint and checkpoint.evaluations))
    history = History()
    failures, forecast = Failures(settings.error_score, history), Forecast(settings.max_time)
    search = Search(settings, budget, checkpoint, history, failures, forecast)
    with one_thread():
        try:
            yield search
        finally:
            search.save()
