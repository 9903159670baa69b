"""What a model chose, and what else it could have chosen."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

from antlearn._data.checks import check_integer
from antlearn._estimators.result import item_names, result_of
from antlearn._report.style import ACCENT, CHOSEN, OTHER, PLAIN, axes, name_rows
from antlearn._targets.kinds import task_type
from antlearn._types import Array, Estimator, Floats, Table
from antlearn.plots._parts import needed


def plot_size_curve(model: Estimator, *, ax: Axes | None = None) -> Axes:
    """Draw the score on held-out folds against the number of columns, with its 95% interval.

    Parameters
    ----------
    model : a panel, or another selector that was fitted with ``strategy="robust"``
    ax : matplotlib Axes, optional
    """
    result = result_of(model)
    curve = needed(result.columns, "size_curve_", model).by_size
    return draw_curve(model, curve, "n_features", result.baseline_score, axes(ax))


def plot_cost_curve(model: Estimator, *, ax: Axes | None = None) -> Axes:
    """Draw the score on held-out folds against what the columns cost, with its 95% interval.

    Parameters
    ----------
    model : a robust selector that was fitted with `feature_costs`
    ax : matplotlib Axes, optional
    """
    result = result_of(model)
    curve = needed(needed(result.columns, "cost_curve_", model).by_cost, "cost_curve_", model)
    return draw_curve(model, curve, "cost", result.baseline_score, axes(ax))


def draw_curve(
    model: Estimator, curve: Mapping[str, Any], key: str, baseline: float, ax: Axes
) -> Axes:
    """Draw a `size_curve_` or a `cost_curve_`, against its "n_features" or its "cost"."""
    places, score, low, high = (curve[each] for each in (key, "score", "low", "high"))
    # A model that is best within one budget is so within any up to the next.
    step: Any = "post" if key == "cost" else None
    ax.fill_between(places, low, high, step=step, color=CHOSEN, alpha=0.15, linewidth=0)
    ax.plot(places, score, ".-", drawstyle="steps-post" if step else "default", color=CHOSEN)
    names = model.get_feature_names_out().tolist()
    chosen = places[curve["features"].index(names)] if step else len(names)
    ax.axvline(chosen, color=ACCENT, linestyle="--", label=f"chosen: {chosen:g}")
    if np.isfinite(baseline):
        ends = places.min(initial=chosen), places.max(initial=chosen)
        label = result_of(model).baseline_columns.replace("features", "columns")
        ax.hlines(baseline, *ends, color="#55636a", linestyle=":", label=label)
    ax.set(xlabel="Cost" if step else "Columns", ylabel="Score on held-out folds")
    if places.all():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if places.max(initial=0) < 1e3 else (1,))
        )
        ax.xaxis.set_major_formatter(PLAIN)
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    return ax


def plot_selection_frequency(model: Estimator, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the share of folds that chose each of the most often chosen columns.

    Parameters
    ----------
    model : a panel, or another selector that was fitted with ``strategy="robust"``
    top : int, default=20
        How many to show.
    ax : matplotlib Axes, optional
    """
    frequency = needed(result_of(model).columns, "selection_frequency_", model).frequency
    names = item_names(model)
    shown = np.lexsort((-model.feature_importances_, -frequency))[: check_integer("top", top, 1)]
    ax = _ranking(axes(ax), [names[at] for at in shown], frequency[shown], model.support_[shown])
    ax.set(xlim=(0, 1.04), xlabel="Share of folds that chose the column")
    return ax


def plot_importances(
    model: Estimator, X: Table, y: ArrayLike, *, top: int = 20, ax: Axes | None = None
) -> Axes:
    """Draw the `held_out_importances` of the chosen columns.

    Parameters
    ----------
    model : a panel, or another selector that was fitted with ``strategy="robust"``
    X, y : array-like or frame
        What `fit` was given.
    top : int, default=20
        How many to show.
    ax : matplotlib Axes, optional
    """
    needed(result_of(model).columns, "held_out_importances", model)
    importances = model.held_out_importances(X, y)
    return draw_importances(model, importances, axes(ax), check_integer("top", top, 1))


def draw_importances(model: Estimator, importances: Floats, ax: Axes, top: int = 20) -> Axes:
    chosen, names = np.flatnonzero(model.support_), item_names(model)
    shown = chosen[np.argsort(-importances[chosen], kind="stable")[:top]]
    ax.barh(range(len(shown)), importances[shown], height=0.6, color=CHOSEN)
    name_rows(ax, [names[at] for at in shown])
    ax.set_xlabel("Score lost when the column is shuffled")
    return ax


def plot_stack(model: Estimator, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw how well the members of a stack do alone, beside the best that were left out.

    Parameters
    ----------
    model : fitted AntStackingClassifier or AntStackingRegressor
    top : int, default=20
        How many to show. The chosen members are always shown.
    ax : matplotlib Axes, optional
    """
    members = needed(result_of(model).members, "member_scores_", model)
    scores, selected = members.scores, members.selected
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    room = max(check_integer("top", top, 1) - len(selected), 0)
    shown = {*selected, *[name for name in ranked if name not in selected][:room]}
    names = [name for name in ranked if name in shown]
    values = np.array([scores[name] for name in names])
    ax = _ranking(axes(ax), names, values, np.isin(names, selected))
    ax.set_xlabel(f"Out-of-fold {task_type(model).score_name}, alone")
    return ax


def _ranking(ax: Axes, names: Sequence[str], values: Array, chosen: Array) -> Axes:
    rows = np.arange(len(names))
    for mask, colour, label in [(chosen, CHOSEN, "chosen"), (~chosen, OTHER, "left out")]:
        if mask.any():
            ax.plot(values[mask], rows[mask], "o", color=colour, label=label, clip_on=False)
    name_rows(ax, names)
    ax.grid(axis="y", color="#eeeeee")
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    return ax
