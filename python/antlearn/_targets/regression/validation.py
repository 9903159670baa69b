"""What a validation study reports of a model of numbers."""

import math

import numpy as np

from antlearn._scoring.bias import Bias
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.interval import number_units


def bias(rows: HeldOut) -> Bias:
    said, seen = rows.predicted.astype(float), rows.truth.astype(float)
    found = Bias.of(rows, "value", said, seen, is_share=False)
    if len(said) < 3 or not np.ptp(said):
        return found
    # The slope of least squares is a weighted sum of the outcomes, with a sandwich interval.
    said, seen = said - found.predicted, seen - found.observed
    shares = rows.weights * said / (rows.weights @ np.square(said))
    terms = shares * (seen - (slope := float(shares @ seen)) * said)
    by_unit = np.bincount(number_units(rows.rows, rows.target), terms)
    half = 1.96 * math.sqrt(max(terms @ terms, by_unit @ by_unit))
    return found._replace(slope=Estimate(slope, slope - half, slope + half))
