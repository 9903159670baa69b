"""A spline basis for the default pool.

scikit-learn's `SplineTransformer` gives the same basis, but stores private SciPy objects. A saved
model that held them might not load under another version of SciPy.
"""

import numpy as np

from antlearn._types import Floats


def quadratic_splines(X: Floats) -> Floats:
    """Return four B-splines for each column, with knots at 0, 0.5 and 1. X must lie in [0, 1]."""
    distance = np.abs(2 * X[:, :, None] - [-0.5, 0.5, 1.5, 2.5]).reshape(len(X), -1)
    basis: Floats = np.where(
        distance < 0.5, 0.75 - distance**2, np.maximum(1.5 - distance, 0) ** 2 / 2
    )
    return basis
