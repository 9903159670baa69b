"""Rows that a model never saw, with what it predicted.

Estimates, intervals, thresholds, plots and reports read only this record.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from antlearn._data.target import Target, check_target
from antlearn._prediction.folds import FoldPredictions
from antlearn._prediction.ranges import Errors
from antlearn._scoring.metric import METHODS, Metric
from antlearn._scoring.named_scorers import resolve_scoring
from antlearn._targets.classification import metrics as formulas
from antlearn._targets.kinds import task_of, task_type
from antlearn._types import Array, Estimator, Floats, Table


@dataclass(frozen=True)
class HeldOut:
    target: Target
    #: Their rows are positions in `target`.
    folds: list[FoldPredictions]
    #: Each fold's score as the search measured it, for a scorer that needs the model itself.
    scores: list[float]
    #: Whether the folds follow one another in time.
    are_periods: bool = False
    #: The class that metrics of one class are about, if there is one.
    pos_label: Any = None
    #: The delivered model learned from 2 to this power times the usual rows, or is as much better.
    doublings: float = 0.0

    @classmethod
    def of_fit(cls, model: Estimator) -> Self | None:
        """The training rows as they were held out, or None if the fit made no estimate."""
        has_folds = (getattr(model, "_held_out_", None) or {}).get("folds")
        return cls.stored_in(model) if has_folds else None

    @classmethod
    def stored_in(cls, model: Estimator) -> Self:
        """What a robust fit kept, which may have no folds."""
        stored = vars(model)["_held_out_"]
        target = Target(
            stored["y"], task_of(model).widened(stored["y"]), stored["groups"], stored["weights"]
        )
        folds = [FoldPredictions(**fold) for fold in stored["folds"]]
        rest = stored["scores"], stored["are_periods"], _pos_label(model), stored["doublings"]
        return cls(target, folds, *rest)

    @classmethod
    def of_new_rows(cls, model: Estimator, X: Table, y: Any, groups: Array | None = None) -> Self:
        """y may have classes that the model never saw, and may lack some that it did."""
        known = task_of(model)
        target = check_target(X.shape[0], y, task_type(model), groups=groups, for_training=False)
        target = replace(target, task=known.widened(target.y))
        methods = [name for name in (*METHODS, "predict_survival") if hasattr(model, name)]
        # Probabilities rank the rows too, and a user who sets a threshold sets it on them.
        methods = [m for m in methods if m != "decision_function" or "predict_proba" not in methods]
        outputs = {name: target.task.output_of(model, name, X) for name in methods}
        fold = FoldPredictions(np.arange(len(target.y)), known.classes, outputs)
        return cls(target, [fold], [math.nan], pos_label=_pos_label(model))

    def as_plain(self) -> dict[str, Any]:
        """What a fitted model keeps as `_held_out_`. It is plain data, so it can be saved."""
        units = self.target.units
        return {
            "y": self.target.y.copy(),
            "groups": None if units is None else np.unique(units, return_inverse=True)[1],
            "weights": self.target.weights,
            "folds": [fold._asdict() for fold in self.folds],
            "scores": self.scores,
            "are_periods": self.are_periods,
            "doublings": self.doublings,
        }

    def metric(self, scoring: Any) -> Metric:
        resolved = resolve_scoring(scoring, self.pos_label, self.target, prefer_sklearn=False)
        return Metric(resolved, self.target)

    def score(self, metric: Metric) -> float:
        """The score of all rows as one where that is sound, and else the mean over the folds.

        F1 and R^2 of a small fold are biased. But scored as one, periods would credit a model with
        the drift between them, and a scorer of the user's own may be a sum.
        """
        is_pooled = metric.named and not (metric.named.rule.is_by_fold or self.are_periods)
        if is_pooled and (pooled := self.pooled(metric)):
            return metric.score(pooled)
        return self._mean(self.fold_scores(metric))

    def fold_scores(self, metric: Metric) -> Floats:
        """NaN for a fold that says nothing by this metric, or lacks the output that it needs."""

        def score(fold: FoldPredictions, measured: float) -> float:
            if not metric.tells_apart(fold.rows):
                return math.nan
            if metric.needs_model:
                return measured
            return metric.score(fold) if metric.method(fold.outputs) else math.nan

        return np.array([score(*pair) for pair in zip(self.folds, self.scores, strict=True)])

    def trivial(self, metric: Metric) -> float:
        """The score of always predicting these rows' commonest class, or their mean."""
        if self.are_periods:
            scores = np.array([metric.trivial_on(fold.rows) for fold in self.folds])
            return self._mean(np.where(np.isnan(self.fold_scores(metric)), np.nan, scores))
        return metric.trivial_on(self.rows)

    def pooled(self, metric: Metric) -> FoldPredictions | None:
        """The output that a metric reads, of all folds as if they were one, if they are alike."""
        first, *others = self.folds
        if metric.needs_model or (method := metric.method(first.outputs)) is None:
            return None
        known = np.asarray(first.classes)
        if method != "predict" and not all(
            np.array_equal(np.asarray(f.classes), known) for f in others
        ):
            return None
        return concatenated(self.folds, [method])

    def _mean(self, scores: Floats) -> float:
        weights = np.array([self.target.weights_or_ones(fold.rows).sum() for fold in self.folds])
        if self.are_periods:
            # A later period's model learned from more rows, and is more like the delivered one.
            weights *= np.arange(1, len(weights) + 1)
        known = ~np.isnan(scores)
        return float(np.average(scores[known], weights=weights[known])) if known.any() else math.nan

    @cached_property
    def rows(self) -> Array:
        """Those that any fold held out, ascending. The next four have an entry for each."""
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
        """They have a mean of 1, so that their sums read as numbers of rows."""
        weights = self.target.weights_or_ones(self.rows)
        return np.asarray(weights / weights.mean())

    @cached_property
    def probabilities(self) -> Floats | None:
        """With a column for each class of `target`."""
        found = self.target.task.by_row(self.folds, len(self.target.y))[1]
        return None if found is None else found[self.rows]

    @property
    def errors(self) -> Errors:
        order = np.argsort(predicted := np.ravel(self.predicted).astype(float), kind="stable")
        return Errors(predicted[order], self.truth[order].astype(float), self.weights[order])

    @property
    def positive(self) -> int | None:
        return self.target.task.positive(self.pos_label)

    def confusion(self) -> Floats:
        """A row for each true class, and a column for each predicted one."""
        task = self.target.task
        truth, said = task.strata(self.truth), task.strata(self.predicted)
        return formulas.confusion(truth, said, self.weights, task.n_strata)

    def at_threshold(self, threshold: float) -> dict[str, float]:
        """What follows from calling a row positive once its probability reaches the threshold."""
        flagged = np.asarray(self.probabilities)[:, self.positive] >= threshold
        actual = self.truth == self.pos_label
        counts = formulas.confusion(
            actual.astype(np.intp), flagged.astype(np.intp), self.weights, 2
        )
        with np.errstate(invalid="ignore"):
            return {
                "flagged": counts[:, 1].sum() / counts.sum(),
                "sensitivity": counts[1, 1] / counts[1].sum(),
                "specificity": counts[0, 0] / counts[0].sum(),
                "precision": counts[1, 1] / counts[:, 1].sum(),
            }


def concatenated(folds: list[FoldPredictions], methods: Iterable[str]) -> FoldPredictions:
    outputs = {name: np.concatenate([fold.outputs[name] for fold in folds]) for name in methods}
    return FoldPredictions(np.concatenate([fold.rows for fold in folds]), folds[0].classes, outputs)


def _pos_label(model: Estimator) -> Any:
    return task_of(model).default_pos_label() if model.pos_label is None else model.pos_label
