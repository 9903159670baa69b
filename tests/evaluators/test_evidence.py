"""The native evidence, held to plain NumPy."""

import numpy as np
import pytest

from antlearn import _native
from antlearn._selection.evidence import Evidence, Kernel
from internals import target_of


def problem(n_classes, weighted=False):
    random = np.random.default_rng(0)
    X = np.asfortranarray(random.normal(size=(70, 6)))
    y = X[:, 0] * X[:, 1] + X[:, 2]
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    weights = random.uniform(0.2, 3, 70) if weighted else None
    return X, target_of(y, sample_weight=weights)


def evidence_of(X, target, part_size=70, n_threads=1):
    engine = _native.EvidenceEngine(n_threads)
    return Evidence(engine, X, target, np.arange(len(X)), part_size=part_size)


def covariance(X, gammas, noises):
    return np.exp(-np.square(X[:, None] - X) @ gammas) + 1 + np.diag(noises)


def reference_loss(X, Y, gammas, noises):
    A = covariance(X, gammas, noises)
    n = len(X)
    return np.log(np.trace(Y.T @ np.linalg.solve(A, Y)) / n) / 2 + np.linalg.slogdet(A)[1] / (2 * n)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_loss_and_the_gains_are_those_of_the_formula(n_classes, weighted):
    X, target = problem(n_classes, weighted)
    evidence = evidence_of(X, target)
    [found] = evidence.evaluate([Kernel([0, 2], [0.3, 0.1], 0.4, probes=range(6))])

    def loss(gammas):
        return reference_loss(X, evidence.targets, gammas, 0.4 / evidence.weights)

    gammas = np.array([0.3, 0, 0.1, 0, 0, 0])
    assert found.loss == pytest.approx(loss(gammas), abs=1e-5)
    slopes = [(loss(gammas - step) - loss(gammas + step)) / 2e-6 for step in 1e-6 * np.eye(6)]
    np.testing.assert_allclose(found.gains, slopes, atol=1e-4)


def test_a_row_is_predicted_from_the_rows_before_it_alone():
    X, target = problem(0)
    evidence = evidence_of(X, target)
    [found] = evidence.evaluate([Kernel([0, 1, 2], [0.2] * 3, 0.1)])
    fold = evidence.held_out(found)
    A, mean = covariance(X[:, :3], [0.2] * 3, [0.1] * 70), target.y.mean()
    expected = [A[i, :i] @ np.linalg.solve(A[:i, :i], target.y[:i] - mean) for i in fold.rows]
    np.testing.assert_allclose(fold.outputs["predict"], mean + np.array(expected), atol=1e-3)


def test_parts_count_as_independent_on_any_number_of_threads():
    X, target = problem(3)
    kernels = [Kernel([column], [0.5], 0.3, probes=[5]) for column in range(4)]
    one, two = (evidence_of(X, target, 35, n_threads) for n_threads in (1, 2))
    np.testing.assert_equal(one.evaluate(kernels), two.evaluate(kernels))
    halves = [
        reference_loss(X[half, :1], one.targets[half], [0.5], [0.3] * 35)
        for half in np.split(np.arange(70), 2)
    ]
    assert one.evaluate(kernels)[0].loss == pytest.approx(np.mean(halves), abs=1e-5)


def test_a_bad_kernel_fails_by_itself():
    bad, good = evidence_of(*problem(2)).evaluate([Kernel([9], [1], 0.3), Kernel([0], [1], 0.3)])
    assert np.isnan(bad.loss)
    assert np.isfinite(good.loss)
