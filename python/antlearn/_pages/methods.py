"""A paragraph of methods for a paper, which is true of one fit or one validation."""

from collections.abc import Iterator, Mapping

import numpy as np

import antlearn
from antlearn._pages.scores import Scores
from antlearn._pages.study import Study
from antlearn._panel.panel import Panel
from antlearn._text import counted, listed
from antlearn._types import Estimator

_FAMILIES = {
    "linear": "a linear model with a ridge penalty",
    "additive": "an additive model with one curve for each predictor",
    "points": "a card of whole points",
    "trees": "gradient-boosted trees",
    "kernel": "a kernel machine",
}


def of_a_fit(study: Study) -> str:
    model, task, y = study.model, study.target.task, study.target.y
    sentences = [
        f"We predicted {study.outcome} from {len(y):,} rows and "
        f"{counted(model.n_features_in_, 'candidate predictor')}, with antlearn "
        f"{antlearn.__version__}. The outcome had {task.counts(y)}.",
        *_search(study),
        *(_panel(model, study.fit.panel) if study.fit.panel else ()),
        *_decision(study),
        *(_estimate(study, study.scores) if study.scores else ()),
    ]
    return " ".join(sentences)


def _search(study: Study) -> Iterator[str]:
    model, fit = study.model, study.fit
    seed = f" and the seed {model.random_state}" * isinstance(model.random_state, int)
    search = f"An ant colony search, with {fit.search.n_evaluations:,} evaluations{seed}, chose"
    if members := fit.members:
        yield (
            f"{search} {len(members.selected)} of {len(members.pool)} models for a stack, which "
            f"the meta-learner {model.best_params_['final_estimator']!r} combined."
        )
    else:
        final = "" if fit.panel else f" for a model of the class {type(model.estimator_).__name__}"
        yield f"{search} {counted(len(study.selected), 'predictor')}{final}."
        bounds = []
        if model.min_features > 1:
            bounds.append(f"at least {model.min_features} predictors")
        if model.max_features is not None:
            bounds.append(f"at most {counted(model.max_features, 'predictor')}")
        if model.max_cost is not None:
            bounds.append(f"a cost of at most {model.max_cost:g}")
        if model.keep is not None:
            kept = (study.names[k] if isinstance(k, int | np.integer) else k for k in model.keep)
            bounds.append(f"the inclusion of {listed([*kept], 50)}")
        if bounds:
            yield f"We required {listed(bounds)}."
    if choice := fit.columns:
        if choice.curve.whole:
            sampled = np.unique(np.concatenate(choice.curve.training_rows))
            yield f"The search used a sample of {len(sampled):,} rows."
        if choice.curve.points:
            least = "cheapest" if choice.curve.rule.has_costs else "smallest"
            yield f"We took the {least} set that was not clearly worse than the best."
        if choice.weights is not None:
            n_unused = np.count_nonzero(choice.weights == 0)
            yield "The rows were weighted" + (f", {n_unused:,} of them by 0." if n_unused else ".")
    if study.n_file_rows:
        yield f"Our rows were drawn at random from {study.n_file_rows:,}."
    if study.n_file_features:
        yield f"A first search on fewer rows took the candidates from {study.n_file_features}."
    if study.stop_reason in ("max_time", "interrupted"):
        yield "The search was stopped early."


def _panel(model: Estimator, panel: Panel) -> Iterator[str]:
    shares = [f"{_FAMILIES[name]} ({weight:.0%})" for name, weight in panel.weights.items()]
    kind = f"a blend of {listed(shares)}" if shares[1:] else _FAMILIES[next(iter(panel.weights))]
    loss = {
        "logistic": "the log odds",
        "softmax": "the log odds of each class",
        "cox": "the log hazard",
    }.get(panel.likelihood.name, "the outcome")
    if model.best_params_.get("log_target"):
        loss = "the logarithm of the outcome"
    yield f"The final model was {kind}, of {loss}."
    if model.monotonic_cst is not None:
        yield "The direction of some predictors' effects was fixed in advance."
    if periods := panel.periods:
        if len(periods.constants) > 1:
            yield "Competing events had a hazard of their own, and risks are cumulative incidences."
        if len(periods.ends):
            yield f"Hazard ratios could differ among {len(periods.ends) + 1} periods of follow-up."
    yield (
        "No row was dropped for a missing predictor: the model handles those itself, from what "
        "its training rows showed."
    )


def _decision(study: Study) -> Iterator[str]:
    if (panel := study.fit.panel) and round(scale := panel.calibration.scale, 2) != 1:
        yield f"Its score was multiplied by {scale:.2f}, a calibration learned on held-out rows."
    if isinstance(aim := getattr(study.model, "threshold", None), Mapping) and study.scores:
        [(name, value)] = aim.items()
        yield f"The threshold, {study.threshold:.4g}, aimed at a held-out {name} of {value:g}."
    elif study.threshold is not None:
        yield f"The threshold on the probability was {study.threshold:.4g}."


def _estimate(study: Study, scores: Scores) -> Iterator[str]:
    rows, choice = scores.rows, study.fit.columns
    if not study.fit.held_out:
        how = "that a second search, on the other rows, never saw"
    elif choice and all(fold is None for fold, *_ in choice.curve.splits):
        how = "that neither the search nor the scored model had seen"
    elif rows.are_periods:
        how = f"in {counted(len(rows.folds), 'period')}, each predicted from earlier rows alone"
    elif choice and choice.curve.lower:
        how = f"in {counted(len(rows.folds), 'fold')}, taking the lower of the scores of the final "
        how += "predictors and of those that were chosen again without each fold"
    else:
        chosen = "predictors" if choice else "members"
        how = f"in {counted(len(rows.folds), 'fold')}, choosing the {chosen} again without each"
    yield f"We estimated the {scores.leading} on {len(rows.rows):,} rows {how}."
    if rows.target.groups is not None and study.fit.held_out:
        yield "Rows of one group, or copies of one row, were never on both sides of a split."
    yield from of_scores(scores)


def of_scores(scores: Scores) -> Iterator[str]:
    units = "rows" if scores.rows.target.units is None else "groups"
    shared = ", widened since the folds share their training rows" * (len(scores.rows.folds) > 1)
    yield f"The 95% interval is a score interval from a jackknife over the {units}{shared}."
    if scores.subgroups:
        yield f"We compared the subgroups of {scores.subgroups.name} by a permutation test."
