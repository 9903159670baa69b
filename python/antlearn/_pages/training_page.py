"""The HTML report of a fit: first what a decision needs, and last how the search went."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

import antlearn
from antlearn import plots
from antlearn._data.inputs import take_columns
from antlearn._data.profile import profile_of
from antlearn._estimators.discovery import brief_probabilities
from antlearn._estimators.result import MemberChoice
from antlearn._pages import methods, sections
from antlearn._pages.alternatives import Alternatives
from antlearn._pages.study import Study
from antlearn._pages.verdict import verdict
from antlearn._report import html
from antlearn._report.html import Plots
from antlearn._targets.kinds import report_sections, task_type
from antlearn._text import difference, listed, number, probability, span
from antlearn._types import Estimator, Floats
from antlearn.plots._choices import draw_curve, draw_importances

#: In a model of more columns no single one matters much, and measuring each would take long.
_MOST_IMPORTANCES = 60


def training_page(study: Study) -> str:
    model, fit, scores, others = study.model, study.fit, study.scores, study.alternatives
    facts = study.model_facts() | study.score_facts()
    # A section of its own has these.
    facts.pop("Each alone", None)
    parts = [html.heading("How well it does"), html.facts(facts)]
    if scores:
        parts += [html.table(scores.table()), *sections.subgroups(scores)]
    parts += _formula(model) if fit.has_formula else []
    if others:
        parts += [
            *_smaller_panels(study, others),
            *_families(study, others),
            *_columns(study, others),
        ]
    parts += _members(model, fit.members) if fit.members else []
    if scores:
        parts += [
            html.heading("Where it goes wrong"),
            *report_sections(scores.rows, study.threshold),
        ]
    parts += _effects(study) if fit.panel else []
    profile = profile_of(take_columns(study.X, fit.schema.positions), of_all_rows=True)
    outcomes = f"The outcome has {study.target.task.counts(study.target.y)}."
    parts += sections.cohort(fit.schema, {f"{len(study.target.y):,} rows": profile}, outcomes)
    parts += sections.methods(methods.of_a_fit(study))
    facts = (
        study.data_facts() | study.search_facts() | {"Version": f"antlearn {antlearn.__version__}"}
    )
    parts += [html.heading("The search"), html.facts(facts)]
    # A saved model has no record of its search.
    parts += [html.figures(_search(model))] if fit.search.trails else []
    # Made last, so that the warnings include those of the plots.
    lead = [html.verdict(verdict(study)), html.warning_list(study.warnings)]
    return html.page(f"{study.heading} to predict {study.outcome}", lead, parts)


def _formula(model: Estimator) -> Iterator[str]:
    yield html.heading("The card" if hasattr(model, "points_") else "The formula")
    yield html.paragraph(
        "This is the whole model, with each column in its own unit. It has no p-values, since the "
        "choice of columns makes them false."
    )
    yield html.verbatim(model.formula())


def _effects(study: Study) -> Iterator[str]:
    model, X = study.model, study.X
    chosen = np.flatnonzero(model.support_)
    best = chosen[np.argsort(-model.feature_importances_[chosen], kind="stable")]
    names = study.names[np.sort(best[:_MOST_IMPORTANCES])]

    def effect(name: str, ax: Axes) -> Axes:
        plot = plots.plot_curve if study.fit.has_formula else plots.plot_effect
        return plot(model, X, name, ax=ax)

    drawn = "The mean prediction if every row had that value, and kept its others."
    if study.fit.has_formula:
        drawn = "Each column's part in the score, over a rug of its values."
    yield html.heading("How the prediction moves with each column")
    yield html.paragraph(
        f"{drawn} This describes the model, and not what a change would cause."
        + f" Only {len(names)} of the columns are drawn." * (len(names) < len(chosen))
    )
    yield html.figures({name: partial(effect, name) for name in names})


def _families(study: Study, others: Alternatives) -> Iterator[str]:
    if len(others.families) < 2:
        return
    rows = [["Family", "Weight", f"{others.scores.leading} alone", "Change"]]
    for name, score in others.families.items():
        alone = [number(score), difference(score, others.scores.lead.score)]
        weight = f"{study.model.model_weights_[name]:.0%}"
        rows.append([name, weight, *(["dropped early", "-"] if np.isnan(score) else alone)])
    yield html.heading("What each kind of model scores")
    yield html.paragraph(
        "Each family of models by itself, on the same columns. A change that is small beside the "
        "score's interval may be noise. The linear and the additive model can be read: for one of "
        f"them alone, name it as {study.spell('model', None)}."
    )
    yield html.table(rows)


def _smaller_panels(study: Study, others: Alternatives) -> Iterator[str]:
    curve, chosen, metric = others.curve, others.chosen, others.scores.leading
    rows = [["Columns", *["Cost"] * study.has_costs, metric, "95% interval", "Change", "Which"]]
    for at, names in enumerate(curve["features"]):
        score, low, high = (curve[key][at] for key in ("score", "low", "high"))
        change = "chosen" if at == chosen else difference(score, curve["score"][chosen])
        cost = [f"{curve['cost'][at]:g}"] * study.has_costs
        which = listed(names, 12 if len(names) <= 12 else 5)
        rows.append([str(len(names)), *cost, number(score), span(low, high), change, which])
    unit, option = ("cost", "max_cost") if others.key == "cost" else ("size", "max_features")
    yield html.heading("What a smaller or cheaper panel would lose")
    yield html.paragraph(
        f"The best panel of each {unit}, from the search's quicker fits. Scores are moved by as "
        "much as a full fit moved the chosen one's. "
        "A change that is small beside the interval may be noise. "
        f"For another panel, give {study.spell(option, None)}."
    )
    yield html.table(rows, chosen)
    drawn = partial(draw_curve, study.model, curve, others.key, others.all_columns)
    yield html.figures({f"The {metric} at each {unit}, with its 95% interval.": drawn})


def _columns(study: Study, others: Alternatives) -> Iterator[str]:
    model, chosen, scores = study.model, np.flatnonzero(study.model.support_), others.scores
    importances = np.full(len(model.support_), np.nan)
    drawn: Plots = {}
    if len(chosen) <= _MOST_IMPORTANCES and not study.is_interrupted:
        importances = model.held_out_importances(study.X, study.target.y, scores.leading)
        drawn["What each column adds on held-out rows."] = partial(
            draw_importances, model, importances
        )
    # Digits that are tiny beside the score are noise.
    decimals = 3 if abs(scores.lead.score) > 0.01 else 12
    real, n_rows = _probabilities(study, others)
    rows = [["Column", "Held-out importance", "Probability of being real", "Substitutes"]]
    for at in chosen[np.lexsort((-real[chosen], -importances[chosen]))]:
        name, importance = study.names[at], np.round(importances[at], decimals)
        substitutes = ", ".join(model.substitutes_[name]) or "none"
        rows.append([name, number(importance), probability(real[at]), substitutes])
    yield html.heading("Each column")
    yield html.paragraph(
        f"Importance is the {scores.leading} that held-out rows lose when the column is shuffled. "
        "A real column tells something that the table's other columns do not, so near copies share "
        f"one probability between them. These are from a short run on {n_rows} rows: antlearn "
        "discover does it in full. A substitute could replace the column at no real loss."
    )
    yield html.table(rows)
    yield html.figures(drawn)


def _probabilities(study: Study, others: Alternatives) -> tuple[Floats, int]:
    """Return the probabilities of the chosen columns, their substitutes, and the next best."""
    model = study.model
    if study.fit.profile is None:
        # Only the user's estimator can read X.
        return np.full(len(model.support_), np.nan), 0
    is_substitute = np.isin(study.names, [n for own in model.substitutes_.values() for n in own])
    order = np.lexsort((-model.feature_importances_, ~is_substitute, ~model.support_))
    return brief_probabilities(study.X, study.target, order, others.choice.seed)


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
