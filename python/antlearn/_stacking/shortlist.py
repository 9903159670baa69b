"""The best weighted average of a few members, from the products of their errors alone.

The squared error of an average with weights w is ``w @ products @ w``. So once the products are
known, comparing stacks costs nothing that depends on the number of rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from antlearn._data.types import Floats


class ErrorProducts:
    """`errors` has a row for each member. Members are named by their positions in it."""

    def __init__(self, errors: Floats) -> None:
        products = errors @ errors.T
        self._products: Floats = products / (products.diagonal().min() or 1.0)
        values, vectors = np.linalg.eigh(self._products)
        self._root: Floats = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T

    def weights(self, members: Sequence[int]) -> Floats:
        """The weights of least error that are not negative and sum to 1."""
        # Non-negative least squares, with one more equation that asks for a sum of 1, gives a
        # multiple of exactly those weights.
        system = np.vstack([self._root[:, members], np.ones(len(members))])
        found = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=1000)[0]
        return np.asarray(found / found.sum())

    def loss(self, members: Sequence[int]) -> float:
        weights = self.weights(members)
        return float(weights @ self._products[np.ix_(members, members)] @ weights)

    def by_elimination(self) -> list[tuple[int, ...]]:
        """Weigh all members, and then drop the one that is missed least, down to one."""
        everyone = range(len(self._products))
        stacks = [tuple(np.flatnonzero(self.weights(everyone)).tolist())]
        while len(stack := stacks[-1]) > 1:
            stacks.append(
                min((stack[:at] + stack[at + 1 :] for at in range(len(stack))), key=self.loss)
            )
        return stacks

    def best(self, most: int, penalty: float) -> tuple[int, ...]:
        """`penalty` is the share by which each member must lower the loss."""
        stacks = [(int(self._products.diagonal().argmin()),), *self.by_elimination()]
        allowed = [stack for stack in stacks if len(stack) <= most]
        return min(allowed, key=lambda stack: self.loss(stack) * (1 + penalty * len(stack)))
