"""Cross-validation of a panel's model. A family is fitted once, whatever its weight."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from antlearn._data.columns import Categories
from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.schema import Schema
from antlearn._data.target import Target
from antlearn._panel.adapter import PanelModel
from antlearn._panel.families import FAMILY_NAMES
from antlearn._panel.family import load_family
from antlearn._panel.panel import Panel, blended
from antlearn._panel.training import Directions, Training
from antlearn._prediction.calibration import Calibration, DecisionRule
from antlearn._prediction.folds import FoldPredictions
from antlearn._prediction.steps import Part
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.executor import Executor
from antlearn._search.failures import failure
from antlearn._types import Floats, Indices, Split, Table


@dataclass(frozen=True)
class SearchData:
    """All that the models of one search learn from."""

    #: The rows of the search, ascending, and their searched columns as floats.
    rows: Indices
    codes: Floats
    #: All rows of those columns as they were given, if a scorer needs a model and rows to show it.
    X: Table | None
    categories: Categories
    directions: Directions
    #: The target with the user's own weights. Those of `metric` also make up for a sample.
    target: Target
    metric: Metric
    #: The factors on the classes' probabilities, applied before the largest is taken.
    factors: Floats | None
    seed: int

    def codes_of(self, rows: Indices) -> Floats:
        return self.codes[self.rows.searchsorted(rows)]

    def training(self, rows: Indices) -> Training:
        arguments = self.codes_of(rows), self.categories, self.target.take(rows), self.seed
        return Training(*arguments, directions=self.directions)


class _Key(NamedTuple):
    columns: tuple[int, ...]
    family: str
    level: Any
    is_log: bool


class _Fitted(NamedTuple):
    """A part, and its margins for the test rows and for any training rows that set the offsets."""

    part: Part | None
    test: Floats
    train: Floats


class Fold:
    """One split, with the parts that were fitted on it."""

    def __init__(self, data: SearchData, split: Split, training: Training) -> None:
        self._data, (train, self._test), self._training = data, split, training
        self._test_terms = training.encoder.of_codes(data.codes_of(self._test))
        self._weights = data.metric.target.weights_or_ones(train)
        self._is_reweighted = not np.allclose(
            self._weights / self._weights.mean(), training.weights
        )
        self.fitted: dict[_Key, _Fitted | Exception] = {}

    def fit(self, key: _Key) -> _Fitted | Exception:
        training, terms = self._training, self._training.terms_of(key.columns)
        outcome = training.outcome(is_log=key.is_log)
        try:
            part = load_family(key.family).fit(training, terms, outcome, key.level)
            test = part.margins(self._test_terms[:, terms])
            # The training margins only set the offsets, which most fits have right already.
            is_shifted = outcome.likelihood.needs_offsets or self._is_reweighted
            train = part.margins(training.terms(terms)) if is_shifted else test[:0]
        except Exception as error:
            return error
        return _Fitted(part if self._data.metric.needs_model else None, test, train)

    def predict(self, candidate: Candidate) -> tuple[FoldPredictions, float]:
        """Return a candidate's predictions and score on the test rows, from its `fitted` parts."""
        metric, factors, found = self._data.metric, self._data.factors, {}
        for key in (keys := _keys(candidate)):
            if isinstance(fitted := self.fitted[key], Exception):
                raise fitted
            found[key.family] = fitted
        weights, task = weights_in(candidate.params), metric.target.task
        test = blended(weights, {name: each.test for name, each in found.items()})
        train = blended(weights, {name: each.train for name, each in found.items()})
        likelihood, targets = self._training.outcome(is_log=keys[0].is_log)
        offsets = np.zeros(targets.shape[1])
        if len(train):
            offsets = likelihood.offsets(train, targets, self._weights)
        expected = np.maximum(likelihood.expected(test + offsets), least := metric.least_prediction)
        outputs = task.outputs(expected)
        outputs.pop("decision_function", None)
        if factors is not None:
            outputs["predict"] = task.outputs(expected * factors)["predict"]
        # Without the offsets, the margins suit the sample, whose rows count alike in a choice.
        fold = FoldPredictions(self._test, task.classes, outputs, likelihood.class_margins(test))
        if not metric.needs_model:
            return fold, metric.score(fold)
        parts = {name: each.part for name, each in found.items() if each.part}
        baseline = likelihood.baseline(train + offsets, self._training.target.y, self._weights)
        X = take_columns(self._data.X, candidate.items)
        panel = Panel(
            Schema.of(X, all_texts=True),
            self._training.encoder.take(candidate.items),
            parts,
            weights,
            Calibration(offsets=offsets, baseline=baseline),
            likelihood,
            least,
            DecisionRule(factors=factors),
        )
        model = PanelModel(panel, task)
        return fold, metric.predict_and_score(model, take_rows(X, self._test), self._test)[1]


def weights_in(params: Mapping[str, Any]) -> dict[str, float]:
    """Return the weight of each family that has one among some parameters."""
    return {name: params[name] for name in FAMILY_NAMES if params.get(name)}


def _keys(candidate: Candidate) -> list[_Key]:
    params = candidate.params
    return [
        _Key(
            candidate.items,
            name,
            params.get(load_family(name).parameter),
            params.get("log_target", False),
        )
        for name in weights_in(params)
    ]


class PanelEvaluator:
    """Cross-validates panels, and keeps each family's fit for other blends of the same columns."""

    is_native = True

    def __init__(self, data: SearchData, n_jobs: int | None) -> None:
        self._data, self._executor = data, Executor(n_jobs)
        self.splits: list[Split] = []
        self._trainings: dict[bytes, Training] = {}
        self._folds: dict[tuple[bytes, bytes], Fold] = {}

    def with_splits(self, splits: list[Split], *, with_importances: bool, detailed: bool) -> Self:
        view = copy.copy(self)
        view.splits = splits
        return view

    def training(self, rows: Indices) -> Training:
        if (key := rows.tobytes()) not in self._trainings:
            self._trainings[key] = self._data.training(rows)
        return self._trainings[key]

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        keys = dict.fromkeys(key for each in candidates for key in _keys(each))
        folds = [self._fold(split) for split in self.splits]
        jobs = [
            (at, key) for at, fold in enumerate(folds) for key in keys if key not in fold.fitted
        ]
        for (at, key), fitted in zip(jobs, self._fit(folds, jobs), strict=True):
            folds[at].fitted[key] = fitted
        return [self._evaluation(folds, each) for each in candidates]

    def _fold(self, split: Split) -> Fold:
        if (key := (split[0].tobytes(), split[1].tobytes())) not in self._folds:
            self._folds[key] = Fold(self._data, split, self.training(split[0]))
        return self._folds[key]

    def _fit(self, folds: list[Fold], jobs: list[tuple[int, _Key]]) -> list[_Fitted | Exception]:
        if self._executor.is_remote:
            remote = [(self.splits[at], key) for at, key in jobs]
            return list(self._executor.map(_on_a_worker, (self._data,), remote))
        return [folds[at].fit(key) for at, key in jobs]

    def _evaluation(self, folds: list[Fold], candidate: Candidate) -> Evaluation:
        try:
            predictions, scores = zip(*(fold.predict(candidate) for fold in folds), strict=True)
        except Exception as error:
            return failure(error)
        return Evaluation(self._data.metric.mean(scores, predictions), predictions=predictions)


def _on_a_worker(data: SearchData, job: tuple[Split, _Key]) -> _Fitted | Exception:
    split, key = job
    return Fold(data, split, data.training(split[0])).fit(key)
