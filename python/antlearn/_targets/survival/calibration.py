"""From the risks of any model to chances."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq

from antlearn._prediction.calibration import LEAST_SCALE
from antlearn._targets.survival import hazards
from antlearn._types import Array, Floats

#: One over the prior variance of the factor that calibrates risks, and the highest factor.
_PULL, _HIGHEST_SCALE = 1.0, 10.0


def standardised(risks: Floats) -> Floats:
    return np.asarray((risks - risks.mean()) / (risks.std() or 1.0))


def calibrate_risks(
    parts: Sequence[tuple[Array, Floats, Floats]],
) -> tuple[float, hazards.StepFunction]:
    """Return the factor that turns risks into log hazard ratios, and the matching baseline.

    Each part holds y, the risks and the weights of one model's rows. For the factor, a row is
    compared only with others of its part.
    """
    y, risks, weights = map(np.concatenate, zip(*parts, strict=True))
    ranked = [(hazards.ranks_of(own), r, w / weights.mean()) for own, r, w in parts]

    def slope(scale: float) -> float:
        gains = (hazards.fit_of(ranks, scale * r, w).residuals @ (w * r) for ranks, r, w in ranked)
        return float(_PULL * (scale - 1) - sum(gains))

    is_too_steep = slope(1.0) > 0
    scale = LEAST_SCALE if is_too_steep else _HIGHEST_SCALE
    if (slope(scale) > 0) != is_too_steep:
        scale = brentq(slope, scale, 1.0, xtol=1e-3)
    return scale, hazards.baseline_hazard(y, scale * risks, weights / weights.mean())


def cross_calibrated(y: Array, risks: Floats, weights: Floats, times: Floats) -> Floats:
    """Return each row's chance of no event by each time, as calibrated on other rows.

    Equal risks have nothing to calibrate, and get the share of all rows.
    """
    risks, found = standardised(risks), np.zeros((len(y), len(times)))
    if not risks.any():
        return hazards.survival(hazards.baseline_hazard(y, risks, weights), risks, times)
    is_even = np.argsort(np.lexsort((y["time"], y["event"]))) % 2 == 0
    for own in (is_even, ~is_even):
        scale, baseline = calibrate_risks([(y[~own], risks[~own], weights[~own])])
        found[own] = hazards.survival(baseline, scale * risks[own], times)
    return found
