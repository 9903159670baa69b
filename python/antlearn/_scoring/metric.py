"""The option `scoring`, computed from held-out predictions."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer, get_scorer_names

from antlearn._data.target import Target
from antlearn._data.task import NamedScorer, ScoredRows, Task
from antlearn._errors import OptionError, hide_warnings
from antlearn._prediction.folds import FoldPredictions
from antlearn._types import Array, Estimator, Floats, Indices, Table

METHODS = ("predict", "decision_function", "predict_proba")
#: The methods that can give what a named scorer needs, the preferred one first.
_GIVEN_BY = {
    "numbers": METHODS[:1],
    "labels": METHODS[:1],
    "ranking": METHODS[1:],
    "probabilities": METHODS[2:],
    "risks": METHODS[:1],
    "survival": ("predict_survival", "predict"),
}

_Scorer = Callable[..., float]


class OutputScorer:
    """A scorer of ours that, like scikit-learn's, calls one method of the model and no more."""


class Metric:
    """A scorer, with the labels and weights that it scores against."""

    def __init__(self, scoring: Any, target: Target) -> None:
        self.scoring, self.target, self._task = scoring, target, target.task
        self.named = scoring if isinstance(scoring, NamedScorer) else None
        name = self.named.name if self.named else scoring
        name = self._task.default_scoring if name is None else name
        if is_ours := isinstance(name, str) and not self._task.takes_sklearn_scorers:
            self.named = self.named or self._task.named_scorer(name)
        self._scorer: Any = OutputScorer() if is_ours and self.named else _make_scorer(name)
        #: A plain callable may look inside the fitted model, so predictions cannot stand in for it.
        self.needs_model = not isinstance(self._scorer, type(get_scorer("r2")) | OutputScorer)
        self.is_accuracy = name == "accuracy"
        needs = self.named and self.named.needs
        #: Whether the score moves in steps, so that a search does better by the task's row loss.
        self.needs_smoothing = self.is_accuracy or needs in (
            "labels",
            "ranking",
            "risks",
            "survival",
        )
        #: Whether only the order of the rows counts, and no threshold.
        self.is_ranking = needs in ("ranking", "risks")
        #: How much a row of each class should count in that loss, unless all count alike.
        self.class_factors = _class_factors(self.named, target) if self.named else None
        self._methods: dict[tuple[str, ...], str | None] = {}
        self._scorable: dict[bytes, bool] = {}

    def method(self, available: Collection[str]) -> str | None:
        """Return which of the `available` methods the scorer calls, or None if it can use none."""
        if self.named:
            return next((m for m in _GIVEN_BY[self.named.needs] if m in available), None)
        if (key := tuple(available)) not in self._methods:
            self._methods[key] = self._find_method(key)
        return self._methods[key]

    def score(self, fold: FoldPredictions) -> float:
        """Return a fold's score, or NaN if its rows lack a class that the scorer needs."""
        if self.named or self.is_accuracy or self._can_score(fold.rows):
            return self._score(fold)
        return math.nan

    def predict_and_score(
        self, model: Estimator, X: Table, rows: Indices
    ) -> tuple[FoldPredictions, float]:
        """Predict the test rows X as the scorer needs them, and score those predictions."""
        classes = getattr(model, "classes_", None)
        available = self._task.methods_of(model)
        # Given the model itself, a scorer that can use none of its methods says why.
        if self.needs_model or (method := self.method(available)) is None:
            score = self._call(model, X, rows) if self._can_score(rows) else math.nan
            return FoldPredictions(rows, classes, {}), score
        fold = FoldPredictions(rows, classes, {method: self._task.output_of(model, method, X)})
        return fold, self.score(fold)

    def mean(self, scores: Sequence[float], folds: Sequence[FoldPredictions]) -> float:
        """Return the mean score of the folds that can be scored, or else the trivial score."""
        pairs = zip(scores, folds, strict=True)
        kept = [s for s, fold in pairs if math.isfinite(s) or self._can_score(fold.rows)]
        return float(np.mean(kept)) if kept else self.trivial

    def tells_apart(self, rows: Indices) -> bool:
        """Return whether a good model beats a bad one on these rows. F1 needs a positive row."""
        if not self._lacks_a_class(rows) or math.isnan(self.perfect):
            return True
        return self._flawless(rows) > self._wrong(rows)

    @cached_property
    def perfect(self) -> float:
        """The score of flawless predictions, such as 0 for a negated error, or NaN if unknown."""
        return round(self._flawless(np.arange(len(self.target.y))), 12)

    @cached_property
    def lowest(self) -> float:
        """The worst possible score, which may be minus infinity."""
        wrong = self._wrong(np.arange(len(self.target.y)))
        if self.perfect == 1:
            # With several classes or with ties, one wrong answer may score above another.
            return max(end for end in (0.0, -1.0, -math.inf) if end <= wrong + 1e-9)
        return wrong if self.perfect == 0 else -math.inf

    @cached_property
    def trivial(self) -> float:
        """The score of always predicting the mean or the classes' shares, or NaN if unknown."""
        return self.trivial_on(np.arange(len(self.target.y)))

    def trivial_on(self, rows: Indices) -> float:
        values = self._task.as_numbers(self.target.y[rows])
        mean = np.average(values, axis=0, weights=self.target.weights_of(rows))
        return self._try(rows, self._task.outputs(np.broadcast_to(mean, values.shape)))

    @cached_property
    def least_prediction(self) -> float:
        """A floor on predictions: -inf unless the scorer needs positive ones, as Poisson's does."""
        rows, values = np.arange(len(self.target.y)), self._task.as_numbers(self.target.y)
        if "numbers" not in self._task.predicts or math.isnan(self.trivial) or values.max() <= 0:
            return -math.inf
        if math.isnan(self._try(rows, self._task.outputs(np.full_like(values, -2)))):
            return float(min(values[values > 0].min() / 2, values.mean() / 10))
        return -math.inf

    def accepts_weights(self) -> bool:
        if self.named or self.target.weights is not None:
            return True
        weighted = replace(self.target, weights=np.ones(len(self.target.y)))
        return not self.needs_model and math.isfinite(Metric(self.scoring, weighted).perfect)

    def _score(self, fold: FoldPredictions) -> float:
        target, task = self.target, self._task
        if self.is_accuracy:
            right = fold.outputs["predict"] == target.y[fold.rows]
            if (weights := target.weights_of(fold.rows)) is None:
                return np.count_nonzero(right) / len(right)
            return float(right @ weights / weights.sum())
        if self.named and (method := self.method(fold.outputs)):
            truth, output = task.scored(target.y, fold, method)
            weights, positive = target.weights_or_ones(fold.rows), self.named.positive or 0
            return self.named.compute(ScoredRows(truth, output, weights, task, positive))
        return self._call(_stand_in(task, fold.classes, fold.outputs), fold.rows, fold.rows)

    def _lacks_a_class(self, rows: Indices) -> bool:
        return len(self._task.strata_to_score(self.target.y[rows])) < self._task.n_strata

    def _can_score(self, rows: Indices) -> bool:
        """Return False if no predictions can be scored here, as by AUC with no positive row."""
        key = self._task.strata_to_score(self.target.y[rows]).tobytes()
        if key not in self._scorable:
            fails = self._lacks_a_class(rows) and math.isnan(self._flawless(rows))
            self._scorable[key] = not (fails and math.isfinite(self.perfect))
        return self._scorable[key]

    def _flawless(self, rows: Indices) -> float:
        return self._try(rows, self._task.flawless_outputs(self.target.y[rows]))

    def _wrong(self, rows: Indices) -> float:
        outputs = self._task.wrong_outputs(self.target.y[rows])
        score = math.nan if outputs is None else self._try(rows, outputs)
        return -math.inf if math.isnan(score) else score

    def _try(self, rows: Indices, outputs: dict[str, Array]) -> float:
        try:
            with hide_warnings(True):
                score = self._score(FoldPredictions(rows, self._task.classes, outputs))
        except Exception:
            # A plain callable may need the real model, or the real X.
            return math.nan
        return score if math.isfinite(score) else math.nan

    def _call(self, model: Estimator, X: Table, rows: Indices) -> float:
        target = self.target
        return _score_weighted(self._scorer, model, X, target.y[rows], target.weights_of(rows))

    def _find_method(self, available: Sequence[str]) -> str | None:
        """Hand the scorer a model whose methods all raise, and see which one does."""
        rows, task = np.arange(len(self.target.y)), self._task
        try:
            self._call(_stand_in(task, task.classes, dict.fromkeys(available)), rows, rows)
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


