"""The families of a panel, and a blend of them as a scorer takes it."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from antlearn._data.task import Task
from antlearn._panel.blend import Blend
from antlearn._panel.families import FAMILY_NAMES
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.task import Survival, SurvivalMixin
from antlearn._types import Array, Floats


def weights_in(params: Mapping[str, Any]) -> dict[str, float]:
    """The families that have a weight."""
    return {name: params[name] for name in FAMILY_NAMES if params.get(name)}


class PanelModel(BaseEstimator):
    """A blend as a fitted estimator. It takes terms."""

    def __init__(self, blend: Blend) -> None:
        self.blend = blend

    def predict(self, X: Floats) -> Array:
        return self.blend.predict(X)


class PanelClassifier(ClassifierMixin, PanelModel):
    def predict_proba(self, X: Floats) -> Floats:
        return self.blend.expected(X)

    def decision_function(self, X: Floats) -> Floats:
        return self.blend.decision_function(X)


class PanelRegressor(RegressorMixin, PanelModel):
    pass


class PanelSurvival(SurvivalMixin, PanelModel):
    def predict_survival(self, X: Floats, times: ArrayLike) -> Floats:
        return self.blend.predict_survival(X, times)


_MODELS = {
    Classification.name: PanelClassifier,
    Regression.name: PanelRegressor,
    Survival.name: PanelSurvival,
}


def as_estimator(blend: Blend, task: Task) -> PanelModel:
    task.set_attributes(model := _MODELS[task.name](blend))
    return model
