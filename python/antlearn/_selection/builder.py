"""What a kind of model must offer, so that a search can choose its columns and parameters."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from antlearn._data.folds import Folds, classic_folds, robust_folds
from antlearn._data.inputs import take_columns, take_rows
from antlearn._data.target import Target
from antlearn._prediction.calibration import Adjustments, Calibration, DecisionRule
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.decision import DecisionOptions
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._search.candidate import Candidate
from antlearn._selection.items import Items
from antlearn._selection.problem import Problem
from antlearn._selection.proposer import FoldData, Proposer
from antlearn._types import Array, Estimator, Floats, Indices, Table


@dataclass(frozen=True)
class FittedSelector:
    """A model fitted on the chosen columns. Its methods take a table of those columns alone."""

    #: The positions of the chosen columns in the table of `fit`.
    columns: Indices
    model: Estimator
    encoder: Estimator | None = None
    #: Whether a model without an encoder needs an array of floats, and not the table as it is.
    needs_floats: bool = False
    #: For a model without `predict_proba`: gives probabilities from the model and its input.
    probabilities: Callable[[Estimator, Table], Floats] | None = None

    def encode(self, X: Table) -> Table:
        """Return X in the form that `model` takes."""
        if self.encoder is not None:
            return self.encoder.transform(X)
        return np.asarray(X, dtype=float) if self.needs_floats else X

    def has(self, method: str) -> bool:
        return hasattr(self.model, method) or bool(method == "predict_proba" and self.probabilities)

    def output(self, method: str, X: Table) -> Array:
        """Return the result of "predict", "decision_function" or "predict_proba" on X."""
        model, X = self.model, self.encode(X)
        if method == "predict_proba" and self.probabilities:
            return self.probabilities(model, X)
        said = np.asarray(getattr(model, method)(X))
        return said.reshape(len(said)) if method == "predict" else said


class FoldModel(NamedTuple):
    """A model to fit on some rows and to score on others."""

    columns: Indices
    params: Mapping[str, Any]
    train: Indices
    test: Indices


class ModelBuilder(ABC):
    """One kind of model, such as an SVM or a panel, with an estimator's options and target."""

    #: Whether the search's fits are quicker and rougher than those of `fit`.
    has_rough_fits: ClassVar[bool] = False

    def __init__(self, options: Estimator, target: Target, seed: int, scoring: Any) -> None:
        self.options, self.target, self.seed = options, target, seed
        #: The option `scoring`, resolved.
        self.scoring = scoring
        #: The name of a scorer that says more of the model than `scoring` does, if there is one.
        self.telling_scorer: str | None = None
        self.decision = DecisionOptions(DecisionRule())

    @abstractmethod
    def problem(self, X: Table, items: Items) -> Problem:
        """Make the folds, the parameter levels and the evaluator of a search on X."""

    @abstractmethod
    def proposer(self, data: FoldData) -> Proposer:
        """Make the proposer of one colony, once `problem` has been called."""

    @abstractmethod
    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        adjustments: Adjustments,
        rows: Indices | None = None,
    ) -> FittedSelector:
        """Fit the model on some columns of X, and on `rows` or else on all rows."""

    def adjust(self, held_out: HeldOut) -> tuple[HeldOut, Adjustments]:
        """Learn any calibration and decision rule from held-out predictions.

        Return each fold's predictions as adjusted by the other folds, and the adjustments that are
        learned from all folds.
        """
        return held_out, Adjustments()

    def score(
        self, X: Table, models: Sequence[FoldModel], record: HeldOut, delivered: Candidate
    ) -> tuple[HeldOut, Adjustments]:
        """Fit some models as the delivered one is fitted, and return what `adjust` would.

        `record` has the target to score by, and no folds yet.
        """
        metric, folds, scores = Metric(self.scoring, record.target), [], []
        for columns, params, train, test in models:
            fitted = self.fit(X, columns, params, Adjustments(Calibration()), train)
            inputs = fitted.encode(take_rows(take_columns(X, columns), test))
            folds.append(self._predict(fitted.model, inputs, test))
            scores.append(
                metric.predict_and_score(fitted.model, inputs, test)[1]
                if metric.needs_model
                else math.nan
            )
        return self.adjust(replace(record, folds=folds, scores=scores))

    def _predict(self, model: Estimator, X: Table, rows: Indices) -> FoldPredictions:
        """Return every kind of prediction that a fitted model can give for some rows."""
        methods = self.target.task.methods_of(model)
        outputs = {name: self.target.task.output_of(model, name, X) for name in methods}
        return FoldPredictions(rows, getattr(model, "classes_", None), outputs)

    def searched_items(self, X: Table, items: Items) -> Items:
        """Return the items with any columns that the data rule in or out.

        It precedes `problem`, and may keep the folds that it drew for that.
        """
        return items

    def variants(self, levels: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
        """Return, by name, other levels whose scores a user would compare with that of `levels`."""
        return {}

    def complexity(self, levels: Mapping[str, Any], n_rows: float) -> float:
        """Return the nats by which some levels must beat those of a simpler model of one subset."""
        return 0.0

    def _folds(self, X: Table, *, accepts_weights: bool, favours_rare_rows: bool = False) -> Folds:
        """Make the strategy's folds. The two options are those of `robust_folds`."""
        arguments = self.options.cv, X, self.target, self.seed, self.options.max_samples
        if self.options.strategy == "classic":
            return classic_folds(*arguments)
        return robust_folds(
            *arguments,
            accepts_weights=accepts_weights and Metric(self.scoring, self.target).accepts_weights(),
            favours_rare_rows=favours_rare_rows,
        )


def refuse_fit_params(target: Target) -> None:
    """Refuse further parameters of `fit`, for a model of our own, which takes none."""
    for name in target.params:
        raise TypeError(f"fit() got an unexpected keyword argument {name!r}")
