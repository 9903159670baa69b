"""A panel as a fitted scikit-learn estimator, for scorers."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from antlearn._data.task import Task
from antlearn._panel.panel import Panel
from antlearn._types import Array, Floats, Table


def _has_classes(model: "PanelModel") -> bool:
    return model.panel.classes is not None


class PanelModel(BaseEstimator):
    """Wraps a `Panel` as an estimator, which takes the panel's columns as the user gave them."""

    def __init__(self, panel: Panel, task: Task) -> None:
        self.panel, self.task = panel, task
        task.set_attributes(self)

    def predict(self, X: Table) -> Array:
        return self.panel.predict(X)

    @available_if(_has_classes)
    def predict_proba(self, X: Table) -> Floats:
        return self.panel.predict_proba(X)

    @available_if(_has_classes)
    def decision_function(self, X: Table) -> Floats:
        return self.panel.decision_function(X)

    @available_if(lambda model: "survival" in model.task.predicts)
    def predict_survival(self, X: Table, times: ArrayLike) -> Floats:
        return self.panel.predict_survival(X, times)

    @available_if(lambda model: "survival" in model.task.predicts)
    def predict_incidence(self, X: Table, times: ArrayLike) -> Floats:
        return self.panel.predict_incidence(X, times)

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        return float(self.task.mixin.score(self, X, y, sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = self.task.estimator_type
        return tags