def _stand_in(task: Task, classes: Array | None, outputs: dict[str, Any]) -> Estimator:
    return _stand_in_type(task.mixin)(classes, outputs)


@cache
def _stand_in_type(mixin: type) -> type:
    return type("StandIn", (mixin, _StandIn), {})


def resolve_scoring(scoring: Any, pos_label: Any, target: Target, *, prefer_sklearn: bool) -> Any:
    """Return the task's `NamedScorer` for `scoring` if it has one, and else `scoring` itself.

    With `prefer_sklearn`, scikit-learn's own scorer stays wherever it can do the job. Ours may
    round the last digit otherwise, which could change the course of a classic search.
    """
    task, positive = target.task, target.task.positive(pos_label)
    scoring = task.default_scoring if scoring is None else scoring
    if not isinstance(scoring, str):
        return scoring
    named = task.named_scorer(scoring)
    is_sklearns = task.takes_sklearn_scorers and scoring in get_scorer_names()
    if is_sklearns and (named is None or (prefer_sklearn and positive is None)):
        return scoring
    if named is None:
        raise OptionError(
            "`scoring={!r}` is not a valid scoring value, or does not suit {}: use one such as {}",
            scoring,
            task.name,
            ", ".join(task.reported_scorers(positive)),
        )
    return task.checked_scorer(named, positive)


