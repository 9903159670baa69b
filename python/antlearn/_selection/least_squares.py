"""Forward selection for a linear model, which takes only products of the table with a vector."""

import numpy as np

from antlearn._types import Floats, Indices, Mask

#: Values of `least_left`: for a kernel, and for a model that can use nearly collinear columns.
DISTINCT, COLLINEAR = 1e-3, 1e-9


def forward_least_squares(
    X: Floats,
    rows: Indices,
    targets: Floats,
    allowed: Mask,
    first: list[int],
    count: int,
    *,
    least_left: float = DISTINCT,
) -> list[int]:
    """After `first`, add the column that lowers the squared error most, `count` times.

    `targets` are centred, and belong to `rows`. X may be large, and is never copied. A column adds
    nothing if those chosen explain all but the share `least_left` of its variance.
    """

    def times(vectors: Floats) -> Floats:
        padded = np.zeros((len(X), vectors.shape[1]))
        padded[rows] = vectors
        return X.T @ padded

    counted = np.bincount(rows, minlength=len(X)).astype(float)
    squares = np.einsum("ij,ij,i->j", X, X, counted)
    spreads = squares - (counted @ X) ** 2 / len(rows)
    allowed = allowed & (spreads > 1e-12 * squares)
    products, left, basis = times(targets), spreads.copy(), np.zeros((len(rows), 0))
    chosen: list[int] = []
    while len(chosen) < len(first) + count:
        usable = allowed & (left > least_left * spreads)
        if len(chosen) < len(first):
            column = first[len(chosen)]
        elif usable.any():
            gains = np.square(products).sum(axis=1) / np.where(usable, left, 1.0)
            column = int(np.where(usable, gains, -1.0).argmax())
        else:
            break
        chosen.append(column)
        direction = X[rows, column] - X[rows, column].mean()
        direction -= basis @ (direction @ basis)
        if (length := np.linalg.norm(direction)) ** 2 > least_left * spreads[column] > 0:
            basis = np.column_stack([basis, direction / length])
            along = times(basis[:, -1:])
            left -= along[:, 0] ** 2
            products -= along * (basis[:, -1] @ targets)
    return chosen
