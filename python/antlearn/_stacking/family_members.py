"""The families of a panel as members of a stack. They take all columns, with no preprocessing."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from antlearn._data.columns import to_codes
from antlearn._data.inputs import as_table
from antlearn._data.schema import Schema
from antlearn._data.target import check_target
from antlearn._panel.families.trees import FINAL_BOOSTING, bag_of_trees
from antlearn._panel.family import load_family
from antlearn._panel.panel import Panel
from antlearn._panel.training import Outcome, Training
from antlearn._prediction.calibration import Calibration
from antlearn._prediction.steps import Part
from antlearn._stacking import constants
from antlearn._targets.kinds import task_type
from antlearn._types import Array, Floats, Table


class FamilyMember(BaseEstimator):
    """A linear model, boosted trees or a kernel.

    Parameters
    ----------
    family : {"linear", "trees", "kernel"}
    level : number, optional
        The depth of the trees, or the kernel's gamma times the total variance of the terms.
    rate : float
        The learning rate of the trees.
    n_models : int
        The number of boosted models to average, each stopped early by a fold of its own.
    is_log : bool
        Whether to fit the logarithm of a positive, skewed y. It still predicts the mean.
    """

    def __init__(
        self,
        family: str = "trees",
        level: Any = None,
        *,
        rate: float = FINAL_BOOSTING.rate,
        n_models: int = 5,
        is_log: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.family = family
        self.level = level
        self.rate = rate
        self.n_models = n_models
        self.is_log = is_log
        self.random_state = random_state

    def fit(
        self, X: Table, y: Array, sample_weight: Floats | None = None, groups: Array | None = None
    ) -> Self:
        given: dict[str, Any] = {"groups": groups, "sample_weight": sample_weight}
        target = check_target(len(y), y, task_type(self), **given)
        # The stack has checked the names and the order of the columns.
        schema = replace(Schema.of(X := as_table(X), all_texts=True), given_names=None)
        codes, seed = to_codes(X, schema.categories), self.random_state or 0
        training = Training(codes, schema.categories, target, seed, is_final=True)
        likelihood, targets = outcome = training.outcome(is_log=self.is_log)
        part, offsets = self._part(training, outcome), np.zeros(targets.shape[1])
        if likelihood.needs_offsets:
            margins = part.margins(training.encoder.of_codes(codes))
            offsets = likelihood.offsets(margins, targets, training.weights)
        parts, weights = {self.family: part}, {self.family: 1.0}
        calibration = Calibration(offsets=offsets)
        self.panel_ = Panel(schema, training.encoder, parts, weights, calibration, likelihood)
        target.task.set_attributes(self)
        return self

    def predict(self, X: Table) -> Array:
        return self.panel_.predict(as_table(X))

    def _part(self, training: Training, outcome: Outcome) -> Part:
        terms = np.arange(training.numbers.shape[1])
        if self.family != "trees":
            return load_family(self.family).fit(training, terms, outcome, self.level)
        patience = round(FINAL_BOOSTING.patience * FINAL_BOOSTING.rate / self.rate)
        settings = FINAL_BOOSTING._replace(depth=self.level, rate=self.rate, patience=patience)
        return bag_of_trees(
            training,
            terms,
            outcome,
            settings,
            training.folds[: self.n_models],
            constants.MOST_TREE_TERMS,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


class FamilyClassifier(ClassifierMixin, FamilyMember):
    def predict_proba(self, X: Table) -> Floats:
        return self.panel_.predict_proba(as_table(X))


class FamilyRegressor(RegressorMixin, FamilyMember):
    pass
