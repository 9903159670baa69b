"""The report: one HTML page that needs no other file, and runs no script."""

import base64
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from antlearn import plots
from antlearn._data.types import Estimator
from antlearn._evaluation.fitting import hide_warnings
from antlearn.cli._summary import Summary

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2529; background: white;
       max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
h1, td { overflow-wrap: anywhere; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.5rem .25rem 0;
         border-bottom: 1px solid #e4e8ea; }
.list { max-height: 24rem; overflow-y: auto; }
.list th { position: sticky; top: 0; background: white; }
.figures { display: grid; gap: 2rem;
           grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); }
figure { margin: 0; } img { width: 100%; } figcaption { color: #55636a; font-size: .9rem; }
</style>
"""


def render_page(summary: Summary) -> str:
    model = summary.result.model
    title = escape(f"{summary.heading} to predict {summary.result.data.target}")
    facts = "".join(
        f"<tr><th>{escape(label)}</th><td>{escape(text)}</td></tr>\n"
        for label, text in summary.facts().items()
    )
    header, *rows = _choices(model)
    choices = _row("th", header) + "".join(_row("td", row) for row in rows)
    figures = "".join(_figure(model, plot, caption) for plot, caption in _plots(model))
    return (
        f"{_HEAD}<title>{title}</title>\n<h1>{title}</h1>\n<table>\n{facts}</table>\n"
        f'<h2>What was chosen</h2>\n<div class="list"><table>\n{choices}</table></div>\n'
        f'<h2>The search</h2>\n<div class="figures">\n{figures}</div>\n</html>\n'
    )


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>\n"


def _choices(model: Estimator) -> Iterator[list[str]]:
    if hasattr(model, "selected_"):
        weights = getattr(model.final_estimator_, "weights_", None)
        yield ["Member", "Accuracy alone", *([] if weights is None else ["Weight"])]
        for at, name in enumerate(model.selected_):
            weight = [] if weights is None else [f"{weights[at]:.2f}"]
            yield [name, f"{model.member_scores_[name]:.3f}", *weight]
        return
    shown = {"Importance": model.feature_importances_}
    if _is_cross_fitted(model):
        shown["Folds that chose it"] = model.selection_frequency_
    yield ["Column", *shown]
    for at in np.argsort(-model.feature_importances_, kind="stable"):
        if model.support_[at]:
            yield [model.feature_names_in_[at], *(f"{each[at]:.1%}" for each in shown.values())]


def _is_cross_fitted(model: Estimator) -> bool:
    return bool(np.isfinite(getattr(model, "estimated_score_", np.nan)))


def _plots(model: Estimator) -> Iterator[tuple[Callable[..., Any], str]]:
    if _is_cross_fitted(model):
        yield plots.plot_size_curve, "Score against size. For a smaller model, pass --max-features."
        yield plots.plot_selection_frequency, "A column that few folds chose may be there by luck."
    if hasattr(model, "selected_"):
        yield plots.plot_stack, "A weak member can earn its place by erring on other rows."
    yield plots.plot_convergence, "The ants' own scores, which are optimistic."
    yield plots.plot_trails, "The pheromone trails: what the ants came to prefer."
    if hasattr(model, "support_"):
        yield partial(plots.plot_param_trails, name="C"), "The trails on C."
        caption = "The trails on gamma, which is a level over the columns' total variance."
        yield partial(plots.plot_param_trails, name="gamma"), caption


def _figure(model: Estimator, plot: Callable[..., Any], caption: str) -> str:
    figure, picture = Figure(figsize=(6.4, 4.4), layout="constrained"), io.BytesIO()
    # Keep labels as text in the SVG, so that the browser draws them: it has fonts for any language.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), hide_warnings(True):
        plot(model, ax=figure.add_subplot())
        figure.savefig(picture, format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
    text = escape(caption)
    return f'<figure><img src="{source}" alt="{text}"><figcaption>{text}</figcaption></figure>\n'
