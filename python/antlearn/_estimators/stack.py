"""The fitting and predicting that AntStackingClassifier and AntStackingRegressor share."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Bunch, get_tags
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_choice, check_integer
from antlearn._data.copies import equal_rows
from antlearn._data.counts import repeated
from antlearn._data.folds import Folds, classic_folds, robust_folds
from antlearn._data.likely_codes import warn_of_likely_codes
from antlearn._data.profile import profile_of
from antlearn._data.samples import stream
from antlearn._data.schema import Schema
from antlearn._data.splits import are_independent, rows_of
from antlearn._data.suspects import warn_of_leaks, warn_of_text
from antlearn._data.target import Target
from antlearn._errors import OptionError
from antlearn._estimators.base import AntEstimator
from antlearn._estimators.result import FitResult, MemberChoice, set_result, with_ranges
from antlearn._prediction.calibration import Adjustments, DecisionRule
from antlearn._scoring.decision import DecisionOptions
from antlearn._scoring.estimate import Estimate, warn_of_a_poor_estimate
from antlearn._scoring.metric import METHODS, Metric, resolve_scoring
from antlearn._search.candidate import Candidate
from antlearn._search.executor import interruptibly
from antlearn._search.search import Search, searching
from antlearn._search.settings import Progress, Settings
from antlearn._search.space import Space
from antlearn._stacking import classic, constants, robust
from antlearn._stacking.blends import Blend
from antlearn._stacking.defaults import defaults_for
from antlearn._stacking.evaluator import SearchedStackingEvaluator
from antlearn._stacking.members import (
    NamedEstimators,
    Traits,
    as_default_member,
    check_estimators,
    check_pairs,
    member_predictions,
    meta_predictions,
    unknown_traits,
)
from antlearn._stacking.meta_rows import NegatedSquaredError
from antlearn._stacking.out_of_fold import MemberLog
from antlearn._stacking.pool import default_pool
from antlearn._stacking.problem import StackingProblem
from antlearn._stacking.robust import held_out_stacks, on_the_whole_table
from antlearn._targets.kinds import task_of
from antlearn._types import Array, Estimator, Floats, Table
from antlearn._wrapped.fitting import holds_pipeline
from antlearn._wrapped.routing import follows_weights

_STRATEGIES = {"robust": robust, "classic": classic}
_LISTS = {"estimators", "extra_estimators", "final_estimators"}


class BaseStack(TransformerMixin, AntEstimator):
    def __init__(
        self,
        estimators: NamedEstimators | None = None,
        final_estimators: NamedEstimators | None = None,
        *,
        strategy: Literal["robust", "classic"] = "robust",
        extra_estimators: NamedEstimators | None = None,
        max_estimators: int | None = None,
        max_samples: int | Literal["auto"] | None = "auto",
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
        self.extra_estimators = extra_estimators
        self.max_estimators = max_estimators
        self.max_samples: Any = max_samples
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
        **fit_params: Any,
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
            Passed to every score, and to every member and meta-learner that accepts weights.
        **fit_params
            For the `fit` of each member that takes them, or as ``member__name`` for one member. One
            with a value for each row is split with the rows.

        Returns
        -------
        self
        """
        self._forget_fit()
        strategy = _STRATEGIES[check_choice("strategy", self.strategy, _STRATEGIES)]
        if self.max_estimators is not None:
            check_integer("max_estimators", self.max_estimators, 1)
        with searching(Settings.of(self, strategy.COLONY_SIZE)) as search:
            X = self._check(X, reset=True)
            target = self._check_target(X, y, groups, sample_weight, fit_params)
            target.task.warn_of_rare_values(y, target.y)
            X, target = repeated(X, target, repeats := self._repeats(X, target))
            folds = self._folds(X, target, search.settings.seed)
            decision = self._decision(self._metric(folds.target))
            if self.estimators is None:
                warn_of_text(X)
            warn_of_likely_codes(X, target)
            warn_of_leaks(X, folds.target)
            evaluator = self._evaluator(X, folds, search.settings, decision)
            problem, cache = evaluator.problem, evaluator.problem.cache
            if target.weights is not None:
                problem.warn_of_dropped_weights()
            space = Space({"final_estimator": list(problem.meta_learners)})
            search.identify(self, X, target, folds.plain, space)
            method = strategy.METHOD or folds.method
            if search.checkpoint:
                search.checkpoint.warn_if_not_of(method)
            cache.log = MemberLog(search, problem.splits, method)
            if strategy.CALIBRATE and defaults_for(target.task).calibrates:
                cache.calibrations = {}
            chosen = strategy.choose(evaluator, search, self.max_estimators)
            search.save()
            best = chosen.candidate
            names = [list(problem.members)[item] for item in best.items]
            inputs = np.asarray(problem.meta_inputs(best.items))
            final = interruptibly(
                problem.meta_rows.fit, problem.meta_learner(best), inputs, np.arange(len(inputs))
            )
            rule, estimates = decision.rule, dict[str, Any]()
            if strategy is robust:
                rule, estimates = self._estimate(X, problem, best, final, search)
            members = dict(zip(names, problem.refit(best.items, search.settings.seed), strict=True))

        target.task.set_attributes(self)
        self.best_params_, self.best_score_ = dict(best.params), chosen.score
        self.named_estimators_, self.final_estimator_ = Bunch(**members), final
        choice = MemberChoice(
            list(problem.members),
            names,
            problem.member_scores(),
            weights=final.weights_ if isinstance(final, Blend) else None,
            calibrations=[cache.calibrations[i] for i in best.items]
            if cache.calibrations
            else None,
        )
        result = FitResult(
            Schema.of(X).with_limits(X),
            target.task.file_settings(y),
            profile_of(X),
            search.record(space),
            Adjustments(decision=rule if decision.moves_labels else None),
            members=choice,
            repeats=repeats,
            **estimates,
        )
        set_result(self, with_ranges(result, X))
        decision.warn_if_missed(result.scored_rows, rule)
        return self

    def predict(self, X: Table) -> Array:
        """Predict with the chosen members and their meta-learner."""
        inputs = self._meta_inputs(X)
        if rule := self._result_.adjustments.decision:
            said = meta_predictions(self.final_estimator_, inputs, task_of(self))
            return np.asarray(self.classes_[rule.choose(said)])
        return np.asarray(self.final_estimator_.predict(inputs))

    def transform(self, X: Table) -> Floats:
        """Give the chosen members' predictions side by side, as scikit-learn's stacks do.

        A classifier has a column for each class, or only for the second of two. They are its
        probabilities if it has them, and else its decision values.
        """
        return np.hstack(
            [each[:, -1:] if each.shape[1] == 2 else each for each in self._predictions(X)]
        )

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of `transform`."""
        check_is_fitted(self)
        prefix, n_classes = type(self).__name__.lower(), task_of(self).n_strata
        ends = range(n_classes) if n_classes > 2 else [""]
        return np.array(
            [f"{prefix}_{name}{end}" for name in self.selected_ for end in ends], object
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters. With `deep`, add each member by name, and its ``name__C``."""
        params: dict[str, Any] = super().get_params(deep=deep)
        for _, name, member in self._named_parts() if deep else ():
            inner = member.get_params().items()
            params |= {name: member} | {f"{name}__{key}": value for key, value in inner}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A member's name replaces it, and ``name__C`` sets a parameter of it."""
        for option in _LISTS.intersection(params):
            setattr(self, option, params.pop(option))
        for option, name, _ in self._named_parts():
            if name in params:
                pairs = getattr(self, option)
                setattr(self, option, [(n, params.pop(n) if n == name else m) for n, m in pairs])
        return super().set_params(**params)  # type: ignore[no-any-return]

    def _named_parts(self) -> list[tuple[str, str, Estimator]]:
        """List (option, name, estimator) for the user's estimators. A member wins a shared name."""
        found: dict[str, tuple[str, str, Estimator]] = {}
        for option in ("final_estimators", "extra_estimators", "estimators"):
            # `fit` reports an invalid list.
            with suppress(ValueError):
                pairs = check_pairs(option, getattr(self, option)).items()
                found |= {name: (option, name, each) for name, each in pairs}
        options = super().get_params(deep=False)
        return [each for name, each in found.items() if name not in options and "__" not in name]

    def _folds(self, X: Table, target: Target, seed: int) -> Folds:
        is_auto = isinstance(self.max_samples, str) and self.max_samples == "auto"
        if self.strategy == "classic":
            return classic_folds(self.cv, X, target, seed, None if is_auto else self.max_samples)
        size = constants.DEFAULT_MAX_SAMPLES if is_auto else self.max_samples
        # A member need not take weights, as long as the scorer and every meta-learner do.
        scoring = resolve_scoring(self.scoring, self.pos_label, target, prefer_sklearn=False)
        metas = self.final_estimators and check_pairs("final_estimators", self.final_estimators)
        accepts = all(map(follows_weights, (metas or {}).values()))
        accepts = accepts and Metric(scoring, target).accepts_weights()
        return robust_folds(
            self.cv, X, target, seed, size, accepts_weights=accepts, name_by_all_rows=True
        )

    def _metric(self, target: Target) -> Metric:
        is_classic = self.strategy == "classic"
        return Metric(
            resolve_scoring(self.scoring, self.pos_label, target, prefer_sklearn=is_classic), target
        )

    def _decision(self, metric: Metric) -> DecisionOptions:
        is_classic = self.strategy == "classic"
        # The user's own meta-learner makes its own decisions.
        is_ours = self.threshold is None and not (is_classic or self.final_estimators)
        decision = DecisionOptions.of(
            metric.target, self.pos_label, self.threshold, metric=metric if is_ours else None
        )
        if decision.aim and is_classic:
            raise OptionError(
                "a {} as `threshold` is met on held-out rows, which only `strategy='robust'` has: "
                "give a probability",
                decision.aim[0],
            )
        return decision

    def _estimate(
        self,
        X: Table,
        problem: StackingProblem,
        chosen: Candidate,
        final: Estimator,
        search: Search,
    ) -> tuple[DecisionRule, dict[str, Any]]:
        """Score the stack on held-out rows. Return its decision rule and `FitResult` fields."""
        decision = self._decision(metric := self._metric(problem.target))
        most, ties = self.max_estimators or constants.DEFAULT_MAX_ESTIMATORS, partial(equal_rows, X)
        stacks, singles = held_out_stacks(problem, chosen, metric, most)
        stacks, rule = decision.learn(stacks, metric, ties)
        singles, _ = decision.learn(singles, metric, ties)
        baseline = singles.score(metric) if singles.folds else math.nan
        is_large = stacks.log2_more_rows > constants.DOUBLINGS_TO_REFIT
        if stacks.folds and is_large and not search.budget.ran_out:
            are_alike = are_independent(self.cv, problem.target)
            lead, seed = stacks.score(metric) - baseline, search.settings.seed
            stacks = on_the_whole_table(
                problem, chosen, final, X, metric.scoring, seed, rows_are_alike=are_alike
            )
            stacks, rule = decision.learn(stacks, metric := self._metric(stacks.target), ties)
            baseline = stacks.score(metric) - lead
        estimate, or_by = Estimate.of(stacks, metric), None if self.threshold is None else "roc_auc"
        warn_of_a_poor_estimate(estimate, stacks, metric, or_by=or_by)
        return rule, {
            "held_out": stacks.to_keep(metric.target.task.positive_label(self.pos_label)),
            "estimate": estimate,
            "baseline_score": baseline,
        }

    def _evaluator(
        self, X: Table, folds: Folds, settings: Settings, decision: DecisionOptions
    ) -> SearchedStackingEvaluator:
        target = folds.target
        meta_learners, is_classic = self.final_estimators, self.strategy == "classic"
        scoring = (metric := self._metric(target)).scoring
        if meta_learners is None:
            defaults = defaults_for(target.task)
            meta_learners = defaults.blends(target.task, robust=not is_classic)
            if not is_classic and math.isfinite(least := metric.least_prediction):
                meta_learners = [
                    (name, each.set_params(least=least)) for name, each in meta_learners
                ]
            if is_classic and defaults.has_classic_meta_learners:
                meta_learners = defaults.classic_members(X)
        check_estimators("final_estimators", meta_learners, 0, target.task)
        # When a decision rule sets the labels, accurate probabilities serve a metric of labels
        # best, so the search uses the default loss. A scorer that the user wrote may ask for
        # something else, so it still leads the search.
        is_served = decision.moves_labels and metric.named and metric.method(METHODS) == "predict"
        if not is_classic and (self.scoring is None or is_served):
            scoring = NegatedSquaredError(target.task)
        options: dict[str, Any] = {
            "scoring": scoring,
            "n_jobs": settings.n_jobs,
            "is_robust": not is_classic,
        }
        seed = settings.seed if is_classic else stream(settings.seed, "models")
        pool, traits = pool_of(self, X, target, len(rows_of(folds.splits)), seed)
        return SearchedStackingEvaluator(
            StackingProblem(pool, meta_learners, X, folds, seed=seed, traits=traits, **options)
        )

    def _predictions(self, X: Table) -> list[Floats]:
        check_is_fitted(self)
        X, task = self._check(X, reset=False), task_of(self)
        self._result_.schema.check(X)
        members = [self.named_estimators_[name] for name in self.selected_]
        is_ours = self.estimators is None and self.strategy == "robust"
        with as_default_member(self.estimators is None):
            return [member_predictions(member, X, task, is_ours=is_ours) for member in members]

    def _meta_inputs(self, X: Table) -> Floats:
        predictions, members = self._predictions(X), self._result_.members
        if members and members.calibrations:
            pairs = zip(members.calibrations, predictions, strict=True)
            predictions = [calibration.probabilities(each) for calibration, each in pairs]
        return np.hstack(predictions)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        # Tags must never raise, so an invalid `estimators` is ignored here, and `fit` reports it.
        with suppress(ValueError, TypeError):
            pairs = [
                *check_pairs("estimators", self.estimators).items(),
                *(self.extra_estimators or ()),
            ]
            members = check_pairs("estimators", pairs).values()
            tags.input_tags.sparse = all(
                get_tags(member).input_tags.sparse or holds_pipeline(member) for member in members
            )
        return tags


def pool_of(
    stack: BaseStack, X: Table, target: Target, n_searched: int | None = None, seed: int = 0
) -> tuple[NamedEstimators, dict[str, Traits]]:
    """Return the unfitted members that a stack chooses from, and their traits by name."""
    if stack.estimators is not None:
        pool, traits = list(check_pairs("estimators", stack.estimators).items()), {}
    elif stack.strategy == "classic":
        pool = list(defaults_for(target.task).classic_members(X))
        traits = {name: Traits((name,), is_quiet=True) for name, _ in pool}
    else:
        members = default_pool(X, target, n_searched, seed)
        pool = [(each.name, each.estimator) for each in members]
        traits = {each.name: each.traits for each in members}
    if stack.extra_estimators is None or stack.extra_estimators in ([], ()):
        return pool, traits
    extra = check_estimators("extra_estimators", stack.extra_estimators, 0, target.task)
    if taken := [name for name, _ in pool if name in extra]:
        raise ValueError(f"extra_estimators has {taken[0]!r}, and so has the pool: rename it")
    traits |= {name: unknown_traits(each, is_extra=True) for name, each in extra.items()}
    return [*pool, *stack.extra_estimators], traits
