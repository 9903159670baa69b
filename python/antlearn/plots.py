"""Pictures of a fitted search. Each function takes an optional `ax`, draws on it and returns it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_integer
from antlearn._data.types import Array, Estimator

__all__ = [
    "plot_convergence",
    "plot_param_trails",
    "plot_selection_frequency",
    "plot_size_curve",
    "plot_stack",
    "plot_trails",
]

_CHOSEN, _OTHER, _ACCENT = "#1f6f8b", "#b8c2c8", "#d1603d"
_LONGEST_NAME = 30
_PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


def plot_convergence(model: Estimator, *, ax: Axes | None = None) -> Axes:
    """Draw the score of each colony's best ant, iteration by iteration.

    These are the search's own scores, so they are optimistic.

    Parameters
    ----------
    model : fitted antlearn estimator
    ax : matplotlib Axes, optional
    """
    history = pd.DataFrame(_fitted(model, "history_"))
    ants = history[(history["stage"] == "search") & history["error"].isna()]
    ax = _axes(ax)
    for fold, rows in ants.groupby("fold"):
        leaders = rows[rows["fitness"] > rows["fitness"].cummax().shift(fill_value=-np.inf)]
        scores = leaders.groupby("iteration")["score"].last()
        scores = scores.reindex(range(1, model.n_iter_ + 1)).ffill()
        if fold == -1:
            ax.plot(scores, ".-", color=_CHOSEN, zorder=3, label="colony on all rows")
        else:
            ax.plot(scores, color=_OTHER, label="colonies of the folds" if fold == 0 else None)
    if np.isfinite(estimate := getattr(model, "estimated_score_", np.nan)):
        ax.axhline(estimate, color=_ACCENT, linestyle="--", label="estimate for unseen rows")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Iteration", ylabel="Score of the best ant")
    ax.legend(frameon=False)
    return ax


def plot_trails(model: Estimator, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the trail on the strongest columns or members, iteration by iteration.

    Parameters
    ----------
    model : fitted antlearn estimator
    top : int, default=20
        How many to show.
    ax : matplotlib Axes, optional
    """
    trails, names = _fitted(model, "trails_")["items"], _item_names(model)
    shown = np.argsort(-trails[-1], kind="stable")[: check_integer("top", top, 1)]
    return _heat_map(_axes(ax), trails[:, shown], [names[at] for at in shown])


def plot_param_trails(model: Estimator, name: str, *, ax: Axes | None = None) -> Axes:
    """Draw the trail on each level of one parameter, iteration by iteration.

    Parameters
    ----------
    model : fitted antlearn estimator
    name : str
        Such as "C" or "gamma". AntSVC divides a level of gamma by the subset's total variance.
    ax : matplotlib Axes, optional
    """
    trails = _fitted(model, "trails_")
    if name not in trails["params"]:
        raise ValueError(f"name={name!r} must be one of the parameters {list(trails['params'])}")
    levels = [f"{each:.4g}" if isinstance(each, float) else each for each in trails["levels"][name]]
    ax = _heat_map(_axes(ax), trails["params"][name][:, ::-1], levels[::-1])
    ax.set_ylabel(f"Level of {name}", parse_math=False)
    return ax


