"""Selection for an RBF SVC."""

from collections.abc import Mapping
from typing import Any

from sklearn.utils import check_array

from antlearn._colony.candidate import Candidate
from antlearn._colony.space import Space
from antlearn._data.inputs import Target
from antlearn._data.limits import check_cells
from antlearn._data.splits import make_splits, treats_rows_alike
from antlearn._data.types import Estimator, Floats, Indices, Split, Table
from antlearn._evaluation.svc import SharedSVCEvaluator
from antlearn._search.settings import Settings
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items
from antlearn._selection.problem import KERNEL_LEVELS, ItemEvaluator, Problem


class SVCProblem(Problem):
    def __init__(
        self, model: Estimator, X: Table, target: Target, items: Items, settings: Settings
    ) -> None:
        if model.preprocess:
            # Once, on all rows. It never sees y, and refitting it for each fold would forbid
            # one kernel for all folds.
            self._table = EncodedTable.of(X, items.partition)
        else:
            check_cells(*X.shape)
            numbers = check_array(X, dtype=float, order="F", input_name="X")
            self._table = EncodedTable(numbers, items.partition)

        def standardised() -> EncodedTable:
            return self._table if model.preprocess else EncodedTable.of(X, items.partition)

        super().__init__(
            items=items,
            target=target,
            splits=make_splits(model.cv, X, target, settings.seed, model.max_samples),
            scoring=model.scoring,
            heuristic=Heuristic(model.heuristic, X, target, items, settings.n_jobs, standardised),
            space=Space(KERNEL_LEVELS),
            suits_evidence=treats_rows_alike(model.cv) and target.groups is None,
        )
        self._evaluator = SharedSVCEvaluator(
            self._table.numbers,
            target.y,
            cv=self.splits,
            scoring=model.scoring,
            engine=model.engine,
            multiclass=model.multiclass,
            class_weight=model.class_weight,
            sample_weight=target.weights,
            cache_size=model.cache_size,
            n_jobs=settings.n_jobs,
        )

    def encoded(self) -> EncodedTable:
        return self._table

    def row_weights(self, rows: Indices) -> Floats:
        return self._evaluator.task.costs(rows)

    def evaluator(self, splits: list[Split], *, weigh: bool, margins: bool) -> ItemEvaluator:
        inner = self._evaluator.with_splits(splits, weigh=weigh, margins=margins)
        return ItemEvaluator(self, inner, self._table.partition, inner.is_native)

    def params(self, candidate: Candidate) -> Mapping[str, Any]:
        gamma = candidate.params["gamma"] / self._table.variance(candidate.items)
        return {"C": candidate.params["C"], "gamma": gamma}
