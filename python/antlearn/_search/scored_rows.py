"""Rows that a model never saw, with what it predicted. Reports and plots are made from these."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier

from antlearn._colony.candidate import Evaluation
from antlearn._data.inputs import Target, check_target
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Array, Estimator, Floats, Table
from antlearn._evaluation import formulas
from antlearn._evaluation.metrics import METHODS, Metric
from antlearn._evaluation.named_scorers import find_positive, for_all_classes, resolve_scoring
from antlearn._search.estimate import held_out_record
from antlearn._search.interval import interval


@dataclass(frozen=True)
class ScoredRows:
    target: Target
    #: Its rows are positions in `target`.
    fold: FoldPredictions
    #: The class that metrics of one class are about, if there is one.
    pos_label: Any

    @classmethod
    def of_fit(cls, model: Estimator) -> Self | None:
        """The training rows as they were held out, or None if the fit made no estimate."""
        if (record := held_out_record(model)) is None:
            return None
        rows, classes = record["rows"], getattr(model, "classes_", None)
        predicted = model.oof_predictions_[rows]
        outputs = {"predict": predicted if classes is None else predicted.astype(classes.dtype)}
        if model.oof_probabilities_ is not None:
            outputs["predict_proba"] = model.oof_probabilities_[rows]
        target = Target(record["y"], classes, record["groups"], record["weights"])
        return cls(target, FoldPredictions(rows, classes, outputs), _positive_label(model))

    @classmethod
    def of_new_rows(cls, model: Estimator, X: Table, y: Any, groups: Array | None = None) -> Self:
        """y may have classes that the model never saw, and may lack some that it did."""
        classify, known = is_classifier(model), getattr(model, "classes_", None)
        target = check_target(X.shape[0], y, classify=classify, groups=groups, min_classes=1)
        if known is not None:
            target = replace(target, classes=np.union1d(known, target.y))
        methods = [name for name in METHODS if hasattr(model, name)]
        # Probabilities rank the rows too, and a user who sets a threshold sets it on them.
        methods = [m for m in methods if m != "decision_function" or "predict_proba" not in methods]
        outputs = {name: np.asarray(getattr(model, name)(X)) for name in methods}
        fold = FoldPredictions(np.arange(len(target.y)), known, outputs)
        return cls(target, fold, _positive_label(model))

    @property
    def truth(self) -> Array:
        return self.target.y[self.fold.rows]

    @property
    def predicted(self) -> Array:
        return self.fold.outputs["predict"]

    @property
    def weights(self) -> Floats:
        """They have a mean of 1, so that their sums read as numbers of rows."""
        weights = self.target.weights_of(self.fold.rows)
        return np.ones(len(self.fold.rows)) if weights is None else weights / weights.mean()

    @property
    def probabilities(self) -> Floats | None:
        """With a column for each class of `target`."""
        if "predict_proba" not in self.fold.outputs:
            return None
        classes = np.asarray(self.target.classes)
        known = np.searchsorted(classes, np.asarray(self.fold.classes))
        return for_all_classes(self.fold.outputs["predict_proba"], known, len(classes), 0.0)

    @property
    def positive(self) -> int | None:
        return find_positive(self.pos_label, self.target.classes)

    def score(self, scoring: str) -> float:
        """NaN if the scorer needs what the model does not give, or what the rows do not hold."""
        metric = self._metric(scoring)
        return metric.score(self.fold) if metric.method(self.fold.outputs) else math.nan

    def interval(self, scoring: str) -> tuple[float, float]:
        result = Evaluation(self.score(scoring), predictions=[self.fold])
        return interval([result], self._metric(scoring), self.target)

    def trivial(self, scoring: str) -> float:
        """The score of always predicting these rows' commonest class, or their mean."""
        return Metric(self._metric(scoring).scoring, self.target.take(self.fold.rows)).trivial

    def confusion(self) -> Floats:
        """A row for each true class, and a column for each predicted one."""
        classes = np.asarray(self.target.classes)
        truth, said = (np.searchsorted(classes, each) for each in (self.truth, self.predicted))
        return formulas.confusion(truth, said, self.weights, len(classes))

    def at_threshold(self, threshold: float) -> dict[str, float]:
        """What follows from calling a row positive once its probability reaches the threshold."""
        flagged = np.asarray(self.probabilities)[:, self.positive] >= threshold
        actual = self.truth == self.pos_label
        counts = formulas.confusion(
            actual.astype(np.intp), flagged.astype(np.intp), self.weights, 2
        )
        with np.errstate(invalid="ignore"):
            return {
                "flagged": counts[:, 1].sum() / counts.sum(),
                "sensitivity": counts[1, 1] / counts[1].sum(),
                "specificity": counts[0, 0] / counts[0].sum(),
                "precision": counts[1, 1] / counts[:, 1].sum(),
            }

    def _metric(self, scoring: str) -> Metric:
        resolved = resolve_scoring(scoring, self.pos_label, self.target, as_released=False)
        return Metric(resolved, self.target)


def _positive_label(model: Estimator) -> Any:
    """`pos_label`, or else the second of two classes, as in scikit-learn."""
    labels = np.asarray(getattr(model, "classes_", ())).tolist()
    return labels[1] if model.pos_label is None and len(labels) == 2 else model.pos_label
