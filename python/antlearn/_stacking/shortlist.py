"""The best weighted averages of a few members, from the products of their errors alone.

The squared error of an average with weights w is ``w @ products @ w``. So once the products are
known, comparing stacks costs nothing that depends on the number of rows.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from antlearn._stacking import constants
from antlearn._types import Floats

#: The number of steps of greedy selection.
_GREEDY_STEPS = 25
#: A squared error below this share of the worst member's cannot be told from rounding.
_EXACT = 1e-12

Stack = tuple[int, ...]


def least_error_weights(errors: Floats) -> Floats:
    """Return the columns' weights that give the least error, are not negative, and sum to 1."""
    # Non-negative least squares, with one more equation that asks for a sum of 1, gives a multiple
    # of exactly those weights.
    system = np.vstack([errors, np.ones(errors.shape[1])])
    found = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=10_000)[0]
    return np.asarray(found / found.sum())


def error_scales(probabilities: Floats) -> Floats:
    """Return factors on errors, so that their squares follow the log loss near `probabilities`.

    Plain squares, as in the Brier score, hardly tell a chance of 1% from one of 5%.
    """
    return 1 / np.sqrt(probabilities + constants.LEAST_PROBABILITY)


def member_price(n_rows: int) -> float:
    """Return the share by which a member must lower the loss of a stack."""
    return constants.MEMBER_PRICE + constants.MEMBER_PRICE_IN_ROWS / n_rows


class ErrorProducts:
    """Finds the weights and the loss of any average of members, from their errors' products.

    `errors` is indexed by member, row and output, and a member is named by its position there.

    Weights that are fitted to few rows overrate the member that did best by chance. So the loss has
    a penalty on weight that is heaped on one member, or on several that predict nearly alike.
    """

    def __init__(self, errors: Floats) -> None:
        self._n_rows, flat = errors.shape[1], errors.reshape(len(errors), -1)
        flat = flat / (np.abs(flat).max() or 1.0)
        products = flat @ flat.T
        least = max(products.diagonal().min(), _EXACT * products.diagonal().max()) or 1.0
        self._products: Floats = products / least
        own = self._products.diagonal()
        distances = np.maximum(own[:, None] + own - 2 * self._products, 0)
        heaping: float = constants.REGRESSION_HEAPING_PENALTY
        if errors.shape[2] > 1:
            heaping = np.interp(self._n_rows, constants.HEAPING_ROWS, constants.HEAPING_PENALTIES)
        self._penalties = heaping / self._n_rows * np.exp(-distances / constants.ALIKE)
        # Put the members on one scale, or rounding a poor one's error would swamp an exact one's.
        sizes = np.sqrt(own + self._penalties.diagonal())
        values, vectors = np.linalg.eigh(
            (self._products + self._penalties) / np.outer(sizes, sizes)
        )
        self._root: Floats = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T * sizes

    def penalty(self, weights: Floats) -> float:
        """Return the penalty on these weights of all members, as a share of the squared error."""
        return float(
            weights @ self._penalties @ weights / max(weights @ self._products @ weights, 1e-9)
        )

    def weights(self, members: Sequence[int]) -> Floats:
        return least_error_weights(self._root[:, members])

    def loss(self, members: Sequence[int]) -> float:
        return float(np.square(self._root[:, members] @ self.weights(members)).sum())

    def best_additions(self, members: Sequence[int]) -> list[int]:
        """Rank the other members by the loss that is left once each has joined `members`."""
        others = [at for at in range(len(self._products)) if at not in members]
        return sorted(others, key=lambda at: self.loss([*members, at]))

    def starts(self, most: int) -> list[Stack]:
        """Return the stacks of up to `most` members that greedy selection and elimination find."""
        return [stack for stack in self._starts if len(stack) <= most]

    def best_of_each_size(self, most: int) -> list[Stack]:
        """Return the stack of least loss at each size, among those of `starts`."""
        ranked = sorted(self.starts(most), key=self.loss, reverse=True)
        return list({len(stack): stack for stack in ranked}.values())

    def best_alone(self) -> list[int]:
        """Rank the members by their own loss, the best first."""
        return list(np.argsort(self._products.diagonal(), kind="stable").tolist())

    @cached_property
    def _starts(self) -> list[Stack]:
        return list(dict.fromkeys([*self._greedy(), *self._by_elimination()]))

    def _greedy(self) -> list[Stack]:
        """Return each step's stack in ensemble selection with replacement (Caruana et al. 2004)."""
        products, counts, stacks = self._products, np.zeros(len(self._products)), []
        for _ in range(_GREEDY_STEPS):
            counts[(2 * products @ counts + products.diagonal()).argmin()] += 1
            stacks.append(tuple(np.flatnonzero(counts).tolist()))
        return stacks

    def _by_elimination(self) -> list[Stack]:
        """Weigh all members, as Super Learner does, then drop the least useful, one at a time."""
        stacks = [tuple(np.flatnonzero(self.weights(range(len(self._products)))).tolist())]
        while len(stack := stacks[-1]) > 1:
            smaller = (stack[:at] + stack[at + 1 :] for at in range(len(stack)))
            stacks.append(min(smaller, key=self.loss))
        return stacks
