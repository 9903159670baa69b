"""Brings a model that was saved in format version 1 up to version 2.

Version 1 kept one prediction for each row, and a size curve whose points had only the loss of all
folds together. The folds' own losses follow from the predictions that the points kept.
"""

from typing import Any

import numpy as np

from antlearn._data.splits import follows_time
from antlearn._data.target import Target
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.held_out import HeldOut
from antlearn._search.candidate import Evaluation
from antlearn._selection.items import ColumnLookup, column_costs
from antlearn._selection.loss import Loss
from antlearn._selection.size_curve import FoldPoint, Point, SizeCurve, SizeRule
from antlearn._targets.kinds import task_of
from antlearn._types import Estimator, Floats, Indices


def from_version_1(model: Estimator) -> None:
    state: dict[str, Any] = model.__dict__
    points, training_rows = state.pop("_points_", None), state.pop("_training_rows_", None)
    state.pop("_calibrator_", None)
    if (record := state.get("_held_out_")) is None:
        return
    target = Target(record["y"], task_of(model), record["groups"], record["weights"])
    rows, classes = record["rows"], target.task.classes
    outputs = {
        "predict": model.oof_predictions_[rows].astype(
            np.result_type(getattr(model, "classes_", float))
        )
    }
    if model.oof_probabilities_ is not None:
        outputs["predict_proba"] = model.oof_probabilities_[rows]
    whole = FoldPredictions(rows, classes, outputs)
    folds, are_periods = [whole], False
    if points:
        chosen = next(each for each in points if len(each["columns"]) == model.support_.sum())
        tests = [fold["rows"] for fold in chosen["folds"]]
        folds = [whole.take(np.searchsorted(rows, test)) for test in tests]
        are_periods = follows_time(list(zip(training_rows, tests, strict=True)))
    held_out = HeldOut(target, folds, [model.estimated_score_] * len(folds), are_periods)
    state["_held_out_"] = held_out.as_plain()
    if points:
        metric = HeldOut.stored_in(model).metric(model.scoring)
        loss = Loss(metric, len(rows), metric.class_factors, are_periods)
        costs = column_costs(
            model.feature_costs, ColumnLookup(model.n_features_in_, state.get("feature_names_in_"))
        )
        curve = SizeCurve(
            [_point(each, loss, costs) for each in points],
            SizeRule(len(rows), model.max_features, model.max_cost),
            model.baseline_score_,
            training_rows,
            are_periods,
        )
        state["_curve_"], state["_digest_"] = curve.as_plain(), None
        state["_fold_columns_"] = list(enumerate(chosen["fold_columns"]))


def _point(old: dict[str, Any], loss: Loss, costs: Floats) -> Point:
    folds, metric = [FoldPredictions(**each) for each in old["folds"]], loss.metric
    scores = [metric.mean([metric.score(fold)], [fold]) for fold in folds]
    terms = np.array(
        [loss.terms(Evaluation(s, predictions=[f])) for s, f in zip(scores, folds, strict=True)]
    )

    def fold_point(at: int, columns: Indices) -> FoldPoint:
        return FoldPoint(
            columns=columns,
            cost=float(costs[columns].sum()),
            loss=loss.without(terms, at),
            score=scores[at],
            predictions=old["folds"][at],
            doublings=0.0,
        )

    return Point(
        columns=old["columns"],
        cost=old["cost"],
        loss=loss.without(terms, None),
        params=old["params"],
        search_score=old["search_score"],
        folds=[fold_point(*pair) for pair in enumerate(old["fold_columns"])],
        estimate=[old[key] for key in ("score", "low", "high", "std")],
    )


#: For each module that an earlier release named in its files, where its classes are now.
_MOVED = {
    "antlearn._evaluation.boosters": "antlearn._wrapped.boosters",
    "antlearn._models.likelihoods": "antlearn._prediction.likelihood",
    "antlearn._models.parts": "antlearn._prediction.steps",
    "antlearn._models.blend": "antlearn._panel.blend",
    "antlearn._models.terms": "antlearn._panel.terms",
    "antlearn._sklearn_releases": "antlearn._io.sklearn_releases",
    "antlearn._skops_files": "antlearn._io.skops_files",
    "antlearn._selection.chooser": "antlearn._stacking.chooser",
    "antlearn._selection.selector": "antlearn._estimators.feature_selector",
    "antlearn._selection.svc": "antlearn._estimators.svms",
    "antlearn._selection.svr": "antlearn._estimators.svr",
    "antlearn._stacking.estimators": "antlearn._estimators.stacks",
}


def renamed(node: dict[str, Any]) -> dict[str, Any]:
    """Return a node of a skops file with the present path of the class that it names."""
    if (module := node.get("__module__")) in _MOVED:
        return node | {"__module__": _MOVED[module]}
    return node
