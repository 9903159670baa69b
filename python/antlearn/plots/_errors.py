"""Where a model goes wrong, on rows that it never saw."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from antlearn._data.task import Task
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.classification.metrics import ranked_counts, roc_auc
from antlearn._targets.classification.task import Classification
from antlearn._targets.classification.validation import Chances
from antlearn._targets.kinds import task_type
from antlearn._targets.regression.task import Regression
from antlearn._types import Estimator, Floats, Table
from antlearn.plots._style import ACCENT, CHOSEN, OTHER, axes, name_rows, shortened

#: With more classes, a matrix has no room for its counts, nor a legend for its curves.
_MOST_COUNTS, _MOST_CURVES = 12, 8
#: A point of the calibration curve stands for at least this many rows.
_ROWS_A_BIN = 25


def plot_confusion_matrix(
    model: Estimator, X: Table = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw which classes are taken for which. The shade is the share of the true class.

    Parameters
    ----------
    model : fitted antlearn classifier
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    ax : matplotlib Axes, optional
    """
    return draw_confusion_matrix(rows_to_draw(model, X, y, kind=Classification), axes(ax))


def plot_roc(
    model: Estimator,
    X: Table = None,
    y: ArrayLike | None = None,
    *,
    pos_label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw sensitivity against the rate of false alarms, over all thresholds.

    Parameters
    ----------
    model : fitted antlearn classifier
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    pos_label : label, optional
        By default the model's, or the second of two classes. Of more, each gets a curve.
    ax : matplotlib Axes, optional
    """
    return draw_roc(rows_to_draw(model, X, y, kind=Classification, pos_label=pos_label), axes(ax))


def plot_calibration(
    model: Estimator,
    X: Table = None,
    y: ArrayLike | None = None,
    *,
    pos_label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how often a class occurs against the probability that the model gave it.

    Parameters
    ----------
    model : fitted antlearn classifier
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    pos_label : label, optional
        By default the model's, or the second of two classes. Of more, the one that is predicted.
    ax : matplotlib Axes, optional
    """
    return draw_calibration(
        rows_to_draw(model, X, y, kind=Classification, pos_label=pos_label), axes(ax)
    )


def plot_residuals(
    model: Estimator, X: Table = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw each row's error against its prediction.

    Parameters
    ----------
    model : fitted antlearn regressor
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    ax : matplotlib Axes, optional
    """
    return draw_residuals(rows_to_draw(model, X, y, kind=Regression), axes(ax))


def draw_confusion_matrix(rows: HeldOut, ax: Axes) -> Axes:
    counts, names = rows.confusion(), list(np.asarray(rows.target.task.classes))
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
    areas = {at: area for at, pair in pairs.items() if np.isfinite(area := roc_auc(*pair))}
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


def draw_residuals(rows: HeldOut, ax: Axes) -> Axes:
    errors = rows.truth - rows.predicted
    ax.plot(rows.predicted, errors, ".", color=CHOSEN, alpha=0.4, rasterized=len(errors) > 2000)
    ax.axhline(0, color=ACCENT, linestyle="--")
    ax.set(xlabel="Predicted", ylabel="Actual minus predicted")
    return ax


def rows_to_draw(
    model: Estimator, X: Table, y: ArrayLike | None, *, kind: type[Task], pos_label: Any = None
) -> HeldOut:
    check_is_fitted(model)
    if task_type(model) is not kind:
        raise ValueError(f"this plot needs a {kind.estimator_type}")
    if (X is None) != (y is None):
        raise ValueError("pass both X and y, or neither")
    rows = HeldOut.of_fit(model) if X is None else HeldOut.of_new_rows(model, X, y)
    if rows is None:
        raise ValueError(
            f"this {type(model).__name__} has no held-out predictions: pass the X and y of rows "
            "that it never saw"
        )
    return rows if pos_label is None else replace(rows, pos_label=pos_label)


def _probabilities(rows: HeldOut) -> Floats:
    if rows.probabilities is None:
        raise ValueError("this plot needs probabilities, which the model does not give")
    return rows.probabilities
