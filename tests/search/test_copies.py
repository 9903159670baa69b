"""Which rows count as copies of others, and so stay on one side of every split."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import KFold

from antlearn import AntFeatureSelector

PRODUCTS = np.random.default_rng(0).normal(size=(50, 5))
SOLD = np.tile(np.arange(50), 4)


class Mean(DummyRegressor):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def selector(cv):
    return AntFeatureSelector(Mean(), n_ants=1, max_iter=1, cv=cv, random_state=0)


def count_copies(X, y):
    """As many as the warning names, which a splitter gets if it parts them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        selector(KFold(2)).fit(X, y)
    found = (re.match(r"(\d+) rows of X repeat another", str(each.message)) for each in caught)
    return sum(int(each[1]) for each in found if each)


def assert_copies(X, y, originals):
    assert count_copies(X, y) == len(y) - len(set(originals))
    # Each fold predicts the mean of its own training rows, so a prediction tells the fold.
    said = selector(5).fit(X, y).oof_predictions_
    assert len(set(said)) == 5
    np.testing.assert_array_equal(said, said[originals])


def test_rows_that_repeat_in_x_and_y_are_copies():
    assert_copies(PRODUCTS[SOLD], PRODUCTS[SOLD, 0], SOLD)


def test_rows_with_equal_x_and_different_y_are_not():
    random = np.random.default_rng(1)
    assert count_copies(PRODUCTS[SOLD], random.normal(size=200)) == 0
    assert count_copies(PRODUCTS[SOLD], random.integers(0, 2, 200)) == 0


def test_copies_are_found_among_rows_whose_x_repeats_by_nature():
    y, rows = np.random.default_rng(1).normal(size=200), np.r_[0:200, 100:120]
    assert_copies(PRODUCTS[SOLD][rows], y[rows], rows)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_copies_are_found_in_any_kind_of_table(form):
    X, rows = PRODUCTS.copy(), np.r_[0:50, 0:5]
    X[3, 2] = np.nan if form is not sparse.csr_array else 0
    assert_copies(form(X[rows]), X[rows, 0], rows)


def test_rows_that_are_equal_by_chance_are_no_copies():
    X = np.random.default_rng(0).integers(3, size=(500, 4))
    assert count_copies(X, X.sum(axis=1)) == 0
