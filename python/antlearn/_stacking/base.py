"""The fit that both stacks share."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import Bunch, get_tags
from sklearn.utils.validation import check_is_fitted

from antlearn._checks import check_choice, check_integer
from antlearn._data.inputs import Target, check_table, check_target, warn_of_rare_classes
from antlearn._fitting import forget_fit, holds_pipeline
from antlearn._search.driver import Progress, Search
from antlearn._search.settings import Settings
from antlearn._space import Space
from antlearn._stacking import classic, robust
from antlearn._stacking.members import Named, check_named, check_pairs, opinions
from antlearn._stacking.meta_level import NegatedSquaredError
from antlearn._stacking.pool import default_members, default_metas
from antlearn._types import Array, Floats, Table
from antlearn._workers import interruptibly
from antlearn.evaluators import StackingEvaluator
from antlearn.learners import classic_pool

_STRATEGIES = {"robust": robust, "classic": classic}


class BaseStack(BaseEstimator):
    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}

    def __init__(
        self,
        estimators: Named | None = None,
        final_estimators: Named | None = None,
        *,
        strategy: Literal["robust", "classic"] = "robust",
        max_estimators: int | None = None,
        n_ants: int | None = None,
        max_iter: int | None = None,
        evaporation: float = 0.1,
        cv: Any = 5,
        scoring: Any = None,
        n_iter_no_change: int | None = None,
        max_time: float | None = None,
        callback: Callable[[Progress], object] | None = None,
        checkpoint: str | Path | None = None,
        error_score: float | Literal["raise"] = np.nan,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.final_estimators = final_estimators
        self.strategy = strategy
        self.max_estimators = max_estimators
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.evaporation = evaporation
        self.cv = cv
        self.scoring = scoring
        self.n_iter_no_change = n_iter_no_change
        self.max_time = max_time
        self.callback = callback
        self.checkpoint = checkpoint
        self.error_score = error_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Search, and then fit the chosen members on all rows.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The table.
        y : array-like of shape (n_samples,)
            The target.
        groups : array-like of shape (n_samples,), optional
            Rows of one group never lie on both sides of a split.
        sample_weight : array-like of shape (n_samples,), optional
            Goes to every score, and to every member and meta-learner that takes weights.

        Returns
        -------
        self
        """
        forget_fit(self)
        strategy = _STRATEGIES[check_choice("strategy", self.strategy, _STRATEGIES)]
        if self.max_estimators is not None:
            check_integer("max_estimators", self.max_estimators, 1)
        with Search(Settings.of(self, strategy.EFFORT)) as search:
            X = self._check(X, reset=True)
            target = check_target(
                X.shape[0],
                y,
                classify=is_classifier(self),
                groups=groups,
                sample_weight=sample_weight,
            )
            warn_of_rare_classes(y, target)
            evaluator = self._evaluator(X, target, search.settings)
            space = Space({"final_estimator": list(evaluator._metas)})
            search.begin(self, X, target, evaluator._splits, space)
            store = evaluator._store
            store.ledger = search
            if strategy.CALIBRATE and target.classes is not None:
                store.calibrations = {}
            best, best_score = strategy.choose(evaluator, search, self.max_estimators)
            search.save()
            members = store.refit(best.items)
            inputs = np.asarray(evaluator._inputs(best.items))
            final = interruptibly(
                evaluator._level.fit, evaluator._meta(best), inputs, np.arange(len(inputs))
            )

        if target.classes is not None:
            self.classes_ = target.classes
        self.best_params_ = dict(best.params)
        self.best_score_ = best_score
        self.pool_ = list(evaluator._members)
        self.member_scores_ = evaluator._member_scores()
        self.named_estimators_ = Bunch(**members)
        self._calibrations = store.calibrations and [store.calibrations[i] for i in best.items]
        self.final_estimator_ = final
        self.selected_ = list(members)
        search.report(self)
        return self

    def predict(self, X: Table) -> Array:
        """Predict with the chosen members and their meta-learner."""
        inputs = self._inputs(X)
        return np.asarray(self.final_estimator_.predict(inputs))

    def _is_published(self) -> bool:
        return self.strategy == "classic" and is_classifier(self)

    def _pool(self, X: Table, target: Target) -> Named:
        if self.estimators is not None:
            named: Named = self.estimators
            return named
        return classic_pool() if self._is_published() else default_members(X, target)

    def _evaluator(self, X: Table, target: Target, settings: Settings) -> StackingEvaluator:
        metas, scoring = self.final_estimators, self.scoring
        if metas is None:
            metas = classic_pool() if self._is_published() else default_metas(target)
        check_named("final_estimators", metas, 0, classify=target.classes is not None)
        if scoring is None and self.strategy == "robust":
            scoring = NegatedSquaredError(target.classes)
        evaluator = StackingEvaluator(
            self._pool(X, target),
            metas,
            X,
            target.y,
            cv=self.cv,
            scoring=scoring,
            groups=target.groups,
            sample_weight=target.weights,
            n_jobs=settings.n_jobs,
            random_state=settings.seed,
        )
        if self.estimators is None:
            evaluator._store.hush()
        return evaluator

    def _check(self, X: Table, *, reset: bool) -> Table:
        return check_table(self, X, reset=reset, accept_sparse=get_tags(self).input_tags.sparse)

    def _inputs(self, X: Table) -> Floats:
        check_is_fitted(self)
        X, classes = self._check(X, reset=False), getattr(self, "classes_", None)
        found = [opinions(self.named_estimators_[name], X, classes) for name in self.selected_]
        if self._calibrations:
            found = [
                calibrate(each) for calibrate, each in zip(self._calibrations, found, strict=True)
            ]
        return np.hstack(found)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "selected_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        # Tags must never raise, so a bad pool is left for `fit` to name.
        with suppress(ValueError):
            members = check_pairs("estimators", self.estimators).values()
            tags.input_tags.sparse = all(
                get_tags(member).input_tags.sparse or holds_pipeline(member) for member in members
            )
        return tags
