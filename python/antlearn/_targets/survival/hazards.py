"""The arithmetic of right-censored times. Tied times follow Breslow.

y is a structured array with the fields "event" and "time". The ranks of its rows are those of
rust/core/src/survival.rs: the number of distinct times of events up to a row's own, negated unless
it had an event.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from antlearn._prediction.calibration import LEAST_SCALE
from antlearn._types import Array, Floats, Mask

#: A time is heavily tied if it has this many events, and they are this share of the rows at risk.
_MANY_TIED, _TIED_SHARE = 5, 0.02
#: One over the prior variance of the factor that calibrates risks.
_PULL = 1.0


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


def _hazard_by_rank(ranks: Floats, hazards: Floats, weights: Floats) -> Floats:
    events = np.bincount(np.abs(ranks).astype(np.intp), weights * (ranks > 0))
    return np.cumsum(events / np.maximum(at_risk(ranks, weights * hazards), 1e-300))


def residuals(ranks: Floats, margins: Floats, weights: Floats) -> Floats:
    """Return the martingale residuals: each row's event minus its expected number of events."""
    hazards = np.exp(margins - margins.max())
    baseline = _hazard_by_rank(ranks, hazards, weights)[np.abs(ranks).astype(np.intp)]
    return np.asarray((ranks > 0) - hazards * baseline)


def partial_losses(ranks: Floats, margins: Floats, weights: Floats) -> Floats:
    """Return each row's unweighted term of the negated log of Cox's partial likelihood."""
    margins = np.maximum(margins - margins.max(), -600)
    totals = at_risk(ranks, weights * np.exp(margins))[np.abs(ranks).astype(np.intp)]
    return np.asarray((ranks > 0) * (np.log(np.maximum(totals, 1e-300)) - margins))


def slope_and_curvature(ranks: Floats, margins: Floats, weights: Floats, scale: float) -> Floats:
    """Return two derivatives, by the scale, of the sum of `partial_losses` of scaled margins."""
    hazards, is_event = weights * np.exp(scale * (margins - margins.max())), ranks > 0
    places = ranks[is_event].astype(np.intp)
    total, first, second = (at_risk(ranks, hazards * margins**p)[places] for p in range(3))
    mean, square = np.array([first, second]) / np.maximum(total, 1e-300)
    return np.asarray(np.array([mean - margins[is_event], square - mean**2]) @ weights[is_event])


def baseline_hazard(y: Array, margins: Floats, weights: Floats) -> StepFunction:
    """Return Breslow's cumulative hazard for a row whose margin is 0."""
    found = _hazard_by_rank(ranks_of(y), np.exp(margins.clip(-300, 300)), weights)
    return StepFunction(np.unique(y["time"][y["event"]]), found[1:], 0.0)


def with_true_shares(
    baseline: StepFunction, y: Array, margins: Floats, weights: Floats
) -> StepFunction:
    """Return the baseline with higher steps where times are heavily tied, as whole years are.

    Breslow's hazard lets a row have several events at once, and so foresees too few rows with one.
    Each such step is moved, by Newton's method, until it foresees as many as there were.
    """
    ranks, steps = ranks_of(y), np.diff(baseline.values, prepend=0.0)
    counts = np.bincount(ranks[y["event"]].astype(np.intp))
    is_tied = counts >= np.maximum(_MANY_TIED, _TIED_SHARE * at_risk(ranks, np.ones(len(y))))
    for rank in np.flatnonzero(is_tied):
        rows = np.abs(ranks) >= rank
        own, hazards = weights[rows], np.exp(margins[rows].clip(-300, 300))
        for _ in range(6):
            spared = own * np.exp(-steps[rank - 1] * hazards)
            excess = spared.sum() - own[ranks[rows] != rank].sum()
            steps[rank - 1] += excess / (spared @ hazards + 1e-300)
    return baseline._replace(values=np.cumsum(steps))


def survival(baseline: StepFunction, margins: Floats, times: Floats) -> Floats:
    """Return each row's chance of no event by each time."""
    return np.asarray(np.exp(-np.outer(np.exp(margins.clip(-300, 300)), baseline.at(times))))


def kaplan_meier(y: Array, weights: Floats) -> StepFunction:
    """Return the Kaplan-Meier estimate of the chance of no event by each time."""
    return _product_limit(y["time"], y["event"], np.zeros(len(y), dtype=bool), weights)


def censoring_curve(y: Array) -> StepFunction:
    """Return the chance of not being censored by each time. At tied times, events come first."""
    return _product_limit(y["time"], ~y["event"], y["event"], np.ones(len(y)))


def _product_limit(
    times: Floats, counts: Mask, leaves_first: Mask, weights: Floats
) -> StepFunction:
    distinct, places = np.unique(times, return_inverse=True)
    every, counted, left = (np.bincount(places, weights * w) for w in (1, counts, leaves_first))
    exposed = np.maximum(every[::-1].cumsum()[::-1] - left, 1e-300)
    return StepFunction(distinct, np.cumprod(np.maximum(1 - counted / exposed, 0)), 1.0)


def standardised(risks: Floats) -> Floats:
    return np.asarray((risks - risks.mean()) / (risks.std() or 1.0))


def calibrate_risks(
    parts: Sequence[tuple[Array, Floats, Floats]],
) -> tuple[float, StepFunction]:
    """Return the factor that turns risks into log hazard ratios, and the matching baseline.

    Each part holds y, the risks and the weights of one model's rows. For the factor, a row is
    compared only with others of its part.
    """
    y, risks, weights = map(np.concatenate, zip(*parts, strict=True))
    ranked = [(ranks_of(own), r, w / weights.mean()) for own, r, w in parts]
    scale = 1.0
    for _ in range(20):
        slope, curvature = sum(
            (slope_and_curvature(*each, scale) for each in ranked),
            start=np.array([_PULL * (scale - 1), _PULL]),
        )
        last, scale = scale, max(scale - float(np.clip(slope / curvature, -0.5, 0.5)), LEAST_SCALE)
        if abs(scale - last) < 1e-3:
            break
    rows = y, scale * risks, weights
    return scale, with_true_shares(baseline_hazard(*rows), *rows)
