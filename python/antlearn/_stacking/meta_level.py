"""The rows that meta-learners are fitted and scored on."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import clone

from antlearn._candidate import Evaluation, failure
from antlearn._data.inputs import Target
from antlearn._data.splits import shuffled_folds, usable
from antlearn._fitting import Scorer, fit_weighted, score_weighted
from antlearn._stacking.blends import Blend
from antlearn._stacking.members import probabilities
from antlearn._types import Array, Estimator, Floats, Indices, Split


@dataclass(frozen=True)
class MetaLevel:
    """Every fold's test rows, fold after fold."""

    target: Target
    splits: list[Split]
    scorer: Scorer

    @classmethod
    def over(cls, splits: list[Split], target: Target, scorer: Scorer, seed: int) -> Self:
        rows = np.concatenate([test for _, test in splits])
        blocks = np.split(np.arange(len(rows)), np.cumsum([len(test) for _, test in splits])[:-1])
        stacked = target.take(rows)
        # A fold's meta-learner may learn from exactly the rows that its members learned from.
        # That keeps groups apart, the future out of the past, and repeats of a row on one side.
        inherited = [
            (np.flatnonzero(np.isin(rows, train)), block)
            for (train, _), block in zip(splits, blocks, strict=True)
        ]
        own = usable(inherited, stacked) or shuffled_folds(blocks[0], stacked, 5, seed)
        if not own:
            raise ValueError(
                f"cv holds out {len(rows)} rows, too few to both fit and score a meta-learner"
            )
        return cls(stacked, own, scorer)

    def fit(self, meta: Estimator, inputs: Floats, rows: Indices) -> Estimator:
        y, weights = self.target.y[rows], self.target.weights_of(rows)
        # A clone would take longer than a blend's whole fit.
        fresh = copy.copy(meta) if isinstance(meta, Blend) else clone(meta)
        return fit_weighted(fresh, inputs[rows], y, weights)

    def cross_validate(self, job: tuple[Estimator, Floats]) -> Evaluation:
        meta, inputs = job
        scores = []
        try:
            for train, test in self.splits:
                model = self.fit(meta, inputs, train)
                y, weights = self.target.y[test], self.target.weights_of(test)
                scores.append(score_weighted(self.scorer, model, inputs[test], y, weights))
        except Exception as error:
            return failure(error)
        return Evaluation(round(float(np.mean(scores)), 14))


@dataclass(frozen=True)
class NegatedSquaredError:
    """A proper scoring rule: the Brier score, summed over classes, or the mean squared error."""

    classes: Array | None

    def __call__(
        self, model: Estimator, X: Floats, y: Array, sample_weight: Floats | None = None
    ) -> float:
        if self.classes is None:
            errors = np.square(np.ravel(model.predict(X)) - y)
        else:
            wrong = probabilities(model, X, self.classes) - (y[:, None] == self.classes)
            errors = np.square(wrong).sum(axis=1)
        return -float(np.average(errors, weights=sample_weight))
