"""What a report says of a survival model."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from antlearn._prediction.folds import concatenated
from antlearn._report import html
from antlearn._report.html import Plots
from antlearn._report.style import ACCENT, CHOSEN, OTHER
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.survival import competing, hazards
from antlearn._targets.survival.task import Survival
from antlearn._types import Floats, Indices

_GROUPS = {"low risk": CHOSEN, "medium risk": "#8a8f4a", "high risk": ACCENT}
#: A point of the calibration curve stands for at least this many events.
_EVENTS_A_BIN = 15


def sections(rows: HeldOut, threshold: float | None) -> Iterator[str]:
    horizons, y = _horizons_of(rows), rows.target.y
    times = np.unique(horizons[[0, len(horizons) // 2, -1]])
    table = [["Third", "Rows", "Events", *(f"Event by {time:g}" for time in times)]]
    for name, own in _thirds(rows).items():
        shares = (f"{each:.1%}" for each in _curve_of(rows, own).at(times))
        table.append([name, str(len(own)), str(y["event"][own].sum()), *shares])
    yield html.table(table)
    drawn: Plots = {
        f"{_method(rows)} curves of unseen rows, in thirds by their predicted risk.": partial(
            draw_risk_groups, rows
        ),
        "Calibration. Chances that can be taken at face value follow the diagonal.": partial(
            draw_survival_calibration, rows
        ),
    }
    yield html.figures(drawn)


def _thirds(rows: HeldOut) -> dict[str, Indices]:
    """Split the rows into thirds by risk, within each fold, since each model has its own scale."""
    thirds = [
        np.array_split(fold.rows[np.argsort(fold.outputs["predict"], kind="stable")], len(_GROUPS))
        for fold in rows.folds
    ]
    found = zip(_GROUPS, map(np.concatenate, zip(*thirds, strict=True)), strict=True)
    return {name: own for name, own in found if len(own)}


def _curve_of(rows: HeldOut, some: Indices) -> hazards.StepFunction:
    return competing.incidence(rows.target.y[some], rows.target.weights_or_ones(some))


def _method(rows: HeldOut) -> str:
    return "Aalen-Johansen" if competing.is_competing(rows.target.y) else "Kaplan-Meier"


def _horizons_of(rows: HeldOut) -> Floats:
    assert isinstance(rows.target.task, Survival)
    return rows.target.task.horizons


def draw_risk_groups(rows: HeldOut, ax: Axes) -> Axes:
    y, is_competing = rows.target.y, competing.is_competing(rows.target.y)
    for name, own in _thirds(rows).items():
        curve, label = _curve_of(rows, own), f"{name}: {len(own)} rows"
        times, shares, colour = np.r_[0, curve.times], np.r_[0, curve.values], _GROUPS[name]
        ax.step(times, shares if is_competing else 1 - shares, where="post", c=colour, label=label)
        if is_competing:
            other = competing.incidence(y[own], rows.target.weights_or_ones(own), competing.OTHER)
            ax.step(times, np.r_[0, other.values], ":", where="post", c=colour)
    shown = "Share with the event (dotted: a competing one)" if is_competing else None
    ax.set(xlabel="Time", ylabel=shown or "Share without an event", xlim=(0, None), ylim=(0, 1.02))
    ax.legend(frameon=False)
    return ax


def draw_survival_calibration(rows: HeldOut, ax: Axes) -> Axes:
    if "predict_survival" not in rows.folds[0].outputs:
        raise ValueError("this plot needs predict_survival, which the model does not have")
    pooled, horizons = concatenated(rows.folds, ["predict_survival"]), _horizons_of(rows)
    middle, y = len(horizons) // 2, rows.target.y[pooled.rows]
    said, horizon = 1 - pooled.outputs["predict_survival"][:, middle], horizons[middle]
    n_bins = np.clip((y["event"] & (y["time"] <= horizon)).sum() // _EVENTS_A_BIN, 2, 8)
    bins = np.array_split(np.argsort(said), min(n_bins, len(said)))
    weights = rows.target.weights_or_ones(pooled.rows)
    given = [np.average(said[at], weights=weights[at]) for at in bins]
    seen = [float(_curve_of(rows, pooled.rows[at]).at(horizon)) for at in bins]
    top = min(1, 1.15 * max(*given, *seen, 1e-3))
    ax.plot(given, seen, "o-", color=CHOSEN, clip_on=False)
    ax.plot([0, 1], [0, 1], color=OTHER, linestyle="--", zorder=1)
    ax.set(xlabel=f"Chance given to an event by the time {horizon:g}", xlim=(0, top))
    ax.set(ylabel=f"Share that had one, by {_method(rows)}", ylim=(0, top))
    return ax
