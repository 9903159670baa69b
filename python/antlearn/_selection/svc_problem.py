"""Selection for an RBF SVC."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_array

from antlearn._colony.candidate import Candidate
from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import Target, take_columns
from antlearn._data.limits import check_cells
from antlearn._data.splits import make_splits
from antlearn._data.types import Estimator, Split, Table
from antlearn._evaluation.svc import SharedSVCEvaluator
from antlearn._evaluation.svc_reference import fit_svc
from antlearn._search.settings import Settings
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items, Partition
from antlearn._selection.problem import ItemEvaluator, Problem

#: A level of gamma is divided by the total variance of the subset, which for standardised columns
#: is its size. One level then suits subsets of every size, and the ants can share it.
_LEVELS = {
    "C": [2.0**power for power in range(-1, 8)],
    "gamma": [2.0**power for power in range(-4, 5)],
}
# Settings with one gamma stand together, since they can share a kernel.
_COARSE = [{"C": C, "gamma": gamma} for gamma in (0.125, 0.5, 2.0) for C in (1.0, 4.0)]
_FINE = [
    setting
    for gamma in _LEVELS["gamma"]
    for C in (0.5, 1.0, 2.0, 4.0, 8.0, 32.0)
    if (setting := {"C": C, "gamma": gamma}) not in _COARSE
]
_STARTS = [{"C": 2.0, "gamma": 0.25}, {"C": 2.0, "gamma": 2.0}]


class SVCProblem(Problem):
    def __init__(
        self, model: Estimator, X: Table, target: Target, items: Items, settings: Settings
    ) -> None:
        self._X = X
        self._preprocess, self._cache_size = model.preprocess, model.cache_size
        if model.preprocess:
            # Once, on all rows. It never sees y, and refitting it for each fold would forbid
            # one kernel for all folds.
            encoder = TableEncoder()
            self._numbers = encoder.fit_transform(X)
            self._encoded = Partition(items.partition.owners[encoder.sources_])
        else:
            check_cells(*X.shape)
            self._numbers = check_array(X, dtype=float, order="F", input_name="X")
            self._encoded = items.partition
        self._variances = self._encoded.total(self._numbers.var(axis=0)).tolist()
        encoded = (self._numbers, self._encoded) if model.preprocess else None
        super().__init__(
            items=items,
            target=target,
            splits=make_splits(model.cv, X, target, settings.seed, model.max_samples),
            scoring=model.scoring,
            heuristic=Heuristic(model.heuristic, X, target, items, settings.n_jobs, encoded),
            param_space=_LEVELS,
            grid=_COARSE + _FINE,
            n_coarse=len(_COARSE),
            starts=_STARTS,
        )
        self._evaluator = SharedSVCEvaluator(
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

    def evaluator(self, splits: list[Split], *, weigh: bool, margins: bool) -> ItemEvaluator:
        inner = self._evaluator.with_splits(splits, weigh=weigh, margins=margins)
        return ItemEvaluator(self, inner, self._encoded, inner.is_native)

    def params(self, candidate: Candidate) -> Mapping[str, Any]:
        variance = sum(map(self._variances.__getitem__, candidate.items))
        return {"C": candidate.params["C"], "gamma": candidate.params["gamma"] / (variance or 1.0)}

    def refit(self, chosen: Candidate) -> dict[str, Estimator]:
        X = take_columns(self._X, chosen.items)
        encoder = TableEncoder() if self._preprocess else None
        X = np.asarray(X, dtype=float) if encoder is None else encoder.fit_transform(X)
        weights = self.target.weights
        rows = np.arange(len(X)) if weights is None else np.flatnonzero(weights)
        svc = fit_svc(self._evaluator.task, X, rows, chosen.params, self._cache_size)
        return {"preprocessor_": encoder, "estimator_": svc}
