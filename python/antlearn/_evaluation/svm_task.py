"""What both SVM engines are asked to do, so that they cannot disagree about it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from antlearn._colony.candidate import Evaluation
from antlearn._data.inputs import Target
from antlearn._data.outliers import without_outliers
from antlearn._data.predictions import FoldPredictions
from antlearn._data.splits import row_shares
from antlearn._data.types import Array, Floats, Indices, Split
from antlearn._evaluation.margins import with_margin_losses
from antlearn._evaluation.metrics import Metric
from antlearn._evaluation.probabilities import Calibrator


def step_limit(n_rows: int) -> int:
    """The most solver steps for one machine. A sound problem needs a few for each row."""
    return 1_000_000 + 100 * n_rows


def spread_of(y: Array) -> float:
    """The unit of a regression's C, epsilon and tolerance: the standard deviation, or else 1."""
    y = without_outliers(y)
    largest = float(np.abs(y).max()) or 1.0
    return float((y / largest).std()) * largest or 1.0


@dataclass(eq=False)
class SVMTask:
    """The target, folds and options of a cross-validation, of an SVC or else an SVR."""

    target: Target
    splits: list[Split]
    scoring: Any
    one_vs_rest: bool = False
    class_weight: Any = None
    weigh: bool = False
    #: Whether to give all kinds of prediction, and for classes the losses of the margins.
    detailed: bool = False
    #: Whether a scorer may ask for probabilities, which then come from the margins.
    may_calibrate: bool = False

    def __post_init__(self) -> None:
        self.metric = Metric(self.scoring, self.target)
        self.needs_probabilities = not (
            self.metric.needs_model or self.metric.method(["predict", "decision_function"])
        )
        if self.needs_probabilities and self.target.classes is None:
            raise ValueError(f"scoring={self.scoring!r} cannot score a regression")
        if self.needs_probabilities and not self.may_calibrate:
            raise ValueError(
                f"scoring={self.scoring!r} needs probabilities, which only a robust AntSVC has: "
                "choose a scorer of labels or decision values, such as 'balanced_accuracy'"
            )
        if isinstance(self.class_weight, dict):
            labels = set(self.target.y.tolist())
            for label, weight in self.class_weight.items():
                if label not in labels or not 0 < weight < np.inf:
                    raise ValueError(
                        f"class_weight has {label!r}: {weight!r}, and needs labels of y "
                        "with finite weights above zero"
                    )
        elif self.class_weight not in (None, "balanced"):
            raise ValueError(f"class_weight={self.class_weight!r} must be 'balanced' or a dict")

    def costs(self, train: Indices) -> Floats:
        """The factor on C of each training row: its own weight times its class's."""
        weights = self.target.weights_of(train)
        costs = np.ones(len(train)) if weights is None else weights
        factors = self.class_factors(train)
        return costs if factors is None else costs * factors[self.target.take(train).codes]

    def class_factors(self, train: Indices) -> Floats | None:
        """The weight of each class of the target in a fit on some rows."""
        if self.class_weight is None:
            return None
        classes = np.asarray(self.target.classes)
        if self.class_weight != "balanced":
            return np.array([self.class_weight.get(label, 1.0) for label in classes.tolist()])
        counts = np.bincount(self.target.take(train).codes, minlength=len(classes))
        return len(train) / (np.count_nonzero(counts) * np.maximum(counts, 1.0))

    def with_fixed_class_weights(self) -> Self:
        """Fix "balanced" at its numbers for all rows, so that a sample cannot move them."""
        if (factors := self.class_factors(np.arange(len(self.target.y)))) is None:
            return self
        labels = np.asarray(self.target.classes).tolist()
        return replace(self, class_weight=dict(zip(labels, factors.tolist(), strict=True)))

    @cached_property
    def test_codes(self) -> Indices:
        """The classes of the test rows, fold after fold."""
        return self.target.take(np.concatenate([test for _, test in self.splits])).codes

    @cached_property
    def row_shares(self) -> Floats:
        """What each test row counts in the score."""
        return row_shares(self.splits, self.target.weights_of)

    @cached_property
    def loss_shares(self) -> Floats:
        """What each counts in the loss. Without class weights here, a search would undo them."""
        return row_shares(self.splits, self.costs)

    @cached_property
    def calibrator(self) -> Calibrator:
        """Its probabilities refer to the classes as the model weighs them."""
        target, rows = self.target, np.arange(len(self.target.y))
        return Calibrator(np.asarray(target.classes), target.codes, self.costs(rows))

    def score(self, fold: FoldPredictions) -> float:
        if self.needs_probabilities:
            # Slightly optimistic, but alike for all candidates. Estimates calibrate on other folds.
            fold = self.calibrator.calibrated(fold, by=[fold])
        return self.metric.score(fold)

    def with_losses(self, result: Evaluation) -> Evaluation:
        if self.metric.is_regression or not self.detailed:
            return result
        centred = self.metric.is_ranking
        return with_margin_losses(result, self.target.y, self.loss_shares, centred=centred)
