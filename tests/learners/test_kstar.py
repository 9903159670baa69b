"""KStar against its definition, solved slowly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq

from antlearn.learners import KStarClassifier


def votes(values, query, blend):
    beyond = np.abs(values - query) - np.abs(values - query).min()
    n_nearest = np.sum(beyond <= 1e-5)

    def excess(s):
        p = np.exp(-2 * s * beyond)
        return p.sum() ** 2 / (p**2).sum() - n_nearest - blend * (len(p) - n_nearest)

    ends = 0.005, 16 / beyond[beyond > 1e-5].min()
    s = (
        ends[0]
        if excess(ends[0]) < 0
        else ends[1]
        if excess(ends[1]) > 0
        else brentq(excess, *ends)
    )
    return np.exp(-2 * s * beyond)


@pytest.mark.parametrize("blend", [0.05, 0.2, 0.8])
def test_widths_solve_the_blend_on_skewed_and_distant_columns(blend):
    random = np.random.default_rng(0)
    n = 420
    X = np.column_stack(
        [random.beta(0.1, 0.1, n), 1e9 + random.normal(size=n), random.lognormal(5, 2, n)]
    )
    y = random.integers(3, size=400)
    products = [np.prod([*map(votes, X[:400].T, row, [blend] * 3)], axis=0) for row in X[400:]]
    expected = [np.bincount(y, product) / product.sum() for product in products]
    found = KStarClassifier(blend=blend).fit(X[:400], y).predict_proba(X[400:])
    assert_allclose(found, expected, atol=0.002)


def test_a_row_of_gaps_gets_the_class_frequencies():
    model = KStarClassifier().fit(np.eye(4), [0, 1, 1, 1])
    assert_allclose(model.predict_proba(np.full((1, 4), np.nan)), [[0.25, 0.75]])


@pytest.mark.parametrize("missing_fraction", [0, 0.5])
def test_thousands_of_columns_do_not_underflow(missing_fraction):
    random = np.random.default_rng(0)
    y = np.arange(30) % 3
    X = random.normal(size=(30, 6000)) + 5 * y[:, None]
    asked = np.where(random.random((10, 6000)) < missing_fraction, np.nan, X[20:])
    assert_array_equal(KStarClassifier().fit(X[:20], y[:20]).predict(asked), y[20:])