def _class_factors(scorer: NamedScorer, target: Target) -> Floats | None:
    """Return how much a row of each class counts in the search, or None if all count alike."""
    if not scorer.balance:
        return None
    totals = np.bincount(target.strata, target.weights, target.task.n_strata) + 1e-300
    if scorer.positive is not None:
        totals = _against_the_rest(totals, scorer.positive, both=scorer.needs == "ranking")
    factors = (totals / totals.max()).clip(1e-6) ** -scorer.balance
    return np.asarray(factors / np.average(factors[target.strata], weights=target.weights))


def _against_the_rest(totals: Array, positive: int, *, both: bool) -> Floats:
    """Return each class's total weight, counting all negative classes as one.

    Unless `both`, the positive total is capped at theirs, so that negatives are never favoured.
    """
    rest = max(totals.sum() - totals[positive], 1e-300)
    own = totals[positive] if both else min(totals[positive], rest)
    return np.asarray(np.where(np.arange(len(totals)) == positive, own, rest))


def _make_scorer(scoring: Any) -> _Scorer:
    if not (isinstance(scoring, str) or callable(scoring)):
        raise TypeError(f"scoring={scoring!r} must be the name of one scorer, or a callable")
    scorer: _Scorer = get_scorer(scoring)
    return scorer


def _score_weighted(
    scorer: _Scorer, estimator: Estimator, X: Table, y: Array, weights: Floats | None
) -> float:
    if weights is None:
        return float(scorer(estimator, X, y))
    with config_context(enable_metadata_routing=False):
        return float(scorer(estimator, X, y, sample_weight=weights))
