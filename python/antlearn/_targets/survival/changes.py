"""Hazards that change with time, and those of competing events.

Time is cut into a few periods with equally many events. A column's effect may follow some slow
waves over those periods, whose prior variance is 0 unless another clearly raises the evidence. A
competing event has a hazard of its own, on the same margin and terms. That choice of variances is
sparse Bayesian learning (Tipping and Faul, 2003).

The fit is by EM. An event is taken to have come at some unseen moment within its step of time, so
whole years need no other method. Given those moments, each period is a Poisson regression, in which
a row's exposure is the baseline hazard that it lived through there.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from antlearn._prediction.periods import Periods
from antlearn._targets.survival import competing
from antlearn._types import Array, Floats, Indices, Mask

_MOST_PERIODS = 8
_EVENTS_FOR_A_PERIOD = 30
#: The nats that a change must gain, besides the log of the number of columns. With proportional
#: hazards, about one fit in thirty then shows one.
_CHANGE_GAIN = 3.0
#: The nats that a column must gain for a hazard of its own for one kind of event.
_LEVEL_GAIN = 0.5
#: The prior variances of a period's constant, of the factor on the margin, and those to try.
_CONSTANT_VARIANCE, _FACTOR_VARIANCE = 9.0, 0.5
_VARIANCES = np.geomspace(0.003, 3, 7)[:, None]
#: The rounds of choosing changes, and the most steps of EM before each.
_ROUNDS, _MOST_STEPS = 3, 30
#: A screen for changes looks this many columns deep, and asks for this many more nats.
_SCREEN_DEPTH, _SCREEN_GAIN = 10, 3.0


def _period_ends(endings: Indices, times: Floats) -> Floats:
    """Return times that part each kind's events evenly, and those where one kind starts or ends.

    The kinds share the shape of their baseline within a period, so each needs cuts of its own.
    """
    kinds = [np.sort(times[endings == kind]) for kind in {*endings.tolist()} - {competing.CENSORED}]
    found: list[float] = []
    for own in kinds:
        count = np.clip(len(own) // _EVENTS_FOR_A_PERIOD, 1, _MOST_PERIODS // len(kinds))
        found += own[np.arange(1, count) * len(own) // count].tolist()
        for other in kinds:
            found += [own[0]] * int((other < own[0]).sum() >= _EVENTS_FOR_A_PERIOD)
            found += [own[-1]] * int((other > own[-1]).sum() >= _EVENTS_FOR_A_PERIOD)
    return np.sort(found)


class _Times:
    """The steps of time at which some row had an event of any kind, and their periods."""

    def __init__(
        self, endings: Indices, times: Floats, weights: Floats, ends: Floats | None = None
    ) -> None:
        self.is_event, self.weights = endings != competing.CENSORED, weights
        self.steps = np.unique(times[self.is_event])
        #: The last step that each row reached, from 1.
        self.places = self.steps.searchsorted(times, "right")
        self.ends = self._round(_period_ends(endings, times)) if ends is None else ends
        self._edges = np.r_[0, self.steps.searchsorted(self.ends, "right"), len(self.steps)]
        periods = np.arange(len(self._edges) - 1)
        #: For each row and period, whether its event lies there.
        self.has_event = (self.ends.searchsorted(times)[:, None] == periods) & self.is_event[
            :, None
        ]
        #: By period: a constant, and then ever faster and smaller waves.
        self.waves = np.cos(np.pi * np.outer(periods + 0.5, periods) / len(periods))
        self.waves[:, 1:] *= np.sqrt(2) / periods[1:]
        self._events = self._by_step(weights * self.is_event)
        self._n_tied = self._by_step(1.0 * self.is_event)[self.places].clip(min=1)
        #: The baseline hazard of each step, from an empty step 0.
        self.rises = np.zeros(len(self.steps) + 1)

    def _round(self, ends: Floats) -> Floats:
        """Round the ends of the periods, and keep those that leave each period a step."""
        ends = np.array([float(f"{end:.2g}") for end in ends])
        reached, firsts = np.unique(self.steps.searchsorted(ends, "right"), return_index=True)
        return np.asarray(ends[firsts[(reached > 0) & (reached < len(self.steps))]])

    def _by_step(self, values: Floats) -> Floats:
        return np.bincount(self.places, values, len(self.steps) + 1).astype(float)

    def update_baseline(self, ratios: Floats) -> Floats:
        """Improve the baseline for rows with these hazards, and return their exposures."""
        own = (ratios * self.has_event).sum(axis=1)
        expected = (self.rises[self.places] * own).clip(1e-6, 600)
        # The share of its step that an event missed. For few ties this is Efron's rule.
        missed = (
            (1 - 1 / expected + 1 / np.expm1(expected)) * (1 - 1 / self._n_tied) * self.is_event
        )
        at_risk = -self._by_step(self.weights * own * missed)
        for period, (first, last) in enumerate(zip(self._edges, self._edges[1:], strict=False)):
            totals = self._by_step(self.weights * ratios[:, period])[::-1].cumsum()[::-1]
            at_risk[first + 1 : last + 1] += totals[first + 1 : last + 1]
        self.rises = self._events / np.maximum(at_risk, 1e-300)
        values = self.rises.cumsum()
        edges = values[self._edges]
        reached = values[self.places] - missed * self.rises[self.places]
        return np.asarray(reached[:, None].clip(edges[:-1], edges[1:]) - edges[:-1])


class _Choice(NamedTuple):
    """Some coefficients that may get a prior variance, and the nats which that must gain."""

    places: Indices
    least_gain: float


class _Hazard:
    """That of one kind of event. It has a coefficient for each wave and feature."""

    def __init__(self, times: _Times, features: Floats, is_own: Mask, prior: Floats) -> None:
        """The first two features are 1 and the margin. `prior` has their slopes' prior means."""
        self._times, self._features, self._prior = times, features, prior
        self._events = times.has_event * is_own[:, None]
        self.variances, self._values = np.zeros((2, len(times.waves), features.shape[1]))
        self.variances[:, 0] = _CONSTANT_VARIANCE * np.arange(len(times.waves)).clip(min=1) ** 2

    def slopes(self) -> Floats:
        """Return the slope of each feature, by period."""
        return np.asarray(self._prior + self._times.waves @ self._values)

    def ratios(self) -> Floats:
        return np.asarray(np.exp((self._features @ self.slopes().T).clip(-30, 30)))

    def _quadratic(self, exposures: Floats, which: Mask) -> tuple[Floats, Floats]:
        """Return the loss in some features' coefficients, as the products of least squares."""
        features, waves, weights = self._features[:, which], self._times.waves, self._times.weights
        expected = self.ratios() * exposures
        grams = [features.T @ (features * (weights * each)[:, None]) for each in expected.T]
        gram = np.einsum("pab,pde->adbe", waves[:, :, None] * waves[:, None], grams)
        gram = gram.reshape(len(waves) * which.sum(), -1)
        slope = waves.T @ ((self._events - expected).T * weights) @ features
        return gram, slope.ravel() + gram @ self._values[:, which].ravel()

    def improve(self, exposures: Floats) -> float:
        """Take a step of Newton's method, and return the most that it moved a coefficient."""
        which = self.variances.sum(axis=0) > 0
        gram, products = self._quadratic(exposures, which)
        used = np.flatnonzero(variances := self.variances[:, which].ravel())
        best = np.zeros(len(variances))
        best[used] = _covariance(gram, variances) @ products[used]
        step = best.reshape(len(self._values), -1) - self._values[:, which]
        self._values[:, which] += step / max(longest := float(np.abs(step).max()), 1.0)
        return longest

    def choose(self, exposures: Floats, choices: list[_Choice]) -> bool:
        """Give a variance to the best choice, again and again. Return whether any got one."""
        gram, products = self._quadratic(exposures, np.ones(self._features.shape[1], dtype=bool))
        variances = self.variances.ravel()
        left = [each for each in choices if not variances[each.places].any()]
        n_choices = len(left)
        while left:
            used, covariance, found = np.flatnonzero(variances), _covariance(gram, variances), []
            for places, least_gain in left:
                shared = (own := gram[places][:, used]) @ covariance
                squares, directions = np.linalg.eigh(gram[places][:, places] - shared @ own.T)
                signal = np.square(directions.T @ (products[places] - shared @ products[used]))
                sizes = 1 + _VARIANCES * np.maximum(squares, 0)
                found.append(
                    (_VARIANCES * signal / sizes - np.log(sizes)).sum(axis=1) / 2 - least_gain
                )
            best, level = np.unravel_index(np.argmax(found), np.shape(found))
            if found[best][level] <= 0:
                break
            variances[left.pop(best).places] = _VARIANCES[level]
        return len(left) < n_choices


