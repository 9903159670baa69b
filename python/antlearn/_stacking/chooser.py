"""The choice by the evidence as a transformer, for the members of a stack."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from antlearn._data.samples import sample_rows
from antlearn._data.seeds import stream
from antlearn._data.target import check_target
from antlearn._selection import constants
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence import SubsetEvidence
from antlearn._selection.heuristics import Heuristic
from antlearn._selection.items import Items
from antlearn._selection.prior import Prior
from antlearn._selection.ranker import EvidenceRanker
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._types import Array, Floats


class ColumnChooser(TransformerMixin, BaseEstimator):
    """Keeps the few standardised columns of the best subset that robust selection starts from."""

    def __init__(self, *, classify: bool, random_state: Any = None) -> None:
        self.classify = classify
        self.random_state = random_state

    def fit(self, X: Floats, y: Array) -> Self:
        kind = Classification if self.classify else Regression
        target, seed = check_target(len(X), y, kind).without_outliers(), self.random_state or 0
        bounds: dict[str, Any] = {"min_features": 1, "max_features": None}
        items = Items(X.shape[1], None, feature_groups=None, keep=None, **bounds)
        table = EncodedTable(np.asfortranarray(X, dtype=float), items.partition)
        rows = sample_rows(np.arange(len(X)), target, constants.EVIDENCE_ROWS, stream(seed, "rows"))
        belief = Heuristic("auto", X, target, items, 1, lambda: table)(rows)
        evidence = SubsetEvidence.of_sample(table, target, rows, seed)
        ranker = EvidenceRanker(evidence, items, Prior(belief, items, ~table.is_original))
        self.columns_ = np.array(ranker.best_first(ranker.starts())[0])
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(X)[:, self.columns_]
