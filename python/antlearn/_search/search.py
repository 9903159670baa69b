"""The parts that every step of one fit shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from antlearn._data.target import Target
from antlearn._search.budget import TimeBudget
from antlearn._search.checkpoint import Checkpoint
from antlearn._search.failure_option import Failures
from antlearn._search.fingerprint import fingerprint
from antlearn._search.forecast import Forecast
from antlearn._search.history import History
from antlearn._search.process import one_thread
from antlearn._search.settings import Settings
from antlearn._search.space import Space
from antlearn._types import Estimator, Split, Table


@dataclass(frozen=True)
class Search:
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
            self.checkpoint.claim(self.settings.seed, digests, space)

    def save(self) -> None:
        if self.checkpoint:
            self.checkpoint.save()

    def report(self, model: Estimator, space: Space) -> None:
        """Set the attributes that every estimator has, and warn of failed candidates."""
        history = self.history
        model.history_ = history.columns(self.failures.shown_score)
        model.trails_ = history.trails(space)
        model.n_evaluations_ = len(history)
        model.n_iter_ = history.iteration
        model.stop_reason_ = "max_time" if self.budget.ran_out else history.stop_reason
        self.failures.warn()


@contextmanager
def searching(settings: Settings) -> Iterator[Search]:
    """Start the clock and read the checkpoint. It is saved however the block ends."""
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
