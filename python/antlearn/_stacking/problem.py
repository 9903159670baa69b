"""What a search for a stack works on: the pool, the meta-learners and the folds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from antlearn._colony.candidate import Candidate
from antlearn._data.folds import Folds
from antlearn._data.types import Estimator, Floats, Table
from antlearn._evaluation.workers import Workers
from antlearn._stacking.member_fits import MemberFits
from antlearn._stacking.members import NamedEstimators, check_estimators, check_pairs, with_encoders
from antlearn._stacking.meta_level import MetaLevel
from antlearn._stacking.out_of_fold import OutOfFoldCache
from antlearn._stacking.traits import Traits, unknown_traits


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
        traits: Mapping[str, Traits] | None = None,
        keep_categories: bool = False,
    ) -> None:
        """`traits` has what is known of some members. For the last option, see `with_encoders`."""
        self.target = target = folds.target
        self.folds, self.splits = folds, folds.splits
        classify = target.classes is not None
        known, self.members = traits or {}, check_pairs("estimators", estimators)
        # Those of the default pool are seeded already, and suit X.
        if others := [
            p for p in self.members.items() if not (p[0] in known and known[p[0]].is_ours)
        ]:
            members = check_estimators("estimators", others, seed, classify=classify)
            self.members |= with_encoders(X, members, keep_categories=keep_categories)
        self.meta_learners = check_estimators(
            "final_estimators", final_estimators, seed, classify=classify
        )
        self.meta_level = MetaLevel.from_splits(self.splits, target, scoring, seed)
        self.traits = [known.get(name) or unknown_traits(m) for name, m in self.members.items()]
        self.fits = MemberFits(self.members, self.traits, X, target, self.splits, Workers(n_jobs))
        self.cache = OutOfFoldCache(list(self.members), self.fits, target, self.splits)
        stacked = self.meta_level.target
        self._truth = stacked.y[:, None] == stacked.classes if classify else stacked.y[:, None]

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
        """A member's predictions so far minus y, times the square root of the sample weights."""
        predictions, weights = np.asarray(self.cache[item]), self.meta_level.target.weights
        errors: Floats = predictions - self._truth[: len(predictions)]
        return errors if weights is None else errors * np.sqrt(weights[: len(errors), None])

    def member_scores(self) -> dict[str, float]:
        """The out-of-fold accuracy or R^2 of each usable member by itself."""
        target, names = self.meta_level.target, list(self.members)

        def score(predictions: Floats) -> float:
            if target.classes is None:
                return float(r2_score(target.y, predictions, sample_weight=target.weights))
            right = predictions.argmax(axis=1) == target.codes
            return float(np.average(right, weights=target.weights))

        return {names[item]: score(np.asarray(self.cache[item])) for item in self.cache.usable()}
