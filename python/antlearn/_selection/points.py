"""From the held-out trials to the size curve."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from antlearn._data.samples import stream
from antlearn._data.splits import follows_time
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import METHODS
from antlearn._search.candidate import Candidate
from antlearn._selection.builder import ModelBuilder
from antlearn._selection.size_curve import FoldPoint, Point, SizeCurve
from antlearn._selection.trials import Trial, Trials


class Points:
    """Builds the size curve from the trials. `curve` has no points until `measure` has run."""

    def __init__(self, builder: ModelBuilder, trials: Trials) -> None:
        self._builder, self._trials, self._problem = builder, trials, (problem := trials.problem)
        self._folds = range(len(problem.splits))
        training_rows, are_periods = [t for t, _ in problem.splits], follows_time(problem.splits)
        self.curve = SizeCurve([], trials.rule, math.nan, training_rows, are_periods)
        #: The trials of each number of columns. Groups and costs can give two choices the same.
        self._by_size: dict[int, list[Trial]] = defaultdict(list)
        #: The trial behind each fold's point, by the `id` of the point.
        self._origins: dict[int, Trial] = {}

    def measure(self) -> Candidate:
        """Set `curve`, and give the candidate of its chosen point."""
        trials = self._trials
        for trial in trials.allowed:
            self._by_size[self._problem.items.size(trials.candidate(trial).items)].append(trial)
        points = [self._point(own) for _, own in sorted(self._by_size.items())]
        self.curve = replace(self.curve, points=points)
        is_refitted = self._refit(self.curve.chosen_without_each_fold())
        self.curve = replace(self.curve, is_refitted=is_refitted)
        own = self._by_size[len((chosen := self.curve.chosen())["columns"])]
        if is_refitted:
            chosen["variants"] = self._variants(own)
        if of_all := [each for each in trials.finished if each.choice == trials.everything]:
            self.curve = replace(self.curve, baseline_score=self._comparable_score(of_all))
        if of_kept := [each for each in trials.finished if each.choice == trials.kept]:
            self.curve = replace(self.curve, kept=self._comparable(of_kept))
        return trials.delivered(trials.best(own)[0])

    def _point(self, own: list[Trial]) -> Point:
        trials, metric = self._trials, self._problem.metric
        (best, loss), folds = trials.best(own), self._fold_points(own)
        candidate, held_out = trials.delivered(best), self._record(folds)
        scores = [each for each in held_out.fold_scores(metric) if not math.isnan(each)]
        return Point(
            **trials.option(candidate.items, loss),
            params=dict(self._problem.resolve(candidate).params),
            search_score=best.score,
            folds=folds,
            variants=self._variants(own),
            estimate=[*Estimate.of(held_out, metric), float(np.std(scores or math.nan))],
        )

    def _variants(self, own: list[Trial]) -> dict[str, float]:
        """Return how much higher each variant of the best trial scores than that trial.

        They are differences because a single trial's score does not allow for the choice of it.
        """
        best, _ = self._trials.best(own)
        settings, score = self._trials.variants(best), cache(lambda t: self._comparable_score([t]))
        return {
            name: score(each) - score(best)
            for name, setting in settings.items()
            for each in own
            if (each.choice, each.setting) == (best.choice, setting)
        }

    def _comparable_score(self, own: list[Trial]) -> float:
        folds = self._comparable(own)
        return self._record(folds).score(self._problem.metric) if folds else math.nan

    def _comparable(self, own: list[Trial]) -> list[FoldPoint] | None:
        """Return the folds' points, fitted on as many rows as the estimate's, or else None."""
        folds = self._fold_points(own)
        is_alike = not self.curve.is_refitted or self._refit(dict(enumerate(folds)))
        return folds if is_alike else None

    def _fold_points(self, own: list[Trial]) -> list[FoldPoint]:
        """Give each fold the trial that the others choose, since that choice is a search too."""
        more = self._problem.folds.log2_more_rows() + self._problem.policy.final_fit_gain
        found = []
        for fold in self._folds:
            best, loss = self._trials.best(own, without=fold)
            option, result = self._trials.option(best.subsets[fold], loss), best.results[fold]
            [said] = result.predictions or ()
            point = FoldPoint(**option, score=result.score, predictions=said, log2_more_rows=more)
            self._origins[id(point)] = best
            found.append(point)
        return found

    def _record(self, folds: list[FoldPoint]) -> HeldOut:
        """Return the folds' held-out predictions, adjusted if that may change their score."""
        held_out = self.curve.held_out(folds, self._problem.target)
        policy, metric = self._problem.policy, self._problem.metric
        is_moved = policy.calibrates_scores or metric.method(METHODS) == "predict_proba"
        return self._builder.adjust(held_out)[0] if is_moved else held_out

    def _refit(self, points: Mapping[int, FoldPoint]) -> bool:
        """After a search on a sample, fit the folds' models again on more rows, if there is time.

        Update `points` in place, and return whether that was done. The delivered model learns from
        all rows, and may be far better than those of the sample.
        """
        problem, seed = self._problem, stream(self._builder.seed, "more rows")
        if not problem.policy.refits_on_more_rows:
            return False
        if not (rows := problem.folds.more_training_rows(seed)):
            return False
        results = [
            self._trials.score_again(self._origins[id(point)], fold, rows[fold])
            for fold, point in points.items()
        ]
        if not all(math.isfinite(each.score) for each in results):
            return False
        for point, result in zip(points.values(), results, strict=True):
            [point["predictions"]] = result.predictions or ()
            point["score"] = result.score
            point["log2_more_rows"] = (
                problem.folds.log2_more_rows(rows) + problem.policy.final_fit_gain
            )
        return True