def plot_selection_frequency(model: Estimator, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the share of folds that chose each of the most often chosen columns.

    Parameters
    ----------
    model : AntSVC or AntFeatureSelector, fitted with ``strategy="robust"``
    top : int, default=20
        How many to show.
    ax : matplotlib Axes, optional
    """
    frequency, names = _fitted(model, "selection_frequency_"), _item_names(model)
    shown = np.lexsort((-model.feature_importances_, -frequency))[: check_integer("top", top, 1)]
    ax = _ranking(_axes(ax), [names[at] for at in shown], frequency[shown], model.support_[shown])
    ax.set(xlim=(0, 1.04), xlabel="Share of folds that chose the column")
    return ax


def plot_size_curve(model: Estimator, *, ax: Axes | None = None) -> Axes:
    """Draw the score on held-out folds against the number of columns, and its spread over folds.

    Parameters
    ----------
    model : AntSVC or AntFeatureSelector, fitted with ``strategy="robust"``
    ax : matplotlib Axes, optional
    """
    curve = _fitted(model, "size_curve_")
    sizes, score, spread = curve["n_features"], curve["score"], curve["std"]
    ax = _axes(ax)
    ax.fill_between(sizes, score - spread, score + spread, color=_CHOSEN, alpha=0.15, linewidth=0)
    ax.plot(sizes, score, ".-", color=_CHOSEN)
    chosen = int(model.support_.sum())
    ax.axvline(chosen, color=_ACCENT, linestyle="--", label=f"chosen: {chosen}")
    ax.set(xscale="log", xlabel="Columns", ylabel="Score on held-out folds")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if sizes.max(initial=0) < 1e3 else (1,)))
    ax.xaxis.set_major_formatter(_PLAIN)
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.legend(frameon=False)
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
    scores = _fitted(model, "member_scores_")
    ranked = sorted(scores, key=scores.get, reverse=True)
    room = max(check_integer("top", top, 1) - len(model.selected_), 0)
    shown = {*model.selected_, *[name for name in ranked if name not in model.selected_][:room]}
    names = [name for name in ranked if name in shown]
    values = np.array([scores[name] for name in names])
    ax = _ranking(_axes(ax), names, values, np.isin(names, model.selected_))
    ax.set_xlabel(f"Out-of-fold {'accuracy' if hasattr(model, 'classes_') else 'R²'}, alone")
    return ax


def _fitted(model: Estimator, attribute: str) -> Any:
    check_is_fitted(model)
    if not hasattr(model, attribute):
        raise ValueError(f"this plot needs {attribute}, which this {type(model).__name__} lacks")
    return getattr(model, attribute)


def _item_names(model: Estimator) -> Sequence[str]:
    if hasattr(model, "pool_"):
        return list(model.pool_)
    return getattr(model, "feature_names_in_", [f"x{at}" for at in range(model.n_features_in_)])


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _name_rows(ax: Axes, names: Sequence[object]) -> None:
    half = _LONGEST_NAME // 2
    texts = ("".join(c if c.isprintable() else " " for c in str(name)) for name in names)
    # Long names often differ only at their ends.
    short = [t if len(t) <= _LONGEST_NAME else f"{t[: half - 1]}…{t[-half:]}" for t in texts]
    ax.set_yticks(range(len(short)), short, parse_math=False, fontsize="small")
    ax.set_ylim(len(short) - 0.5, -0.5)


def _heat_map(ax: Axes, trails: Array, names: Sequence[object]) -> Axes:
    # Relative to the strongest, since ACO-Stacking's trails have no natural scale.
    shares = trails / trails.max(axis=1, keepdims=True)
    edges = np.arange(len(trails) + 1) + 0.5, np.arange(len(names) + 1) - 0.5
    mesh = ax.pcolormesh(*edges, shares.T, cmap="Blues", norm=LogNorm(0.01, 1, clip=True))
    mesh.set_edgecolor("face")
    ax.figure.colorbar(mesh, ax=ax, label="Trail, relative to the strongest", format=_PLAIN)
    _name_rows(ax, names)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlabel("Iteration")
    return ax


def _ranking(ax: Axes, names: Sequence[str], values: Array, chosen: Array) -> Axes:
    rows = np.arange(len(names))
    for mask, colour, label in [(chosen, _CHOSEN, "chosen"), (~chosen, _OTHER, "left out")]:
        if mask.any():
            ax.plot(values[mask], rows[mask], "o", color=colour, label=label, clip_on=False)
    _name_rows(ax, names)
    ax.grid(axis="y", color="#eeeeee")
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    return ax
