"""What a validation study reports of a classifier."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from antlearn._scoring.bias import Bias
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.interval import number_units
from antlearn._types import Floats, Indices, Mask

#: Probabilities are kept this far from 0 and 1, where their log odds are infinite.
_FLOOR = 1e-9


class Chances(NamedTuple):
    """For each row: whether it is positive, the probability that it was given, and its weight."""

    is_positive: Mask
    said: Floats
    weights: Floats

    @classmethod
    def of(cls, rows: HeldOut) -> "Chances | None":
        """Return the chances of held-out rows, or None without two classes and probabilities."""
        if rows.positive is None or rows.probabilities is None or rows.target.task.n_strata != 2:
            return None
        said = rows.probabilities[:, rows.positive]
        return cls(rows.truth == rows.pos_label, said, rows.weights)

    def net_benefit(self, thresholds: Floats) -> Floats:
        """Return Vickers and Elkin's net benefit at each threshold."""
        odds = thresholds / (1 - thresholds)
        worths = np.where(self.is_positive, 1, -odds[:, None]) * (self.said >= thresholds[:, None])
        return np.asarray(worths @ self.weights / self.weights.sum())


def calibration(rows: HeldOut) -> dict[str, Estimate] | None:
    """Return the logistic calibration slope, and the intercept when the slope is fixed at 1."""
    if (chances := Chances.of(rows)) is None:
        return None
    log_odds = logit(chances.said.clip(_FLOOR, 1 - _FLOOR))
    ones, units = np.ones((len(log_odds), 1)), number_units(rows.rows, rows.target)
    return {
        "slope": _last_coefficient(np.c_[ones, log_odds], 0 * log_odds, chances, units),
        "intercept": _last_coefficient(ones, log_odds, chances, units),
    }


def _last_coefficient(X: Floats, offsets: Floats, chances: Chances, units: Indices) -> Estimate:
    """Fit a logistic model, and return its last coefficient with a sandwich interval.

    The estimate is NaN if Newton's method does not converge.
    """
    found, weights = np.zeros(X.shape[1]), chances.weights
    for _ in range(60):
        said = expit(X @ found + offsets)
        terms = X.T * (weights * (chances.is_positive - said))
        curvature = X.T * (weights * said * (1 - said)) @ X
        if np.linalg.cond(curvature) > 1e12:
            break
        step = (inverse := np.linalg.inv(curvature)) @ terms.sum(axis=1)
        found += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            half = 1.96 * math.sqrt(np.square(np.bincount(units, inverse[-1] @ terms)).sum())
            return Estimate(float(found[-1]), float(found[-1] - half), float(found[-1] + half))
    return Estimate()


def measures(rows: HeldOut) -> dict[str, Estimate]:
    """Return the validation measures by name, with 95% intervals, or {} without two classes."""
    if (line := calibration(rows)) is None:
        return {}
    [other] = set(np.asarray(rows.target.task.classes).tolist()) - {rows.pos_label}
    negative = replace(rows, pos_label=other)
    brier, low, high = Estimate.of(rows, rows.metric("neg_brier_score"))
    return {
        "Sensitivity": _recall(rows),
        "Specificity": _recall(negative),
        "Brier score": Estimate(-brier, -high, -low),
        "Calibration slope": line["slope"],
        "Calibration intercept": line["intercept"],
    }


def _recall(rows: HeldOut) -> Estimate:
    has_any = (rows.truth == rows.pos_label).any()
    return Estimate.of(rows, rows.metric("recall")) if has_any else Estimate()


def bias(rows: HeldOut) -> Bias | None:
    """Return the bias of the positive class's probability, or else of the class with the most."""
    if (said := rows.probabilities) is None:
        return None
    classes, line = np.asarray(rows.target.task.classes).tolist(), calibration(rows)
    found = [
        Bias.of(
            rows, f"chance of {label!r}", said[:, at], 1.0 * (rows.truth == label), is_share=True
        )
        for at, label in enumerate(classes)
        if rows.positive in (None, at)
    ]
    worst = min(found, key=lambda each: each.p_value)
    slope = line["slope"] if line else worst.slope
    return worst._replace(p_value=worst.p_value * len(found), slope=slope)
