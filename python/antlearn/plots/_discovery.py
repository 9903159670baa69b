"""Which columns are real."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_integer
from antlearn._discovery.findings import COVERAGE
from antlearn._estimators.discovery import AntDiscovery
from antlearn._estimators.result import column_names
from antlearn._report.style import ACCENT, CHOSEN, OTHER, axes, name_rows, shortened
from antlearn._selection.items import ColumnLookup
from antlearn._types import Indices

#: The trails of at most so many columns are drawn, and so many are named.
_MOST_TRAILS, _MOST_NAMED = 60, 10


def plot_inclusion(model: AntDiscovery, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the probability that each of the likeliest columns is real, and the credible sets.

    Parameters
    ----------
    model : fitted AntDiscovery
    top : int, default=20
        The most columns, or sets of them.
    ax : matplotlib Axes, optional
    """
    probabilities, tested = _checked(model).inclusion_probabilities_, _tested(model)
    sets = [_lookup(model).positions("credible_sets_", each) for each in model.credible_sets_]
    in_sets = {column for members in sets for column in members}
    sets += [[column] for column in tested.tolist() if column not in in_sets]
    sets.sort(key=lambda members: -max(probabilities[members[0]], COVERAGE * (len(members) > 1)))
    sets = sets[: check_integer("top", top, 1)]
    columns, ax = [column for members in sets for column in members], axes(ax)
    colours = np.where(model.support_[columns], CHOSEN, OTHER)
    ax.barh(range(len(columns)), probabilities[columns], color=colours)
    for members in sets:
        if len(members) > 1:
            first, last = columns.index(members[0]), columns.index(members[-1])
            ax.plot([1.01, 1.03, 1.03, 1.01], [first, first, last, last], color=ACCENT)
    name_rows(ax, column_names(model)[columns].tolist() or [""])
    ax.set(xlim=(0, 1.05), xlabel="Probability of being real (dark if discovered)")
    return ax


def plot_inclusion_trails(model: AntDiscovery, *, ax: Axes | None = None) -> Axes:
    """Draw the trails of the ants' last walk, as they settle on the columns' probabilities.

    Parameters
    ----------
    model : fitted AntDiscovery
    ax : matplotlib Axes, optional
    """
    columns: Any = _checked(model).trails_["columns"]
    trails = model.trails_["probabilities"]
    names, ax = shortened(column_names(model)[columns].tolist()), axes(ax)
    # A trail that lies flat at 0 or 1 needs no name.
    order = np.argsort(-(trails * (1 - trails)).mean(axis=0), kind="stable")
    iterations = np.arange(1, len(trails) + 1)
    for at in np.argsort(-trails[-1], kind="stable")[:_MOST_TRAILS]:
        ax.plot(iterations, trails[:, at], color=OTHER, linewidth=0.8)
    named = [ax.plot(iterations, trails[:, at])[0] for at in order[:_MOST_NAMED]]
    if named:
        labels = [names[at] for at in order[:_MOST_NAMED]]
        place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        for text in ax.legend(named, labels, frameon=False, fontsize="small", **place).get_texts():
            text.set_parse_math(False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Iteration", ylabel="Trail", ylim=(-0.02, 1.02))
    return ax


def _checked(model: AntDiscovery) -> AntDiscovery:
    if not isinstance(model, AntDiscovery):
        raise ValueError(f"this plot needs an AntDiscovery, and not a {type(model).__name__}")
    check_is_fitted(model)
    return model


def _lookup(model: AntDiscovery) -> ColumnLookup:
    return ColumnLookup(model.n_features_in_, getattr(model, "feature_names_in_", None))


def _tested(model: AntDiscovery) -> Indices:
    kept = [] if model.keep is None else _lookup(model).positions("keep", model.keep)
    return np.setdiff1d(np.arange(model.n_features_in_), kept)