def _covariance(gram: Floats, variances: Floats) -> Floats:
    used = np.flatnonzero(variances)
    return np.asarray(np.linalg.inv(gram[used][:, used] + np.diag(1 / variances[used])))


def fit_periods(
    y: Array,
    margins: Floats,
    terms: Floats,
    columns: Indices,
    weights: Floats,
    *,
    is_directed: bool,
) -> tuple[Periods, Floats] | None:
    """Return the periods and their baseline, or None if one hazard ratio holds at all times.

    `columns` has the column of each term, or -1 if it must not change the chances by itself. If
    `is_directed`, the chance of the event never falls with the margin.
    """
    endings, observed = competing.observed(y)
    # The weights sum to Kish's effective number of rows, so uneven ones do not overstate evidence.
    times = _Times(endings, observed, weights * weights.sum() / (weights @ weights))
    features = np.c_[np.ones(len(y)), margins, terms]
    kinds = [competing.CAUSE, *[competing.OTHER] * bool((endings == competing.OTHER).any())]
    if len(kinds) == len(times.waves) == 1:
        return None
    # The margin counts as a further column.
    owners = np.r_[-1, columns.max(initial=0) + 1, columns]
    by_kind = []
    for kind in kinds:
        is_cause = kind == competing.CAUSE
        hazard = _Hazard(times, features, endings == kind, is_cause * np.eye(1, len(owners), 1))
        own = owners.copy()
        if is_cause or not is_directed:
            hazard.variances[0, 1] = _FACTOR_VARIANCE
        else:
            own[1] = -1
        by_kind.append((hazard, _choices(own, len(times.waves), has_levels=len(kinds) > 1)))
    fitted = [hazard for hazard, _ in by_kind]
    exposures = _converged(times, fitted)
    for done in range(_ROUNDS):
        if not sum(hazard.choose(exposures, choices) for hazard, choices in by_kind):
            if not done and len(kinds) == 1:
                return None
            break
        exposures = _converged(times, fitted)
    return _as_periods(times, fitted, is_directed=is_directed)


