"""Rows that a model never saw, with what it predicted.

Estimates, intervals, thresholds, plots and reports read only this record.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from antlearn._data.splits import period_weights
from antlearn._data.target import Target, check_target
from antlearn._data.task import Task
from antlearn._prediction.folds import FoldPredictions, concatenated
from antlearn._scoring.metric import Metric, resolve_scoring
from antlearn._types import Array, Estimator, Floats, Table


@dataclass(frozen=True)
class HeldOut:
    target: Target
    #: The predictions of each fold, whose rows are positions in `target`.
    folds: list[FoldPredictions]
    #: Each fold's score as the search measured it, for a scorer that needs the model itself.
    scores: list[float]
    #: Whether the folds follow one another in time.
    are_periods: bool = False
    #: The class that metrics of one class are about, if there is one.
    pos_label: Any = None
    #: If only a sample was scored: the log2 of how many times more rows the final model has.
    log2_more_rows: float = 0.0

    @classmethod
    def of_new_rows(
        cls,
        model: Estimator,
        known: Task,
        pos_label: Any,
        X: Table,
        y: Any,
        groups: Array | None = None,
    ) -> Self:
        """Predict new rows with a model of the `known` task. y may hold classes that it lacks."""
        y = known.as_read_by(model, y)
        target = check_target(X.shape[0], y, type(known), groups=groups, for_training=False)
        target = replace(target, task=known.widened(target.y))
        methods = known.methods_of(model)
        # Probabilities rank the rows too, and a user who sets a threshold sets it on them.
        methods = [m for m in methods if m != "decision_function" or "predict_proba" not in methods]
        outputs = {name: target.task.output_of(model, name, X) for name in methods}
        fold = FoldPredictions(np.arange(len(target.y)), known.classes, outputs)
        return cls(target, [fold], [math.nan], pos_label=pos_label)

    def to_keep(self, pos_label: Any) -> Self:
        """Return a copy for a fitted model to keep, with its own y and with groups as numbers."""
        target, units = self.target, self.target.units
        groups = None if units is None else np.unique(units, return_inverse=True)[1]
        own = Target(target.y.copy(), target.task, groups, target.weights)
        return replace(self, target=own, pos_label=pos_label)

    def metric(self, scoring: Any) -> Metric:
        resolved = resolve_scoring(scoring, self.pos_label, self.target, prefer_sklearn=False)
        return Metric(resolved, self.target)

    def score(self, metric: Metric) -> float:
        """Return the score of all rows pooled where that is sound, or else the mean over folds.

        F1 and R^2 of a small fold are biased. But scored as one, periods would credit a model with
        the drift between them, and a scorer of the user's own may be a sum.
        """
        if not self.is_by_fold(metric) and (pooled := self.pooled(metric)):
            return metric.score(pooled)
        return self._mean(self.fold_scores(metric))

    def is_by_fold(self, metric: Metric) -> bool:
        return not metric.named or metric.named.is_by_fold or self.are_periods

    def as_one_fold(self) -> Self:
        """Return the rows as if one model had predicted them, each from its first fold."""
        first = self.folds[0]
        is_alike = all(np.array_equal(f.classes, first.classes) for f in self.folds)  # type: ignore[arg-type]
        joined = concatenated(self.folds, first.outputs if is_alike else ["predict"])
        if not is_alike and self.probabilities is not None:
            said = self.probabilities[self.rows.searchsorted(joined.rows)]
            joined = FoldPredictions(
                joined.rows, self.target.task.classes, joined.outputs | {"predict_proba": said}
            )
        fold = joined.take(np.unique(joined.rows, return_index=True)[1])
        return replace(self, folds=[fold], scores=[math.nan], are_periods=False)

    def fold_scores(self, metric: Metric) -> Floats:
        """Return each fold's score, or NaN if it is uninformative or lacks the output to score."""

        def score(fold: FoldPredictions, measured: float) -> float:
            if not metric.tells_apart(fold.rows):
                return math.nan
            if metric.needs_model:
                return measured
            return metric.score(fold) if metric.method(fold.outputs) else math.nan

        return np.array([score(*pair) for pair in zip(self.folds, self.scores, strict=True)])

    def trivial(self, metric: Metric) -> float:
        """Return the score of always predicting these rows' commonest class, or their mean."""
        if self.are_periods:
            scores = np.array([metric.trivial_on(fold.rows) for fold in self.folds])
            return self._mean(np.where(np.isnan(self.fold_scores(metric)), np.nan, scores))
        return metric.trivial_on(self.rows)

    def pooled(self, metric: Metric) -> FoldPredictions | None:
        """Join all folds' output for a metric into one fold, or return None if that is unsound."""
        first, *others = self.folds
        if metric.needs_model or (method := metric.method(first.outputs)) is None:
            return None
        known = np.asarray(first.classes)
        if method != "predict" and not all(
            np.array_equal(np.asarray(f.classes), known) for f in others
        ):
            return None
        return concatenated(self.folds, [method])

    @property
    def fold_weights(self) -> Floats:
        """How much each fold counts in a mean over the folds."""
        weights = np.array([self.target.weights_or_ones(fold.rows).sum() for fold in self.folds])
        return weights * period_weights(len(weights)) if self.are_periods else weights

    def _mean(self, scores: Floats) -> float:
        known, weights = ~np.isnan(scores), self.fold_weights
        return float(np.average(scores[known], weights=weights[known])) if known.any() else math.nan

    @cached_property
    def rows(self) -> Array:
        """The rows that any fold held out, ascending. `truth` and the like follow this order."""
        return np.unique(np.concatenate([fold.rows for fold in self.folds]))

    @property
    def truth(self) -> Array:
        return self.target.y[self.rows]

    @property
    def predicted(self) -> Array:
        rows, _, outputs, _ = concatenated(self.folds, ["predict"])
        return outputs["predict"][np.unique(rows, return_index=True)[1]]

    @property
    def weights(self) -> Floats:
        """The weights of `rows`, scaled to a mean of 1 so that their sums read as row counts."""
        weights = self.target.weights_or_ones(self.rows)
        return np.asarray(weights / weights.mean())

    @cached_property
    def probabilities(self) -> Floats | None:
        """The probabilities of `rows`, with a column for each class of `target`, or None."""
        found = self.target.task.by_row(self.folds, len(self.target.y))[1]
        return None if found is None else found[self.rows]

    @property
    def positive(self) -> int | None:
        return self.target.task.positive(self.pos_label)
