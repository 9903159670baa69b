"""Outliers, copies of rows, odd weights and samples must not spoil the model or its estimate."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from antlearn import AntFeatureSelector, AntSVC, AntSVR

QUICK = {"n_ants": 4, "max_iter": 2, "random_state": 0}


def noisy(n_rows, noise, seed=0, *, numeric=False):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 6))
    y = X[:, 0] + noise * random.normal(size=n_rows)
    return X, y if numeric else (y > 0).astype(int)


@pytest.mark.parametrize("slip", [99999, -1e12])
@pytest.mark.parametrize("kind", [AntSVC, AntSVR])
def test_a_mistyped_cell_does_not_cost_the_best_column(kind, slip):
    X, y = noisy(150, 0.2, numeric=kind is AntSVR)
    X[0, 0] = slip
    model = kind(**QUICK).fit(X, y)
    assert model.score(*noisy(1000, 0.2, 1, numeric=kind is AntSVR)) > 0.87


def test_a_mistyped_amount_does_not_cost_the_best_column():
    X, y = noisy(150, 0.2, numeric=True)
    y[0] = 99999
    assert AntSVR(**QUICK).fit(X, y).score(*noisy(1000, 0.2, 1, numeric=True)) > 0.87


def test_one_far_out_row_does_not_cost_a_linear_model_a_good_column():
    def draw(n_rows, seed):
        X, y = noisy(n_rows, 0.2, seed, numeric=True)
        return X, y + X[:, 1]

    X, y = draw(1000, 0)
    X[0, 1] = 30
    model = AntFeatureSelector(Ridge(), **QUICK).fit(X, y)
    assert model.support_[:2].all()
    assert model.score(*draw(1000, 1)) > 0.8


def test_the_usual_range_spares_rare_flags_and_empty_columns():
    X = np.column_stack([np.arange(100.0), np.arange(100) == 0, np.full(100, np.nan)])
    encoder = AntSVR(min_features=3, **QUICK).fit(X, X[:, 0]).preprocessor_
    probes = np.c_[[-1e6, -96, -95, 194, 195, 1e6], [-1e3, -1, 0, 1, 2, 1e3], np.zeros(6)]
    moves = np.diff(encoder.transform(probes), axis=0) > 0
    assert_array_equal(moves[:, 0], [False, True, True, True, False])
    assert moves[:, 1].all()


@pytest.mark.parametrize("kind", [AntSVC, AntSVR])
def test_the_unit_of_the_weights_does_not_matter(kind):
    (X, y), weights = noisy(100, 0.8, numeric=kind is AntSVR), 1.0 + np.arange(100) % 3
    one, other = (kind(**QUICK).fit(X, y, sample_weight=weights * unit) for unit in (1e-6, 1e3))
    assert_allclose(one.predict(X), other.predict(X), atol=1e-6)


@pytest.mark.parametrize(
    "model", [AntSVC(**QUICK), AntFeatureSelector(KNeighborsClassifier(1), **QUICK)]
)
def test_copies_of_rows_do_not_lift_the_estimate(model):
    X, y = noisy(200, 1.2)
    model.fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert model.estimated_score_ == pytest.approx(model.score(*noisy(3000, 1.2, 1)), abs=0.07)


def test_a_splitter_that_parts_copies_gets_a_warning():
    X, y = noisy(50, 1.2)
    with pytest.warns(UserWarning, match="50 rows of X repeat another"):
        AntSVC(cv=KFold(3), **QUICK).fit(np.r_[X, X], np.r_[y, y])


@pytest.mark.parametrize(
    "model",
    [AntSVC(), AntFeatureSelector(GaussianNB()), AntFeatureSelector(KNeighborsClassifier())],
)
def test_a_sample_of_an_imbalanced_table_estimates_the_whole(model):
    random = np.random.default_rng(0)
    centres = np.r_[[[0, 0]], 2 * random.normal(size=(10, 2))]
    y = random.choice(11, 6000, p=np.r_[0.9, np.full(10, 0.01)])
    X = centres[y] + random.normal(size=(6000, 2))
    model.set_params(max_samples=500, **QUICK).fit(X[:3000], y[:3000])
    assert model.estimated_score_ == pytest.approx(model.score(X[3000:], y[3000:]), abs=0.03)
