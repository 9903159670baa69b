"""Cross-fitted colonies: ants propose, and rows that they never saw decide.

The best of many ants is partly lucky, so its own score cannot say whether to trust it. Each fold
therefore gets a scout that is blind to the fold's test rows. A recipe turns what a scout learned
into a model: its best ant, say, or the first 12 of its ranking at C=4. The test rows choose among
the recipes, and the winner is applied to a scout that saw all rows.
"""

import math
from typing import Any

import numpy as np

from antlearn._candidate import Candidate, Evaluation
from antlearn._data.splits import inner_splits
from antlearn._search.driver import SKIPPED, Search
from antlearn._search.history import Site
from antlearn._selection.fitness import Fitness
from antlearn._selection.problem import Estimate, Problem, Selection
from antlearn._selection.recipes import Jury, Trial
from antlearn._selection.scouts import Proposal, Scout
from antlearn._types import Floats

#: The shares of `max_time` by which the ants, and then the trial of recipes, must end.
_ANT_TIME, _TRIAL_TIME = 0.6, 0.9
#: A recipe should do better on the rows that made it. This many times its held-out loss is no luck.
_LETDOWN = 1.1


def select(problem: Problem, search: Search) -> Selection:
    fitness = Fitness.of(problem)
    *proposals, whole = _scout(problem, search, fitness)
    importances = np.mean([each.preference for each in [*proposals, whole]], axis=0)
    jury = Jury(problem, search, fitness, proposals)
    with search.within(_TRIAL_TIME):
        jury.hear()
    if not jury.trials:
        return _best_ant(search, importances)

    winner = jury.verdict()
    best, final = _apply(problem, search, fitness, winner, whole)
    if final.error:
        return _best_ant(search, importances)
    best_score = float(np.mean(winner.scores)) if final is SKIPPED else final.score

    # Choosing the winner is a search too, so each fold is scored on what the others would choose.
    scores = [jury.verdict(without=fold).scores[fold] for fold in range(len(proposals))]
    counts = np.bincount(np.concatenate(winner.items), minlength=len(problem.items))
    estimate = Estimate(float(np.mean(scores)), counts / len(proposals), _curve(jury))
    return Selection(best, best_score, importances, estimate)


def _scout(problem: Problem, search: Search, fitness: Fitness) -> list[Proposal]:
    """Run a scout for each fold, and last one on all rows."""
    scouts = [
        Scout(problem, search, fitness, splits, fold)
        for fold, splits in enumerate(
            inner_splits(problem.splits, problem.target, search.settings.seed)
        )
    ]
    whole = Scout(problem, search, fitness, problem.splits, -1)
    with search.within(_ANT_TIME):
        search.walk(
            {scout.site: scout.colony for scout in [whole, *scouts]},
            prepare={scout.site: scout.look_around for scout in [whole, *scouts]},
        )
    proposals = [Proposal.of(scout.preference(), search, scout.site) for scout in scouts]
    # The scout on all rows may learn from the others, since no row is held out from it.
    with search.within(_TRIAL_TIME):
        search.evaluate(whole.site, [each.ant for each in proposals if each.ant])
    return [*proposals, Proposal.of(whole.preference(), search, whole.site)]


def _apply(
    problem: Problem, search: Search, fitness: Fitness, winner: Trial, whole: Proposal
) -> tuple[Candidate, Evaluation]:
    """What the winning recipe makes of the scout on all rows, and its score."""
    recipe = winner.recipe
    site = Site(problem.evaluator(problem.splits, weigh=False, grade=fitness.smooth), "final")
    own = recipe.candidate(problem, whole, recipe.subset.items(problem, whole))
    [result] = search.evaluate(site, [own])
    if not fitness.loss([result]) > _LETDOWN * max(fitness.loss(winner.results), 0):
        return own, result
    # The same cut can fall badly here, and keep two twins without their partner. The folds'
    # subsets, which won the trial, then compete with it.
    others = [Candidate(items, own.params) for items in sorted({*winner.items} - {own.items})]
    pairs = [(own, result), *zip(others, search.evaluate(site, others), strict=True)]
    # A NaN is never the less, so a failure cannot win.
    return min(pairs, key=lambda pair: fitness.loss([pair[1]]))


def _curve(jury: Jury) -> dict[str, Any]:
    """The held-out score of the best recipe at each size."""
    best: dict[int, Trial] = {}
    for _, trial in jury.standings():
        best.setdefault(round(trial.size), trial)
    sizes = sorted(best)
    scores = np.array([best[size].scores for size in sizes])
    return {"n_features": np.array(sizes), "score": scores.mean(axis=1), "std": scores.std(axis=1)}


def _best_ant(search: Search, importances: Floats) -> Selection:
    """The last resort, when no recipe was scored in full. The scout on all rows comes first."""
    entry = next(iter(search.history.leaders.values()), None) or search.fail()
    curve = {"n_features": np.zeros(0, dtype=int), "score": np.zeros(0), "std": np.zeros(0)}
    unknown = Estimate(math.nan, np.full(len(importances), math.nan), curve)
    return Selection(entry.candidate, entry.evaluation.score, importances, unknown)
