"""Penalised linear models, whose penalty is chosen by the evidence of least squares."""

import numpy as np

from antlearn import _native
from antlearn._panel.training import Outcome
from antlearn._prediction.steps import WeightedSum
from antlearn._types import Floats

#: The nats that a variance of 2 in the margins within the classes costs. Where the classes can be
#: separated, it makes a logistic model as steady as a linear discriminant.
_WITHIN_PENALTY = 0.3
#: The nats by which the evidence must prefer Zellner's prior to an even penalty.
_ZELLNER_HANDICAP = 3.0
#: How often the penalty of a classifier is moved towards the highest evidence.
_PENALTY_UPDATES = 2
#: The least noise of a kernel, where its signal is 1. With less, it can fit every row exactly.
_LEAST_NOISE = 0.005
#: The penalties to try, as shares of the features' mean sum of squares. Spectra need the lowest,
#: and noise the highest.
_PENALTIES = np.geomspace(1e-9, 30, 36)[:, None]
_ZELLNER_PENALTIES = _PENALTIES[18:]
#: A direction with so small a share of the penalty as its sum of squares gets no slope.
_NEGLIGIBLE = 0.01
#: The number of rows whose features are rotated at once.
_CHUNK = 16_384
#: The solver ends once a step promises fewer nats than this for each slope: usually, and if exact.
_LEAST_GAIN, _EXACT_GAIN = 2e-4, 1e-9


class Ridge:
    """A ridge regression with the penalties that have the highest evidence.

    It is fitted from the weighted products of centred features and targets, and the targets' sum of
    squares.

    Its arrays are in the basis of `directions`, in which the features are uncorrelated. Either all
    directions have one penalty, or each has one in proportion to its sum of squares. That is
    Zellner's prior, and suits spectra, whose faint differences say as much as their large ones.
    """

    def __init__(
        self, gram: Floats, products: Floats, total: float, n_rows: int, *, is_kernel: bool = False
    ) -> None:
        squares, self.directions = np.linalg.eigh(gram)
        self.is_kernel = is_kernel
        self.squares, self.products = np.maximum(squares, 0), self.directions.T @ products
        mean = self.squares.mean() or 1.0
        options = _PENALTIES * np.full(len(squares), mean) + is_kernel * _LEAST_NOISE
        if not is_kernel:
            options = np.r_[options, _ZELLNER_PENALTIES * self.squares + options[0]]
        explained = (np.square(self.products).sum(axis=1) / (self.squares + options)).sum(axis=1)
        left = np.maximum(total - explained, 1e-12 * total + 1e-300)
        # The outputs of several classes sum to 1, so one of them says nothing new.
        n_outputs = max(products.shape[1] - 1, 1)
        sizes = np.log1p(self.squares / options).sum(axis=1)
        nats = n_outputs / 2 * ((n_rows - 1) * np.log(left) + sizes)
        nats[len(_PENALTIES) :] += _ZELLNER_HANDICAP
        best = int(nats.argmin())
        #: The negated log of the evidence, up to a constant.
        self.nats = float(nats[best])
        self.penalties: Floats = options[best]
        self.noise = float(left[best]) / n_rows / n_outputs
        self.variance = total / n_rows / products.shape[1]
        self.slopes: Floats = self.products / (self.squares + self.penalties)[:, None]


