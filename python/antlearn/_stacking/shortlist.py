"""The best weighted averages of a few members, from the products of their errors alone.

The squared error of an average with weights w is ``w @ products @ w``. So once the products are
known, comparing stacks costs nothing that depends on the number of rows.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from antlearn._data.types import Floats

#: The steps of greedy selection.
_GREEDY_STEPS = 25

Stack = tuple[int, ...]


class ErrorProducts:
    """`errors` has a row for each member. Members are named by their positions in it."""

    def __init__(self, errors: Floats) -> None:
        errors = errors / (np.abs(errors).max(axis=1).min() or 1.0)
        products = errors @ errors.T
        self._products: Floats = products / (products.diagonal().min() or 1.0)
        values, vectors = np.linalg.eigh(self._products)
        self._root: Floats = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T

    def weights(self, members: Sequence[int]) -> Floats:
        """The weights of least error that are not negative and sum to 1."""
        # Non-negative least squares, with one more equation that asks for a sum of 1, gives a
        # multiple of exactly those weights.
        system = np.vstack([self._root[:, members], np.ones(len(members))])
        found = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=10_000)[0]
        return np.asarray(found / found.sum())

    def loss(self, members: Sequence[int]) -> float:
        return float(np.square(self._root[:, members] @ self.weights(members)).sum())

    def best_additions(self, members: Sequence[int]) -> list[int]:
        """The other members, by the loss that is left once each has joined these."""
        others = [at for at in range(len(self._products)) if at not in members]
        return sorted(others, key=lambda at: self.loss([*members, at]))

    def starts(self, most: int) -> list[Stack]:
        """At each size up to `most`, what greedy selection and non-negative weights would keep."""
        return [stack for stack in self._starts if len(stack) <= most]

    def best(self, most: int, penalty: float) -> Stack:
        """The best of those, if each member must lower the loss by the share `penalty`."""
        return min(self.starts(most), key=lambda s: self.loss(s) * (1 + penalty * len(s)))

    @cached_property
    def _starts(self) -> list[Stack]:
        return list(dict.fromkeys([*self._greedy(), *self._by_elimination()]))

    def _greedy(self) -> list[Stack]:
        """Ensemble selection with replacement (Caruana et al. 2004), after each step."""
        products, counts, stacks = self._products, np.zeros(len(self._products)), []
        for _ in range(_GREEDY_STEPS):
            counts[(2 * products @ counts + products.diagonal()).argmin()] += 1
            stacks.append(tuple(np.flatnonzero(counts).tolist()))
        return stacks

    def _by_elimination(self) -> list[Stack]:
        """Weigh all members, as Super Learner does. Then drop the one that is missed least."""
        stacks = [tuple(np.flatnonzero(self.weights(range(len(self._products)))).tolist())]
        while len(stack := stacks[-1]) > 1:
            smaller = (stack[:at] + stack[at + 1 :] for at in range(len(stack)))
            stacks.append(min(smaller, key=self.loss))
        return stacks
