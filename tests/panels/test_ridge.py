"""The native solver against SciPy's, and the evidence against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

from antlearn import _native
from antlearn._panel.ridge import Ridge
from internals import target_of


def problem(n_classes):
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=(203, 5)), np.ones(203)]
    y = (X[:, :n_classes] + random.normal(size=(203, n_classes))).argmax(axis=1)
    [likelihood] = target_of(y).task.likelihoods(y)
    targets, weights = np.asfortranarray(likelihood.targets(y)), random.uniform(0.5, 2, 203)
    penalty = np.linspace(4, 9, 6), np.full((6, 1), 0.5, order="F")
    return X, likelihood, (likelihood.name, targets, weights), penalty


def solved(X, rows, penalty):
    start = np.zeros(6 * rows[1].shape[1])
    return _native.solve_ridge(X.T.astype(np.float32).ravel(), rows, penalty, start, 1e-9)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_solver_finds_the_least_penalised_loss(n_classes):
    X, likelihood, rows, (diagonal, discount) = problem(n_classes)
    matrix = np.diag(diagonal) - discount @ discount.T

    def loss(flat):
        slopes = flat.reshape(-1, 6).T
        return likelihood.loss(X @ slopes, *rows[1:])[0] + np.vdot(slopes, matrix @ slopes) / 2

    slopes, curvatures = solved(X, rows, (diagonal, discount))
    assert_allclose(slopes, minimize(loss, 0 * slopes).x, atol=1e-4)
    said = likelihood.expected(X @ slopes.reshape(-1, 6).T)[:, -rows[1].shape[1] :]
    assert_allclose(curvatures, ((said * (1 - said)).T * rows[2] @ X**2).ravel(), rtol=1e-3)


@pytest.mark.parametrize("path", _native.vector_paths())
def test_every_vector_path_gives_the_same_bits(path, monkeypatch):
    X, _, rows, penalty = problem(4)
    usual = solved(X, rows, penalty)
    monkeypatch.setenv("ANTLEARN_SIMD", path)
    assert_array_equal(solved(X, rows, penalty), usual)


def test_sizes_that_do_not_match_are_an_error_and_no_panic():
    X, _, rows, penalty = problem(2)
    with pytest.raises(ValueError, match="each row needs"):
        solved(X[1:], rows, penalty)
    with pytest.raises(ValueError, match="each feature needs"):
        solved(X, rows, (penalty[0], penalty[1][1:]))


def test_the_evidence_is_that_of_a_normal_prior_on_the_slopes():
    random = np.random.default_rng(0)
    X = random.normal(size=(30, 4))
    y = X[:, :1] + random.normal(size=(30, 1))
    X, y = X - X.mean(axis=0), y - y.mean()
    ridge = Ridge(X.T @ X, X.T @ y, np.vdot(y, y), 30)
    rotated = X @ ridge.directions
    covariance = np.eye(30) + rotated / ridge.penalties @ rotated.T
    left = np.vdot(y, np.linalg.solve(covariance, y))
    assert ridge.nats == pytest.approx((29 * np.log(left) + np.linalg.slogdet(covariance)[1]) / 2)
