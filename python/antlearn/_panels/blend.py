"""The model of a panel: the weighted mean of its families' margins."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from antlearn._data.types import Array, Floats, Indices
from antlearn._panels import constants
from antlearn._panels.kernel import fit_kernel
from antlearn._panels.linear import fit_linear
from antlearn._panels.training import Outcome, Training
from antlearn._panels.trees import fit_trees
from antlearn._selection.robust.item_evidence import KERNEL_LEVELS
from antlearn._tasks import Classification, Regression, Survival, Task, hazards
from antlearn._tasks.likelihoods import Likelihood
from antlearn._tasks.survival import SurvivalMixin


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
    baseline: Floats | None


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
    baseline_ : ndarray of shape (2, n_times) or None
        For survival: the times at which the cumulative baseline hazard rises, and its values.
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
        model.scale_, model.offsets_, model.factors_, model.least_, model.baseline_ = finish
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


class PanelSurvival(SurvivalMixin, PanelModel):
    def predict(self, X: Floats) -> Floats:
        return self.margins(X)[:, 0]

    def predict_survival(self, X: Floats, times: ArrayLike) -> Floats:
        asked = np.atleast_1d(times)
        if asked.ndim != 1 or asked.dtype.kind not in "iuf" or not (asked >= 0).all():
            raise ValueError(f"times={times!r} must be a number from 0, or a list of such")
        if (asked > self.follow_up_).any():
            raise ValueError(
                f"The time {asked.max():g} is past the follow-up of the training rows, which ends "
                f"at {self.follow_up_:g}: nothing is known of later times"
            )
        steps, values = np.asarray(self.baseline_)
        return hazards.survival(hazards.Steps(steps, values, 0.0), self.predict(X), asked)


_MODELS = {
    Classification.name: PanelClassifier,
    Regression.name: PanelRegressor,
    Survival.name: PanelSurvival,
}
