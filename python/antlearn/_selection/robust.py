"""Robust selection: ants propose subsets, and rows that they never saw choose among them.

The best of many ants is partly lucky, so its own score cannot say whether to trust it. Each fold
therefore gets a colony that is blind to the fold's test rows, and offers a subset of each size.
The test rows choose the size and the model's parameters. The delivered columns are what a colony
on all rows offers at that size.
"""

import numpy as np

from antlearn._data.samples import stream
from antlearn._data.splits import follows_time, inner_splits
from antlearn._search.candidate import ALL_ROWS, Candidate
from antlearn._search.executor import Executor, count_threads
from antlearn._search.loop import run_search
from antlearn._search.progress import stage
from antlearn._search.recorder import SKIPPED, Recorder
from antlearn._search.search import Search
from antlearn._selection import constants
from antlearn._selection.builder import ModelBuilder
from antlearn._selection.fold_search import FoldSearch
from antlearn._selection.loss import Loss
from antlearn._selection.points import Points
from antlearn._selection.problem import Problem, Selection
from antlearn._selection.proposer import FoldData
from antlearn._selection.trials import Trials
from antlearn._types import Split


def select(builder: ModelBuilder, problem: Problem, search: Search) -> Selection:
    """Run the colonies, score their subsets on held-out rows, and choose one."""
    if search.checkpoint:
        search.checkpoint.warn_if_not_of(constants.METHOD)
    held_out = np.unique(np.concatenate([test for _, test in problem.splits]))
    n_rows = len(problem.target.without_copies(held_out))
    loss = Loss(problem.metric, n_rows, problem.class_factors, follows_time(problem.splits))
    whole, *folds = searches = _search(builder, problem, search, loss)
    whole.advisers = folds
    importances = np.mean([each.preference() for each in searches], axis=0)
    trials = Trials(builder, whole, folds)
    if len(folds) == len(problem.splits):
        with (
            search.budget.up_to(constants.HELD_OUT_TIME),
            stage("trying subsets", search.settings.verbose),
        ):
            trials.run()
    if trials.allowed:
        chosen, curve = (points := Points(builder, trials)).measure(), points.curve
        context = problem.context(problem.splits, stage="final", method=constants.METHOD)
        [final] = Recorder(search, context).evaluate_in_full([chosen])
        if not final.error:
            score = curve.chosen()["search_score"] if final is SKIPPED else final.score
            return Selection(problem.resolve(chosen), score, importances, curve)
    best, score = _best_ant(search, searches)
    return Selection(problem.resolve(best), score, importances, Points(builder, trials).curve)


def _search(
    builder: ModelBuilder, problem: Problem, search: Search, loss: Loss
) -> list[FoldSearch]:
    """Run a colony on all rows, which comes first in the result, and one for each fold.

    Folds get none once there is no time left to score them.
    """
    settings = search.settings
    nested = inner_splits(problem.splits, problem.target, stream(settings.seed, "inner folds"))
    n_threads = count_threads(settings.n_jobs)

    def start(splits: list[Split], fold: int) -> FoldSearch | None:
        if fold != ALL_ROWS and search.budget.is_late(constants.HELD_OUT_TIME):
            return None
        return FoldSearch(builder.proposer(FoldData(problem, search, loss, fold, splits)))

    asked = [problem.splits, *nested], [ALL_ROWS, *range(len(nested))]
    with search.budget.up_to(constants.ANT_TIME), stage("ranking columns", settings.verbose):
        executor = Executor(n_threads if problem.policy.folds_on_threads else 1)
        searches = list(filter(None, executor.map_on_threads(start, *asked)))
    if problem.policy.forecasts_time:
        # An ant takes two fits, and about three sources are tried at each size.
        n_sizes = len(problem.policy.sizes)
        search.forecast.expect(
            len(searches) * (2 * settings.n_ants * settings.max_iter + 3 * n_sizes)
        )
    n_threads = n_threads if searches[0].proposer.runs_on_threads else 1
    with search.budget.up_to(constants.ANT_TIME):
        run_search(search, [each.recorded for each in searches], n_threads)
    return searches


def _best_ant(search: Search, searches: list[FoldSearch]) -> tuple[Candidate, float]:
    """Return the best ant of the first colony that has one, for when no trial can be delivered."""
    entries = filter(None, (each.recorded.best_entry(search) for each in searches))
    entry = next(entries, None) or search.failures.raise_first()
    return entry.candidate, entry.score
