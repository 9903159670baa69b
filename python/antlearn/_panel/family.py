"""What each family offers a colony: orders to start from, a fitness, and a visibility."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import enet_path

from antlearn._data.samples import sample_rows
from antlearn._panel import constants
from antlearn._panel.families.kernel import fit_kernel
from antlearn._panel.families.linear import fit_linear
from antlearn._panel.families.trees import Booster
from antlearn._panel.ridge import Ridge
from antlearn._panel.training import Outcome, Training, enough_folds
from antlearn._prediction.steps import Part
from antlearn._search.candidate import Candidate
from antlearn._selection import constants as robust
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.evidence_proposer import Guide
from antlearn._selection.items import Items, Partition
from antlearn._selection.least_squares import COLLINEAR, forward_least_squares
from antlearn._selection.prior import Prior, joined, rank
from antlearn._selection.starts import eliminate_by_gradient
from antlearn._types import Floats, Indices, Split

Subset = tuple[int, ...]


class Ground(NamedTuple):
    """What the families of one colony share."""

    training: Training
    outcome: Outcome
    #: A cross-validation of the training rows, which respects groups and time.
    splits: list[Split]
    items: Items
    prior: Prior
    #: The item of each term.
    partition: Partition
    #: The items that are worth the ants' attention, ascending.
    pool: Indices
    #: The size at which the families race.
    size: int
    #: Whether the rows follow no groups and no order in time.
    rows_are_alike: bool
    #: Whether `max_time` leaves no time for a further step.
    is_late: Callable[[], bool]

    @property
    def tested(self) -> Indices:
        """The rows that `Contender.margins` predicts."""
        return np.concatenate([test for _, test in enough_folds(self.splits)])

    def terms(self, subset: Sequence[int]) -> Indices:
        return np.array(self.partition.columns(subset), dtype=np.intp)

    def by_item(self, terms: Indices, values: Floats) -> Floats:
        return np.bincount(self.partition.owners[terms], values, len(self.items)).astype(float)


class Measured(NamedTuple):
    """An ant's loss in nats, and what it predicted for some rows."""

    nats: float
    rows: Indices
    expected: Floats


class Contender(ABC):
    def __init__(self, ground: Ground) -> None:
        self.ground, self._training = ground, ground.training
        #: The levels that suit it.
        self.levels: dict[str, Any] = {}

    @abstractmethod
    def orders(self) -> dict[str, Indices]:
        """Items, best first. They need not have every item."""

    def best_of(self, subsets: Sequence[Subset]) -> Subset:
        return self.best_first(subsets)[0]

    def best_first(self, subsets: Sequence[Subset]) -> list[Subset]:
        """By the ants' fitness."""
        prices = np.array([self.ground.prior.price(each) for each in subsets])
        return [subsets[at] for at in rank(-prices - [each.nats for each in self.measure(subsets)])]

    @abstractmethod
    def margins(self, subset: Subset) -> Floats:
        """For the race: those of the test rows of `enough_folds`, one fold after another."""

    def measure(self, subsets: Sequence[Subset]) -> list[Measured]:
        """Under groups or time, only folds can tell a true column from one that names the rows."""
        if self.ground.rows_are_alike:
            return self._measure(subsets)
        return [self._measured(self.margins(each), self.ground.tested) for each in subsets]

    @abstractmethod
    def _measure(self, subsets: Sequence[Subset]) -> list[Measured]:
        """By a shortcut that takes the rows to be independent."""

    def _measured(self, margins: Floats, rows: Indices) -> Measured:
        likelihood, training = self.ground.outcome.likelihood, self._training
        nats = likelihood.nats(margins, training.target.y[rows], training.weights[rows])
        return Measured(nats, rows, likelihood.expected(margins))

    @abstractmethod
    def gains(self, partial: Subset) -> Floats:
        """What each item would add to a subset, on no set scale. Only those of the pool count."""

    def _cross_validated(self, fit: Callable[..., Part], subset: Subset, level: Any) -> Floats:
        training, terms, found = self._training, self.ground.terms(subset), []
        for train, test in enough_folds(self.ground.splits):
            model = fit(training, terms, self.ground.outcome, level, train)
            found.append(model.margins(training.terms(terms)[test]))
        return np.concatenate(found)