def fit_ridge(
    features: Floats,
    outcome: Outcome,
    weights: Floats,
    basis: Floats | None = None,
    *,
    is_exact: bool = False,
) -> WeightedSum:
    """Fit a penalised linear model of the outcome, with the slopes penalised in `basis`.

    It overwrites `features`, which may be large.
    """
    likelihood, targets = outcome.likelihood, outcome.for_least_squares(weights)
    n_rows, mean = len(features), weights @ features / weights.sum()
    features -= mean
    if features.shape[1] > n_rows:
        # The slopes lie in the span of the rows.
        squares, of_rows = np.linalg.eigh(features @ features.T)
        lengths = np.sqrt(np.maximum(squares, 1e-12 * squares[-1] + 1e-300))
        in_span = fit_ridge(of_rows * lengths, outcome, weights, is_exact=is_exact)
        slopes = features.T @ (of_rows / lengths @ in_span.slopes)
        return WeightedSum(slopes, in_span.intercepts - mean @ slopes)
    shares = weights @ targets / weights.sum()
    weighted = (centred := targets - shares) * weights[:, None]
    rooted = features if (weights == 1).all() else features * np.sqrt(weights)[:, None]
    gram, products = rooted.T @ rooted, features.T @ weighted
    if basis is not None:
        gram, products = basis.T @ gram @ basis, basis.T @ products
    total = float(np.vdot(weighted, centred))
    ridge = Ridge(gram, products, total, n_rows, is_kernel=basis is not None)
    directions = ridge.directions if basis is None else basis @ ridge.directions
    slopes, intercepts = directions @ ridge.slopes, shares
    if not likelihood.is_quadratic:
        gain = _EXACT_GAIN if is_exact else _LEAST_GAIN
        slopes, intercepts = _fit_likelihood(features, directions, outcome, weights, ridge, gain)
    return WeightedSum(slopes, intercepts - mean @ slopes)


def _fit_likelihood(
    features: Floats,
    directions: Floats,
    outcome: Outcome,
    weights: Floats,
    ridge: Ridge,
    least_gain: float,
) -> tuple[Floats, Floats]:
    """Return the slopes and intercepts that maximise the outcome's penalised likelihood.

    A discriminant's slopes are those of least squares over its noise, so `ridge` gives a first
    prior. MacKay's update then moves the penalty to where the likelihood's own evidence is highest.
    """
    (likelihood, targets), total = outcome, weights.sum()
    shares, is_used = weights @ targets / total, ridge.squares >= _NEGLIGIBLE * ridge.penalties
    directions, n_outputs = directions[:, is_used], len(shares)
    # The last feature stands for the intercepts.
    rotated = np.ones((directions.shape[1] + 1, len(features)), dtype=np.float32)
    # Collinear columns need double precision for this, and a kernel's features do not.
    turn = directions.T.astype(np.float32 if ridge.is_kernel else float)
    for at in range(0, len(features), _CHUNK):
        rotated[:-1, at : at + _CHUNK] = turn @ features[at : at + _CHUNK].T.astype(turn.dtype)
    # The margins' sum of squares within the classes is their total less that between them.
    within = (likelihood.classes is not None) * _WITHIN_PENALTY / total
    counts = total * shares * (1 - shares if n_outputs == 1 else 1)
    squares = within * ridge.squares[is_used]
    between = np.zeros((len(rotated), n_outputs), order="F")
    between[:-1] = ridge.products[is_used] * np.sqrt(within / np.maximum(counts, 1e-12))

    prior = ridge.penalties[is_used] * max(ridge.noise, 0.02 * ridge.variance)
    rows, point = (likelihood.name, np.asfortranarray(targets), weights), np.zeros(between.T.shape)
    point[:, -1] = likelihood.intercepts(targets, weights)
    for _ in range(_PENALTY_UPDATES + 1):
        penalties = np.append(squares + prior, 0.0)
        penalty = penalties, between
        found = _native.solve_ridge(rotated.ravel(), rows, penalty, point.ravel(), least_gain)
        point, curvatures = (each.reshape(point.shape) for each in found)
        freedom = (curvatures[:, :-1] / (curvatures + penalties + 1e-300)[:, :-1]).sum()
        freedom *= max(n_outputs - 1, 1) / n_outputs
        prior *= (freedom + 1e-3) / ((np.square(point[:, :-1]) @ prior).sum() + 1e-3)
    return directions @ point[:, :-1].T, point[:, -1]
