"""What both SVM engines are asked to do, so that they cannot disagree about it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from antlearn import _native
from antlearn._data.target import Target
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.metric import Metric
from antlearn._types import Estimator, Floats, Indices, Split


def step_limit(n_rows: int) -> int:
    """The most solver steps for one machine. A sound problem needs a few for each row."""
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

    #: Those that the native engine knows.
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
        """The factor on C of each training row."""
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
        """From that machine, all that the native engine gives for a fold."""

    @abstractmethod
    def machines(self, model: Estimator) -> Iterator[tuple[Floats, Floats]]:
        """The support vectors and signed coefficients of each binary machine in it."""
