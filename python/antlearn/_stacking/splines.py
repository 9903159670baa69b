"""A spline basis for the default pool.

scikit-learn's `SplineTransformer` gives the same, but holds private parts of SciPy, which a saved
model could not count on finding again.
"""

import numpy as np

from antlearn._data.types import Floats


def quadratic_splines(X: Floats) -> Floats:
    """Four B-splines for each column, with knots at 0, 0.5 and 1. X must lie within them."""
    away = np.abs(2 * X[:, :, None] - [-0.5, 0.5, 1.5, 2.5]).reshape(len(X), -1)
    basis: Floats = np.where(away < 0.5, 0.75 - away**2, np.maximum(1.5 - away, 0) ** 2 / 2)
    return basis
