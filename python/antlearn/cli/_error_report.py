"""The sections of a report that need only rows which the model never saw."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.classification import metrics as formulas
from antlearn._targets.classification.task import Classification
from antlearn._targets.classification.validation import measures
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.task import Survival
from antlearn.cli import _page as html
from antlearn.cli._page import Plots
from antlearn.cli._scores import number
from antlearn.plots._errors import (
    draw_calibration,
    draw_confusion_matrix,
    draw_decision_curve,
    draw_residuals,
    draw_roc,
)
from antlearn.plots._survival import (
    curve_of,
    draw_risk_groups,
    draw_survival_calibration,
    horizons_of,
    risk_groups,
)

#: The table has a threshold for each of these shares of all rows, and of the positive ones.
_FLAGGED = [0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8]
_FOUND = [0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99]


def errors(rows: HeldOut) -> Iterator[str]:
    yield html.heading("Where it goes wrong")
    sections = {
        Classification.name: _confusions,
        Regression.name: _residuals,
        Survival.name: _risks,
    }
    yield from sections[rows.target.task.name](rows)


def _residuals(rows: HeldOut) -> Iterator[str]:
    half, most = map(number, np.quantile(np.abs(rows.truth - rows.predicted), [0.5, 0.9]))
    yield html.paragraph(f"Half of the errors are within {half}, and nine in ten within {most}.")
    caption = "The residuals of unseen rows. A slope or a funnel shows where not to trust it."
    yield html.figures({caption: partial(draw_residuals, rows)})


def _risks(rows: HeldOut) -> Iterator[str]:
    horizons, y = horizons_of(rows), rows.target.y
    times = np.unique(horizons[[0, len(horizons) // 2, -1]])
    table = [["Third", "Rows", "Events", *(f"Event by {time:g}" for time in times)]]
    for name, own in risk_groups(rows).items():
        shares = (f"{1 - each:.1%}" for each in curve_of(rows, own).at(times))
        table.append([name, str(len(own)), str(y["event"][own].sum()), *shares])
    yield html.table(table)
    drawn: Plots = {
        "Kaplan-Meier curves of unseen rows, in thirds by their predicted risk.": partial(
            draw_risk_groups, rows
        ),
        "Calibration. Chances that can be taken at face value follow the diagonal.": partial(
            draw_survival_calibration, rows
        ),
    }
    yield html.figures(drawn)


def _confusions(rows: HeldOut) -> Iterator[str]:
    classes, counts = np.asarray(rows.target.task.classes), rows.confusion()
    columns = classes, counts.sum(axis=1), formulas.recall(counts), formulas.precision(counts)
    by_class = [
        (c, f"{n:.0f}", f"{r:.1%}", f"{p:.1%}") for c, n, r, p in zip(*columns, strict=True)
    ]
    yield html.table([("Class", "Rows", "Sensitivity", "Precision"), *by_class])
    drawn: Plots = {"The confusion matrix of unseen rows.": partial(draw_confusion_matrix, rows)}
    if rows.probabilities is not None:
        drawn["The ROC curve. Guessing follows the diagonal."] = partial(draw_roc, rows)
        caption = "Calibration. Probabilities that can be taken at face value follow the diagonal."
        drawn[caption] = partial(draw_calibration, rows)
    if found := measures(rows):
        yield from _measures(found, rows.pos_label)
        caption = "The decision curve. The model is of use where it lies above both other lines."
        drawn[caption] = partial(draw_decision_curve, rows)
    yield html.figures(drawn)


def _measures(found: dict[str, Estimate], positive: Any) -> Iterator[str]:
    table = [
        (name, number(s), f"{number(low)} to {number(high)}")
        for name, (s, low, high) in found.items()
    ]
    yield html.table([(f"Of {positive}", "Value", "95% interval"), *table])
    yield html.paragraph(
        "Probabilities that can be taken at face value have a slope of 1 and an intercept of 0. A "
        "lower slope means that they are too extreme, and a higher intercept that they are too low."
    )


def thresholds(rows: HeldOut, own: float | None) -> Iterator[str]:
    """They follow the rows' probabilities, so they suit a rare class. `own` is the one in use."""
    if (probabilities := rows.probabilities) is None:
        return
    if rows.positive is None:
        rarest = np.argmin(np.where((counts := rows.confusion().sum(axis=1)) > 0, counts, np.inf))
        rows = replace(rows, pos_label=np.asarray(rows.target.task.classes).tolist()[rarest])
    said, is_positive = probabilities[:, rows.positive], rows.truth == rows.pos_label
    cuts = [
        np.quantile(said, 1 - np.array(shares), weights=weights, method="inverted_cdf")
        for shares, weights in ((_FLAGGED, rows.weights), (_FOUND, rows.weights * is_positive))
        if weights.any()
    ]
    tried = sorted({*map(_rounded, np.concatenate(cuts)), 0.5 if own is None else own})
    found = [rows.at_threshold(each) for each in tried]
    table = [
        [f"{cut:.4g}", *("-" if np.isnan(share) else f"{share:.1%}" for share in each.values())]
        for cut, each in zip(tried, found, strict=True)
    ]
    yield html.heading("Choosing a threshold")
    yield html.paragraph(
        f"A row is flagged as {rows.pos_label!r} when its probability reaches the threshold. "
        + "The marked one is in use. " * (own is not None)
        + "Pass another to antlearn predict as --threshold, with this class as --positive."
    )
    header = ["Threshold", *map(str.capitalize, found[0])]
    yield html.table([header, *table], None if own is None else tried.index(own))


def _rounded(probability: float) -> float:
    """To two digits, counted from the nearer of 0 and 1."""
    if probability < 0.5:
        return float(f"{probability:.2g}")
    return round(1 - float(f"{1 - probability:.2g}"), 4)
