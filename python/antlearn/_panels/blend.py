"""The model of a panel: the weighted mean of its families' margins."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from antlearn._data.types import Array, Floats, Indices
from antlearn._panels import constants
from antlearn._panels.kernel import fit_kernel
from antlearn._panels.linear import fit_linear
from antlearn._panels.training import Outcome, Training
from antlearn._panels.trees import fit_trees
from antlearn._selection.robust.item_evidence import KERNEL_LEVELS
from antlearn._tasks import Classification, Regression, Task
from antlearn._tasks.likelihoods import Likelihood


class Part(Protocol):
    def margins(self, terms: Floats) -> Floats: ...


class Kind(NamedTuple):
    """A family's fit, and the parameter that it takes, if any, with its levels."""

    fit: Callable[[Training, Indices, Outcome, Any], Part]
    parameter: str = ""
    levels: Sequence[float] = ()


#: The steadiest comes first.
FAMILIES = {
    "linear": Kind(fit_linear),
    "trees": Kind(fit_trees, "depth", constants.DEPTHS),
    "kernel": Kind(fit_kernel, "gamma", KERNEL_LEVELS["gamma"]),
}


def blended(weights: Mapping[str, float], margins: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(weight * margins[name] for name, weight in weights.items()))


def weights_in(params: Mapping[str, Any]) -> dict[str, float]:
    """The families that have a weight."""
    return {name: params[name] for name in FAMILIES if params.get(name)}


class Finish(NamedTuple):
    """The last attributes of a `PanelModel`."""

    scale: float
    offsets: Floats
    factors: Floats | None
    least: float


class PanelModel(BaseEstimator):
    """It takes the terms that a `TermEncoder` gives.

    Attributes
    ----------
    parts_, weights_ : dict
        Each family's model, as plain arrays, and its weight.
    scale_, offsets_ : float, ndarray
        The calibration: the margins are the parts' weighted mean times the one, plus the other.
    likelihood_ : object
        Turns margins into predictions.
    factors_ : ndarray or None
        What the classes' probabilities are multiplied by before `predict` takes the largest.
    least_ : float
        The lowest number that a regressor predicts.
    """

    @classmethod
    def of(
        cls,
        task: Task,
        likelihood: Likelihood,
        parts: dict[str, Part],
        weights: dict[str, float],
        finish: Finish,
    ) -> Self:
        model: Self = _MODELS[task.name]()
        task.set_attributes(model)
        model.likelihood_, model.parts_, model.weights_ = likelihood, parts, weights
        model.scale_, model.offsets_, model.factors_, model.least_ = finish
        return model

    def margins(self, terms: Floats) -> Floats:
        terms = np.asarray(terms, dtype=float)
        mean = blended(self.weights_, {n: part.margins(terms) for n, part in self.parts_.items()})
        return np.asarray(self.scale_ * mean + self.offsets_)


class PanelClassifier(ClassifierMixin, PanelModel):
    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(self.likelihood_.expected(self.margins(X)))

    def decision_function(self, X: Floats) -> Floats:
        values = self._decisions(X)
        return values[:, 1] - values[:, 0] if values.shape[1] == 2 else values

    def predict(self, X: Floats) -> Array:
        return np.asarray(self.classes_[self._decisions(X).argmax(axis=1)])

    def _decisions(self, X: Floats) -> Floats:
        margins = self.likelihood_.class_margins(self.margins(X))
        return np.asarray(margins + (0 if self.factors_ is None else np.log(self.factors_)))


class PanelRegressor(RegressorMixin, PanelModel):
    def predict(self, X: Floats) -> Floats:
        return np.asarray(self.likelihood_.expected(self.margins(X))[:, 0].clip(self.least_))


_MODELS = {Classification.name: PanelClassifier, Regression.name: PanelRegressor}
