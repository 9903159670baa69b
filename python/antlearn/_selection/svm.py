"""What AntSVC and AntSVR share."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import Target
from antlearn._data.types import Estimator, Split, Table
from antlearn._evaluation.column_settings import Subset
from antlearn._evaluation.svm_reference import fit_svm
from antlearn._evaluation.svm_task import SVMTask
from antlearn._search.settings import ColonySize, Settings
from antlearn._selection.base import BaseSelector
from antlearn._selection.items import Items
from antlearn._selection.problem import Problem
from antlearn._selection.svm_problem import SVMProblem


class BaseSVM(BaseSelector):
    _COLONY_SIZES: ClassVar = {"robust": ColonySize(16, 20), "classic": ColonySize(30, 30)}

    @abstractmethod
    def _task(self, target: Target, splits: list[Split]) -> SVMTask: ...

    def _problem(self, X: Table, target: Target, items: Items, settings: Settings) -> Problem:
        if target.params:
            raise TypeError(
                f"fit() got an unexpected keyword argument {next(iter(target.params))!r}"
            )
        return SVMProblem(self, X, self._weighted(target), items, settings, self._task)

    def _weighted(self, target: Target) -> Target:
        # Weights multiply C, so their unit would move it out of the range that is searched.
        return target.with_unit_weights() if self.strategy == "robust" else target

    def _fit_model(
        self, X: Table, target: Target, params: Mapping[str, Any], subset: Subset
    ) -> dict[str, Estimator]:
        target = self._weighted(target)
        encoder = TableEncoder(clip=self.strategy == "robust") if self.preprocess else None
        X = np.asarray(X, dtype=float) if encoder is None else encoder.fit_transform(X)
        rows = np.arange(len(X)) if target.weights is None else np.flatnonzero(target.weights)
        machine = fit_svm(self._task(target, []), X, rows, params, self.cache_size)
        return {"preprocessor_": encoder, "estimator_": machine}

    def _encodes_text(self) -> bool:
        return bool(self.preprocess)

    def _prepare(self, X: Table) -> Table:
        X = super()._prepare(X)
        if self.preprocessor_ is None:
            return np.asarray(X, dtype=float)
        return self.preprocessor_.transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.preprocess
        return tags
