"""A card of whole points: each column's curve, cut into a few bands and rounded.

The cuts follow the smooth curve, and not the rows, so a card overfits no more than its curves do.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from antlearn._panel.families.additive import AdditiveProposer, fit_additive
from antlearn._panel.families.linear import line_of
from antlearn._panel.family import Family
from antlearn._panel.grid import CUT_TOLERANCE, grid_of
from antlearn._panel.terms import CATEGORY, MISSING
from antlearn._panel.training import Outcome, Training
from antlearn._prediction.steps import Cuts, Part, Ramps, Rescale, WeightedSum
from antlearn._selection.items import Subset
from antlearn._types import Floats, Indices

#: The most bands of a column, besides that of missing values, and the most points of a band.
MOST_BANDS, MOST_POINTS = 5, 20
#: A cut lies near one of these shares of the rows.
_CELLS = 20
_SHARES = np.r_[0.005, 0.012, 0.025, np.arange(1, _CELLS) / _CELLS, 0.975, 0.988, 0.995]
#: The nats of the curves that a further band, or a card with higher points, must keep.
_BAND_GAIN = 0.1


class Bands(NamedTuple):
    """One column's bands, and how `Cuts` finds them."""

    #: The band of each row, and the margin of each band.
    of_rows: Indices
    values: Floats
    #: For each cut: its term, where it lies, and the band below and that from it on.
    terms: Indices
    cuts: Floats
    below: Indices
    above: Indices


def _merged(cells: Indices, curve: Floats, weights: Floats, n_cells: int) -> Indices:
    """Return the band of each cell, so that bands of neighbours keep the most of a curve.

    This is Fisher's (1958) exact grouping, by dynamic programming.
    """
    totals, sums = (
        np.r_[0, np.bincount(cells, w, n_cells).cumsum()] for w in (weights, weights * curve)
    )
    sizes = totals - totals[:, None]
    kept = np.full(sizes.shape, -np.inf)
    np.divide(np.square(sums - sums[:, None]), sizes, out=kept, where=sizes > 0)
    # With k bands: the most that the first cells can keep, and where the last band then starts.
    best, starts = [kept[0]], []
    for _ in range(MOST_BANDS - 1):
        options = best[-1][:, None] + kept
        best.append(options.max(axis=0))
        starts.append(options.argmax(axis=0))
    n_cuts = int(np.argmax([each[-1] / 2 - _BAND_GAIN * k for k, each in enumerate(best)]))
    bands, end = np.zeros(n_cells, dtype=np.intp), n_cells
    for start in starts[:n_cuts][::-1]:
        bands[(end := start[end]) :] += 1
    return bands


def _means(bands: Indices, curve: Floats, weights: Floats, n_bands: int) -> Floats:
    totals = np.bincount(bands, weights, n_bands)
    return np.bincount(bands, weights * curve, n_bands) / np.maximum(totals, 1e-300)


def _number_bands(
    training: Training, terms: Indices, rows: Indices, curve: Floats, weights: Floats
) -> Bands:
    """Cut a column by its first term, which is a number or the mean target of a category."""
    grid = grid_of(training, first := int(terms[0]))
    cuts = training.shared(f"cuts {first}", lambda: grid.round_cuts(_CELLS, _SHARES))
    column, is_known = grid.column[rows], grid.is_known[rows]
    if is_known.sum() > 1:
        # The curve may take a step between two of those cuts.
        order = np.argsort(column[is_known], kind="stable")
        highest_jump = np.abs(np.diff(curve[is_known][order])).argmax()
        cuts = np.union1d(cuts, [grid.round_near(column[is_known][order[highest_jump + 1]])])
    cells = np.searchsorted(cuts - CUT_TOLERANCE, column, "right")
    bands = _merged(cells[is_known], curve[is_known], weights[is_known], len(cuts) + 1)
    cuts, steps = cuts[np.diff(bands) > 0], np.arange(bands[-1])
    of_rows = np.where(is_known, bands[cells], bands[-1] + 1)
    values = _means(of_rows, curve, weights, bands[-1] + 2)
    if training.encoder.kinds[last := int(terms[-1])] != MISSING:
        return Bands(of_rows, values[:-1], np.full(len(cuts), first), cuts, steps, steps + 1)
    # A missing number reaches no cut, so its points are counted from the first band.
    terms, cuts = np.r_[[first] * len(cuts), last], np.r_[cuts, grid_of(training, last).scaled(1)]
    return Bands(of_rows, values, terms, cuts, np.r_[steps, 0], np.r_[steps, bands[-1]] + 1)