def refit_periods(
    periods: Periods,
    y: Array,
    margins: Floats,
    terms: Floats,
    weights: Floats,
    *,
    is_directed: bool,
) -> tuple[Periods, Floats]:
    """Fit the baseline, the constants and the factors to another cohort, and keep the changes."""
    endings, observed = competing.observed(y)
    times = _Times(endings, observed, weights * weights.sum() / (weights @ weights), periods.ends)
    features, fitted = np.c_[np.ones(len(y)), margins, terms], []
    for at, kind in enumerate([competing.CAUSE, competing.OTHER][: len(periods.constants)]):
        prior = np.c_[periods.constants[at], periods.factors[at], periods.slopes[:, at].T]
        fitted.append(hazard := _Hazard(times, features, endings == kind, prior))
        hazard.variances[0, 1] = _FACTOR_VARIANCE * (kind == competing.CAUSE or not is_directed)
    _converged(times, fitted)
    return _as_periods(times, fitted, is_directed=is_directed)


def _as_periods(
    times: _Times, fitted: list[_Hazard], *, is_directed: bool
) -> tuple[Periods, Floats]:
    slopes = np.array([hazard.slopes() for hazard in fitted])
    factors = slopes[:, :, 1].clip(min=0 if is_directed else -np.inf)
    periods = Periods(times.ends, slopes[:, :, 0], factors, slopes[:, :, 2:].transpose(2, 0, 1))
    return periods, np.array([times.steps, times.rises.cumsum()[1:]])