class Linear(Contender):
    """Its ants go by the evidence of least squares, which needs only the products of the terms."""

    def __init__(self, ground: Ground) -> None:
        super().__init__(ground)
        targets = ground.outcome.for_least_squares(weights := self._training.weights)
        self._mean = weights @ targets / weights.sum()
        self._roots = np.sqrt(weights)[:, None]
        self._targets = (targets - self._mean) * self._roots

    def orders(self) -> dict[str, Indices]:
        ground, training = self.ground, self._training
        stepwise = forward_least_squares(
            training.numbers,
            training.rows,
            self._targets / self._roots,
            ground.prior.is_offered[ground.partition.owners],
            ground.terms(ground.items.keep)[: robust.POOL_SIZE].tolist(),
            2 * ground.size,
            least_left=COLLINEAR,
        )
        found = {"lasso": self._lasso(), "stepwise": np.array(stepwise, dtype=np.intp)}
        return {name: joined(ground.partition.owners[terms]) for name, terms in found.items()}

    def _lasso(self) -> Indices:
        """The terms as they enter the path of an elastic net."""
        terms = self.ground.terms(self.ground.pool.tolist())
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
        found, rows, likelihood = [], self._training.rows, self.ground.outcome.likelihood
        for subset in subsets:
            ridge, rotated = self._ridge(subset)
            # Each row is predicted as if it had been left out.
            leverage = np.square(rotated) @ (1 / (ridge.squares + ridge.penalties)) + 1 / len(rows)
            errors = self._targets - rotated @ ridge.slopes
            errors /= np.maximum(1 - leverage, 1e-3)[:, None]
            values = (self._targets - errors) / self._roots + self._mean
            found.append(Measured(ridge.nats, rows, likelihood.of_least_squares(values)))
        return found

    def gains(self, partial: Subset) -> Floats:
        # One product with every term costs little, and spectra hide their best columns anywhere.
        numbers, (ridge, rotated) = self._training.numbers, self._ridge(partial)
        errors, least = self._targets - rotated @ ridge.slopes, ridge.penalties.min()
        shared = np.square(numbers.T @ (rotated * self._roots))
        left = self._squares - shared @ (1 / (ridge.squares + ridge.penalties))
        gains = np.square(numbers.T @ (errors * self._roots)).sum(axis=1)
        return self.ground.partition.total(gains / (np.maximum(left, 0) + least))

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
        """With the features in its basis."""
        features, targets = self._features(self.ground.terms(subset)), self._targets
        features = features if features.size else np.zeros((len(targets), 1))
        total = float(np.vdot(targets, targets))
        ridge = Ridge(features.T @ features, features.T @ targets, total, len(targets))
        return ridge, features @ ridge.directions


