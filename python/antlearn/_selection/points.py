"""From the held-out trials to the size curve."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np

from antlearn._data.splits import follows_time
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import METHODS, Metric
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._selection.builder import ModelBuilder
from antlearn._selection.size_curve import FoldPoint, Point, SizeCurve
from antlearn._selection.trials import Trial, Trials


class Points:
    """Builds the size curve from the trials. `curve` has no points until `measure` has run."""

    def __init__(self, builder: ModelBuilder, trials: Trials) -> None:
        self._builder, self._trials, self._problem = builder, trials, (problem := trials.problem)
        self._folds = range(len(problem.splits))
        training_rows, are_periods = [t for t, _ in problem.splits], follows_time(problem.splits)
        n_screened = None if problem.items.searched is None else problem.items.n_usable
        self.curve = SizeCurve(
            [], trials.rule, math.nan, training_rows, are_periods, n_screened=n_screened
        )
        #: The metric that a report leads with, if it is not that of the search.
        self._leading: Metric | None = None
        name = problem.target.task.scorer_for_rare(builder.target.y)
        if name and builder.options.scoring is None:
            self._leading = HeldOut(
                problem.target, [], [], pos_label=builder.options.pos_label
            ).metric(name)
        #: The trials of each number of columns. Groups and costs can give two choices the same.
        self._by_size: dict[int, list[Trial]] = defaultdict(list)

    def measure(self) -> Candidate:
        """Set `curve`, and return the candidate of its chosen point."""
        trials = self._trials
        for trial in trials.allowed:
            self._by_size[self._problem.items.size(trials.candidate(trial).items)].append(trial)
        behind = [own for _, own in sorted(self._by_size.items())] + trials.of_budgets
        points, count = list(map(self._point, behind)), len(self._by_size)
        self.curve = replace(self.curve, points=points[:count], of_budgets=points[count:])
        if of_all := [each for each in trials.finished if each.choice == trials.everything]:
            self.curve = replace(
                self.curve, baseline_score=self._score(of_all, self._problem.metric)
            )
            if self._leading:
                self.curve = replace(
                    self.curve, leading_baseline=self._score(of_all, self._leading)
                )
        if of_kept := [each for each in trials.finished if each.choice == trials.kept]:
            self.curve = replace(self.curve, kept=self._fold_points(of_kept))
        chosen = self.curve.chosen()
        best, _ = trials.best(
            next(own for own, p in zip(behind, points, strict=True) if p is chosen)
        )
        candidate = trials.delivered(best)
        if tried := trials.in_every_fold(best, candidate.items):
            self._let_the_lower_figure_stand(tried)
        return candidate

    def _let_the_lower_figure_stand(self, tried: Trial) -> None:
        """Score the delivered columns themselves, if they do worse than the estimate claims.

        Every fold's rows helped to choose them, which flatters them. So if they still do worse, the
        folds' own columns say too much for them.
        """
        claimed = self.curve.chosen_without_each_fold()
        own, loss = self._fold_points([tried]), self._trials.loss
        if not claimed:
            return
        results = [Evaluation(f["score"], predictions=[f["predictions"]]) for f in claimed.values()]
        terms = np.mean([loss.terms(each) for each in results], axis=0)
        if loss(tried.terms[list(claimed)].mean(axis=0)) > loss(terms):
            metric, folds = self._problem.metric, list(claimed.values())
            if self._record(own).score(metric) < self._record(folds).score(metric):
                self.curve = replace(self.curve, lower=own)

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
            variants=self._variants(own, metric),
            leading_variants=self._variants(own, self._leading) if self._leading else {},
            estimate=[*Estimate.of(held_out, metric), float(np.std(scores or math.nan))],
        )

    def _variants(self, own: list[Trial], metric: Metric) -> dict[str, float]:
        """Return how much higher each variant of the best trial scores than that trial.

        They are differences because a single trial's score does not allow for the choice of it.
        """
        trials, score = self._trials, cache(lambda trial: self._score([trial], metric))
        best, _ = trials.best(own)
        tried = {each.setting: each for each in own if each.choice == best.choice}
        # The best may be a variant itself, of a trial with further ones. The last of a name stands.
        parents = [*sorted(tried.values(), key=trials.loss_of, reverse=True), best]
        found = {
            name: tried[setting]
            for parent in parents
            for name, setting in trials.variants(parent).items()
            if setting in tried
        }
        return {name: score(each) - score(best) for name, each in found.items()}

    def _score(self, own: list[Trial], metric: Metric) -> float:
        return self._record(self._fold_points(own)).score(metric)

    def _fold_points(self, own: list[Trial]) -> list[FoldPoint]:
        """Give each fold the trial that the others choose, since that choice is a search too."""
        trials, found = self._trials, []
        for fold in self._folds:
            best, loss = trials.best(own, without=fold)
            result, candidate = best.results[fold], trials.candidate(best, fold)
            [said] = result.predictions or ()
            params = dict(self._problem.resolve(candidate).params)
            option = trials.option(candidate.items, loss)
            found.append(FoldPoint(**option, params=params, score=result.score, predictions=said))
        return found

    def _record(self, folds: list[FoldPoint]) -> HeldOut:
        """Return the folds' held-out predictions, adjusted if that may change their score."""
        held_out = self.curve.held_out(folds, self._problem.target)
        policy, metric = self._problem.policy, self._problem.metric
        is_moved = policy.calibrates_scores or metric.method(METHODS) == "predict_proba"
        return self._builder.adjust(held_out)[0] if is_moved else held_out
