"""A number that seems to be a code for missing is named, and ordinary extremes are not."""

import numpy as np
import pandas as pd
import pytest

from antlearn import AntPanelRegressor
from antlearn._data.likely_codes import likely_codes

RANDOM = np.random.default_rng(0)
AGES, COUNTS = RANDOM.integers(18, 91, 500), RANDOM.poisson(3, 500)


@pytest.mark.parametrize(
    ("values", "added", "expected"),
    [
        (RANDOM.normal(size=500), [-999], [-999]),
        (COUNTS, [-9, -8, -7] * 5, [-9, -8, -7]),
        (AGES, [99] * 9, [99]),
        (AGES, [-1] * 9 + [998, 999], [-1, 998, 999]),
        (RANDOM.integers(0, 900, 500), [-1] * 200, [-1]),
        (RANDOM.integers(1, 6, 500), [9] * 20, [9]),
        (AGES, [99], []),
        (RANDOM.integers(0, 100, 500), [], []),
        (RANDOM.integers(-3, 4, 500), [], []),
        (RANDOM.choice([-2, 0, 2], 500, p=[0.8, 0.1, 0.1]), [], []),
        (RANDOM.choice([-1, 1], 500), [], []),
        (COUNTS, [], []),
    ],
)
def test_codes(values, added, expected):
    assert likely_codes(np.r_[values, added, np.nan]) == expected


def test_a_fit_names_the_column_and_the_remedy():
    X = pd.DataFrame({"age": np.where(np.arange(500) % 10, AGES, -999), "visits": COUNTS})
    with pytest.warns(UserWarning, match="'age' holds -999.*NaN.*--missing-in age -999$"):
        AntPanelRegressor(model="linear", max_iter=1).fit(X, AGES + 9 * COUNTS)
