"""What both SVC engines are asked to do, so that they cannot disagree about it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from antlearn._data.inputs import Target
from antlearn._data.splits import row_shares
from antlearn._data.types import Floats, Indices, Split
from antlearn._evaluation.metrics import Metric


def step_limit(n_rows: int) -> int:
    """The most solver steps for one machine. A sound problem needs a few for each row."""
    return 1_000_000 + 100 * n_rows


@dataclass(eq=False)
class SVCTask:
    """The labels, folds and options of a cross-validation."""

    target: Target
    splits: list[Split]
    scoring: Any
    one_vs_rest: bool
    class_weight: Any
    weigh: bool
    #: Whether to report the losses of the margins.
    margins: bool = False

    def __post_init__(self) -> None:
        self.metric = Metric(self.scoring, self.target)
        if not (self.metric.needs_model or self.metric.method(["predict", "decision_function"])):
            raise ValueError(
                f"scoring={self.scoring!r} needs probabilities, and an SVC gives labels and "
                "decision values: choose a scorer of those, such as 'balanced_accuracy', or "
                "'roc_auc' for two classes"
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
        if self.class_weight is None:
            return costs
        y = self.target.y[train]
        classes, codes = np.unique(y, return_inverse=True)
        if self.class_weight == "balanced":
            return np.asarray(costs * compute_class_weight("balanced", classes=classes, y=y)[codes])
        factors = [self.class_weight.get(label, 1.0) for label in classes.tolist()]
        return np.asarray(costs * np.array(factors)[codes])

    @cached_property
    def test_rows(self) -> Indices:
        """The test rows, fold after fold."""
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def row_shares(self) -> Floats:
        """What each of `test_rows` counts in the score."""
        return row_shares(self.splits, self.target.weights_of)

    @cached_property
    def loss_shares(self) -> Floats:
        """What each counts in the loss. Without class weights here, a search would undo them."""
        return row_shares(self.splits, self.costs)
