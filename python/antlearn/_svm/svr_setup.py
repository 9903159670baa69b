"""Support vector regression, for both engines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.svm import SVR

from antlearn import _native
from antlearn._errors import OptionError
from antlearn._prediction.folds import FoldPredictions
from antlearn._svm.setup import NativeLayout, SVMSetup, step_limit
from antlearn._types import Estimator, Floats, Indices


@dataclass(eq=False)
class SVRSetup(SVMSetup):
    PARAMETERS = "C", "gamma", "epsilon"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.needs_probabilities:
            raise OptionError("`scoring={!r}` cannot score a regression", self.scoring)

    def native_layout(self) -> NativeLayout:
        return _Layout(self)

    def fit(
        self, X: Floats, train: Indices, params: Mapping[str, Any], cache_size: float
    ) -> Estimator:
        target = self.target
        tolerance = 1e-3 * target.task.spread(target.y)
        svr = SVR(tol=tolerance, max_iter=step_limit(len(X)), cache_size=cache_size)
        # SVR takes no seed, and would draw one that it never uses from the global generator.
        svr.random_state = 0
        svr.set_params(**params)
        return svr.fit(X[train], target.y[train], sample_weight=target.weights_of(train))

    def predict(self, model: Estimator, X: Floats, rows: Indices) -> FoldPredictions:
        return FoldPredictions(rows, None, {"predict": model.predict(X)})

    def machines(self, model: Estimator) -> Iterator[tuple[Floats, Floats]]:
        yield model.support_vectors_, model.dual_coef_[0]


class _Layout:
    """Rust works in single precision, so it gets a standardised y."""

    def __init__(self, setup: SVRSetup) -> None:
        y, self._tests = setup.target.y, [test for _, test in setup.splits]
        self._metric, self._mean = setup.metric, float(np.median(y))
        self._unit = setup.target.task.spread(y)
        standardised = (y - self._mean) / self._unit
        self.plan = _native.Plan.regression(standardised.tolist(), setup.native_splits())

    def parameters(self, params: Mapping[str, Any]) -> tuple[float, float, float]:
        return params["C"] / self._unit, params["gamma"], params["epsilon"] / self._unit

    def score(self, codes: Indices, folds: Sequence[FoldPredictions]) -> float:
        return self._metric.mean([self._metric.score(fold) for fold in folds], folds)

    def folds(self, codes: Indices, margins: Floats, values: Floats) -> list[FoldPredictions]:
        ends = np.cumsum([len(test) for test in self._tests])
        predicted = np.split(self._mean + self._unit * values, ends[:-1])
        return [
            FoldPredictions(test, None, {"predict": own})
            for test, own in zip(self._tests, predicted, strict=True)
        ]
