"""How a panel's prediction moves with one of its columns."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from antlearn._estimators.result import result_of
from antlearn._panel.panel import Panel
from antlearn._report.style import CHOSEN, OTHER, axes, name_rows, shortened
from antlearn._targets.kinds import task_type
from antlearn._types import Estimator, Floats, Table

#: The most rows to average, values to try, and categories and classes to show.
_ROWS, _VALUES, _CATEGORIES, _CLASSES = 200, 30, 15, 8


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
    if (panel := result_of(model).panel) is None:
        raise ValueError(f"this plot needs a panel, and not a {type(model).__name__}")
    schema = panel.schema
    if column not in schema.names:
        raise ValueError(f"column={column!r} must be one of the chosen columns {schema.names}")
    codes, at, ax = schema.codes(X), schema.names.index(column), axes(ax)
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
        for text in ax.legend(lines, shortened(list(outputs.values())), frameon=False).get_texts():
            text.set_parse_math(False)
    return ax


def _outputs(panel: Panel, noun: str) -> tuple[dict[int, Any], str]:
    """Return the names of the outputs to draw, by position, and the label of their axis."""
    classes, positive = panel.classes, panel.decision.positive
    if classes is None:
        return {0: noun}, f"Mean {noun}"
    if positive is None:
        return dict(enumerate(classes[:_CLASSES])), f"Mean {noun}"
    return {positive: noun}, f"Mean {noun} of {shortened([classes[positive]])[0]}"
