"""One curve for each column, summed.

A curve is a straight line, plus waves, tails and a step where those raise the evidence. Each has
its own prior variance, which is 0 at first. This is automatic relevance determination, by the
sequential updates of Tipping and Faul (2003). ``benches/readable.py --part ablation`` measures
what each is worth.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from antlearn._panel.families.linear import fit_linear, line_of
from antlearn._panel.families.trees import BoostingSettings, TreeProposer
from antlearn._panel.family import Family, RaceData
from antlearn._panel.grid import Grid, grid_of
from antlearn._panel.ridge import fit_ridge
from antlearn._panel.terms import NUMBER
from antlearn._panel.training import Outcome, Quadratic, Training
from antlearn._prediction.steps import Part, Ramps, WeightedSum
from antlearn._selection.heuristics import rank
from antlearn._selection.items import Subset
from antlearn._types import Floats, Indices

#: The waves run straight within this many cells of equal size. There are so many of them, and each
#: is smaller by this power of its speed, which favours smooth curves.
_CELLS, _WAVES, _DECAY = 8, 6, 1.5
#: The shares of the rows, from either end, at which a tail may bend.
_TAIL = np.array([0.004, 0.015, 0.04, 0.1])
#: The nats of evidence that waves, tails and a step must gain. Tails have few rows, and a step has
#: many places to be lucky in.
_WAVE_GAIN, _TAIL_GAIN, _STEP_GAIN = 0.5, 2.5, 9.0
#: The prior variances to try, in squared margins.
_VARIANCES = np.geomspace(0.003, 30, 9)[:, None]
#: At most so many columns bend, or in the search half as many. With more terms than `_MOST_TERMS`,
#: none does.
_MOST_CURVES, _MOST_TERMS = 24, 400
#: The stumps of an ant, and those of each step of an elimination.
_STUMPS = BoostingSettings(1, 0.8, 16, 16, 1.0), BoostingSettings(1, 0.4, 50, 50, 1.0)


class Shapes(NamedTuple):
    """Some functions of one term, which run straight between knots, and level beyond."""

    term: int
    knots: Floats
    #: A row for each knot, and a column for each function.
    heights: Floats

    def at(self, values: Floats) -> Floats:
        return np.array([np.interp(values, self.knots, each) for each in self.heights.T]).T


class Group(NamedTuple):
    """Shapes that share a prior variance, their values in each row, and the nats they must gain."""

    shapes: list[Shapes]
    features: Floats
    least_gain: float


class Jump(NamedTuple):
    """A place for a step in a curve, and the nats that it would gain."""

    #: The position, among the term's values, of the first above the step.
    place: int
    gain: float


class Basis:
    """What the curve of one term may be made of."""

    def __init__(self, grid: Grid, term: int, limits: Floats) -> None:
        self.grid, self._term = grid, term
        values = grid.values if len(grid.values) else np.zeros(1)
        self.can_bend = grid.is_number and len(values) > 2
        low, high = values[0], values[-1]
        if not grid.is_number:
            # A category that training lacked lies at 0.
            low, high = min(low, 0), max(high, 0)
        elif self.can_bend:
            # A trend goes on for one range beyond training, but not below 0 if training does not.
            zero, width = grid.scaled(0), high - low
            low, high = max(low - width, zero if low >= zero else -math.inf), high + width
        ends = np.array([max(low, limits[0]), min(high, limits[1])])
        if self.can_bend and ends[0] < ends[1]:
            ends = grid.rounded_outwards(*ends)
        self.line = Shapes(term, ends, ends[:, None])

    @cached_property
    def bends(self) -> list[Group]:
        """The tails, if there are values enough, and the waves, which are cosines of the rank."""
        grid, knots, found = self.grid, self.grid.values, []
        if len(knots) > _CELLS + 1:
            ends = [np.unique(grid.round_values(_CELLS, each)) for each in (_TAIL, 1 - _TAIL)]
            knots = np.union1d(*ends)
            is_in_a_tail = (knots[1:] <= ends[0][-1]) | (knots[:-1] >= ends[1][0])
            heights = np.tri(len(knots), len(knots) - 1, -1)[:, is_in_a_tail]
            if heights.size:
                found.append(self._group(knots, heights, _TAIL_GAIN))
            shares = np.linspace(0, 1, _CELLS + 1).clip(_TAIL[1], 1 - _TAIL[1])
            knots = np.unique(grid.round_values(_CELLS, shares))
        speeds = np.arange(1, np.clip(len(knots), 2, _WAVES + 1))
        waves = np.cos(np.pi * np.outer(np.linspace(0, 1, len(knots)), speeds)) / speeds**_DECAY
        return [*found, self._group(knots, waves, _WAVE_GAIN)]

    def step(self, place: int) -> Group:
        return self._group(self.grid.values[place - 1 : place + 1], np.eye(2)[:, 1:], _STEP_GAIN)

    def _group(self, knots: Floats, heights: Floats, least_gain: float) -> Group:
        shapes = Shapes(self._term, knots, heights)
        return Group([shapes], shapes.at(self.grid.column), least_gain)


def _basis(training: Training, term: int) -> Basis:
    def make() -> Basis:
        return Basis(grid_of(training, term), term, training.encoder.limits[:, term])

    basis: Basis = training.shared(f"basis {term}", make)
    return basis


class CurveFit:
    """The features of some terms' curves on some rows, and the prior variance of each."""

    def __init__(
        self, training: Training, terms: Indices, bent: Indices, rows: Indices, variance: float
    ) -> None:
        """Give each term a line, with `variance`. Those in `bent` may get more."""
        self._rows, self._n_rows, self._directions = rows, len(training.rows), training.directions
        self._bases = {term: _basis(training, term) for term in terms.tolist()}
        self._bent, self._shapes = bent.tolist(), [each.line for each in self._bases.values()]
        columns = np.array([each.grid.column for each in self._bases.values()]).T
        lines = columns.clip(*np.array([each.knots for each in self._shapes]).T)
        self._features, self._variances = (
            np.asfortranarray(lines[rows]),
            np.full(len(terms), variance),
        )
        self._groups: list[tuple[slice, int, float]] = []
        groups = [group for term in self._bent for group in self._bases[term].bends]
        # A category or a missing value may matter far more than the other terms do.
        sources, is_flag = training.encoder.sources[terms], training.encoder.kinds[terms] != NUMBER
        for column in np.unique(sources[is_flag]):
            own = np.flatnonzero(is_flag & (sources == column))
            groups.insert(0, Group([self._shapes[at] for at in own], lines[:, own], _WAVE_GAIN))
        self._add(groups, 0.0)

    def _add(self, groups: list[Group], variance: float) -> None:
        for shapes, features, least_gain in groups:
            start = len(self._variances)
            self._shapes += shapes
            self._variances = np.append(self._variances, [variance] * features.shape[1])
            self._groups.append((slice(start, len(self._variances)), shapes[0].term, least_gain))
        rows = slice(None) if len(self._rows) == self._n_rows else self._rows
        self._features = np.vstack([self._features.T, *(g.features[rows].T for g in groups)]).T

    @property
    def is_straight(self) -> bool:
        return not self._variances[len(self._bases) :].any()

    def learn_variances(self, loss: Quadratic) -> None:
        """Set the variances of all bends, and add a step to each curve that clearly has one."""
        gram, products = loss.products(self._features)
        gains, steps = self._update(gram, products), []
        # A step that is clear enough shows in the waves too.
        if not (stepped := [term for term in self._bent if gains[term] > _STEP_GAIN / 2]):
            return
        lines, used = np.arange(len(self._bases)), np.flatnonzero(self._variances)
        alone, beside = (self._steps(stepped, each, loss, gram, products) for each in (lines, used))
        for term, own, further in zip(stepped, alone, beside, strict=True):
            # Waves can blur a step until it adds too little. So it may also beat them by itself.
            best = own if own.gain > gains[term] + _STEP_GAIN / 2 else further
            if best.gain > _STEP_GAIN:
                steps.append(self._bases[term].step(best.place))
        if steps:
            self._add(steps, 1.0)
            self._update(*loss.products(self._features))

    def _covariance(self, gram: Floats, which: Indices) -> Floats:
        """Return the posterior covariance of some features' slopes."""
        return np.linalg.inv(gram[which][:, which] + np.diag(1 / self._variances[which]))

    def _update(self, gram: Floats, products: Floats) -> dict[int, float]:
        """Give each group in turn the variance with the most evidence, given all the others.

        Return the nats that this gains for each term.
        """
        gained = dict.fromkeys(self._bases, 0.0)
        variances, n_free = self._variances, max(products.shape[1] - 1, 1)
        used, covariance = np.flatnonzero(variances), None
        for group, term, least_gain in self._groups:
            if variances[group.start] or covariance is None:
                variances[group] = 0
                covariance = self._covariance(gram, used := np.flatnonzero(variances))
            shared = (own := gram[group][:, used]) @ covariance
            squares, directions = np.linalg.eigh(gram[group, group] - shared @ own.T)
            unexplained = products[group] - shared @ products[used]
            signal = np.square(directions.T @ unexplained).sum(axis=1)
            gains = _evidence(signal, squares, _VARIANCES, n_free).sum(axis=1)
            if gains.max() > least_gain:
                variances[group], covariance = _VARIANCES[gains.argmax()], None
                gained[term] += gains.max()
        # MacKay's update, for the lines.
        covariance = self._covariance(gram, used := np.flatnonzero(variances))[: len(self._bases)]
        freedom = len(covariance) - covariance.trace() / variances[0]
        squares = np.square(covariance @ products[used]).sum() / n_free
        variances[: len(covariance)] = max(squares / max(freedom, 1e-3), 1e-3)
        return gained

    def _steps(
        self, terms: list[int], used: Indices, loss: Quadratic, gram: Floats, products: Floats
    ) -> Iterator[Jump]:
        """Yield each term's step with the most evidence, beside the `used` features."""
        weights, n_free = loss.weights, max(products.shape[1] - 1, 1)
        features = self._features[:, used] - weights @ self._features[:, used] / weights.sum()
        errors = loss.errors(features @ (self._covariance(gram, used) @ products[used]))
        widths = [each.heights.shape[1] for each in self._shapes]
        owners = np.repeat([each.term for each in self._shapes], widths)[used]
        for term in terms:
            grid, is_own = self._bases[term].grid, owners == term
            parts = weights[:, None], errors, weights[:, None] * features[:, is_own]
            weight, signal, shared = (grid.sums_below(self._rows, part) for part in parts)
            # The term's other shapes could take over some of a step.
            left = (weight * (1 - weight / weights.sum()))[:, 0]
            left -= (shared @ self._covariance(gram, used[is_own]) * shared).sum(axis=1)
            gains = _evidence(np.square(signal).sum(axis=1), left, 1.0, n_free)
            yield Jump(int(gains.argmax()) + 1, float(gains.max()))

    def fit(self, outcome: Outcome, weights: Floats) -> WeightedSum:
        """Return the slopes of all features. The evidence sets only the overall penalty anew."""
        used = np.flatnonzero(self._variances)
        sizes = np.sqrt(self._variances[used])
        line = fit_ridge(self._features[:, used] * sizes, outcome, weights, np.eye(len(used)))
        slopes = np.zeros((len(self._variances), len(line.intercepts)))
        slopes[used] = line.slopes * sizes[:, None]
        return WeightedSum(slopes, line.intercepts)

    def padded(self, slopes: Floats) -> Floats:
        """Return the slopes of the lines, with 0 for all other features."""
        return np.pad(slopes, ((0, len(self._variances) - len(slopes)), (0, 0)))

    def margins(self, line: WeightedSum) -> Floats:
        return line(self._features)

    def _heights(self) -> dict[int, tuple[Floats, Floats]]:
        """Return, for each term, all knots of its curve and the value of every feature at each."""
        ends = np.cumsum([each.heights.shape[1] for each in self._shapes])
        by_term: dict[int, list[tuple[Shapes, int]]] = {term: [] for term in self._bases}
        for shapes, end in zip(self._shapes, ends.tolist(), strict=True):
            if self._variances[end - 1]:
                by_term[shapes.term].append((shapes, end))
        found = {}
        for term, own in by_term.items():
            knots = np.unique(np.concatenate([shapes.knots for shapes, _ in own]))
            heights = np.zeros((len(knots), len(self._variances)))
            for shapes, end in own:
                heights[:, end - shapes.heights.shape[1] : end] = shapes.at(knots)
            found[term] = knots, heights
        return found

    def obeying(self, line: WeightedSum, loss: Quadratic) -> WeightedSum:
        """Return the nearest slopes, by the posterior, whose curves keep their directions."""
        used, slopes = np.flatnonzero(self._variances), line.slopes.copy()
        rises = [self._directions[t] * np.diff(h, axis=0) for t, (_, h) in self._heights().items()]
        rise = np.vstack(rises)[:, used]
        if (rise @ slopes[used] >= 0).all():
            return line
        # The dual of this quadratic program is non-negative least squares.
        gram, priors = loss.products(self._features[:, used])[0], 1 / self._variances[used]
        squares, directions = np.linalg.eigh(gram + np.diag(priors))
        # With next to no noise, rounding can push the lowest of them below 0.
        lengths = np.sqrt(np.maximum(squares, 1e-12 * squares[-1]))
        root, start = directions / lengths, lengths * (slopes[used, 0] @ directions)
        pushes = (rise @ root).T
        slopes[used, 0] = root @ (start + pushes @ nnls(pushes, -start, maxiter=10_000)[0])
        moved = loss.weights @ self._features @ (slopes - line.slopes) / loss.weights.sum()
        return WeightedSum(slopes, line.intercepts - moved)

    def pieces(self, line: WeightedSum) -> tuple[Indices, Floats, Floats]:
        """Return the straight pieces of all curves: their terms, their limits and their slopes."""
        terms, limits, slopes = [], [], []
        for term, (knots, heights) in self._heights().items():
            own = np.diff(heights @ line.slopes, axis=0) / np.diff(knots)[:, None]
            # Rounding must not break a direction.
            slopes.append(np.where(own * self._directions[term] < 0, 0.0, own))
            terms += [term] * len(own)
            limits.append([knots[:-1], knots[1:]])
        return np.array(terms, dtype=np.intp), np.hstack(limits), np.vstack(slopes)


