"""From the held-out trials to the size curve."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from antlearn._colony.candidate import Candidate
from antlearn._evaluation.metrics import METHODS
from antlearn._search.estimate import Estimate
from antlearn._selection.problem import Problem
from antlearn._selection.robust.trials import Trial, Trials
from antlearn._selection.size_curve import FoldPoint, Point, SizeCurve
from antlearn._splitting.splits import follows_time


def empty_curve(problem: Problem, trials: Trials) -> SizeCurve:
    training_rows = [train for train, _ in problem.splits]
    return SizeCurve([], trials.rule, math.nan, training_rows, follows_time(problem.splits))


def measure_curve(problem: Problem, trials: Trials) -> tuple[SizeCurve, Candidate]:
    """The curve, and the candidate of its chosen point."""
    curve, metric = empty_curve(problem, trials), problem.metric

    def fold_point(own: list[Trial], fold: int) -> FoldPoint:
        # Choosing among trials is a search too, so each fold is scored on what the others choose.
        best, loss = trials.best(own, without=fold)
        result, option = best.results[fold], trials.option(best.subsets[fold], loss)
        [predictions] = result.predictions or ()
        return FoldPoint(**option, score=result.score, predictions=predictions._asdict())

    def point(own: list[Trial]) -> tuple[Point, Candidate]:
        (best, loss), folds = trials.best(own), range(len(problem.splits))
        fold_points, candidate = [fold_point(own, fold) for fold in folds], trials.candidate(best)
        held_out = curve.held_out(fold_points, problem.target)
        if metric.method(METHODS) == "predict_proba":
            held_out, _ = problem.family.calibrated(held_out)
        scores = [each for each in held_out.fold_scores(metric) if not math.isnan(each)]
        return Point(
            **trials.option(candidate.items, loss),
            params=dict(problem.resolve(candidate).params),
            search_score=best.score,
            folds=fold_points,
            estimate=[*Estimate.of(held_out, metric), float(np.std(scores or math.nan))],
        ), candidate

    by_size = defaultdict(list)
    for trial in trials.allowed:
        # Groups and costs can give two offers one number of columns.
        by_size[problem.items.size(trials.candidate(trial).items)].append(trial)
    found = [point(by_size[size]) for size in sorted(by_size)]
    curve = replace(curve, points=[each for each, _ in found])
    if of_all := [each for each in trials.finished if each.offer == trials.everything]:
        curve = replace(curve, baseline_score=point(of_all)[0]["estimate"][0])
    chosen = curve.chosen()
    return curve, next(candidate for each, candidate in found if each is chosen)
