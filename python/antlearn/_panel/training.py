"""Some rows, encoded once for all the models that are fitted on them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from antlearn._data.columns import Categories
from antlearn._data.splits import shuffled_folds
from antlearn._data.target import Target
from antlearn._panel.encoding import learn_terms
from antlearn._panel.terms import NUMBER
from antlearn._prediction.likelihood import Likelihood
from antlearn._prediction.steps import Clip
from antlearn._selection.items import Partition
from antlearn._types import Floats, Indices, Mask, Split

#: The race, and the trees of the search, validate on folds until they have had so many rows.
ENOUGH_ROWS = 600

Directions = NDArray[np.int8]


class Quadratic(NamedTuple):
    """A loss near some margins, as that of weighted least squares with an intercept, in nats."""

    #: Each row's weight, and its weight times its centred working response.
    weights: Floats
    responses: Floats

    def products(self, features: Floats) -> tuple[Floats, Floats]:
        """Return the products of centred features with one another, and with the responses."""
        rooted = features - self.weights @ features / self.weights.sum()
        rooted *= np.sqrt(self.weights)[:, None]
        return rooted.T @ rooted, features.T @ self.responses

    def errors(self, margins: Floats) -> Floats:
        """Return what some margins leave of the responses."""
        centred = margins - self.weights @ margins / self.weights.sum()
        return np.asarray(self.responses - self.weights[:, None] * centred)


class Outcome(NamedTuple):
    """The target in the form that a model is fitted to, with its likelihood."""

    likelihood: Likelihood
    targets: Floats

    def take(self, rows: Indices) -> "Outcome":
        return Outcome(self.likelihood, self.targets[rows])

    def for_least_squares(self, weights: Floats) -> Floats:
        return self.likelihood.for_least_squares(self.targets, weights)

    def near(self, margins: Floats, weights: Floats) -> Quadratic:
        curvatures, nat = self.likelihood.curvatures(margins, self.targets, weights)
        curvatures, gradient = (
            curvatures + 1e-12,
            self.likelihood.loss(margins, self.targets, weights)[1],
        )
        responses = curvatures[:, None] * margins - gradient
        responses -= np.outer(curvatures, responses.sum(axis=0) / curvatures.sum())
        return Quadratic(curvatures / nat, responses / nat)


class Training:
    """Some training rows as terms, numbered from 0. `is_final` asks for slower, better models."""

    def __init__(
        self,
        codes: Floats,
        categories: Categories,
        target: Target,
        seed: int,
        *,
        directions: Directions | None = None,
        is_final: bool = False,
        n_threads: int = 1,
    ) -> None:
        y = target.task.without_isolated_outliers(target.y, codes, list(categories))
        target = replace(target, y=y)
        self.target, self.seed, self.is_final, self.n_threads = target, seed, is_final, n_threads
        self.rows = rows = np.arange(len(codes))
        self.weights = target.with_unit_weights().weights_or_ones(rows)
        self.folds: list[Split] = shuffled_folds(rows, target, 5, seed) or [(rows, rows)]
        self.encoder, terms = learn_terms(codes, categories, target, self.folds)
        #: The clipped terms, as a formula takes them. Any that changed are also kept unclipped.
        self.numbers = Clip(self.encoder.limits)(terms)
        self._differs = (terms != self.numbers).any(axis=0)
        self._different, self._places = terms[:, self._differs], np.cumsum(self._differs) - 1
        #: For each term: 1 if the margin may only rise with it, -1 if only fall, and else 0.
        self.directions = np.zeros(terms.shape[1], dtype=np.int8)
        if directions is not None:
            self.directions = directions[self.encoder.sources] * (self.encoder.kinds == NUMBER)
        self._shared: dict[str, Any] = {}
        #: The forms of y that a model may be fitted to: y itself, and perhaps its logarithm.
        self.outcomes = [
            Outcome(each, each.targets(target.y)) for each in target.task.likelihoods(target.y)
        ]

    def terms_of(self, columns: Indices | tuple[int, ...]) -> Indices:
        is_chosen = np.zeros(self.encoder.sources[-1] + 1, dtype=bool)
        is_chosen[list(columns)] = True
        return np.flatnonzero(is_chosen[self.encoder.sources])

    def partition(self, of_columns: Partition) -> Partition:
        """Return the item of each term, given that of each column."""
        return Partition(of_columns.owners[self.encoder.sources], len(of_columns.widths))

    def outcome(self, *, is_log: bool) -> Outcome:
        return self.outcomes[-1 if is_log else 0]

    def follows_directions(self) -> Mask:
        """Return whether each term, by itself, goes with y in a way that its direction allows."""
        if not self.directions.any():
            return np.ones(len(self.directions), dtype=bool)
        y = self.outcomes[-1].for_least_squares(self.weights)[:, 0]
        trends = (self.weights * (y - np.average(y, weights=self.weights))) @ self.numbers
        return np.asarray(self.directions * trends >= 0)

    def terms(self, which: Indices) -> Floats:
        """Return the values of some terms without clipping."""
        terms, differs = self.numbers[:, which], self._differs[which]
        terms[:, differs] = self._different[:, self._places[which[differs]]]
        return terms

    def shared(self, name: str, make: Callable[[], Any]) -> Any:
        """Return what a family keeps of these rows between its fits, made when first asked for."""
        if name not in self._shared:
            self._shared[name] = make()
        return self._shared[name]


def enough_folds(folds: list[Split]) -> list[Split]:
    """Return the first few folds, which together test enough rows to compare models on."""
    n_tested = np.cumsum([len(test) for _, test in folds])
    return folds[: int(np.searchsorted(n_tested, ENOUGH_ROWS)) + 1]
