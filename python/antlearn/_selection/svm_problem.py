"""Selection for an RBF support vector machine."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.utils import check_array

from antlearn._colony.candidate import Candidate
from antlearn._colony.space import Space
from antlearn._data.folds import fair_folds, plain_folds
from antlearn._data.inputs import Target
from antlearn._data.limits import check_cells
from antlearn._data.splits import treats_rows_alike
from antlearn._data.types import Estimator, Split, Table
from antlearn._evaluation.svm import SharedSVMEvaluator
from antlearn._evaluation.svm_task import SVMTask, spread_of
from antlearn._search.settings import Settings
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items
from antlearn._selection.problem import EPSILON_LEVELS, KERNEL_LEVELS, ItemEvaluator, Problem


class SVMProblem(Problem):
    def __init__(
        self,
        model: Estimator,
        X: Table,
        target: Target,
        items: Items,
        settings: Settings,
        task_of: Callable[[Target, list[Split]], SVMTask],
    ) -> None:
        is_robust, is_regression = model.strategy == "robust", target.classes is None
        encode = cache(partial(EncodedTable.of, X, items.partition, clip=is_robust))
        if model.preprocess:
            # Once, on all rows. It never sees y, and refitting it for each fold would forbid
            # one kernel for all folds.
            self._table = encode()
        else:
            check_cells(*X.shape)
            numbers = check_array(X, dtype=float, order="F", input_name="X")
            self._table = EncodedTable(numbers, items.partition)

        task, options = task_of(target, []), (model.cv, X, target, settings.seed, model.max_samples)
        if is_robust:
            folds = fair_folds(*options, may_weigh=not task.metric.needs_model)
        else:
            folds = plain_folds(*options)
        if folds.target.weights is not target.weights:
            task = task.with_fixed_class_weights()
        task = replace(task, target=folds.target, splits=folds.splits)
        self._unit = spread_of(target.y) if is_regression else 1.0
        seen = target.without_outliers()
        super().__init__(
            items=items,
            folds=folds,
            evidence_target=seen,
            scoring=task.scoring,
            heuristic=Heuristic(model.heuristic, X, seen, items, settings.n_jobs, encode),
            space=Space(KERNEL_LEVELS | ({"epsilon": EPSILON_LEVELS} if is_regression else {})),
            suits_evidence=treats_rows_alike(model.cv) and target.groups is None,
            class_factors=task.class_factors(np.arange(len(target.y))),
            calibrator=None if is_regression else task.calibrator,
        )
        self._evaluator = SharedSVMEvaluator(
            self._table.numbers, task, model.engine, model.cache_size, settings.n_jobs
        )

    def encoded(self) -> EncodedTable:
        return self._table

    def evaluator(self, splits: list[Split], *, weigh: bool, detailed: bool) -> ItemEvaluator:
        inner = self._evaluator.with_splits(splits, weigh=weigh, detailed=detailed)
        return ItemEvaluator(self, inner, self._table.partition, inner.is_native)

    def params(self, candidate: Candidate) -> Mapping[str, Any]:
        params = {name: level * self._unit for name, level in candidate.params.items()}
        return params | {"gamma": candidate.params["gamma"] / self._table.variance(candidate.items)}
