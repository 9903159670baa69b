"""Penalised linear models, whose penalty is chosen by the evidence of least squares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from antlearn._data.types import Floats
from antlearn._panels import constants
from antlearn._panels.training import Outcome

#: As shares of the features' mean sum of squares. Spectra need the lowest, and noise the highest.
_PENALTIES = np.geomspace(1e-9, 30, 36)[:, None]
#: The solver ends once a step promises fewer nats than this, or after so many steps.
_LEAST_GAIN, _MOST_STEPS = 0.005, 100


@dataclass(frozen=True)
class LinearModel:
    #: A column for each output.
    slopes: Floats
    intercepts: Floats

    def margins(self, terms: Floats) -> Floats:
        return np.where(np.isnan(terms), 0.0, terms) @ self.slopes + self.intercepts


class Ridge:
    """From the weighted products of centred features and targets, and the targets' sum of squares.

    Its arrays are in the basis of `directions`, in which the features are uncorrelated.
    """

    def __init__(self, gram: Floats, products: Floats, total: float, n_rows: int) -> None:
        squares, self.directions = np.linalg.eigh(gram)
        self.squares, self.products = np.maximum(squares, 0), self.directions.T @ products
        penalties = _PENALTIES * (self.squares.mean() or 1.0)
        explained = (np.square(self.products).sum(axis=1) / (self.squares + penalties)).sum(axis=1)
        left = np.maximum(total - explained, 1e-12 * total + 1e-300)
        # The outputs of several classes sum to 1, so one of them says nothing new.
        n_outputs = max(products.shape[1] - 1, 1)
        sizes = np.log1p(self.squares / penalties).sum(axis=1)
        nats = n_outputs / 2 * ((n_rows - 1) * np.log(left) + sizes)
        best = int(nats.argmin())
        #: The negated log of the evidence, up to a constant.
        self.nats = float(nats[best])
        self.penalty, self.noise = float(penalties[best, 0]), left[best] / n_rows / n_outputs
        self.slopes: Floats = self.products / (self.squares + self.penalty)[:, None]


def fit_linear(features: Floats, outcome: Outcome, weights: Floats) -> LinearModel:
    """It overwrites `features`, which may be large."""
    likelihood, targets = outcome
    n_rows, mean = len(features), weights @ features / weights.sum()
    features -= mean
    if features.shape[1] > n_rows:
        # The slopes lie in the span of the rows.
        basis, in_basis = np.linalg.qr(features.T)
        model = fit_linear(in_basis.T, outcome, weights)
        return LinearModel(slopes := basis @ model.slopes, model.intercepts - mean @ slopes)
    shares = weights @ targets / weights.sum()
    weighted = (centred := targets - shares) * weights[:, None]
    rooted = features if (weights == 1).all() else features * np.sqrt(weights)[:, None]
    total = float(np.vdot(weighted, centred))
    ridge = Ridge(rooted.T @ rooted, features.T @ weighted, total, n_rows)
    slopes, intercepts = ridge.directions @ ridge.slopes, shares
    if not likelihood.is_quadratic:
        slopes, intercepts = _fit_classes(features, outcome, weights, ridge, shares)
    return LinearModel(slopes, intercepts - mean @ slopes)


def _fit_classes(
    features: Floats, outcome: Outcome, weights: Floats, ridge: Ridge, shares: Floats
) -> tuple[Floats, Floats]:
    """A discriminant's slopes are those of least squares over its noise, and so is their prior."""
    likelihood, targets = outcome
    total, is_binary = weights.sum(), len(shares) == 1
    counts = np.maximum(total * shares * (1 - shares * is_binary), 1e-12)[None]
    squares, products = ridge.squares[:, None], ridge.products
    noise = max(ridge.noise, 0.02 * float(np.mean(shares * (1 - shares))))
    # The last row stands for the intercepts. Steps are scaled by the curvature that is expected.
    within, plain = constants.WITHIN_PENALTY / total, ridge.penalty * noise
    scales = 1 / np.r_[squares * (noise + within) + plain, [[total * noise]]]

    def loss(point: Floats) -> tuple[float, Floats]:
        slopes = point[:-1]
        margins = features @ (ridge.directions @ slopes) + point[-1]
        value, gradient = likelihood.loss(margins, targets, weights)
        between = (products / counts) @ (products.T @ slopes)
        pull = plain * slopes + within * (squares * slopes - between)
        by_slope = ridge.directions.T @ (features.T @ gradient) + pull
        return value + float(np.vdot(slopes, pull)) / 2, np.vstack([by_slope, gradient.sum(axis=0)])

    start = np.log(np.clip(shares, 0.5 / total, None)) - np.log1p(-shares * is_binary + 1e-12)
    point = _minimise(loss, np.vstack([np.zeros_like(products), start]), scales)
    return ridge.directions @ point[:-1], point[-1]


def _minimise(
    function: Callable[[Floats], tuple[float, Floats]], point: Floats, scales: Floats
) -> Floats:
    """L-BFGS on a convex function. SciPy's takes no `scales`, and longer for each step."""
    (value, gradient), memory = function(point), list[tuple[Floats, Floats, float]]()
    for _ in range(_MOST_STEPS):
        step, factors = -gradient, []
        for moved, change, product in reversed(memory):
            factors.append(np.vdot(moved, step) / product)
            step -= factors[-1] * change
        step *= scales
        if memory:
            _, change, product = memory[-1]
            step *= product / np.vdot(change, change * scales)
        for (moved, change, product), factor in zip(memory, reversed(factors), strict=True):
            step += (factor - np.vdot(change, step) / product) * moved
        while (promised := -np.vdot(step, gradient)) > _LEAST_GAIN:
            new_value, new_gradient = function(point + step)
            if new_value < value - 1e-3 * promised:
                break
            step /= 3
        else:
            break
        change = new_gradient - gradient
        memory = [*memory[-7:], (step, change, max(float(np.vdot(step, change)), 1e-12))]
        point, value, gradient = point + step, new_value, new_gradient
    return point
