"""A penalised linear model of RBF features. Its cost is linear in the rows."""

import warnings

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.cluster import KMeans

from antlearn._data.samples import sample_rows
from antlearn._panel import constants
from antlearn._panel.ridge import fit_ridge
from antlearn._panel.training import Outcome, Training
from antlearn._prediction.steps import KernelModel, rbf_features
from antlearn._types import Floats, Indices

#: Added to the kernel of each centre with itself, since two centres may be nearly the same.
_JITTER = 1e-6


def fit_kernel(
    training: Training, terms: Indices, outcome: Outcome, level: float, rows: Indices | None = None
) -> KernelModel:
    """`level` is gamma times the total variance of the terms."""
    rows, limit = training.rows if rows is None else rows, constants.KERNEL_LIMIT
    limits = training.encoder.limits[:, terms].clip(-limit, limit)
    points = training.numbers[:, terms][rows].clip(*limits)
    gamma = level / (points.var(axis=0).sum() or 1.0)
    centres = _centres(training, points, rows, level)
    # In this basis, a plain penalty on the slopes is that of a Gaussian process.
    factor = np.linalg.cholesky(
        rbf_features(centres, centres, gamma) + _JITTER * np.eye(len(centres))
    )
    basis = solve_triangular(factor, np.eye(len(centres)), lower=True, check_finite=False).T
    features = rbf_features(points, centres, gamma)
    line = fit_ridge(features, outcome.take(rows), training.weights[rows], basis)
    return KernelModel(centres, gamma, limits, *line)


def _centres(training: Training, points: Floats, rows: Indices, level: float) -> Floats:
    """Some of the rows, with enough of a rare class. In a final fit, k-means moves them."""
    # A narrow kernel needs more centres, and one of a few terms needs fewer.
    count = round(constants.CENTRES * np.clip(level, 0.5, 4) ** 0.5 * min(points.shape[1] / 5, 1))
    if training.is_final:
        affordable = constants.MOST_FEATURE_CELLS // len(rows)
        count = min(constants.FINAL_CENTRES * count, max(affordable, constants.CENTRES // 2))
    if len(rows) <= count:
        return points

    def sample(size: int) -> Floats:
        drawn = sample_rows(rows, training.target, size, training.seed)
        return points[np.searchsorted(rows, drawn)]

    if not training.is_final:
        return sample(count)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        means = KMeans(count, init=sample(count), max_iter=5).fit(sample(20 * count))
    centres: Floats = means.cluster_centers_
    if len(rows) <= constants.SMALL_TABLE:
        return centres
    # The mean of a single row is that row, and would put it into a saved model.
    is_shared = np.bincount(means.labels_, minlength=count) > 2
    return centres[is_shared]