def _evidence(signal: Floats, squares: Floats, variance: Floats | float, n_free: int) -> Floats:
    """Return the nats of evidence that a prior variance gains, for uncorrelated features.

    `signal` has their squared products with the responses, and `squares` those with themselves.
    """
    sizes = 1 + variance * np.maximum(squares, 0)
    return np.asarray((variance * signal / sizes - n_free * np.log(sizes)) / 2)


def _bent_terms(training: Training, terms: Indices, rows: Indices, errors: Floats) -> Indices:
    """Return the terms that may bend. Among too many, those that a line suits least."""
    bent = terms[[_basis(training, term).can_bend for term in terms.tolist()]]
    if len(bent) <= (most := _MOST_CURVES if training.is_final else _MOST_CURVES // 2):
        return bent
    # Any bend shows in the distance from the median, or in the side of it.
    numbers = training.numbers[np.ix_(rows, bent)]
    numbers = numbers - np.median(numbers, axis=0)
    shapes = np.array([np.sign(numbers), np.abs(numbers).clip(max=2)])
    shapes -= shapes.mean(axis=1, keepdims=True)
    merits = np.square(shapes.mT @ errors).sum(axis=2) / (np.square(shapes).sum(axis=1) + 1)
    return bent[rank(merits.sum(axis=0))[:most]]


def fit_additive(
    training: Training, terms: Indices, outcome: Outcome, level: None, rows: Indices | None = None
) -> Part:
    line = straight = line_of(linear := fit_linear(training, terms, outcome, None, rows))
    rows = training.rows if rows is None else rows
    weights, outcome = training.weights[rows], outcome.take(rows)
    values = training.terms(terms)[rows]
    loss = outcome.near(margins := linear.margins(values), weights)
    # The knots of a curve must be finite.
    sources, limits, slopes = terms, training.encoder.limits[:, terms].clip(-1e3, 1e3), line.slopes
    if len(terms) <= _MOST_TERMS:
        bent = _bent_terms(training, terms, rows, loss.errors(margins))
        curves = CurveFit(training, terms, bent, rows, max(np.square(slopes).mean(), 1e-3))
        # Curves lower a regression's noise, and finer ones can then be seen.
        for _ in range(1 + outcome.likelihood.is_quadratic):
            curves.learn_variances(loss)
            if curves.is_straight:
                line = WeightedSum(curves.padded(slopes), straight.intercepts)
                break
            line = curves.fit(outcome, weights)
            loss = outcome.near(curves.margins(line), weights)
        if training.directions[terms].any():
            line = curves.obeying(line, loss)
        margins, (sources, limits, slopes) = curves.margins(line), curves.pieces(line)
    ramps = Ramps(np.searchsorted(terms, sources), limits, np.zeros(len(sources)))
    ramps = replace(ramps, means=weights @ ramps(values) / weights.sum())
    return Part([ramps, WeightedSum(slopes, weights @ margins / weights.sum())])


class AdditiveProposer(TreeProposer):
    """Guides ants by the training loss of boosted stumps, which are curves too, and far quicker.

    The evidence of least squares overrates a rare flag that a few rows of a rare class have.
    """

    def __init__(self, race: RaceData) -> None:
        super().__init__(race)
        self._booster.for_ants, self._booster.for_elimination = _STUMPS

    def orders(self) -> dict[str, Indices]:
        return {"stumps": self._eliminate()}

    def margins(self, subset: Subset) -> Floats:
        return self._cross_validated(fit_additive, subset, None)


FAMILY = Family(fit_additive, AdditiveProposer, is_readable=True)
