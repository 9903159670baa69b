"""The output of a fitted RBF machine from matrix products, several times faster than libsvm's."""

from itertools import combinations

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR

from antlearn._types import Estimator, Floats, Table

#: The cells of kernel that are computed at once. They should stay in the processor's cache.
_CELLS = 100_000


def is_rbf_machine(member: Estimator) -> bool:
    """Whether it is a pipeline that ends in one, as those of the default pool do."""
    last = member[-1] if isinstance(member, Pipeline) and len(member) > 1 else None
    return (
        last is not None
        and type(last) in (SVC, SVR)
        and last.kernel == "rbf"
        and not isinstance(last.gamma, str)
        and getattr(last, "decision_function_shape", "ovo") == "ovo"
        and isinstance(last.support_vectors_, np.ndarray)
    )


def machine_output(member: Pipeline, X: Table) -> Floats:
    """What `predict` gives for an SVR, and `decision_function` for an SVC."""
    machine, X = member[-1], np.asarray(member[:-1].transform(X), dtype=float)
    vectors, gamma = machine.support_vectors_, machine.gamma
    # The product of a row of each is -gamma times their squared distance.
    left = np.column_stack([2 * X, -np.square(X).sum(axis=1), -np.ones(len(X))]) * gamma
    right = np.column_stack([vectors, np.ones(len(vectors)), np.square(vectors).sum(axis=1)])
    bands = np.array_split(left, min(len(X), 1 + len(X) * len(vectors) // _CELLS))
    sums = np.concatenate([_sums(machine, np.exp(band @ right.T)) for band in bands])
    return np.asarray(sums + machine.intercept_)


def _sums(machine: Estimator, kernel: Floats) -> Floats:
    coefficients = machine.dual_coef_
    if len(coefficients) == 1:
        return np.asarray(kernel @ coefficients[0])
    # The vectors of a class have a row of coefficients for each of the other classes.
    ends = np.cumsum(machine.n_support_)
    spans = map(slice, ends - machine.n_support_, ends)
    by_class = np.stack([kernel[:, own] @ coefficients[:, own].T for own in spans], axis=1)
    first, second = np.array(list(combinations(range(len(ends)), 2))).T
    return np.asarray(by_class[:, first, second - 1] + by_class[:, second, first])
