"""How a panel's prediction moves with one of its columns."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from antlearn._estimators.result import result_of
from antlearn._panel.panel import Panel
from antlearn._panel.readable import Curve, Readable
from antlearn._report.style import CHOSEN, OTHER, axes, name_rows, shortened
from antlearn._targets.kinds import task_type
from antlearn._types import Estimator, Floats, Table

#: The most rows to average, values to try, and categories and classes to show.
_ROWS, _VALUES, _CATEGORIES, _CLASSES = 200, 30, 15, 8
#: The most values in a rug.
_RUG = 400


def plot_effect(model: Estimator, X: Table, column: str, *, ax: Axes | None = None) -> Axes:
    """Draw the mean prediction if every row had each value of one column: its partial dependence.

    Parameters
    ----------
    model : fitted AntPanelClassifier, AntPanelRegressor or AntPanelSurvival
    X : array-like or frame
        The rows to average over, which also give the values.
    column : str
        One of ``model.get_feature_names_out()``.
    ax : matplotlib Axes, optional
    """
    panel, at = _panel_and_column(model, column)
    schema = panel.schema
    codes, ax = schema.codes(X), axes(ax)
    known = codes[:, at][~np.isnan(codes[:, at])]
    has_missing, rows = len(known) < len(codes), np.random.default_rng(0).permutation(codes)[:_ROWS]
    outputs, label = _outputs(panel, task_type(model).output_name)

    def means(values: Any) -> Floats:
        tried = np.tile(rows, (len(values), 1))
        tried[:, at] = np.repeat(values, len(rows))
        said = panel.expected(tried)[:, list(outputs)]
        return np.asarray(said.reshape(len(values), len(rows), -1).mean(axis=1))

    style: dict[str, Any] = {"color": CHOSEN} if len(outputs) == 1 else {}
    if at in schema.categories or not len(known):
        seen, counts = np.unique(known.astype(int), return_counts=True)
        shown = np.sort(seen[np.argsort(-counts, kind="stable")[:_CATEGORIES]])
        found = means([*shown, *[np.nan] * has_missing])
        lines = ax.plot(found, range(len(found)), "o", **style)
        name_rows(ax, [*(schema.categories[at][c] for c in shown), *["missing"] * has_missing])
        ax.set_xlabel(label, parse_math=False)
        ax.set_ylabel(shortened([column])[0], parse_math=False)
        ax.grid(axis="y", color="#eeeeee")
    else:
        values = np.unique(np.quantile(known, np.linspace(0.01, 0.99, _VALUES), method="nearest"))
        is_date = schema.kinds.get(at) == "date"
        places = (values * 86_400).astype("datetime64[s]") if is_date else values
        lines = ax.plot(places, means(values), ".-", **style)
        if has_missing and len(outputs) == 1:
            ax.axhline(means([np.nan])[0, 0], color=OTHER, linestyle="--", label="if missing")
            ax.legend(frameon=False)
        ax.set_xlabel(shortened([column])[0], parse_math=False)
        ax.set_ylabel(label, parse_math=False)
    if len(outputs) > 1:
        _name_lines(ax, lines, list(outputs.values()))
    return ax


def _outputs(panel: Panel, noun: str) -> tuple[dict[int, Any], str]:
    """Return the names of the outputs to draw, by position, and the label of their axis."""
    classes, positive = panel.classes, panel.decision.positive
    if classes is None:
        return {0: noun}, f"Mean {noun}"
    if positive is None:
        return dict(enumerate(classes[:_CLASSES])), f"Mean {noun}"
    return {positive: noun}, f"Mean {noun} of {shortened([classes[positive]])[0]}"


def plot_curve(model: Estimator, X: Table, column: str, *, ax: Axes | None = None) -> Axes:
    """Draw one column's part in a linear, additive or points panel, over a rug of its values.

    Parameters
    ----------
    model : fitted AntPanelClassifier, AntPanelRegressor or AntPanelSurvival
    X : array-like or frame
        The rows that give the rug, and the range that is drawn.
    column : str
        One of ``model.get_feature_names_out()``.
    ax : matplotlib Axes, optional
    """
    panel, at = _panel_and_column(model, column)
    readable, values, ax = Readable.of(panel), panel.schema.codes(X)[:, at], axes(ax)
    curve, known = readable.curves[at], values[~np.isnan(values)]
    label, has_missing = _part_name(panel, readable), len(known) < len(values)
    style: dict[str, Any] = {"color": CHOSEN} if len(curve.missing) == 1 else {}
    if curve.categories is not None:
        counts = np.bincount(known.astype(int), minlength=len(curve.categories))
        shown = np.sort(np.argsort(-counts, kind="stable")[:_CATEGORIES])
        parts = np.vstack([curve.values[shown], *[curve.missing] * has_missing])[:, :_CLASSES]
        lines = ax.plot(parts, range(len(parts)), "o", **style)
        names = [f"{shortened([curve.categories[c]])[0][:22]} ({counts[c]})" for c in shown]
        name_rows(ax, [*names, *[f"missing ({len(values) - len(known)})"] * has_missing])
        ax.grid(axis="y", color="#eeeeee")
        titles = label, shortened([column])[0]
    else:
        low, high = _drawn_range(known)
        cuts = curve.cuts[(low < curve.cuts) & (curve.cuts <= high)]
        places = np.sort(np.r_[low, np.nextafter(cuts, -np.inf), cuts, high])
        lines = ax.plot(_on_the_axis(places, curve), curve.at(places)[:, :_CLASSES], **style)
        rug = np.random.default_rng(0).permutation(known[(low <= known) & (known <= high)])[:_RUG]
        where: dict[str, Any] = {
            "transform": ax.get_xaxis_transform(),
            "color": "#45535a",
            "alpha": 0.3,
        }
        ax.plot(_on_the_axis(rug, curve), np.full(len(rug), 0.025), "|", markersize=9, **where)
        if has_missing and style:
            ax.axhline(curve.missing[0], color=OTHER, linestyle="--", label="if missing")
            ax.legend(frameon=False)
        ax.margins(y=0.12)
        titles = shortened([column])[0], label
    ax.set_xlabel(titles[0], parse_math=False)
    ax.set_ylabel(titles[1], parse_math=False)
    if not style:
        _name_lines(ax, lines, np.asarray(panel.classes)[:_CLASSES].tolist())
    return ax


def _drawn_range(known: Floats) -> tuple[float, float]:
    """Return the range of some values, without a few so far out that they would hide the others."""
    if not len(known):
        return 0.0, 0.0
    low, high = np.quantile(known, [0.02, 0.98])
    room = (high - low) or np.inf
    return max(known.min(), low - room), min(known.max(), high + room)


def _on_the_axis(values: Floats, curve: Curve) -> Any:
    return (values * 86_400).astype("datetime64[s]") if curve.is_date else values


def _part_name(panel: Panel, readable: Readable) -> str:
    if readable.is_card:
        return "Points"
    if panel.classes is None or len(panel.classes) > 2:
        return "Part in the score"
    return f"Part in the log odds of {shortened([panel.classes[int(readable.sign > 0)]])[0]}"


def _panel_and_column(model: Estimator, column: str) -> tuple[Panel, int]:
    if (panel := result_of(model).panel) is None:
        raise ValueError(f"this plot needs a panel, and not a {type(model).__name__}")
    if column not in (names := panel.schema.names):
        raise ValueError(f"column={column!r} must be one of the chosen columns {names}")
    return panel, names.index(column)


def _name_lines(ax: Axes, lines: Any, names: list[Any]) -> None:
    for text in ax.legend(lines, shortened(names), frameon=False).get_texts():
        text.set_parse_math(False)
