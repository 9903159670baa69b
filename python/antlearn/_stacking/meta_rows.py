"""The rows that meta-learners are fitted and scored on."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from antlearn._data.splits import shuffled_folds, usable
from antlearn._data.target import Target
from antlearn._data.task import Task
from antlearn._errors import OptionError
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric, OutputScorer
from antlearn._search.candidate import Evaluation, LossEvaluation
from antlearn._search.failures import failure
from antlearn._stacking.blends import Blend
from antlearn._stacking.members import meta_predictions
from antlearn._types import Array, Estimator, Floats, Indices, Split
from antlearn._wrapped.routing import fit_estimator


@dataclass(frozen=True)
class MetaRows:
    """The meta-learner's data set: the test rows of all folds, concatenated in fold order."""

    target: Target
    #: For each row of `target`, its position in X.
    rows: Indices
    splits: list[Split]
    metric: Metric
    #: The rows of `target` that may be used to choose a stack.
    consulted: Indices
    #: Whether to score the folds' rows as one where that is sound. R^2 of a small fold is not.
    may_pool: bool = False

    @classmethod
    def from_splits(cls, splits: list[Split], target: Target, scoring: Any, seed: int) -> Self:
        rows = np.concatenate([test for _, test in splits])
        blocks = np.split(np.arange(len(rows)), np.cumsum([len(test) for _, test in splits])[:-1])
        stacked = replace(target.take(rows), params={})
        # A fold's meta-learner is trained only on rows that the fold's members were trained on. So
        # whatever `cv` guarantees still holds: no group is split, no later row helps to predict an
        # earlier one, and no row is in both the training and the test set.
        inherited = [
            (np.flatnonzero(np.isin(rows, train)), block)
            for (train, _), block in zip(splits, blocks, strict=True)
        ]
        meta_splits = usable(inherited, stacked) or shuffled_folds(blocks[0], stacked, 5, seed)
        if not meta_splits:
            raise OptionError(
                "`cv` holds out {} rows, too few to both fit and score a meta-learner", len(rows)
            )
        return cls(stacked, rows, meta_splits, Metric(scoring, stacked), np.arange(len(rows)))

    def without(self, fold: int) -> Self:
        """Return a copy that uses only a fold's training rows, to choose without its test rows."""
        rows = self.splits[fold][0]
        inside = [(a[np.isin(a, rows)], b[np.isin(b, rows)]) for a, b in self.splits]
        # With too few rows to hold any out, it scores on its training rows.
        return replace(self, splits=usable(inside, self.target) or [(rows, rows)], consulted=rows)

    def fit(self, meta: Estimator, inputs: Floats, rows: Indices) -> Estimator:
        own = self.target.take(rows)
        if isinstance(meta, Blend):
            # `clone` and the routing of weights would take longer than the fit.
            return copy.copy(meta).fit(inputs[rows], own.y, own.weights)
        return fit_estimator(clone(meta), inputs[rows], own)

    def cross_validate(self, meta: Estimator, inputs: Floats) -> Evaluation:
        folds, scores = [], []
        try:
            # A robust blend is already penalised for its optimism, so it is fitted only once.
            # Fitting it for each fold would only add noise.
            is_steady = isinstance(meta, Blend) and meta.robust
            whole = self.fit(meta, inputs, self.consulted) if is_steady else None
            for train, test in self.splits:
                model = self.fit(meta, inputs, train) if whole is None else whole
                fold, score = self.metric.predict_and_score(model, inputs[test], test)
                folds.append(fold)
                scores.append(score)
        except Exception as error:
            return failure(error)
        record = HeldOut(self.target, folds, scores)
        is_pooled = self.may_pool and self.metric.named and not self.metric.named.is_by_fold
        score = record.score(self.metric) if is_pooled else self.metric.mean(scores, folds)
        in_x = [fold._replace(rows=self.rows[fold.rows]) for fold in folds]
        is_by_default = is_steady and isinstance(self.metric.scoring, NegatedSquaredError)
        if is_by_default and "predict_proba" in folds[0].outputs:
            loss = -record.score(self._log_loss) * len(record.rows)
            return LossEvaluation(round(score, 14), predictions=in_x, loss=round(loss, 10))
        return Evaluation(round(score, 14), predictions=in_x)

    @cached_property
    def _log_loss(self) -> Metric:
        return Metric(self.target.task.named_scorer("neg_log_loss"), self.target)

    def predict_fold(self, meta: Estimator, inputs: Floats, at: int, metric: Metric) -> Evaluation:
        """Fit without one fold, predict it, and score that by a metric of the whole table."""
        train, test = self.splits[at]
        try:
            return scored_meta_learner(
                self.fit(meta, inputs, train), inputs[test], self.rows[test], metric
            )
        except Exception as error:
            return failure(error)


def scored_meta_learner(
    model: Estimator, inputs: Floats, rows: Indices, metric: Metric
) -> Evaluation:
    """Predict some rows of the table from their members' predictions, and score that."""
    task = metric.target.task
    outputs = task.outputs(meta_predictions(model, inputs, task))
    outputs.pop("decision_function", None)
    outputs["predict"] = np.asarray(model.predict(inputs))
    fold = FoldPredictions(rows, task.classes, outputs)
    score = (
        metric.predict_and_score(model, inputs, rows)[1]
        if metric.needs_model
        else metric.score(fold)
    )
    return Evaluation(metric.mean([score], [fold]), predictions=[fold])


@dataclass(frozen=True)
class NegatedSquaredError(OutputScorer):
    """A proper scoring rule: the Brier score, summed over classes, or the mean squared error."""

    task: Task

    def __call__(
        self, model: Estimator, X: Floats, y: Array, sample_weight: Floats | None = None
    ) -> float:
        wrong = meta_predictions(model, X, self.task) - self.task.as_numbers(y)
        return -float(np.average(np.square(wrong).sum(axis=1), weights=sample_weight))
