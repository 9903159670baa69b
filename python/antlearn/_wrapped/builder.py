"""The search's model builder for a user's estimator. Any fit may take long, so it makes few."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from antlearn._data.columns import without_infinity
from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.samples import stream
from antlearn._data.splits import in_two, rows_of
from antlearn._data.target import Target
from antlearn._prediction.calibration import Adjustments
from antlearn._scoring.metric import Metric, resolve_scoring
from antlearn._search.candidate import Candidate
from antlearn._search.recorder import Recorder
from antlearn._search.space import Space
from antlearn._selection import constants
from antlearn._selection.builder import FittedSelector, ModelBuilder
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic, Prior, is_users_own, joined, rank
from antlearn._selection.items import Items, Subset, compared_sizes
from antlearn._selection.problem import Problem, SearchPolicy
from antlearn._selection.proposer import (
    CrossValidationProposer,
    FoldData,
    Proposer,
    Source,
    Tried,
    prior_of,
    ranker_of,
)
from antlearn._selection.ranker import EvidenceRanker
from antlearn._types import Estimator, Indices, Table
from antlearn._wrapped.column_settings import ColumnSubset
from antlearn._wrapped.evaluator import EstimatorSetup, SharedEstimatorEvaluator, check_estimator
from antlearn._wrapped.fitting import seeded, with_params
from antlearn._wrapped.routing import fit_estimator, follows_weights

#: With no bound, the estimator is fitted at this many of the smallest sizes, then at every second.
_EVERY_SIZE_UP_TO = 4
#: The share of items that stay after each fit, in an elimination by the estimator's importances.
_SHARE_KEPT = 0.45


class WrappedBuilder(ModelBuilder):
    def __init__(self, options: Estimator, target: Target, seed: int) -> None:
        check_estimator(options.estimator, has_weights=target.weights is not None)
        self._is_classic = is_classic = options.strategy == "classic"
        scoring = resolve_scoring(
            options.scoring, options.pos_label, target, prefer_sklearn=is_classic
        )
        super().__init__(options, target, seed, scoring)
        self._space, self._metric = Space(options.param_space), Metric(scoring, target)
        _check_names(self._space, options.estimator)
        self._model_seed = seed if is_classic else stream(seed, "models")
        self._estimator = seeded(options.estimator, self._model_seed)

    def problem(self, X: Table, items: Items) -> Problem:
        # A ranking metric needs no weights, since the classes' shares do not change the order.
        accepts_weights = self._metric.is_ranking or follows_weights(self._estimator)
        folds, options = self._folds(X, accepts_weights=accepts_weights), self.options
        metric = Metric(self.scoring, folds.target)
        setup = EstimatorSetup(
            self._estimator, self._model_seed, folds.target, folds.splits, metric
        )
        self._measured = self.target if self._is_classic else self.target.without_outliers()
        self._encode = cache(
            lambda: EncodedTable.of(without_infinity(X), items.partition, clip=not self._is_classic)
        )
        return Problem(
            items,
            self._space,
            folds,
            metric,
            SharedEstimatorEvaluator(X, setup, options.n_jobs),
            partition=items.partition,
            params=lambda candidate: candidate.params,
            heuristic=Heuristic(
                options.heuristic, X, self._measured, items, options.n_jobs, self._encode
            ),
            class_factors=self._metric.class_factors,
            policy=SearchPolicy(
                _fewer_sizes(items),
                forecasts_time=True,
                # The subsets come from measures that may not suit the user's estimator.
                missing_item_penalty=constants.CLEAR_GAIN,
            ),
        )

    def proposer(self, data: FoldData) -> Proposer:
        problem, is_given = data.problem, is_users_own(self.options.heuristic)
        rows = problem.target.without_copies(rows_of(data.splits))
        try:
            table = self._encode()
        except (TypeError, ValueError):
            # X holds values that only the user's estimator understands.
            prior = prior_of(problem, rows, None)
            return _WrappedProposer(data, rows, prior, None, has_users_heuristic=is_given)
        prior = prior_of(problem, rows, None if is_given else table)
        ranker = ranker_of(
            data, table, self._measured, rows, prior, class_factors=problem.class_factors
        )
        return _WrappedProposer(data, rows, prior, ranker, has_users_heuristic=is_given)

    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        adjustments: Adjustments,
        rows: Indices | None = None,
    ) -> FittedSelector:
        subset, part, target = (
            ColumnSubset.of(X, columns.tolist()),
            take_columns(X, columns),
            self.target,
        )
        if rows is not None:
            part, target = take_rows(part, rows), target.take(rows)
        model = subset.adapt(with_params(self._estimator, params, self._model_seed))
        own = replace(target, params=subset.adapt_params(target.params))
        return FittedSelector(columns, fit_estimator(model, part, own))


class _WrappedProposer(CrossValidationProposer):
    """A proposer that uses only two folds, and also starts from the estimator's importances."""

    def __init__(
        self,
        data: FoldData,
        rows: Indices,
        prior: Prior,
        ranker: EvidenceRanker | None,
        *,
        has_users_heuristic: bool,
    ) -> None:
        splits = in_two(data.splits, data.problem.target)
        super().__init__(data, splits, prior, ranker, has_users_heuristic=has_users_heuristic)
        self._rows, self._own_order = rows, prior.ranking

    def sources(self, own: list[Candidate], offered: list[Candidate]) -> list[Source]:
        ants, ranking, linear, kernel = self._usual_sources(own)
        importances = Source("own", self._own_order, tried=Tried.IF_IT_WINS_A_PROBE)
        if not self._ranker:
            return [ants, ranking, importances]
        return [kernel, ranking, importances, linear, ants._replace(tried=Tried.IF_IT_WINS_A_PROBE)]

    def _further_starts(self, size: int) -> list[Subset]:
        self._own_order = self._eliminate_by_own_importances()
        return self.items.tops(self._own_order, [size])

    def _eliminate_by_own_importances(self) -> Indices:
        """Rank the items by recursive elimination, or by the prior if there are no importances."""
        data, space = self.data, self.space
        # Only the fit is wanted. The scores are of training rows, and are never used.
        context = data.problem.context(
            [(self._rows, self._rows)],
            with_importances=True,
            stage="importances",
            fold=data.fold,
            is_candidate=False,
            method=constants.METHOD,
        )
        recorder = Recorder(data.search, context)
        params = space.values(space.central_and_spread(1)[0])
        left, orders = np.sort(self.prior.ranking[: constants.POOL_SIZE]), [self.prior.ranking]
        while 2 * len(left) > constants.SMALL_SUBSET:
            [result] = recorder.evaluate([Candidate(tuple(left.tolist()), params)])
            if result.weights is None:
                break
            orders.append(left[rank(np.array(result.weights))])
            left = np.sort(orders[-1][: int(len(left) * _SHARE_KEPT)])
        return joined(*reversed(orders))


def _fewer_sizes(items: Items) -> list[int]:
    sizes = compared_sizes(items)
    if items.is_bounded or len(sizes) <= constants.SMALL_SUBSET:
        return sizes
    return sorted({*sizes[:_EVERY_SIZE_UP_TO], *sizes[_EVERY_SIZE_UP_TO + 1 :: 2], sizes[-1]})


def _check_names(space: Space, estimator: Estimator) -> None:
    known = estimator.get_params()
    for name, levels in space.levels.items():
        if any(isinstance(level, str) and level == "precomputed" for level in levels):
            raise ValueError(f"param_space has 'precomputed' for {name!r}, and X holds features")
        # What lies inside a step that is itself searched is known only once the step is chosen.
        inside_a_level = any(name.startswith(f"{other}__") for other in space.levels)
        if name not in known and not inside_a_level:
            raise ValueError(
                f"param_space has {name!r}, which is not a parameter of {estimator!r}: "
                "see estimator.get_params()"
            )
