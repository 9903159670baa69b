"""One rule picks the size for `fit`, for `narrow` and for the estimate."""

import numpy as np
import pytest

from antlearn._selection.size_curve import SizeRule


def option(size, loss):
    return {"columns": np.arange(size), "cost": size, "loss": loss}


@pytest.mark.parametrize(
    ("max_features", "max_cost", "size"),
    [(None, None, 2), (8, None, 4), (None, 8, 4), (3, None, 2), (8, 1, 1)],
)
def test_a_column_must_earn_its_place_and_more_so_without_a_bound(max_features, max_cost, size):
    options = [option(1, 90.0), option(2, 52.0), option(4, 50.0), option(8, 49.8)]
    rule = SizeRule(100, max_features, max_cost, is_panel=True)
    assert len(rule.choose(options)["columns"]) == size


def test_only_a_panel_gives_up_much_of_its_score_for_fewer_columns():
    options = [option(1, 90.0), option(2, 52.0), option(4, 50.0), option(8, 49.8)]
    assert len(SizeRule(100, None, None).choose(options)["columns"]) == 4
