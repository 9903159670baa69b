"""The user's own estimator as a family."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from antlearn._data.columns import without_infinity
from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.seeds import stream
from antlearn._data.target import Target
from antlearn._scoring.metric import Metric
from antlearn._search.space import Space
from antlearn._selection.builder import Family
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.fitted import FittedPanel
from antlearn._selection.items import Partition
from antlearn._selection.problem import Problem
from antlearn._selection.proposer import Fitness, FoldData, ModelFitness
from antlearn._types import Estimator, Indices, Table
from antlearn._wrapped.column_settings import Subset
from antlearn._wrapped.evaluator import EstimatorSetup, SharedEstimatorEvaluator, check_estimator
from antlearn._wrapped.fitting import seeded, with_params
from antlearn._wrapped.routing import fit_estimator, follows_weights


class EstimatorFamily(Family):
    is_slow = True

    def __init__(self, options: Estimator, target: Target, seed: int) -> None:
        check_estimator(options.estimator, has_weights=target.weights is not None)
        super().__init__(options, target, seed)
        self.space, self._metric = Space(options.param_space), Metric(self.scoring, target)
        _check_names(self.space, options.estimator)
        self.class_factors = self._metric.class_factors
        self._model_seed = seed if self.is_classic else stream(seed, "models")
        self._estimator = seeded(options.estimator, self._model_seed)

    def accepts_weights(self) -> bool:
        # The order of the rows does not depend on the classes' shares that a model learned.
        return self._metric.is_ranking or follows_weights(self._estimator)

    def encode(self, X: Table, items: Partition) -> EncodedTable:
        return super().encode(without_infinity(X), items)

    def measured_target(self) -> Target:
        return self.target if self.is_classic else super().measured_target()

    def table(self, problem: Problem) -> EncodedTable | None:
        try:
            return problem.encode()
        except (TypeError, ValueError):
            return None

    def evaluator(self, problem: Problem) -> SharedEstimatorEvaluator:
        setup = EstimatorSetup(
            self._estimator, self._model_seed, problem.target, problem.splits, problem.metric
        )
        return SharedEstimatorEvaluator(problem.X, setup, problem.n_jobs)

    def fitness(self, fold: FoldData) -> Fitness:
        return ModelFitness(fold)

    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        rows: Indices | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> FittedPanel:
        subset, part, target = Subset.of(X, columns.tolist()), take_columns(X, columns), self.target
        if rows is not None:
            part, target = take_rows(part, rows), target.take(rows)
        model = subset.adapt(with_params(self._estimator, params, self._model_seed))
        own = replace(target, params=subset.adapt_params(target.params))
        return FittedPanel(columns, fit_estimator(model, part, own))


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
