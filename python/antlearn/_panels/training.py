"""Some rows, encoded once for all the models that are fitted on them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antlearn._data.schema import Categories
from antlearn._data.types import Floats, Indices, Split
from antlearn._panels import constants
from antlearn._panels.terms import TermEncoder, within
from antlearn._splitting.splits import shuffled_folds
from antlearn._tasks.likelihoods import Likelihood
from antlearn._tasks.target import Target


class Bins(NamedTuple):
    #: The number of a term's `edges` that lie below each value. That is 0 for a missing one.
    values: NDArray[np.uint8]
    #: A row for each bin. The first is minus infinity, and the last infinity.
    edges: Floats


class Outcome(NamedTuple):
    """y as a model is fitted to it."""

    likelihood: Likelihood
    targets: Floats

    def take(self, rows: Indices) -> "Outcome":
        return Outcome(self.likelihood, self.targets[rows])


class Training:
    """Rows are numbered from 0 here. `is_final` asks for the models that take more time."""

    def __init__(
        self,
        codes: Floats,
        categories: Categories,
        target: Target,
        seed: int,
        *,
        is_final: bool = False,
        n_threads: int = 1,
    ) -> None:
        self.target, self.seed, self.is_final, self.n_threads = target, seed, is_final, n_threads
        self.rows = rows = np.arange(len(codes))
        self.weights = target.with_unit_weights().weights_or_ones(rows)
        self.folds: list[Split] = shuffled_folds(rows, target, 5, seed) or [(rows, rows)]
        self.encoder = TermEncoder()
        self.terms = self.encoder.learn(codes, categories, target, self.folds)
        self.numbers = within(self.terms, self.encoder.limits_)
        #: The first is y as it is. A second is its logarithm.
        self.outcomes = [
            Outcome(each, each.targets(target.y)) for each in target.task.likelihoods(target.y)
        ]

    def terms_of(self, columns: Indices | tuple[int, ...]) -> Indices:
        is_chosen = np.zeros(self.encoder.n_features_in_, dtype=bool)
        is_chosen[list(columns)] = True
        return np.flatnonzero(is_chosen[self.encoder.sources_])

    def outcome(self, *, is_log: bool) -> Outcome:
        return self.outcomes[-1 if is_log else 0]

    @cached_property
    def bins(self) -> Bins:
        """They hold about equally many rows, and end half-way between two values."""
        most = constants.FINAL_BINS if self.is_final else constants.SEARCH_BINS
        count = min(most, max(len(self.rows) // 8, 12))
        ordered, known = np.sort(self.terms, axis=0), (~np.isnan(self.terms)).sum(axis=0)
        shares = np.arange(1, count - 1)[:, None] / (count - 1)
        places = np.maximum((shares * known).astype(np.intp), 1).clip(max=len(ordered) - 1)
        below, above = (np.take_along_axis(ordered, at, axis=0) for at in (places - 1, places))
        inner = below / 2 + above / 2
        # A rare value at either end, as of an indicator, must not share its bin with a common one.
        lowest, highest = ordered[0], np.fmax.reduce(ordered, axis=0)
        next_highest = np.where(ordered < highest, ordered, lowest).max(axis=0)
        inner = np.where(inner >= highest, highest / 2 + next_highest / 2, inner)
        edges = np.pad(inner, ((1, 1), (0, 0)), constant_values=((-np.inf, np.inf), (0, 0)))
        values = np.zeros(self.terms.shape, dtype=np.uint8, order="F")
        for edge in edges[:-1]:
            values += self.terms > edge
        return Bins(values, edges)


def enough_folds(folds: list[Split]) -> list[Split]:
    """The first few, which test enough rows to compare models on."""
    n_tested = np.cumsum([len(test) for _, test in folds])
    return folds[: int(np.searchsorted(n_tested, constants.ENOUGH_ROWS)) + 1]
