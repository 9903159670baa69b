"""What a search for a stack works on: the pool, the meta-learners and the folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from antlearn._colony.candidate import Candidate
from antlearn._data.folds import Folds
from antlearn._data.types import Estimator, Floats, Table
from antlearn._evaluation.workers import Workers
from antlearn._stacking.members import NamedEstimators, check_estimators, with_encoders
from antlearn._stacking.meta_level import MetaLevel
from antlearn._stacking.out_of_fold import OutOfFoldCache


class StackingProblem:
    def __init__(
        self,
        estimators: NamedEstimators,
        final_estimators: NamedEstimators,
        X: Table,
        folds: Folds,
        *,
        scoring: Any,
        n_jobs: int | None,
        seed: int,
    ) -> None:
        self.target = target = folds.target
        self.splits = folds.splits
        classify = target.classes is not None
        self.members = with_encoders(
            X, check_estimators("estimators", estimators, seed, classify=classify)
        )
        self.meta_learners = check_estimators(
            "final_estimators", final_estimators, seed, classify=classify
        )
        self.meta_level = MetaLevel.from_splits(self.splits, target, scoring, seed)
        self.cache = OutOfFoldCache(self.members, X, target, self.splits, Workers(n_jobs))

    def meta_learner(self, candidate: Candidate) -> Estimator:
        name = candidate.params.get("final_estimator") or next(iter(self.meta_learners))
        if name not in self.meta_learners:
            raise ValueError(f"final_estimator={name!r} must be one of {list(self.meta_learners)}")
        return self.meta_learners[name]

    def meta_inputs(self, items: Sequence[int]) -> Floats | Exception:
        """The meta-learner's X, or the error of a member that failed. Train the members first."""
        predictions = [self.cache[item] for item in items]
        errors = [each for each in predictions if isinstance(each, Exception)]
        return errors[0] if errors else np.hstack([np.asarray(each) for each in predictions])

    def residuals(self, item: int) -> Floats:
        """A usable member's predictions minus y, times the square root of the sample weights."""
        target = self.meta_level.target
        truth = target.y[:, None] if target.classes is None else target.y[:, None] == target.classes
        errors: Floats = np.asarray(self.cache[item]) - truth
        return errors if target.weights is None else errors * np.sqrt(target.weights)[:, None]

    def member_scores(self) -> dict[str, float]:
        """The out-of-fold accuracy or R^2 of each usable member by itself."""
        target, names = self.meta_level.target, list(self.members)

        def score(predictions: Floats) -> float:
            if target.classes is None:
                return float(r2_score(target.y, predictions, sample_weight=target.weights))
            right = predictions.argmax(axis=1) == target.codes
            return float(np.average(right, weights=target.weights))

        return {names[item]: score(np.asarray(self.cache[item])) for item in self.cache.usable()}
