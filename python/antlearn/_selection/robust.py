"""Cross-fitted colonies: ants propose, and rows that they never saw decide.

The best of many ants is partly lucky, so its own score cannot say whether to trust it. Each fold
therefore gets a colony that is blind to the fold's test rows. A rule turns what a colony learned
into a model: its best ant, say, or the first 12 of its ranking at C=4. The test rows choose among
the rules, and the winner is applied to a colony that saw all rows.
"""

import math
from typing import Any

import numpy as np

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._data.splits import inner_splits
from antlearn._data.types import Floats
from antlearn._search.context import ALL_ROWS
from antlearn._search.cross_fitting import cross_fit
from antlearn._search.loop import run_search
from antlearn._search.recorder import SKIPPED, Recorder
from antlearn._search.search import Search
from antlearn._selection.fitness import Fitness
from antlearn._selection.fold_search import FoldSearch, Proposal
from antlearn._selection.held_out import HeldOutSelection, Trial
from antlearn._selection.problem import Estimate, Problem, Selection

#: The shares of `max_time` by which the ants, and then the trial of rules, must end.
_ANT_TIME, _TRIAL_TIME = 0.6, 0.9
#: A rule should do better on the rows that made it. This many times its held-out loss is no luck.
_LETDOWN = 1.1


def select(problem: Problem, search: Search) -> Selection:
    fitness = Fitness.of(problem)
    searches = _search_folds(problem, search, fitness)
    whole, *proposals = map(Proposal.of, searches)
    importances = np.mean([each.preference for each in [*proposals, whole]], axis=0)
    held_out = HeldOutSelection(problem, search, fitness, proposals)
    with search.budget.up_to(_TRIAL_TIME):
        held_out.score_rules()
    if not held_out.trials:
        return _best_ant(search, searches, importances)

    winner = held_out.best_rule()
    best, final = _apply(problem, search, fitness, winner, whole)
    if final.error:
        return _best_ant(search, searches, importances)
    best_score = float(np.mean(winner.scores)) if final is SKIPPED else final.score

    # Choosing the winner is a search too, so each fold is scored on what the others would choose.
    fitted = cross_fit(len(proposals), held_out.best_rule, lambda trial, fold: trial.results[fold])
    counts = np.bincount(np.concatenate(winner.items), minlength=len(problem.items))
    estimate = Estimate(fitted.score, counts / len(proposals), _curve(held_out))
    return Selection(best, best_score, importances, estimate)


def _search_folds(problem: Problem, search: Search, fitness: Fitness) -> list[FoldSearch]:
    """Run a colony on all rows, which comes first in the result, and one for each fold."""
    nested = inner_splits(problem.splits, problem.target, search.settings.seed)
    folds = [FoldSearch(problem, search, fitness, each, fold) for fold, each in enumerate(nested)]
    whole = FoldSearch(problem, search, fitness, problem.splits, ALL_ROWS)
    with search.budget.up_to(_ANT_TIME):
        run_search(search, [each.recorded for each in [whole, *folds]])
    # The colony on all rows may learn from the others, since no row is held out from it.
    ants = [each.colony.best for each in folds if each.colony.best]
    with search.budget.up_to(_TRIAL_TIME):
        whole.colony.record(ants, whole.recorded.recorder.evaluate(ants))
    return [whole, *folds]


def _apply(
    problem: Problem, search: Search, fitness: Fitness, winner: Trial, whole: Proposal
) -> tuple[Candidate, Evaluation]:
    """What the winning rule makes of the colony on all rows, and its score."""
    rule = winner.rule
    final = Recorder(search, problem.context(problem.splits, margins=fitness.smooth, stage="final"))
    own = rule.candidate(problem, whole, rule.subset.items(problem, whole))
    [result] = final.evaluate_in_full([own])
    if not fitness.loss([result]) > _LETDOWN * max(fitness.loss(winner.results), 0):
        return own, result
    # The same cut can fall badly here, and keep two twins without their partner. The folds'
    # subsets, which won the trial, then compete with it.
    others = [Candidate(items, own.params) for items in sorted({*winner.items} - {own.items})]
    pairs = [(own, result), *zip(others, final.evaluate_in_full(others), strict=True)]
    # A NaN is never the less, so a failure cannot win.
    return min(pairs, key=lambda pair: fitness.loss([pair[1]]))


def _curve(held_out: HeldOutSelection) -> dict[str, Any]:
    """The held-out score of the best rule at each size."""
    best: dict[int, Trial] = {}
    for _, trial in held_out.ranked():
        best.setdefault(round(trial.size), trial)
    sizes = sorted(best)
    scores = np.array([best[size].scores for size in sizes])
    return {"n_features": np.array(sizes), "score": scores.mean(axis=1), "std": scores.std(axis=1)}


def _best_ant(search: Search, searches: list[FoldSearch], importances: Floats) -> Selection:
    """The last resort, when no rule was scored in full. The colony on all rows comes first."""
    entries = filter(None, (each.recorded.best_entry(search) for each in searches))
    entry = next(entries, None) or search.failures.raise_first()
    curve = {"n_features": np.zeros(0, dtype=int), "score": np.zeros(0), "std": np.zeros(0)}
    unknown = Estimate(math.nan, np.full(len(importances), math.nan), curve)
    return Selection(entry.candidate, entry.score, importances, unknown)
