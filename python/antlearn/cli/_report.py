"""The HTML report of a search: first what a decision needs, and last how the search went."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

import antlearn
from antlearn import plots
from antlearn._data.target import Target
from antlearn._estimators.discovery import brief_probabilities
from antlearn._estimators.result import MemberChoice
from antlearn._report import html
from antlearn._report.html import Plots
from antlearn._targets.kinds import report_sections, task_type
from antlearn._text import number, probability, quote_names
from antlearn._types import Estimator, Floats
from antlearn.cli._search import Run
from antlearn.cli._summary import Summary
from antlearn.plots._choices import draw_importances

#: In a model of more columns no single one matters much, and measuring each would take long.
_MOST_IMPORTANCES = 60


def render_report(summary: Summary) -> str:
    result, model, fit = summary.result, summary.result.model, summary.result.fit
    has_curve = fit.columns is not None and result.scores is not None
    parts = [html.heading("How well it does"), html.facts(summary.verdict())]
    if result.scores:
        parts.append(html.table(result.scores.table()))
    parts += _formula(model) if fit.has_formula else []
    if sentences := summary.extra_text.get("Changes with time"):
        parts += [html.heading("Effects that change with time"), html.paragraph(sentences)]
    if has_curve:
        parts += _families(model) if fit.panel else []
        parts += _smaller_subsets(model)
    if result.scores:
        parts.append(html.heading("Where it goes wrong"))
        parts += report_sections(result.scores.rows, result.threshold)
    parts += _members(model, fit.members) if fit.members else _columns(result) if has_curve else []
    parts += _effects(result) if fit.panel else []
    facts = summary.facts() | {"Version": f"antlearn {antlearn.__version__}"}
    parts += [html.heading("The search"), html.facts(facts), html.figures(_search(model))]
    # Made last, so that the warnings include those of the plots.
    lead = [
        html.heading("The members" if fit.members else "What to measure"),
        html.paragraph(", ".join(summary.selected)),
        *([html.paragraph(f"Cost: {cost}")] if (cost := summary.extra_text.get("Cost")) else []),
        html.warning_list(summary.warnings),
    ]
    return html.page(f"{summary.heading} to predict {result.data.target}", lead + parts)


def _formula(model: Estimator) -> Iterator[str]:
    yield html.heading("The card" if hasattr(model, "points_") else "The formula")
    yield html.paragraph(
        "This is the whole model, with each column in its own unit. It has no p-values, since the "
        "choice of columns makes them false."
    )
    yield html.verbatim(model.formula())


def _effects(result: Run) -> Iterator[str]:
    model, X = result.model, result.data.X
    chosen = np.flatnonzero(model.support_)
    best = chosen[np.argsort(-model.feature_importances_[chosen], kind="stable")]
    names = model.feature_names_in_[np.sort(best[:_MOST_IMPORTANCES])]

    def effect(name: str, ax: Axes) -> Axes:
        plot = plots.plot_curve if result.fit.has_formula else plots.plot_effect
        return plot(model, X, name, ax=ax)

    drawn = "The mean prediction if every row had that value, and kept its others."
    if result.fit.has_formula:
        drawn = "Each column's part in the score, over a rug of its values."
    yield html.heading("How the prediction moves with each column")
    yield html.paragraph(
        f"{drawn} This describes the model, and not what a change would cause."
        + f" Only {len(names)} of the columns are drawn." * (len(names) < len(chosen))
    )
    yield html.figures({name: partial(effect, name) for name in names})


def _families(model: Estimator) -> Iterator[str]:
    if len(scores := model.model_scores_) == 1:
        return
    rows = [["Family", "Weight", "Score alone", "Change"]]
    for name, score in scores.items():
        change = score - model.estimated_score_
        alone = [number(score), "+" * bool(change > 0) + number(change)]
        weight = f"{model.model_weights_[name]:.0%}"
        rows.append([name, weight, *(["dropped early", "-"] if np.isnan(score) else alone)])
    yield html.heading("What each kind of model scores")
    yield html.paragraph(
        "Each family of models by itself, on the same columns. A change that is small beside the "
        "score's interval may be noise. The linear and the additive model can be read: for one of "
        "them alone, pass --model."
    )
    yield html.table(rows)


def _smaller_subsets(model: Estimator) -> Iterator[str]:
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


def _columns(result: Run) -> Iterator[str]:
    model, chosen = result.model, np.flatnonzero(result.model.support_)
    importances = np.full(len(model.support_), np.nan)
    drawn: Plots = {}
    if len(chosen) <= _MOST_IMPORTANCES and not result.interrupted:
        importances = model.held_out_importances(result.data.X, result.data.y)
        drawn["What each column adds on held-out rows."] = partial(
            draw_importances, model, importances
        )
    # Digits that are tiny beside the score are noise.
    decimals = 3 if abs(model.estimated_score_) > 0.01 else 12
    real, n_rows = _probabilities(result)
    rows = [["Column", "Held-out importance", "Probability of being real", "Substitutes"]]
    for at in chosen[np.lexsort((-real[chosen], -importances[chosen]))]:
        name, importance = model.feature_names_in_[at], np.round(importances[at], decimals)
        substitutes = ", ".join(model.substitutes_[name]) or "none"
        rows.append([name, number(importance), probability(real[at]), substitutes])
    yield html.heading("Each column")
    yield html.paragraph(
        f"Importance is the {result.scoring} that held-out rows lose when the column is shuffled. "
        "A real column tells something that the table's other columns do not, so near copies share "
        f"one probability between them. These are from a short run on {n_rows} rows: antlearn "
        "discover does it in full. A substitute could replace the column at no real loss."
    )
    yield html.table(rows)
    yield html.figures(drawn)


def _probabilities(result: Run) -> tuple[Floats, int]:
    """Return the probabilities of the chosen columns, their substitutes, and the next best."""
    model, data = result.model, result.data
    is_substitute = data.X.columns.isin([n for own in model.substitutes_.values() for n in own])
    order = np.lexsort((-model.feature_importances_, ~is_substitute, ~model.support_))
    return brief_probabilities(data.X, Target(data.y, data.task, data.groups), order, result.seed)


def _members(model: Estimator, members: MemberChoice) -> Iterator[str]:
    weights = np.full(len(members.selected), np.nan) if members.weights is None else members.weights
    alone = f"{task_type(model).score_name.capitalize()} alone"
    rows = [
        (name, number(members.scores[name]), number(weight))
        for name, weight in zip(members.selected, weights, strict=True)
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
