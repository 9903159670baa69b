"""A plain formula: a penalised logistic, multinomial or least-squares model."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from sklearn.linear_model import enet_path

from antlearn._panel.family import Family, Measured, PanelProposer, RaceData
from antlearn._panel.ridge import Ridge, fit_ridge
from antlearn._panel.training import Outcome, Training
from antlearn._prediction.steps import Clip, Part, WeightedSum
from antlearn._selection import constants as selection
from antlearn._selection.heuristics import joined
from antlearn._selection.items import Subset
from antlearn._selection.ranker import COLLINEAR, forward_least_squares
from antlearn._types import Floats, Indices


def fit_linear(
    training: Training, terms: Indices, outcome: Outcome, level: None, rows: Indices | None = None
) -> Part:
    rows = training.rows if rows is None else rows
    directions, is_used = training.directions[terms], np.ones(len(terms), dtype=bool)
    while True:
        features = training.numbers[:, terms][rows]
        features[:, ~is_used] = 0
        line = fit_ridge(
            features, outcome.take(rows), training.weights[rows], is_exact=training.is_final
        )
        line = WeightedSum(line.slopes * is_used[:, None], line.intercepts)
        if (agreement := directions * line.slopes[:, 0]).min() >= 0:
            return Part([Clip(training.encoder.limits[:, terms]), line])
        # The term that goes most against its direction gets no slope.
        is_used[agreement.argmin()] = False


def line_of(part: Part) -> WeightedSum:
    return next(step for step in part.steps if isinstance(step, WeightedSum))


class LinearProposer(PanelProposer):
    """Guides ants by the evidence of least squares, which needs only the products of the terms."""

    def __init__(self, race: RaceData) -> None:
        super().__init__(race)
        targets = race.outcome.for_least_squares(weights := self._training.weights)
        self._mean = weights @ targets / weights.sum()
        self._roots = np.sqrt(weights)[:, None]
        self._targets = (targets - self._mean) * self._roots

    def orders(self) -> dict[str, Indices]:
        race, training = self.race, self._training
        stepwise = forward_least_squares(
            training.numbers,
            training.rows,
            self._targets / self._roots,
            self.prior.is_offered[race.partition.owners],
            race.terms(self.items.keep)[: selection.POOL_SIZE].tolist(),
            2 * race.size,
            least_left=COLLINEAR,
        )
        found = {"lasso": self._lasso(), "stepwise": np.array(stepwise, dtype=np.intp)}
        return {name: joined(race.partition.owners[terms]) for name, terms in found.items()}

    def _lasso(self) -> Indices:
        """Return the pool's terms in the order in which they enter the path of an elastic net."""
        terms = self.race.terms(self.race.pool.tolist())
        features, targets = self._features(terms), self._targets
        features /= np.maximum(np.sqrt(np.square(features).mean(axis=0)), 1e-12)
        targets = targets / (np.sqrt(np.square(targets).mean()) or 1.0)
        largest = np.linalg.norm(features.T @ targets, axis=1).max() / len(targets)
        steps = np.geomspace(0.9, 0.03, 12) * (largest or 1.0)
        targets = targets[:, 0] if targets.shape[1] == 1 else targets
        path = enet_path(features, targets, l1_ratio=0.9, alphas=steps, tol=1e-2, random_state=0)[1]
        sizes = np.linalg.norm(path.reshape(-1, *path.shape[-2:]), axis=0)
        entries = np.where(sizes.any(axis=1), (sizes > 0).argmax(axis=1), len(steps))
        first_sizes = sizes[np.arange(len(sizes)), np.minimum(entries, len(steps) - 1)]
        order: Indices = terms[np.lexsort([-first_sizes, entries])]
        return order[: sizes.any(axis=1).sum()]

    def margins(self, subset: Subset) -> Floats:
        return self._cross_validated(fit_linear, subset, None)

    def _measure(self, subsets: Sequence[Subset]) -> list[Measured]:
        found, rows, likelihood = [], self._training.rows, self.race.outcome.likelihood
        for subset in subsets:
            ridge, rotated = self._ridge(subset)
            # Each row is predicted as if it had been left out.
            leverage = np.square(rotated) @ (1 / (ridge.squares + ridge.penalties)) + 1 / len(rows)
            errors = self._targets - rotated @ ridge.slopes
            errors /= np.maximum(1 - leverage, 1e-3)[:, None]
            values = (self._targets - errors) / self._roots + self._mean
            found.append(Measured(ridge.nats, rows, likelihood.of_least_squares(values)))
        return found

    def _gains(self, partial: Subset) -> Floats:
        # One product with every term costs little, and spectra hide their best columns anywhere.
        numbers, (ridge, rotated) = self._training.numbers, self._ridge(partial)
        errors, least = self._targets - rotated @ ridge.slopes, ridge.penalties.min()
        shared = np.square(numbers.T @ (rotated * self._roots))
        left = self._squares - shared @ (1 / (ridge.squares + ridge.penalties))
        gains = np.square(numbers.T @ (errors * self._roots)).sum(axis=1)
        return self.race.partition.total(gains / (np.maximum(left, 0) + least))

    @cached_property
    def _squares(self) -> Floats:
        """Each term's weighted sum of squares about its mean."""
        numbers, weights = self._training.numbers, self._training.weights
        squares = np.einsum("ij,ij,i->j", numbers, numbers, weights)
        return np.asarray(squares - np.square(weights @ numbers) / weights.sum())

    def _features(self, terms: Indices) -> Floats:
        features, weights = self._training.numbers[:, terms], self._training.weights
        return np.asarray((features - weights @ features / weights.sum()) * self._roots)

    def _ridge(self, subset: Subset) -> tuple[Ridge, Floats]:
        """Return a subset's ridge regression, and its features in the basis of that regression."""
        terms, targets = self.race.terms(subset), self._targets
        features = self._features(terms) if len(terms) else np.zeros((len(targets), 1))
        total = float(np.vdot(targets, targets))
        ridge = Ridge(features.T @ features, features.T @ targets, total, len(targets))
        # A column whose slope goes against its direction would get none.
        directions = self._training.directions[terms]
        if directions.any():
            against = terms[directions * (ridge.directions @ ridge.slopes[:, 0]) < 0]
            if len(left := np.setdiff1d(subset, self.race.partition.owners[against])) < len(subset):
                return self._ridge(tuple(left.tolist()))
        return ridge, features @ ridge.directions


FAMILY = Family(fit_linear, LinearProposer, is_readable=True)
