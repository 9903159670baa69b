import numpy as np

from antlearn._splitting.copies import find_originals

PRODUCTS = np.random.default_rng(0).normal(size=(50, 5))
SOLD = np.tile(np.arange(50), 4)


def test_rows_that_repeat_in_x_and_y_are_copies():
    assert find_originals(PRODUCTS[SOLD], PRODUCTS[SOLD, 0]).tolist() == SOLD.tolist()


def test_rows_with_equal_x_and_different_y_are_not():
    random = np.random.default_rng(1)
    assert find_originals(PRODUCTS[SOLD], random.normal(size=200)) is None
    assert find_originals(PRODUCTS[SOLD], random.integers(0, 2, 200)) is None


def test_copies_are_found_among_rows_whose_x_repeats_by_nature():
    y, rows = np.random.default_rng(1).normal(size=200), np.r_[0:200, 100:120]
    assert find_originals(PRODUCTS[SOLD][rows], y[rows]).tolist() == rows.tolist()
