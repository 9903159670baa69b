"""Running a fit's colonies. The loop is Rust's, and this is what happens between its steps."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from antlearn._search.candidate import ALL_ROWS
from antlearn._search.colonies import Colony, ColonyRun, run_colonies
from antlearn._search.executor import Executor, wait_for
from antlearn._search.history import Entry
from antlearn._search.progress import stage
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._search.settings import Progress


@dataclass(frozen=True)
class RecordedColony:
    """A colony, and the recorder that evaluates its ants."""

    colony: Colony
    recorder: Recorder
    #: Called before each iteration, to tell the ants which items would suit their subsets.
    update_visibility: Callable[[], None] = lambda: None

    def best_entry(self, search: Search) -> Entry | None:
        return search.history.best_of(self.recorder.context, self.colony)


def run_search(search: Search, colonies: Sequence[RecordedColony], n_threads: int = 1) -> None:
    """Give each colony an iteration in turn, until one of the options that stop a search does.

    With several threads, the colonies' ants are built and evaluated side by side, so that the
    Python code of one runs during the native code of another. They are still recorded in turn.
    """
    settings, history, budget = search.settings, search.history, search.budget

    ahead: deque[Future[None]] = deque()

    def work_ahead(each: RecordedColony) -> None:
        if not budget.is_spent():
            each.update_visibility()
            each.recorder.evaluate_ahead(each.colony.ask())

    def prepare(each: RecordedColony) -> None:
        history.iteration = each.colony.iteration + 1
        if n_threads > 1:
            if not ahead:
                ahead.extend(start(work_ahead, c) for c in colonies)
            wait_for(ahead.popleft())
        elif not budget.is_spent():
            each.update_visibility()

    def should_stop() -> bool:
        for each in colonies:
            if each.recorder.context.fold == ALL_ROWS:
                history.add_trails(each.colony)
        progress = _progress(search, colonies)
        bar.set_postfix(best=f"{progress.best_score:.4f}", refresh=False)
        bar.update()
        if settings.callback is not None and settings.callback(progress):
            return True
        return budget.ran_out or (history.iteration < settings.max_iter and budget.is_spent())

    runs = [ColonyRun(each.colony, each.recorder, partial(prepare, each)) for each in colonies]
    with (
        stage("ants", settings.verbose, settings.max_iter) as bar,
        Executor(n_threads).threads() as start,
    ):
        reason = run_colonies(runs, settings.max_iter, settings.n_iter_no_change, should_stop)
    history.stop_reason = "callback" if reason == "requested" else reason


def _progress(search: Search, colonies: Sequence[RecordedColony]) -> Progress:
    scores = [entry.score for each in colonies if (entry := each.best_entry(search))]
    return Progress(
        iteration=search.history.iteration,
        max_iter=search.settings.max_iter,
        best_score=sum(scores) / len(scores) if scores else math.nan,
        n_evaluations=len(search.history),
        elapsed=search.budget.elapsed,
    )
