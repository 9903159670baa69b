"""How the ants' search went."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import MaxNLocator

from antlearn._data.checks import check_integer
from antlearn._estimators.result import item_names, result_of
from antlearn._report.style import ACCENT, CHOSEN, OTHER, PLAIN, axes, name_rows
from antlearn._types import Array, Estimator
from antlearn.plots._parts import needed


def plot_convergence(model: Estimator, *, ax: Axes | None = None) -> Axes:
    """Draw the score of each colony's best ant, iteration by iteration.

    These are the search's own scores, so they are optimistic.

    Parameters
    ----------
    model : fitted antlearn estimator
    ax : matplotlib Axes, optional
    """
    result = result_of(model)
    history = pd.DataFrame(needed(result.search.history, "history_", model))
    ants = history[(history["stage"] == "search") & history["error"].isna()]
    ax = axes(ax)
    for fold, rows in ants.groupby("fold"):
        leaders = rows[rows["fitness"] > rows["fitness"].cummax().shift(fill_value=-np.inf)]
        scores = leaders.groupby("iteration")["score"].last()
        scores = scores.reindex(range(1, result.search.n_iter + 1)).ffill()
        if fold == -1:
            ax.plot(scores, ".-", color=CHOSEN, zorder=3, label="colony on all rows")
        else:
            ax.plot(scores, color=OTHER, label="colonies of the folds" if fold == 0 else None)
    if np.isfinite(estimate := result.estimate.score):
        ax.axhline(estimate, color=ACCENT, linestyle="--", label="estimate for unseen rows")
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
    trails, names = (
        needed(result_of(model).search.trails, "trails_", model)["items"],
        item_names(model),
    )
    shown = np.argsort(-trails[-1], kind="stable")[: check_integer("top", top, 1)]
    return _heat_map(axes(ax), trails[:, shown], [names[at] for at in shown])


def plot_param_trails(model: Estimator, name: str, *, ax: Axes | None = None) -> Axes:
    """Draw the trail on each level of one parameter, iteration by iteration.

    Parameters
    ----------
    model : fitted antlearn estimator
    name : str
        Such as "C" or "gamma". AntSVC divides a level of gamma by the subset's total variance.
    ax : matplotlib Axes, optional
    """
    trails = needed(result_of(model).search.trails, "trails_", model)
    if name not in trails["params"]:
        raise ValueError(f"name={name!r} must be one of the parameters {list(trails['params'])}")
    levels = [f"{each:.4g}" if isinstance(each, float) else each for each in trails["levels"][name]]
    ax = _heat_map(axes(ax), trails["params"][name][:, ::-1], levels[::-1])
    ax.set_ylabel(f"Level of {name}", parse_math=False)
    return ax


def _heat_map(ax: Axes, trails: Array, names: Sequence[object]) -> Axes:
    # Draw each trail relative to the strongest, since ACO-Stacking's have no natural scale.
    shares = trails / trails.max(axis=1, keepdims=True)
    edges = np.arange(len(trails) + 1) + 0.5, np.arange(len(names) + 1) - 0.5
    mesh = ax.pcolormesh(*edges, shares.T, cmap="Blues", norm=LogNorm(0.01, 1, clip=True))
    mesh.set_edgecolor("face")
    ax.figure.colorbar(mesh, ax=ax, label="Trail, relative to the strongest", format=PLAIN)
    name_rows(ax, names)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_xlabel("Iteration")
    return ax
