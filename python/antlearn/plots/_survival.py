"""What became of the rows that a survival model never saw."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from antlearn._scoring.held_out import HeldOut, concatenated
from antlearn._targets.survival import hazards
from antlearn._targets.survival.task import Survival
from antlearn._types import Estimator, Floats, Indices, Table
from antlearn.plots._errors import rows_to_draw
from antlearn.plots._style import ACCENT, CHOSEN, OTHER, axes

_GROUPS = {"low risk": CHOSEN, "medium risk": "#8a8f4a", "high risk": ACCENT}
#: A point of the calibration curve stands for at least this many events.
_EVENTS_A_BIN = 15


def plot_risk_groups(
    model: Estimator, X: Table = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the Kaplan-Meier curve of each third of the rows, by their predicted risk.

    Parameters
    ----------
    model : fitted AntPanelSurvival, or a selector around a survival model
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    ax : matplotlib Axes, optional
    """
    return draw_risk_groups(rows_to_draw(model, X, y, kind=Survival), axes(ax))


def plot_survival_calibration(
    model: Estimator, X: Table = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the share of rows with an event by a middle time, against the chance that was given.

    Parameters
    ----------
    model : fitted AntPanelSurvival
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    ax : matplotlib Axes, optional
    """
    return draw_survival_calibration(rows_to_draw(model, X, y, kind=Survival), axes(ax))


def risk_groups(rows: HeldOut) -> dict[str, Indices]:
    """Each fold is cut into thirds by itself, since its model has a scale of its own."""
    thirds = [
        np.array_split(fold.rows[np.argsort(fold.outputs["predict"], kind="stable")], len(_GROUPS))
        for fold in rows.folds
    ]
    found = zip(_GROUPS, map(np.concatenate, zip(*thirds, strict=True)), strict=True)
    return {name: own for name, own in found if len(own)}


def curve_of(rows: HeldOut, some: Indices) -> hazards.Steps:
    return hazards.kaplan_meier(rows.target.y[some], rows.target.weights_or_ones(some))


def horizons_of(rows: HeldOut) -> Floats:
    assert isinstance(rows.target.task, Survival)
    return rows.target.task.horizons


def draw_risk_groups(rows: HeldOut, ax: Axes) -> Axes:
    for name, own in risk_groups(rows).items():
        curve, label = curve_of(rows, own), f"{name}: {len(own)} rows"
        ax.step([0, *curve.times], [1, *curve.values], where="post", c=_GROUPS[name], label=label)
    ax.set(xlabel="Time", ylabel="Share without an event", xlim=(0, None), ylim=(0, 1.02))
    ax.legend(frameon=False)
    return ax


def draw_survival_calibration(rows: HeldOut, ax: Axes) -> Axes:
    if "predict_survival" not in rows.folds[0].outputs:
        raise ValueError("this plot needs predict_survival, which the model does not have")
    pooled, horizons = concatenated(rows.folds, ["predict_survival"]), horizons_of(rows)
    middle, y = len(horizons) // 2, rows.target.y[pooled.rows]
    said, horizon = 1 - pooled.outputs["predict_survival"][:, middle], horizons[middle]
    n_bins = np.clip((y["event"] & (y["time"] <= horizon)).sum() // _EVENTS_A_BIN, 2, 8)
    bins = np.array_split(np.argsort(said), min(n_bins, len(said)))
    weights = rows.target.weights_or_ones(pooled.rows)
    given = [np.average(said[at], weights=weights[at]) for at in bins]
    seen = [1 - float(curve_of(rows, pooled.rows[at]).at(horizon)) for at in bins]
    top = min(1, 1.15 * max(*given, *seen, 1e-3))
    ax.plot(given, seen, "o-", color=CHOSEN, clip_on=False)
    ax.plot([0, 1], [0, 1], color=OTHER, linestyle="--", zorder=1)
    ax.set(xlabel=f"Chance given to an event by the time {horizon:g}", xlim=(0, top))
    ax.set(ylabel="Share that had one, by Kaplan-Meier", ylim=(0, top))
    return ax