class Trees(Contender):
    """Its ants go by the loss of a few shallow trees on their own training rows.

    So few trees cannot fit much noise. Their loss orders subsets of one size as well as five folds
    do, in a third of the time. Held-out rows choose among the sizes.
    """

    def __init__(self, ground: Ground) -> None:
        super().__init__(ground)
        self._booster = Booster(self._training, ground.outcome)

    def orders(self) -> dict[str, Indices]:
        """Boost, drop the items that gained least, and repeat."""
        ground, pace = self.ground, self._booster.elimination_pace
        left, orders = ground.pool, list[Indices]()
        while len(left) > max(2, len(ground.items.keep)) and not (orders and ground.is_late()):
            terms = ground.terms(left.tolist())
            rounds = pace.rounds // (2 if len(left) > constants.MOST_TREE_TERMS else 1)
            found = self._booster.on_all_rows(terms, pace._replace(rounds=rounds))
            merits = ground.by_item(terms, found.gains + found.potentials / len(terms))
            merits[ground.items.keep] = np.inf
            orders.append(left[rank(merits[left] / ground.prior.units[-1][left] ** 0.5)])
            share = constants.TREES_KEPT if len(left) > 2 * ground.size else 0.8
            left = np.sort(orders[-1][: int(len(left) * share)])
        return {"trees": joined(*reversed(orders), ground.pool)}

    def margins(self, subset: Subset) -> Floats:
        jobs = [(self.ground.terms(subset), fold) for fold in enough_folds(self.ground.splits)]
        return self._booster.margins(self._booster.boost(jobs, constants.SEARCH_PACE))

    def _measure(self, subsets: Sequence[Subset]) -> list[Measured]:
        return [self._measured(each, self._training.rows) for each in self._fitted(subsets)]

    def gains(self, partial: Subset) -> Floats:
        start = self._fitted([partial])[0] if partial else None
        terms = self.ground.terms(self.ground.pool.tolist())
        found = self._booster.on_all_rows(terms, self._booster.ant_pace._replace(rounds=2), start)
        return self.ground.by_item(terms, found.potentials)

    def _fitted(self, subsets: Sequence[Subset]) -> list[Floats]:
        rows = self._training.rows
        jobs = [(self.ground.terms(each), (rows, rows[:0])) for each in subsets]
        return [
            self._booster.margins([f]) for f in self._booster.boost(jobs, self._booster.ant_pace)
        ]


class Kernel(Contender):
    """Its ants go by the evidence of a Gaussian process, on a sample."""

    def __init__(self, ground: Ground) -> None:
        super().__init__(ground)
        training, limit = self._training, constants.KERNEL_LIMIT
        target = training.target.without_outliers()
        rows = target.without_copies(training.rows)
        self._evidence = Guide(
            ground.items,
            target,
            EncodedTable(training.numbers.clip(-limit, limit), ground.partition),
            ground.prior,
            sample_rows(rows, target, constants.EVIDENCE_ROWS, training.seed),
            part_size=robust.FOLD_PART_SIZE,
            seed=training.seed,
        ).evidence
        self.levels = dict(robust.FIRST_LEVELS)

    def orders(self) -> dict[str, Indices]:
        ground = self.ground
        pool = ground.pool[rank(ground.prior.belief[ground.pool])[: robust.POOL_SIZE]]
        pool = np.union1d(pool, np.array(ground.items.keep, dtype=np.intp))
        shared = ground.items, ground.prior, pool, ground.is_late
        return {"kernel": eliminate_by_gradient(self._evidence, *shared)}

    def best_of(self, subsets: Sequence[Subset]) -> Subset:
        """It also sets `levels` for that one."""
        narrow = robust.FIRST_LEVELS | {"gamma": robust.NARROW_GAMMA}
        tried = [Candidate(each, at) for each in subsets for at in (robust.FIRST_LEVELS, narrow)]
        best = self._evidence.tuned(tried[self._evidence.losses(tried).argmin()])
        self.levels = dict(best.params)
        return best.items

    def margins(self, subset: Subset) -> Floats:
        return self._cross_validated(fit_kernel, subset, self.levels["gamma"])

    def _measure(self, subsets: Sequence[Subset]) -> list[Measured]:
        items, evidence, found = self._evidence, self._evidence.evidence, []
        task = self._training.target.task
        for fit in evidence.evaluate([items.kernel(Candidate(s, self.levels)) for s in subsets]):
            fold = evidence.held_out(fit, probabilities="probabilities" in task.predicts)
            expected = fold.outputs.get("predict_proba", fold.outputs["predict"][:, None])
            found.append(Measured(fit.loss * evidence.n_values, fold.rows, expected))
        return found

    def gains(self, partial: Subset) -> Floats:
        gains = np.zeros(len(self.ground.items))
        pool = self.ground.pool
        [gains[pool]] = self._evidence.gains([Candidate(partial, self.levels)], pool)
        return gains


CONTENDERS: dict[str, type[Contender]] = {"linear": Linear, "trees": Trees, "kernel": Kernel}
