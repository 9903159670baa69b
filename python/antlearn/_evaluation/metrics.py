"""The option `scoring`, computed from held-out predictions."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from antlearn._data.inputs import Target
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Array, Estimator, Floats, Indices, Table
from antlearn._evaluation.fitting import hide_warnings, make_scorer, score_weighted
from antlearn._evaluation.named_scorers import NamedScorer, Rows, for_all_classes

METHODS = ("predict", "decision_function", "predict_proba")
#: The methods that can give what a named scorer needs, the preferred one first.
_GIVEN_BY = {
    "amounts": METHODS[:1],
    "labels": METHODS[:1],
    "ranking": METHODS[1:],
    "probabilities": METHODS[2:],
}


class OutputScorer:
    """A scorer of ours that, like scikit-learn's, calls one method of the model and no more."""


class Metric:
    """A scorer, with the labels and weights that it scores against."""

    def __init__(self, scoring: Any, target: Target) -> None:
        self.scoring = scoring
        self._target = target
        self.is_regression = target.classes is None
        self._named = scoring if isinstance(scoring, NamedScorer) else None
        name = self._named.name if self._named else scoring
        self._scorer = make_scorer(name, "r2" if self.is_regression else "accuracy")
        #: A plain callable may look inside the fitted model, so predictions cannot stand in for it.
        self.needs_model = not isinstance(self._scorer, type(get_scorer("r2")) | OutputScorer)
        self.is_accuracy = not self.is_regression and name in (None, "accuracy")
        needs = self._named and self._named.rule.needs
        #: Whether it moves in steps, so that a search does better by the loss of the margins.
        self.needs_smoothing = self.is_accuracy or needs in ("labels", "ranking")
        #: Whether only the order of the rows counts, and no threshold.
        self.is_ranking = needs == "ranking"
        #: How much a row of each class should count in that loss, unless all count alike.
        self.class_factors = self._named.class_factors(target) if self._named else None
        self._codes = target.codes
        self._methods: dict[tuple[str, ...], str | None] = {}

    def method(self, available: Collection[str]) -> str | None:
        """Which of a model's methods the scorer calls, or None if it can use none of them."""
        if self._named:
            return next((m for m in _GIVEN_BY[self._named.rule.needs] if m in available), None)
        if (key := tuple(available)) not in self._methods:
            self._methods[key] = self._find_method(key)
        return self._methods[key]

    def score(self, fold: FoldPredictions) -> float:
        if self.is_accuracy:
            right = fold.outputs["predict"] == self._target.y[fold.rows]
            if (weights := self._target.weights_of(fold.rows)) is None:
                return np.count_nonzero(right) / len(right)
            return float(right @ weights / weights.sum())
        if self._named and (method := self.method(fold.outputs)):
            return self._named.rule.compute(self._rows(fold, method, self._named.positive))
        return self._call(_stand_in(fold.classes, fold.outputs), fold.rows, fold.rows)

    def loss_weights(self, rows: Indices) -> Floats:
        """How much each row counts in the loss of the margins."""
        weights = self._weights(rows)
        return (
            weights
            if self.class_factors is None
            else weights * self.class_factors[self._codes[rows]]
        )

    def _weights(self, rows: Indices) -> Floats:
        return np.ones(len(rows)) if self._target.weights is None else self._target.weights[rows]

    def _rows(self, fold: FoldPredictions, method: str, positive: int | None) -> Rows:
        output, classes = np.asarray(fold.outputs[method]), self._target.classes
        if classes is None:
            truth = self._target.y[fold.rows].astype(float)
            return Rows(truth, output.reshape(truth.shape), self._weights(fold.rows), 0, 0)
        if method == "predict":
            output = np.searchsorted(classes, output.ravel())
        else:
            known = np.searchsorted(classes, np.asarray(fold.classes))
            absent = 0.0 if method == "predict_proba" else -np.inf
            output = for_all_classes(output, known, len(classes), absent)
        truth = self._codes[fold.rows]
        return Rows(truth, output, self._weights(fold.rows), len(classes), positive or 0)

    def predict_and_score(
        self, model: Estimator, X: Table, rows: Indices
    ) -> tuple[FoldPredictions, float]:
        """Predict the test rows X as the scorer needs them, and score those predictions."""
        classes = None if self._target.classes is None else getattr(model, "classes_", None)
        available = [name for name in METHODS if hasattr(model, name)]
        # Given the model itself, a scorer that can use none of its methods says why.
        if self.needs_model or (method := self.method(available)) is None:
            return FoldPredictions(rows, classes, {}), self._call(model, X, rows)
        fold = FoldPredictions(rows, classes, {method: getattr(model, method)(X)})
        return fold, self.score(fold)

    @cached_property
    def perfect(self) -> float:
        """The score of flawless predictions, such as 0 for a negated error, or NaN if unknown."""
        y, classes = self._target.y, self._target.classes
        return self._score_of(y if classes is None else (y[:, None] == classes).astype(float))

    @cached_property
    def trivial(self) -> float:
        """The score of always predicting the mean or the classes' shares, or NaN if unknown."""
        y, classes = self._target.y, self._target.classes
        values = y if classes is None else y[:, None] == classes
        mean = np.average(values, axis=0, weights=self._target.weights)
        return self._score_of(np.broadcast_to(mean, values.shape))

    def _score_of(self, values: Floats) -> float:
        """Score an amount, or the probability of each class, for every row."""
        classes, outputs = self._target.classes, {"predict": values}
        if classes is not None:
            outputs = {
                "predict": classes[values.argmax(axis=1)],
                "predict_proba": values,
                "decision_function": 2 * (values[:, 1] if len(classes) == 2 else values) - 1,
            }
        try:
            with hide_warnings(True):
                score = self.score(FoldPredictions(np.arange(len(values)), classes, outputs))
        except Exception:
            # A plain callable may need the real model, or the real X.
            return math.nan
        return score if math.isfinite(score) else math.nan

    def _call(self, model: Estimator, X: Table, rows: Indices) -> float:
        target = self._target
        return score_weighted(self._scorer, model, X, target.y[rows], target.weights_of(rows))

    def _find_method(self, available: Sequence[str]) -> str | None:
        """Hand the scorer a model whose methods all raise, and see which one does."""
        rows = np.arange(len(self._target.y))
        try:
            self._call(_stand_in(self._target.classes, dict.fromkeys(available)), rows, rows)
        except _Called as called:
            return str(called)
        except (AttributeError, ValueError):
            pass
        return None


class _Called(Exception):
    """Carries the name of the method that a scorer called."""


class _StandIn(BaseEstimator):
    """Takes a fitted model's place before a scorer, and answers with stored predictions."""

    def __init__(self, classes: Array | None, outputs: dict[str, Any]) -> None:
        self.classes = self.classes_ = classes
        self.outputs = outputs

    def __getattr__(self, name: str) -> Callable[[Table], Array]:
        if name not in METHODS or name not in self.outputs:
            raise AttributeError(name)

        def answer(X: Table) -> Array:
            if self.outputs[name] is None:
                raise _Called(name)
            return np.asarray(self.outputs[name])

        # scikit-learn tells the methods apart by name.
        answer.__name__ = name
        return answer


class _ClassifierStandIn(ClassifierMixin, _StandIn):
    pass


class _RegressorStandIn(RegressorMixin, _StandIn):
    pass


def _stand_in(classes: Array | None, outputs: dict[str, Any]) -> Estimator:
    return (_RegressorStandIn if classes is None else _ClassifierStandIn)(classes, outputs)
