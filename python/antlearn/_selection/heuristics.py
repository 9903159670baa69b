"""Prior importance: what ants believe of each item before any model is fitted."""

from typing import Any

import numpy as np
from scipy import sparse

from antlearn import _native
from antlearn._checks import check_choice
from antlearn._data.inputs import Target, take_rows
from antlearn._selection.items import Items, Partition
from antlearn._types import Floats, Indices, Table

#: ReliefF's usual number of neighbours.
_NEIGHBOURS = 10
#: ReliefF takes fewer anchors where it would otherwise compare more pairs of cells than this.
_RELIEF_WORK = 4e9
#: The least belief in an item, relative to the best, so that every item can be tried.
_FLOOR = 1e-3


class Heuristic:
    """Computes the option `heuristic` on any rows.

    `numbers` is X encoded, and `encoded` gives the item of each of its columns.
    """

    def __init__(
        self,
        option: Any,
        X: Table,
        target: Target,
        items: Items,
        numbers: Floats,
        encoded: Partition,
        n_threads: int,
    ) -> None:
        if isinstance(option, str):
            check_choice("heuristic", option, ("auto", "f_score", "relief"))
        self._option = option
        self._X = X
        self._target = target
        self._items = items
        self._numbers = numbers
        self._encoded = encoded
        self._n_threads = n_threads

    def __call__(self, rows: Indices) -> Floats:
        """The belief in each item, learned from these rows alone."""
        option = self._option
        if option is None:
            return np.ones(len(self._items))
        if not isinstance(option, str):
            return self._given(rows)
        classes = self._target.codes[rows]
        beliefs = []
        if option != "relief":
            scores = f_score(self._numbers[rows], classes)
            beliefs.append(self._encoded.largest(scores if option == "f_score" else scores**0.5))
        if option != "f_score":
            scores = relief(self._numbers, rows, classes, self._n_threads)
            beliefs.append(self._encoded.total(scores))
        mean: Floats = np.mean([_relative(belief) for belief in beliefs], axis=0)
        return np.maximum(mean, _FLOOR)

    def _given(self, rows: Indices) -> Floats:
        values = self._option
        if callable(values):
            values = values(take_rows(self._X, rows), self._target.y[rows])
            # scikit-learn's score functions give p-values too.
            values = values[0] if isinstance(values, tuple) else values
        values = np.asarray(values, dtype=float)
        partition = self._items.partition
        if values.shape != partition.owners.shape:
            raise ValueError(
                f"heuristic has shape {values.shape}, and X has {len(partition.owners)} columns"
            )
        if (bad := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))).size:
            raise ValueError(
                f"heuristic is {values[bad[0]]} for column {bad[0]}: "
                "it must be finite and not negative"
            )
        return partition.largest(values)


def f_score(X: Floats, classes: Indices) -> Floats:
    """The spread of each column between classes over its spread within them."""
    members = sparse.csr_array((np.ones(len(classes)), (classes, np.arange(len(classes)))))
    counts = np.maximum(np.bincount(classes), 1)
    X = X - X[0]
    overall = X.mean(axis=0)
    between = counts @ ((members @ X) / counts[:, None] - overall) ** 2
    total = np.einsum("ij,ij->j", X, X) - len(classes) * overall**2
    # A column that is the class has no spread within. It must not dwarf all others.
    within = np.maximum(total - between, 0.01 * total)
    return np.asarray(np.divide(between, within, out=np.zeros_like(between), where=within > 0))


def relief(X: Floats, rows: Indices, classes: Indices, n_threads: int) -> Floats:
    n_anchors = max(64, int(_RELIEF_WORK / (len(rows) * max(X.shape[1], 64))))
    return _native.relief(X, rows.tolist(), classes.tolist(), _NEIGHBOURS, n_anchors, n_threads)


def _relative(values: Floats) -> Floats:
    return np.maximum(values, 0) / max(values.max(), np.finfo(float).tiny)