def _choices(owners: Indices, n_waves: int, *, has_levels: bool) -> list[_Choice]:
    """Return a change for each column, and with `has_levels` a constant effect apart from it."""
    places, found = np.arange(n_waves * len(owners)).reshape(n_waves, -1), []
    columns = np.unique(owners[owners >= 0])
    for column in columns:
        own, is_margin = places[:, owners == column], column == owners[1]
        if has_levels and not is_margin:
            found.append(_Choice(own[0], _LEVEL_GAIN))
        if n_waves > 1:
            # A column's mean effect is misjudged too, where it changes.
            changing = own[1:] if has_levels or is_margin else own
            found.append(_Choice(changing.ravel(), _CHANGE_GAIN + np.log(len(columns))))
    return found


def _converged(times: _Times, fitted: list[_Hazard]) -> Floats:
    """Take turns between the baseline and the hazards, and return the rows' exposures."""
    for _ in range(_MOST_STEPS):
        exposures = times.update_baseline(np.sum([each.ratios() for each in fitted], axis=0))
        if max(each.improve(exposures) for each in fitted) < 1e-3:
            break
    return times.update_baseline(np.sum([each.ratios() for each in fitted], axis=0))


def crossing_terms(y: Array, terms: Floats, weights: Floats, kept: Indices, room: int) -> list[int]:
    """Return the terms that matter mostly by how their effect changes, which Cox's loss cannot see.

    They are those among the first `room` of a forward selection by score tests, after the `kept`.
    Those tests know nothing of the other risks, so a model of the periods must bear each one out.
    """
    times = _Times(y["event"].astype(np.intp), y["time"], weights)
    for _ in range(3):
        exposures = times.update_baseline(np.ones(times.has_event.shape))
    # The residuals of a constant effect, and of the two slowest changes.
    residuals = ((times.has_event - exposures) * weights[:, None]) @ times.waves[:, :3]
    terms, found, margins = (centred := terms - terms.mean(axis=0)), [], np.zeros(len(y))
    floor = 1e-6 * np.square(terms).T @ np.square(residuals) + 1e-300
    least_gain = _CHANGE_GAIN + _SCREEN_GAIN + np.log(terms.shape[1])
    for step in range(len(kept) + min(room, _SCREEN_DEPTH)):
        gains = (
            np.square(terms.T @ residuals) / (np.square(terms).T @ np.square(residuals) + floor) / 2
        )
        best = int(kept[step] if step < len(kept) else gains.sum(axis=1).argmax())
        if step >= len(kept) and gains[best, 1:].sum() > max(least_gain, gains[best, 0]):
            found.append(best)
        direction = terms[:, best] / (np.linalg.norm(terms[:, best]) + 1e-9)
        terms = terms - np.outer(direction, direction @ terms)
        # About one step of Newton's method on Cox's loss.
        margins += direction * (direction @ residuals[:, 0]) / np.mean(weights * y["event"])
    own, columns = centred[:, found], np.arange(len(found))
    if not (fit := found and fit_periods(y, margins, own, columns, weights, is_directed=False)):
        return []
    return list(compress(found, np.ptp(fit[0].slopes[:, 0], axis=1) > 0))
