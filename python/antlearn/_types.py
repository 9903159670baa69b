"""Type names that the package shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
#: The training rows and the test rows of one fold.
Split: TypeAlias = tuple[Indices, Indices]

# scikit-learn ships no types, so these two are `Any`, named to show what is meant.
#: An array, a sparse matrix, or a pandas or polars frame.
Table: TypeAlias = Any
Estimator: TypeAlias = Any
