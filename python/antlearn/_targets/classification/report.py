"""What a report says of a classifier."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from antlearn._report import html
from antlearn._report.html import Plots
from antlearn._report.style import ACCENT, CHOSEN, OTHER, name_rows, shortened
from antlearn._scoring.decision import at_threshold, ranked_counts
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.classification import metrics
from antlearn._targets.classification.validation import Chances, measures
from antlearn._text import number, span
from antlearn._types import Floats

#: The table has a threshold for each of these shares of all rows, and of the positive ones.
_FLAGGED = [0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8]
_FOUND = [0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99]
#: With more classes, a matrix has no room for its counts, nor a legend for its curves.
_MOST_COUNTS, _MOST_CURVES = 12, 8
#: A point of the calibration curve stands for at least this many rows.
_ROWS_A_BIN = 25


def sections(rows: HeldOut, threshold: float | None) -> Iterator[str]:
    yield from _confusions(rows)
    yield from _thresholds(rows, threshold)


def _confusions(rows: HeldOut) -> Iterator[str]:
    classes, counts = np.asarray(rows.target.task.classes), _confusion(rows)
    columns = classes, counts.sum(axis=1), metrics.recall(counts), metrics.precision(counts)
    by_class = [
        (str(c), f"{n:.0f}", f"{r:.1%}", f"{p:.1%}") for c, n, r, p in zip(*columns, strict=True)
    ]
    unit = "Rows" if rows.target.weights is None else "Weighted rows"
    yield html.table([("Class", unit, "Sensitivity", "Precision"), *by_class])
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
    table = [(name, number(s), span(low, high)) for name, (s, low, high) in found.items()]
    yield html.table([(f"Of {positive}", "Value", "95% interval"), *table])
    yield html.paragraph(
        "Probabilities that can be taken at face value have a slope of 1 and an intercept of 0. A "
        "lower slope means that they are too extreme, and a higher intercept that they are too low."
    )


def _thresholds(rows: HeldOut, own: float | None) -> Iterator[str]:
    """Yield a table of thresholds, at quantiles to suit a rare class. `own` is the one in use."""
    if (probabilities := rows.probabilities) is None:
        return
    if rows.positive is None:
        rarest = np.argmin(np.where((counts := _confusion(rows).sum(axis=1)) > 0, counts, np.inf))
        rows = replace(rows, pos_label=np.asarray(rows.target.task.classes).tolist()[rarest])
    said, is_positive = probabilities[:, rows.positive], rows.truth == rows.pos_label
    cuts = [
        np.quantile(said, 1 - np.array(shares), weights=weights, method="inverted_cdf")
        for shares, weights in ((_FLAGGED, rows.weights), (_FOUND, rows.weights * is_positive))
        if weights.any()
    ]
    tried = sorted({*map(_rounded, np.concatenate(cuts)), 0.5 if own is None else own})
    found = [at_threshold(rows, each) for each in tried]
    table = [
        [f"{cut:.4g}", *("-" if np.isnan(share) else f"{share:.1%}" for share in each.values())]
        for cut, each in zip(tried, found, strict=True)
    ]
    yield html.heading("Choosing a threshold")
    yield html.paragraph(
        f"A row is flagged as {rows.pos_label!r} when its probability reaches the threshold. "
        + "The marked one is in use. " * (own is not None)
        + "Another can be given as the threshold, with this class as the positive one."
    )
    header = ["Threshold", *map(str.capitalize, found[0])]
    yield html.table([header, *table], None if own is None else tried.index(own))


def _rounded(probability: float) -> float:
    """Round a probability to two significant digits, counted from the nearer of 0 and 1."""
    if probability < 0.5:
        return float(f"{probability:.2g}")
    return round(1 - float(f"{1 - probability:.2g}"), 4)


def draw_confusion_matrix(rows: HeldOut, ax: Axes) -> Axes:
    counts, names = _confusion(rows), list(np.asarray(rows.target.task.classes))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    edges = np.arange(len(names) + 1) - 0.5
    ax.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
    if len(names) <= _MOST_COUNTS:
        for (true, said), count in np.ndenumerate(counts):
            colour = "white" if shares[true, said] > 0.6 else "black"
            ax.text(said, true, f"{count:.0f}", ha="center", va="center", color=colour)
    name_rows(ax, names)
    labels = shortened(names)
    turned: dict[str, Any] = {"rotation": 90} if sum(map(len, labels)) > 50 else {}
    ax.set_xticks(range(len(names)), labels, parse_math=False, fontsize="small", **turned)
    ax.set(xlabel="Predicted class", ylabel="True class")
    return ax


def draw_roc(rows: HeldOut, ax: Axes) -> Axes:
    probabilities, classes = _probabilities(rows), np.asarray(rows.target.task.classes)
    shown = range(len(classes)) if rows.positive is None else [rows.positive]
    pairs = {at: (rows.truth == classes[at], probabilities[:, at], rows.weights) for at in shown}
    areas = {at: area for at, pair in pairs.items() if np.isfinite(area := metrics.roc_auc(*pair))}
    if len(classes) == 2 and math.isfinite(quoted := rows.score(rows.metric("roc_auc"))):
        # The curve pools the folds. Its legend has the mean over them, as the rest of a page does.
        areas = dict.fromkeys(areas, quoted)
    lines, labels = [], []
    for at in sorted(areas, key=areas.__getitem__)[:_MOST_CURVES]:
        _, hits, alarms = ranked_counts(*pairs[at])
        colour = CHOSEN if len(areas) == 1 else None
        lines += ax.plot([0, *alarms / alarms[-1]], [0, *hits / hits[-1]], color=colour)
        labels.append(f"{shortened([classes[at]])[0]}: area {areas[at]:.3f}")
    ax.plot([0, 1], [0, 1], color=OTHER, linestyle="--")
    title = "The hardest classes" if len(areas) > _MOST_CURVES else None
    for text in ax.legend(lines, labels, title=title, frameon=False, loc="lower right").get_texts():
        text.set_parse_math(False)
    ax.set(xlabel="False alarms (1 - specificity)", ylabel="Sensitivity")
    return ax


def draw_calibration(rows: HeldOut, ax: Axes) -> Axes:
    probabilities, weights = _probabilities(rows), rows.weights
    if rows.positive is None:
        said, happened = probabilities.max(axis=1), rows.truth == rows.predicted
        subject = "the predicted class"
    else:
        said, happened = probabilities[:, rows.positive], rows.truth == rows.pos_label
        subject = shortened([rows.pos_label])[0]
    bins = np.array_split(np.argsort(said), min(max(len(said) // _ROWS_A_BIN, 2), 10, len(said)))
    x, y = ([np.average(v[at], weights=weights[at]) for at in bins] for v in (said, happened))
    top = min(1, 1.25 * max(*x, *y, 1e-6))
    ax.plot(x, y, "o-", color=CHOSEN, clip_on=False)
    ax.plot([0, 1], [0, 1], color=OTHER, linestyle="--", zorder=1)
    ax.set_xlabel(f"Probability given to {subject}", parse_math=False)
    ax.set(ylabel="Share of rows in which it was true", xlim=(0, top), ylim=(0, top))
    return ax


def draw_decision_curve(rows: HeldOut, ax: Axes) -> Axes:
    if (chances := Chances.of(rows)) is None:
        raise ValueError("this plot needs the probabilities of two classes")
    # Beyond the highest probabilities nobody is flagged, and a rare class has only low ones.
    thresholds = np.linspace(0, np.clip(1.2 * np.quantile(chances.said, 0.995), 0.01, 0.95), 100)
    benefits = chances.net_benefit(thresholds)
    everyone = chances._replace(said=np.ones(len(chances.said))).net_benefit(thresholds)
    ax.plot(thresholds, benefits, color=CHOSEN, label="flag by the model")
    ax.plot(thresholds, everyone, color=ACCENT, linestyle="--", label="flag everyone")
    ax.axhline(0, color=OTHER, label="flag no one")
    top = benefits[0] or 1.0
    ax.set(xlabel="Threshold", ylabel="Net benefit", ylim=(-0.15 * top, 1.08 * top), xlim=(0, None))
    ax.legend(frameon=False)
    return ax


def _probabilities(rows: HeldOut) -> Floats:
    if rows.probabilities is None:
        raise ValueError("this plot needs probabilities, which the model does not give")
    return rows.probabilities


def _confusion(rows: HeldOut) -> Floats:
    """Return a row for each true class, and a column for each predicted one."""
    task = rows.target.task
    truth, said = task.strata(rows.truth), task.strata(rows.predicted)
    return metrics.confusion(truth, said, rows.weights, task.n_strata)
