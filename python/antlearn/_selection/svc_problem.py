"""Selection for an RBF SVC."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_array

from antlearn._candidate import Candidate
from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import Target, take_columns
from antlearn._data.splits import make_splits
from antlearn._search.settings import Settings
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items, Partition
from antlearn._selection.problem import ItemEvaluator, Problem
from antlearn._types import Estimator, Split, Table
from antlearn._workers import count_workers
from antlearn.evaluators import SVCEvaluator
from antlearn.evaluators._svc_reference import fit_svc

#: A level of gamma is divided by the total variance of the subset, which for standardised columns
#: is its size. One level then suits subsets of every size, and the ants can share it.
_LEVELS = {
    "C": [2.0**power for power in range(-1, 8)],
    "gamma": [2.0**power for power in range(-4, 4)],
}


class SVCProblem(Problem):
    def __init__(
        self, model: Estimator, X: Table, target: Target, items: Items, settings: Settings
    ) -> None:
        self._X = X
        if model.preprocess:
            # Once, on all rows. It never sees y, and refitting it for each fold would forbid
            # one kernel for all folds.
            encoder = TableEncoder()
            self._numbers = scaled = encoder.fit_transform(X)
            self._encoded = Partition(items.partition.owners[encoder.sources_])
        else:
            self._numbers = check_array(X, dtype=float, order="F", input_name="X")
            scaled = TableEncoder().fit_transform(self._numbers)
            self._encoded = items.partition
        self._variances = self._encoded.total(self._numbers.var(axis=0)).tolist()
        n_threads = count_workers(settings.n_jobs)
        super().__init__(
            items=items,
            target=target,
            splits=make_splits(model.cv, X, target, settings.seed),
            heuristic=Heuristic(
                model.heuristic, X, target, items, scaled, self._encoded, n_threads
            ),
            param_space=_LEVELS,
        )
        self._evaluator = SVCEvaluator(
            self._numbers,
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

    def evaluator(self, splits: list[Split], *, weigh: bool) -> ItemEvaluator:
        return ItemEvaluator(self, self._evaluator._on(splits, weigh=weigh), self._encoded)

    def params(self, candidate: Candidate) -> Mapping[str, Any]:
        variance = sum(map(self._variances.__getitem__, candidate.items))
        return {"C": candidate.params["C"], "gamma": candidate.params["gamma"] / (variance or 1.0)}

    def refit(self, model: Estimator, chosen: Candidate) -> None:
        X = take_columns(self._X, chosen.items)
        model.preprocessor_ = TableEncoder() if model.preprocess else None
        X = model.preprocessor_.fit_transform(X) if model.preprocess else np.asarray(X, dtype=float)
        weights = self.target.weights
        rows = np.arange(len(X)) if weights is None else np.flatnonzero(weights)
        model.estimator_ = fit_svc(self._evaluator._task, X, rows, chosen.params, model.cache_size)
