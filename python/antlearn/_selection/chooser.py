"""The search by the evidence as a transformer, for the members of a stack."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from antlearn._data.inputs import check_target
from antlearn._data.types import Array, Floats
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items
from antlearn._selection.robust import constants
from antlearn._selection.robust.kernel_search import KernelSearch
from antlearn._selection.robust.prior import Prior


class ColumnChooser(TransformerMixin, BaseEstimator):
    """Keeps the few standardised columns that a short run of robust selection's ants finds best."""

    def __init__(self, *, classify: bool, random_state: Any = None) -> None:
        self.classify = classify
        self.random_state = random_state

    def fit(self, X: Floats, y: Array) -> Self:
        target = check_target(len(X), y, classify=self.classify).without_outliers()
        bounds: dict[str, Any] = {"min_features": 1, "max_features": None}
        items = Items(X.shape[1], None, feature_groups=None, keep=None, **bounds)
        table = EncodedTable(np.asfortranarray(X, dtype=float), items.partition)
        seed = self.random_state or 0
        rows = np.sort(np.random.default_rng(seed).permutation(len(X))[: constants.EVIDENCE_ROWS])
        belief = Heuristic("auto", X, target, items, 1, lambda: table)(rows)
        prior = Prior(belief, items, ~table.is_original)
        options: dict[str, Any] = {"part_size": constants.FOLD_PART_SIZE, "n_threads": 1}
        _, best = KernelSearch(items, target, table, prior, rows, seed=seed, **options).propose()
        self.columns_ = np.array(best.items) if best else prior.ranking[: constants.START_SIZE]
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(X)[:, self.columns_]
