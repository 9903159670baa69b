"""What both SVM engines are asked to do, so that they cannot disagree, and its form for an SVR."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from sklearn.svm import SVR

from antlearn import _native
from antlearn._data.target import Target
from antlearn._errors import OptionError
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.metric import Metric
from antlearn._types import Estimator, Floats, Indices, Split


def step_limit(n_rows: int) -> int:
    """Return the most solver steps for one machine. A sound problem needs a few for each row."""
    return 1_000_000 + 100 * n_rows


class NativeLayout(Protocol):
    """A setup's folds as Rust wants them, and the way back from the arrays that Rust returns."""

    plan: _native.Plan

    def parameters(self, params: Mapping[str, Any]) -> tuple[float, float, float]: ...

    def score(self, codes: Indices, folds: Sequence[FoldPredictions]) -> float: ...

    def folds(self, codes: Indices, margins: Floats, values: Floats) -> list[FoldPredictions]: ...


@dataclass(eq=False)
class SVMSetup(ABC):
    """The target, folds and options of a cross-validation."""

    #: The parameters that the native engine knows.
    PARAMETERS: ClassVar[tuple[str, ...]]

    target: Target
    splits: list[Split]
    scoring: Any
    with_importances: bool = False
    #: Whether to give every kind of prediction, and not only what the scorer needs.
    detailed: bool = False

    def __post_init__(self) -> None:
        self.metric = Metric(self.scoring, self.target)
        self.needs_probabilities = not (
            self.metric.needs_model or self.metric.method(["predict", "decision_function"])
        )

    def costs(self, train: Indices) -> Floats:
        """Return the factor on C of each training row."""
        return self.target.weights_or_ones(train)

    def score(self, fold: FoldPredictions) -> float:
        return self.metric.score(fold)

    def native_splits(self) -> list[tuple[list[int], list[float], list[int]]]:
        return [(a.tolist(), self.costs(a).tolist(), b.tolist()) for a, b in self.splits]

    @abstractmethod
    def native_layout(self) -> NativeLayout: ...

    @abstractmethod
    def fit(
        self, X: Floats, train: Indices, params: Mapping[str, Any], cache_size: float
    ) -> Estimator:
        """Fit scikit-learn's machine on some rows of X, which holds only the chosen columns."""

    @abstractmethod
    def predict(self, model: Estimator, X: Floats, rows: Indices) -> FoldPredictions:
        """Return a fitted machine's predictions, of every kind that the native engine gives."""

    @abstractmethod
    def machines(self, model: Estimator) -> Iterator[tuple[Floats, Floats]]:
        """Yield the support vectors and signed coefficients of each binary machine in a model."""


@dataclass(eq=False)
class SVRSetup(SVMSetup):
    PARAMETERS = "C", "gamma", "epsilon"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.needs_probabilities:
            raise OptionError("`scoring={!r}` cannot score a regression", self.scoring)

    def native_layout(self) -> NativeLayout:
        return _SVRLayout(self)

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


class _SVRLayout:
    """The `NativeLayout` of an SVR. Rust works in single precision, so it gets a standardised y."""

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
