"""The report: first what someone needs who must decide, and last how the search went."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from antlearn import plots
from antlearn._data.types import Estimator
from antlearn._evaluation import formulas
from antlearn._search.held_out import HeldOut
from antlearn._tasks import Classification, Regression, Survival, task_type
from antlearn.cli import _page as html
from antlearn.cli._columns import quote_names
from antlearn.cli._scores import number
from antlearn.cli._search import Result
from antlearn.cli._summary import Summary
from antlearn.plots._choices import draw_importances
from antlearn.plots._errors import (
    draw_calibration,
    draw_confusion_matrix,
    draw_residuals,
    draw_roc,
)
from antlearn.plots._survival import (
    curve_of,
    draw_risk_groups,
    draw_survival_calibration,
    horizons_of,
    risk_groups,
)

#: In a model of more columns no single one matters much, and measuring each would take long.
_MOST_IMPORTANCES = 60
_THRESHOLDS = [0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95]

Plots = dict[str, Callable[[Axes], object]]


def render_report(summary: Summary) -> str:
    result, model = summary.result, summary.result.model
    is_stack = hasattr(model, "selected_")
    has_curve = not is_stack and result.is_robust and result.scores is not None
    parts = [html.heading("How well it does"), html.facts(summary.verdict())]
    if result.scores:
        parts.append(html.table(result.scores.table()))
    if has_curve:
        parts += _families(model) if hasattr(model, "model_scores_") else []
        parts += _smaller_panels(model)
    if result.scores:
        parts += _errors(result.scores.rows)
    parts += _members(model) if is_stack else _columns(result) if has_curve else []
    parts += [html.heading("The search"), html.facts(summary.facts()), html.figures(_search(model))]
    # Made last, so that the warnings include those of the plots.
    lead = [
        html.heading("The members" if is_stack else "What to measure"),
        html.paragraph(", ".join(summary.selected)),
        *([html.paragraph(f"Cost: {cost}")] if (cost := summary.extra_text.get("Cost")) else []),
        html.warning_list(summary.warnings),
    ]
    return html.page(f"{summary.heading} to predict {result.data.target}", lead + parts)


def _families(model: Estimator) -> Iterator[str]:
    if len(scores := model.model_scores_) == 1:
        return
    rows = [["Family", "Weight", "Score alone", "Change"]]
    for name, score in scores.items():
        change = score - model.estimated_score_
        alone = [number(score), "+" * bool(change > 0) + number(change)]
        weight = f"{model.model_weights_[name]:.0%}"
        rows.append([name, weight, *(["dropped early", "-"] if np.isnan(score) else alone)])
    yield html.heading("What a plain formula would lose")
    yield html.paragraph(
        "Each family of models by itself, on the same columns. A change that is small beside the "
        "score's interval may be noise. The linear family is a formula: for that alone, pass "
        "--model linear."
    )
    yield html.table(rows)


def _smaller_panels(model: Estimator) -> Iterator[str]:
    curve, has_costs = model.size_curve_, model.feature_costs is not None
    chosen = curve["n_features"].tolist().index(model.support_.sum())
    rows = [["Columns", *["Cost"] * has_costs, "Score", "95% interval", "Change", "Which"]]
    for at, names in enumerate(curve["features"]):
        score, low, high = (curve[key][at] for key in ("score", "low", "high"))
        change = score - curve["score"][chosen]
        rows.append([
            str(len(names)),
            *[f"{curve['cost'][at]:g}"] * has_costs,
            number(score),
            f"{number(low)} to {number(high)}",
            "chosen" if at == chosen else "+" * bool(change > 0) + number(change),
            ", ".join(names) if len(names) <= 10 else quote_names(names, 4).replace("'", ""),
        ])  # fmt: skip
    yield html.heading("What a smaller or cheaper panel would lose")
    yield html.paragraph(
        "The best panel of each size. A change that is small beside the interval may be noise. "
        "For another panel, pass --max-features or --max-cost."
    )
    yield html.table(rows, chosen)
    caption = "The score of each size, with its 95% interval."
    yield html.figures({caption: lambda ax: plots.plot_size_curve(model, ax=ax)})


def _errors(rows: HeldOut) -> Iterator[str]:
    yield html.heading("Where it goes wrong")
    sections = {
        Classification.name: _confusions,
        Regression.name: _residuals,
        Survival.name: _risks,
    }
    yield from sections[rows.target.task.name](rows)


def _residuals(rows: HeldOut) -> Iterator[str]:
    half, most = map(number, np.quantile(np.abs(rows.truth - rows.predicted), [0.5, 0.9]))
    yield html.paragraph(f"Half of the errors are within {half}, and nine in ten within {most}.")
    caption = "The residuals of held-out rows. A slope or a funnel shows where not to trust it."
    yield html.figures({caption: partial(draw_residuals, rows)})


def _risks(rows: HeldOut) -> Iterator[str]:
    horizons, y = horizons_of(rows), rows.target.y
    times = np.unique(horizons[[0, len(horizons) // 2, -1]])
    table = [["Third", "Rows", "Events", *(f"Event by {time:g}" for time in times)]]
    for name, own in risk_groups(rows).items():
        shares = (f"{1 - each:.1%}" for each in curve_of(rows, own).at(times))
        table.append([name, str(len(own)), str(y["event"][own].sum()), *shares])
    yield html.table(table)
    drawn: Plots = {
        "Kaplan-Meier curves of unseen rows, in thirds by their predicted risk.": partial(
            draw_risk_groups, rows
        ),
        "Calibration. Chances that can be taken at face value follow the diagonal.": partial(
            draw_survival_calibration, rows
        ),
    }
    yield html.figures(drawn)


def _confusions(rows: HeldOut) -> Iterator[str]:
    classes, counts = np.asarray(rows.target.task.classes), rows.confusion()
    columns = classes, counts.sum(axis=1), formulas.recall(counts), formulas.precision(counts)
    by_class = [
        (c, f"{n:.0f}", f"{r:.1%}", f"{p:.1%}") for c, n, r, p in zip(*columns, strict=True)
    ]
    yield html.table([("Class", "Rows", "Sensitivity", "Precision"), *by_class])
    drawn: Plots = {"The confusion matrix of held-out rows.": partial(draw_confusion_matrix, rows)}
    if rows.probabilities is not None:
        drawn["The ROC curve. Guessing follows the diagonal."] = partial(draw_roc, rows)
        caption = "Calibration. Probabilities that can be taken at face value follow the diagonal."
        drawn[caption] = partial(draw_calibration, rows)
    yield html.figures(drawn)
    if rows.probabilities is not None:
        rarest = classes[counts.sum(axis=1).argmin()]
        yield from _thresholds(
            rows if rows.positive is not None else replace(rows, pos_label=rarest)
        )


def _thresholds(rows: HeldOut) -> Iterator[str]:
    found = [rows.at_threshold(threshold) for threshold in _THRESHOLDS]
    table = [
        [f"{threshold:g}", *("-" if np.isnan(share) else f"{share:.1%}" for share in each.values())]
        for threshold, each in zip(_THRESHOLDS, found, strict=True)
    ]
    yield html.heading("Choosing a threshold")
    yield html.paragraph(
        f"A row is flagged as {rows.pos_label!r} when its probability reaches the threshold. "
        "Pass yours to antlearn predict as --threshold, with this class as --positive."
    )
    yield html.table([["Threshold", *map(str.capitalize, found[0])], *table])


def _columns(result: Result) -> Iterator[str]:
    model, chosen = result.model, np.flatnonzero(result.model.support_)
    importances = np.full(len(model.support_), np.nan)
    drawn: Plots = {}
    if len(chosen) <= _MOST_IMPORTANCES and not result.interrupted:
        importances = model.held_out_importances(result.data.X, result.data.y)
        drawn["What each column adds on held-out rows."] = partial(
            draw_importances, model, importances
        )
    caption = "A column that few folds chose may be there by luck, or may have substitutes."
    drawn[caption] = lambda ax: plots.plot_selection_frequency(model, ax=ax)
    # Digits that are tiny beside the score are noise.
    decimals = 3 if abs(model.estimated_score_) > 0.01 else 12
    rows = [["Column", "Held-out importance", "Stability", "Substitutes"]]
    for at in chosen[np.lexsort((-model.selection_frequency_[chosen], -importances[chosen]))]:
        name, share = model.feature_names_in_[at], model.selection_frequency_[at]
        substitutes = ", ".join(model.substitutes_[name]) or "none"
        rows.append(
            [name, number(np.round(importances[at], decimals)), f"{share:.0%}", substitutes]
        )
    yield html.heading("Each column")
    yield html.paragraph(
        f"Importance is the {result.scoring} that held-out rows lose when the column is shuffled. "
        "Stability is the share of folds that chose it. A substitute could replace it at no real "
        "loss."
    )
    yield html.table(rows)
    yield html.figures(drawn)


def _members(model: Estimator) -> Iterator[str]:
    weights = getattr(model.final_estimator_, "weights_", [np.nan] * len(model.selected_))
    alone = f"{task_type(model).score_name.capitalize()} alone"
    rows = [
        (name, number(model.member_scores_[name]), number(weight))
        for name, weight in zip(model.selected_, weights, strict=True)
    ]
    yield html.heading("Each member")
    yield html.table([("Member", alone, "Weight"), *rows])
    caption = "A weak member can earn its place by erring on other rows."
    yield html.figures({caption: lambda ax: plots.plot_stack(model, ax=ax)})


def _search(model: Estimator) -> Plots:
    def levels(name: str, ax: Axes) -> Axes:
        return plots.plot_param_trails(model, name, ax=ax)

    drawn: Plots = {
        "The ants' own scores, which are optimistic.": lambda ax: plots.plot_convergence(
            model, ax=ax
        ),
        "The pheromone trails: what the ants came to prefer.": lambda ax: plots.plot_trails(
            model, ax=ax
        ),
    }
    if "C" in model.trails_["params"]:
        drawn["The trails on C."] = partial(levels, "C")
        caption = "The trails on gamma, which is a level over the columns' total variance."
        drawn[caption] = partial(levels, "gamma")
    return drawn
