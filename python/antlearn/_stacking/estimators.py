"""AntStackingClassifier."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from antlearn._checks import check_choice
from antlearn._data.inputs import check_table, check_target, warn_of_rare_classes
from antlearn._fitting import fit_weighted
from antlearn._search.driver import Progress, Search
from antlearn._search.settings import Settings
from antlearn._stacking import classic
from antlearn._stacking.members import Named, opinions
from antlearn._stacking.pool import default_members, default_metas
from antlearn._types import Array, Floats, Table
from antlearn.evaluators import StackingEvaluator

_STRATEGIES = {"classic": classic}


class AntStackingClassifier(ClassifierMixin, BaseEstimator):
    """A stack whose members and meta-learner are chosen by ants."""

    def __init__(
        self,
        estimators: Named | None = None,
        final_estimators: Named | None = None,
        *,
        strategy: Literal["robust", "classic"] = "classic",
        max_estimators: int | None = None,
        n_ants: int | None = None,
        max_iter: int | None = None,
        evaporation: float = 0.1,
        cv: Any = 5,
        scoring: Any = None,
        n_iter_no_change: int | None = None,
        max_time: float | None = None,
        callback: Callable[[Progress], object] | None = None,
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
        self.error_score = error_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Search, and then fit the chosen members on all rows."""
        strategy = _STRATEGIES[check_choice("strategy", self.strategy, _STRATEGIES)]
        with Search(Settings.of(self, strategy.EFFORT)) as search:
            X = check_table(self, X, reset=True)
            target = check_target(X.shape[0], y, classify=True)
            warn_of_rare_classes(y, target)
            evaluator = StackingEvaluator(
                default_members() if self.estimators is None else self.estimators,
                default_metas() if self.final_estimators is None else self.final_estimators,
                X,
                target.y,
                cv=self.cv,
                scoring=self.scoring,
                n_jobs=self.n_jobs,
                random_state=search.settings.seed,
            )
            best, self.best_score_ = strategy.choose(evaluator, search, self.max_estimators)
            pool = list(evaluator._members.items())
            self.named_estimators_ = Bunch()
            for name, member in (pool[item] for item in best.items):
                self.named_estimators_[name] = fit_weighted(clone(member), X, target.y, None)
            inputs = np.asarray(evaluator._inputs(best.items))
            meta = evaluator._meta(best)
            self.final_estimator_ = evaluator._level.fit(meta, inputs, np.arange(len(inputs)))
        self.classes_ = target.classes
        self.selected_ = list(self.named_estimators_)
        search.report(self)
        return self

    def predict(self, X: Table) -> Array:
        """Predict with the chosen members and their meta-learner."""
        inputs = self._inputs(X)
        return np.asarray(self.final_estimator_.predict(inputs))

    def predict_proba(self, X: Table) -> Floats:
        """Give the meta-learner's probability of each class."""
        inputs = self._inputs(X)
        return opinions(self.final_estimator_, inputs, self.classes_)

    def _inputs(self, X: Table) -> Floats:
        check_is_fitted(self)
        X = check_table(self, X, reset=False)
        members = self.named_estimators_.values()
        return np.hstack([opinions(member, X, self.classes_) for member in members])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
