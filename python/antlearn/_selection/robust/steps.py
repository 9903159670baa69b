"""The steps of a robust fit."""

import math

import numpy as np

from antlearn._colony.candidate import Candidate
from antlearn._data.seeds import stream
from antlearn._data.splits import inner_splits
from antlearn._evaluation.workers import count_threads
from antlearn._search.context import ALL_ROWS
from antlearn._search.loop import run_search
from antlearn._search.recorder import SKIPPED, Recorder
from antlearn._search.search import Search
from antlearn._selection.problem import Problem, Selection
from antlearn._selection.robust import constants
from antlearn._selection.robust.cross_validated_search import CrossValidatedSearch
from antlearn._selection.robust.estimates import measure_curve
from antlearn._selection.robust.evidence_search import EvidenceSearch
from antlearn._selection.robust.fold_search import FoldSearch
from antlearn._selection.robust.held_out import HeldOutSelection
from antlearn._selection.robust.loss import Loss
from antlearn._selection.robust.sizes import offered_sizes
from antlearn._selection.size_curve import SizeCurve


def select(problem: Problem, search: Search) -> Selection:
    if search.checkpoint:
        search.checkpoint.warn_if_not_of(constants.METHOD)
    loss = Loss.of(problem)
    whole, *folds = searches = _search(problem, search, loss)
    importances = np.mean([each.preference() for each in searches], axis=0)
    held_out = HeldOutSelection(problem, search, loss, folds)
    with search.budget.up_to(constants.HELD_OUT_TIME):
        held_out.score_offers()
    if held_out.trials:
        curve, chosen = measure_curve(problem, held_out, whole.offers())
        context = problem.context(problem.splits, stage="final", method=constants.METHOD)
        [final] = Recorder(search, context).evaluate_in_full([chosen])
        if curve.chosen and not final.error:
            score = curve.chosen["search_score"] if final is SKIPPED else final.score
            return Selection(problem.resolve(chosen), score, importances, curve)
    best, score = _best_ant(search, searches)
    return Selection(problem.resolve(best), score, importances, SizeCurve([], None, math.nan))


def _search(problem: Problem, search: Search, loss: Loss) -> list[FoldSearch]:
    """Run a colony on all rows, which comes first in the result, and one for each fold."""
    by_evidence = problem.suits_evidence and not loss.metric.needs_model
    kind = EvidenceSearch if by_evidence else CrossValidatedSearch
    settings = search.settings
    nested = inner_splits(problem.splits, problem.target, stream(settings.seed, "inner folds"))
    whole = kind(problem, search, loss, problem.splits, ALL_ROWS)
    whole.advisers = [kind(problem, search, loss, own, fold) for fold, own in enumerate(nested)]
    searches = [whole, *whole.advisers]
    if problem.is_slow:
        n_trials = constants.TRIALS_A_SIZE * len(offered_sizes(problem))
        search.forecast.expect(len(searches) * (2 * settings.n_ants * settings.max_iter + n_trials))
    n_threads = count_threads(settings.n_jobs) if by_evidence else 1
    with search.budget.up_to(constants.ANT_TIME):
        run_search(search, [each.recorded for each in searches], n_threads)
    return searches


def _best_ant(search: Search, searches: list[FoldSearch]) -> tuple[Candidate, float]:
    """The last resort, when nothing was scored on every fold."""
    entries = filter(None, (each.recorded.best_entry(search) for each in searches))
    entry = next(entries, None) or search.failures.raise_first()
    return entry.candidate, entry.score
