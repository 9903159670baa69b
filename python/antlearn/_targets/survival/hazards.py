"""The arithmetic of right-censored times.

y is a structured array with the fields "event" and "time". The ranks of its rows are those of
rust/core/src/survival.rs: the number of distinct times of events up to a row's own, negated unless
it had an event.

Light ties follow Breslow. His rule lets a row have several events at once, which flattens the
hazards where times are whole years. So heavy ties get the exact likelihood of grouped times.
"""

from typing import NamedTuple

import numpy as np

from antlearn._types import Array, Floats, Indices, Mask

#: Ties are heavy if some time has five events or more, and this share of all. The core agrees.
_MANY_TIED, _TIED_SHARE = 4.5, 0.04
#: The most steps of Newton's method for the baseline of grouped times.
_STEPS = 8


class StepFunction(NamedTuple):
    """A function of time that has the value `first`, and each of `values` from its time on."""

    times: Floats
    values: Floats
    first: float

    def at(self, times: Floats | float) -> Floats:
        return np.asarray(np.r_[self.first, self.values][self.times.searchsorted(times, "right")])


def ranks_of(y: Array) -> Floats:
    ranks = np.unique(y["time"][y["event"]]).searchsorted(y["time"], "right")
    return np.where(y["event"], ranks, -ranks).astype(float)


def at_risk(ranks: Floats, values: Floats) -> Floats:
    """Return, for each rank from 0, the sum of the values of the rows that are at risk then."""
    return np.bincount(np.abs(ranks).astype(np.intp), values)[::-1].cumsum()[::-1]


class Fit(NamedTuple):
    """How well some margins explain the times, at the baseline that suits them best."""

    #: For each row, unweighted: its loss, the negated slope of that by its margin, which is its
    #: martingale residual, and its curvature.
    losses: Floats
    residuals: Floats
    curvatures: Floats
    #: The cumulative hazard by each rank from 0, for the highest of the margins.
    baseline: Floats


def fit_of(ranks: Floats, margins: Floats, weights: Floats) -> Fit:
    margins = np.maximum(margins - margins.max(), -600)
    hazards, places, is_event = np.exp(margins), np.abs(ranks).astype(np.intp), ranks > 0
    events = np.bincount(places, weights * is_event)
    if events.max() > max(_MANY_TIED, _TIED_SHARE * events.sum()):
        return _of_grouped_times(places, is_event, hazards, weights)
    totals = np.maximum(at_risk(ranks, weights * hazards), 1e-300)
    baseline = np.cumsum(events / totals)
    expected = hazards * baseline[places]
    losses = is_event * (np.log(totals[places]) - margins)
    return Fit(losses, is_event - expected, expected, baseline)


def _of_grouped_times(places: Indices, is_event: Mask, hazards: Floats, weights: Floats) -> Fit:
    """Fit the model of Prentice and Gloeckler (1978), in which a time is known only to a step."""
    n_places, outlasted = places.max() + 1, places - is_event
    others = np.bincount(outlasted, weights * hazards, n_places)[::-1].cumsum()[::-1]
    # The events of a step that no row outlasts tell nothing of the risks. Its hazard would be
    # endless, so half a row is taken to have outlasted it.
    last = weights * (is_event & (others[places] <= 0))
    n_last, is_event = np.bincount(places, last), is_event & (others[places] > 0)
    last_step = np.log(2 * n_last + 2) * n_last / (np.bincount(places, last * hazards) + 1e-300)
    at, own, counts = places[is_event], hazards[is_event], weights[is_event]
    steps = np.zeros(n_places)
    for _ in range(_STEPS):
        slopes, falls = _of_an_event(steps[at] * own)
        excess = np.bincount(at, counts * slopes, n_places) - steps * others
        steps += excess / (np.bincount(at, counts * own * falls, n_places) + others + 1e-300)
    baseline, in_step = steps.cumsum(), np.maximum(steps[at] * own, 1e-300)
    expected, (slopes, falls) = hazards * baseline[outlasted], _of_an_event(in_step)
    losses, residuals, curvatures = expected.copy(), -expected, expected
    losses[is_event] -= np.log(-np.expm1(-in_step))
    residuals[is_event] += slopes
    curvatures[is_event] += in_step * falls
    return Fit(losses, residuals, curvatures, baseline + last_step.cumsum())


def _of_an_event(expected: Floats) -> tuple[Floats, Floats]:
    """Return the slope of an event's log chance by its margin, and how that falls with `expected`.

    That is the number of events which its hazard leads one to expect in its step.
    """
    expected = expected.clip(1e-6, 600)
    slopes = expected / np.expm1(expected)
    return slopes, slopes * (slopes + expected - 1) / expected


def baseline_hazard(y: Array, margins: Floats, weights: Floats) -> StepFunction:
    """Return the cumulative hazard for a row whose margin is 0."""
    margins = margins.clip(-300, 300)
    found = fit_of(ranks_of(y), margins, weights).baseline * np.exp(-margins.max())
    return StepFunction(np.unique(y["time"][y["event"]]), found[1:], 0.0)


def survival(baseline: StepFunction, margins: Floats, times: Floats) -> Floats:
    """Return each row's chance of no event by each time."""
    return np.asarray(np.exp(-np.outer(np.exp(margins.clip(-300, 300)), baseline.at(times))))


def kaplan_meier(y: Array, weights: Floats) -> StepFunction:
    """Return the Kaplan-Meier estimate of the chance of no event by each time."""
    return _product_limit(y["time"], y["event"], np.zeros(len(y), dtype=bool), weights)


def censoring_curve(times: Floats, is_censored: Mask) -> StepFunction:
    """Return the chance of not being censored by each time. At tied times, events come first."""
    return _product_limit(times, is_censored, ~is_censored, np.ones(len(times)))


def _product_limit(
    times: Floats, counts: Mask, leaves_first: Mask, weights: Floats
) -> StepFunction:
    distinct, places = np.unique(times, return_inverse=True)
    every, counted, left = (np.bincount(places, weights * w) for w in (1, counts, leaves_first))
    exposed = np.maximum(every[::-1].cumsum()[::-1] - left, 1e-300)
    return StepFunction(distinct, np.cumprod(np.maximum(1 - counted / exposed, 0)), 1.0)
