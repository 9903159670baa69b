"""What a search for a stack works on: the pool, the meta-learners and the folds."""

import copy
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.frozen import FrozenEstimator

from antlearn._data.folds import Folds
from antlearn._data.samples import like_the_sample, stream
from antlearn._data.splits import follows_time
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.held_out import HeldOut
from antlearn._search.candidate import Candidate
from antlearn._search.executor import Executor
from antlearn._stacking import constants
from antlearn._stacking.member_fits import MemberFits
from antlearn._stacking.members import (
    NamedEstimators,
    Traits,
    check_estimators,
    check_pairs,
    unknown_traits,
    with_encoders,
)
from antlearn._stacking.meta_rows import MetaRows
from antlearn._stacking.out_of_fold import ByItemAndFold, OutOfFoldCache
from antlearn._stacking.shortlist import ErrorProducts, error_scales
from antlearn._types import Estimator, Floats, Indices, Table
from antlearn._wrapped.routing import takes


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
        is_robust: bool = False,
    ) -> None:
        """Prepare the pool and the folds. `traits` describes some of the members, by name."""
        self.target = target = folds.target
        self.folds, self.splits = folds, folds.splits
        known, self.members = traits or {}, check_pairs("estimators", estimators)
        # Members of the default pool are seeded already, and suit X.
        if others := [
            p for p in self.members.items() if not (p[0] in known and known[p[0]].is_ours)
        ]:
            members = check_estimators("estimators", others, seed, target.task)
            self.members |= with_encoders(X, members, keep_categories=is_robust)
        self.meta_learners = check_estimators(
            "final_estimators", final_estimators, seed, target.task
        )
        self.meta_rows = MetaRows.from_splits(self.splits, target, scoring, seed)
        if is_robust and not follows_time(self.splits):
            self.meta_rows = replace(self.meta_rows, may_pool=True)
        self.traits = [known.get(name) or unknown_traits(m) for name, m in self.members.items()]
        # Members learn from a sample as it is. Their calibration restores the classes' shares.
        own, executor = replace(target, weights=folds.given_weights), Executor(n_jobs)
        wants_more = any(each.takes_more_rows for each in self.traits)
        more = folds.more_training_rows(stream(seed, "more rows")) if wants_more else []
        self.fits = MemberFits(self.members, self.traits, X, own, self.splits, executor, more)
        self.cache = OutOfFoldCache(list(self.members), self.fits, target, self.splits)
        stacked = self.meta_rows.target
        self._truth = target.task.as_numbers(stacked.y)
        #: Caches the latest `error_scales`, keyed by the number of finished members they come from.
        self.scales: dict[int, Floats] = {}

    def warn_of_dropped_weights(self) -> None:
        """Warn of any of the user's own members that cannot take `sample_weight`."""
        # A default pool is not mentioned: the weights still reach its members' scores.
        own = (
            m
            for m, traits in zip(self.members.items(), self.traits, strict=True)
            if not traits.is_quiet
        )
        if names := [
            n for n, m in own if not (isinstance(m, FrozenEstimator) or takes(m, "sample_weight"))
        ]:
            warnings.warn(
                f"The members {names} cannot take sample_weight, so they are fitted without it. "
                "Their scores and the meta-learner still use it",
                stacklevel=3,
            )

    def without(self, fold: int, nested: ByItemAndFold) -> Self:
        """Return a copy that uses only a fold's training rows, to choose without its test rows.

        `nested` has any predictions for those rows by members that never saw the fold.
        """
        other = copy.copy(self)
        other.meta_rows = self.meta_rows.without(fold)
        other.scales = {}
        other.cache = self.cache.calibrated_on(other.meta_rows.consulted, nested)
        return other

    def meta_learner(self, candidate: Candidate) -> Estimator:
        name = candidate.params.get("final_estimator") or next(iter(self.meta_learners))
        if name not in self.meta_learners:
            raise ValueError(f"final_estimator={name!r} must be one of {list(self.meta_learners)}")
        return self.meta_learners[name]

    def meta_inputs(self, items: Sequence[int]) -> Floats | Exception:
        """Return the meta-learner's X, or a failed member's error. Train the members first."""
        predictions = [self.cache[item] for item in items]
        errors = [each for each in predictions if isinstance(each, Exception)]
        return errors[0] if errors else np.hstack([np.asarray(each) for each in predictions])

    def residuals(self, item: int) -> Floats:
        """Return a member's predictions so far minus y, scaled so that the squares are its loss."""
        errors = self._errors(item)
        if self.cache.calibrations is None or not (finished := self.cache.usable()):
            return errors
        if len(finished) not in self.scales:
            # Scale by the probabilities of the best average so far: unlikely outcomes count more.
            known = np.array([self._errors(i)[self.meta_rows.consulted] for i in finished])
            weights = ErrorProducts(known).weights(range(len(finished)))
            said = np.tensordot(weights, [np.asarray(self.cache[i]) for i in finished], 1)
            self.scales = {len(finished): error_scales(said)}
        return errors * self.scales[len(finished)][: len(errors)]

    def _errors(self, item: int) -> Floats:
        predictions, weights = np.asarray(self.cache[item]), self.meta_rows.target.weights
        errors: Floats = predictions - self._truth[: len(predictions)]
        return errors if weights is None else errors * np.sqrt(weights[: len(errors), None])

    def refit(
        self, items: Sequence[int], seed: int, rows: Indices | None = None
    ) -> list[Estimator]:
        """Fit some members on all rows, or on `rows`, unless the sample favoured rare classes.

        They then get as many rows as keep the sample's shares, which their calibration expects.
        """
        # A member that takes no weights would otherwise learn from the rows of zero weight.
        rows = self.target.rows_that_count() if rows is None else rows
        if (factors := self.folds.class_factors) is not None:
            rows = like_the_sample(rows, factors, self.target, stream(seed, "final rows"))
        fewest, most = constants.AVERAGED_FOLDS
        may_average = fewest <= len(self.splits) <= most and not follows_time(self.splits)
        # Do not average if the folds are of a sample, and a final fit would see many more rows.
        may_average &= 2 * min(len(train) for train, _ in self.splits) > len(self.target.y)
        found = {
            i: self.fits.average(i)
            for i in items
            if may_average and self.traits[i].is_averaged and factors is None
        }
        others = [item for item in items if item not in found]
        found |= zip(
            others, self.fits.refit(others, rows, stream(seed, "final sample")), strict=True
        )
        return [found[item] for item in items]

    def member_scores(self) -> dict[str, float]:
        """Return the out-of-fold accuracy or R^2 of each finished member by itself."""
        task, names = self.target.task, list(self.members)
        tests, are_periods = [test for _, test in self.splits], follows_time(self.splits)
        ends = np.cumsum([len(test) for test in tests])[:-1]

        def score(predictions: Floats) -> float:
            parts = zip(tests, np.split(predictions, ends), strict=True)
            folds = [FoldPredictions(rows, task.classes, task.outputs(own)) for rows, own in parts]
            held_out = HeldOut(self.target, folds, [math.nan] * len(folds), are_periods)
            return held_out.score(held_out.metric(None))

        return {names[item]: score(np.asarray(self.cache[item])) for item in self.cache.usable()}
