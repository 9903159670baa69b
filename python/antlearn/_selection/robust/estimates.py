"""From the held-out trials to the size curve."""

import math
from functools import partial

import numpy as np

from antlearn._colony.candidate import Candidate
from antlearn._evaluation.metrics import METHODS
from antlearn._search.cross_fitting import CrossFitted, calibrated, cross_fit
from antlearn._search.estimate import Estimate
from antlearn._search.interval import overall_score
from antlearn._selection.problem import Problem
from antlearn._selection.robust.fold_search import Offers
from antlearn._selection.robust.held_out import HeldOutSelection
from antlearn._selection.robust.loss import mean_score
from antlearn._selection.robust.trials import Trial
from antlearn._selection.size_curve import Point, SizeCurve


def measure_curve(
    problem: Problem, held_out: HeldOutSelection, offers: Offers
) -> tuple[SizeCurve, Candidate]:
    """The curve of the subsets in `offers`, and the candidate of its chosen point."""
    loss = held_out.loss

    def estimate(trials: list[Trial]) -> CrossFitted[Trial]:
        # Choosing among trials is a search too, so each fold is scored on what the others choose.
        choose = partial(held_out.best, trials)
        fitted = cross_fit(len(problem.splits), choose, lambda trial, fold: trial.results[fold])
        if problem.calibrator and loss.metric.method(METHODS) == "predict_proba":
            return calibrated(fitted, problem.calibrator, loss.metric)
        return fitted

    def candidate(trial: Trial) -> Candidate:
        source, size = trial.offer
        return Candidate(offers[source][size], problem.space.values(trial.setting))

    def point(trial: Trial, fitted: CrossFitted[Trial]) -> Point:
        model, items = problem.resolve(candidate(trial)), problem.items
        score, low, high = Estimate.of(fitted.evaluations, loss.metric, problem.target)
        return Point(
            columns=np.array(model.items),
            params=dict(model.params),
            cost=float(items.column_costs[list(model.items)].sum()),
            score=score,
            std=float(np.std([each.score for each in fitted.evaluations])),
            low=low,
            high=high,
            search_score=mean_score(trial.results),
            loss=loss(trial.results) + held_out.size_price(len(model.items), under_bound=True),
            fold_columns=[np.array(items.partition.columns(each)) for each in trial.subsets],
            folds=[f._asdict() for each in fitted.evaluations for f in each.predictions or ()],
        )

    trials = held_out.trials
    winner = held_out.best(trials)
    # Only this point was also chosen among the sizes, so only its score must allow for that.
    chosen = point(winner, estimate(trials))
    points = {len(chosen["columns"]): chosen}
    for size, trial in held_out.best_of_each_size().items():
        # Groups and costs can give two sizes one number of columns. The better comes first.
        n_columns = problem.items.size(candidate(trial).items)
        if n_columns not in points:
            points[n_columns] = point(trial, estimate([t for t in trials if t.offer.size == size]))
    baseline = math.nan
    if held_out.baseline:
        baseline = overall_score(estimate(held_out.baseline).evaluations, loss.metric)
    if everything := points.get(sum(problem.items.widths)):
        baseline = everything["score"]
    curve = SizeCurve([points[size] for size in sorted(points)], chosen, baseline)
    return curve, candidate(winner)