def _category_bands(
    training: Training, terms: Indices, rows: Indices, curve: Floats, weights: Floats
) -> Bands:
    """Group the categories of a column that has a term for each, or for one of two."""
    cuts = np.array([grid_of(training, term).scaled(1) for term in terms.tolist()])
    # The last cell has the rows of no term.
    cells = np.c_[training.terms(terms)[rows] >= cuts, np.ones(len(rows))].argmax(axis=1)
    means = _means(cells, curve, weights, len(terms) + 1)
    places = np.argsort(np.argsort(means, kind="stable"))
    bands = _merged(places[cells], curve, weights, len(means))[places]
    values = _means(bands[cells], curve, weights, bands.max() + 1)
    # A cell with no rows, as for an unseen category, gets the band that is nearest to the average.
    bands[np.bincount(cells, minlength=len(bands)) == 0] = np.abs(values).argmin()
    return Bands(bands[cells], values, terms, cuts, np.full(len(terms), bands[-1]), bands[:-1])


def _whole_points(columns: list[Bands], weights: Floats) -> list[Floats]:
    """Return the points of each column's bands, on the lowest scale that rounding costs little."""
    heights = [each.values - each.values.min() for each in columns]
    sizes = [np.bincount(each.of_rows, weights, len(each.values)) for each in columns]
    units = (max(map(np.max, heights)) or 1.0) / np.arange(1, MOST_POINTS + 1)[:, None]
    lost = np.zeros(len(units))
    for height, size in zip(heights, sizes, strict=True):
        errors = np.round(height / units) * units - height
        lost += (np.square(errors) @ size - np.square(errors @ size) / size.sum()) / 2
    unit = units[np.argmax(lost <= lost.min() + _BAND_GAIN)]
    return [np.round(height / unit) for height in heights]


def fit_points(
    training: Training, terms: Indices, outcome: Outcome, level: None, rows: Indices | None = None
) -> Part:
    additive = fit_additive(training, terms, outcome, None, rows)
    rows = training.rows if rows is None else rows
    values, ramps = training.terms(terms)[rows], additive.steps[0]
    assert isinstance(ramps, Ramps)
    margins, pieces = additive.margins(values), ramps(values) * line_of(additive).slopes[:, 0]
    weights = outcome.take(rows).near(margins, training.weights[rows]).weights
    sources, columns = training.encoder.sources[terms], []
    for column in np.unique(sources):
        own = terms[sources == column]
        curve = pieces[:, sources[ramps.sources] == column].sum(axis=1)
        cut = _category_bands if training.encoder.kinds[own[0]] == CATEGORY else _number_bands
        columns.append(cut(training, own, rows, curve, weights))
    points = _whole_points(columns, weights)
    rises = np.concatenate([p[c.above] - p[c.below] for p, c in zip(points, columns, strict=True)])
    places = np.searchsorted(terms, np.concatenate([each.terms for each in columns]))
    lowered = np.concatenate([each.cuts for each in columns]) - CUT_TOLERANCE
    cuts = Cuts(places, lowered, np.zeros(len(places)))
    cuts = replace(cuts, means=np.average(cuts(values), axis=0, weights=training.weights[rows]))
    # What a point is worth follows from the curves too.
    totals = cuts(values) @ rises
    centred = totals - np.average(totals, weights=weights)
    unit = max(weights @ (centred * margins[:, 0]) / (weights @ np.square(centred) + 1e-300), 0.0)
    offset = np.average(margins[:, 0] - unit * totals, weights=weights)
    return Part([cuts, WeightedSum(rises[:, None], np.zeros(1)), Rescale(unit, float(offset))])


class PointsProposer(AdditiveProposer):
    def margins(self, subset: Subset) -> Floats:
        return self._cross_validated(fit_points, subset, None)


FAMILY = Family(fit_points, PointsProposer, is_readable=True, stands_alone=True)
