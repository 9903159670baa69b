"""Brings a saved model of an earlier format up to today's, as it is read.

No other code allows for old files. To move a class, add its old path to `RENAMED`. To add a field,
raise the format's version and fill the field in here.
"""

import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_regressor

from antlearn._data.encoder import TableEncoder
from antlearn._data.schema import ColumnKind, Schema
from antlearn._data.splits import follows_time
from antlearn._data.target import Target
from antlearn._estimators.feature_selector import AntFeatureSelector
from antlearn._estimators.result import ColumnChoice, FitResult, MemberChoice, column_names
from antlearn._estimators.stacks import AntStackingClassifier, AntStackingRegressor
from antlearn._estimators.svms import AntSVC, AntSVR
from antlearn._io import former_records as former
from antlearn._io.archive import file_settings
from antlearn._io.sklearn_releases import AsDecisions, default_options
from antlearn._io.skops_files import Simplified, rewritten
from antlearn._panel.panel import Panel, Ranges
from antlearn._prediction.calibration import Adjustments, Calibration, DecisionRule
from antlearn._prediction.folds import FoldPredictions
from antlearn._prediction.ranges import HeldOutErrors
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._search.candidate import Evaluation
from antlearn._search.search import SearchRecord
from antlearn._selection.items import ColumnLookup, column_costs
from antlearn._selection.loss import Loss
from antlearn._selection.size_curve import SizeCurve, SizeRule
from antlearn._stacking.blends import Blend, BlendClassifier
from antlearn._stacking.family_members import FamilyMember
from antlearn._stacking.reshaping import ColumnChooser
from antlearn._targets.classification.likelihood import Binomial, Multinomial
from antlearn._targets.kinds import task_of
from antlearn._targets.regression.likelihood import Squared
from antlearn._types import Estimator, Floats, Indices
from antlearn._wrapped.boosters import Adapter

#: The class that takes the place of each one that an earlier release named by another path.
RENAMED: dict[str, type] = {
    "antlearn._evaluation.boosters.Adapter": Adapter,
    "antlearn._models.blend.Blend": former.FormerBlend,
    "antlearn._models.likelihoods.Logistic": Binomial,
    "antlearn._models.likelihoods.Softmax": Multinomial,
    "antlearn._models.likelihoods.Squared": Squared,
    "antlearn._models.parts.KernelModel": former.FormerKernel,
    "antlearn._models.parts.LinearModel": former.FormerLinear,
    "antlearn._models.parts.TreeModel": former.FormerTrees,
    "antlearn._models.terms.Terms": former.FormerTerms,
    "antlearn._selection.chooser.ColumnChooser": ColumnChooser,
    "antlearn._selection.selector.AntFeatureSelector": AntFeatureSelector,
    "antlearn._selection.svc.AntSVC": AntSVC,
    "antlearn._selection.svr.AntSVR": AntSVR,
    "antlearn._sklearn_releases.AsDecisions": AsDecisions,
    "antlearn._skops_files.Simplified": Simplified,
    "antlearn._stacking.calibration.Calibration": former.FormerCalibration,
    "antlearn._stacking.estimators.AntStackingClassifier": AntStackingClassifier,
    "antlearn._stacking.estimators.AntStackingRegressor": AntStackingRegressor,
}
#: The private attributes of earlier releases that `FitResult` has replaced.
_FORMER_ATTRIBUTES = (
    *("_calibrations", "_calibrator_", "_curve_", "_digest_", "_fold_columns_", "_held_out_"),
    *("_is_weighted_", "_layout_", "_points_", "_profile_", "_rule_", "_seed_", "_training_rows_"),
)


def upgraded(model: Estimator, metadata: dict[str, Any], panel: Panel | None) -> Estimator:
    """Return a model of version 1, 2 or 3 as one of version 4, with the same answers."""
    model = rewritten(model, _upgraded_part)
    if metadata["version"] == 1:
        _to_version_2(model)
    result = _result(model, metadata, panel).with_file_settings(file_settings(metadata))
    for name in _FORMER_ATTRIBUTES:
        model.__dict__.pop(name, None)
    model.__dict__["_result_"] = result
    return model


def _upgraded_part(value: Any) -> Any:
    """Give one of our estimators the options and fields that it has gained since."""
    if not (isinstance(value, BaseEstimator) and type(value).__module__.startswith("antlearn.")):
        return value
    state = vars(value)
    state |= {name: each for name, each in default_options(value).items() if name not in state}
    if isinstance(value, TableEncoder) and "levels_" in state:
        state |= {"one_hot_codes_": state.pop("levels_")}
        state |= {name: None for name in ("range_", "is_tick_") if name not in state}
    if isinstance(value, BlendClassifier) and "weights_" in state:
        state.setdefault("power_", 1.0)
    if isinstance(value, FamilyMember) and "blend_" in state:
        terms = state.pop("terms_")
        positions = np.arange(terms.sources[-1] + 1)
        # It did not record which columns held dates. Its stack checks those.
        kinds: dict[int, ColumnKind] = dict.fromkeys(positions.tolist(), "other")
        schema = Schema(len(positions), positions, None, kinds, terms.categories, {})
        state["panel_"] = state.pop("blend_").upgraded(schema, terms)
    return value


# From version 2 or 3, which kept in plain dicts what is now one `FitResult`


def _result(model: Estimator, metadata: dict[str, Any], panel: Panel | None) -> FitResult:
    state: dict[str, Any] = model.__dict__
    calibration = state.get("calibration_")
    adjustments = Adjustments(
        Calibration(**calibration) if calibration and not panel else None,
        DecisionRule(**state["_rule_"]) if "_rule_" in state else None,
    )
    held_out = _held_out(model) if "_held_out_" in state else None
    return FitResult(
        panel.schema if panel else _schema(model, metadata),
        file_settings(metadata),
        state.get("_profile_"),
        SearchRecord(None, None, model.n_evaluations_, model.n_iter_, model.stop_reason_),
        Adjustments(panel.calibration, panel.decision) if panel else adjustments,
        held_out=held_out,
        estimate=Estimate(
            state.get("estimated_score_", math.nan), *state.get("estimated_interval_", ())
        ),
        baseline_score=state.get("baseline_score_", math.nan),
        columns=_columns(state, is_panel=panel is not None) if "size_curve_" in state else None,
        members=_members(state) if "selected_" in state else None,
        panel=panel,
        ranges=_ranges(held_out) if held_out and held_out.folds and is_regressor(model) else None,
    )


def _ranges(rows: HeldOut) -> Ranges:
    predicted, truth = np.ravel(rows.predicted).astype(float), rows.truth.astype(float)
    return Ranges(HeldOutErrors.of(predicted, truth, rows.weights))


def _schema(model: Estimator, metadata: dict[str, Any]) -> Schema:
    """Rebuild the schema from `_layout_`, or from the metadata for the first release's files."""
    state, names = vars(model), column_names(model)
    positions = np.flatnonzero(state.get("support_", np.ones(len(names))))
    listed = metadata.get("categories", {})
    columns = {
        at: {"kind": "category", "values": listed.get(name)}
        for at, name in enumerate(names)
        if name in metadata["categorical"]
    }
    if "_layout_" in state:
        columns = {each["position"]: each for each in state["_layout_"]["columns"]}
    used = {at: columns[place] for at, place in enumerate(positions.tolist()) if place in columns}
    return Schema(
        len(names),
        positions,
        names.take(positions).astype(str) if "feature_names_in_" in state else None,
        {at: each["kind"] for at, each in used.items()},
        {at: e["values"] for at, e in used.items() if e["values"] and e["kind"] != "boolean"},
        {},
    )


def _held_out(model: Estimator) -> HeldOut:
    stored, task = vars(model)["_held_out_"], task_of(model)
    return HeldOut(
        Target(stored["y"], task.widened(stored["y"]), stored["groups"], stored["weights"]),
        [FoldPredictions(**fold) for fold in stored["folds"]],
        stored["scores"],
        stored["are_periods"],
        _positive_label(model),
        stored["doublings"],
    )


def _positive_label(model: Estimator) -> Any:
    """Return the class that the model's threshold was set for: by default the second of two."""
    classes = task_of(model).classes
    is_default = model.pos_label is None and classes is not None and len(classes) == 2
    return model.classes_.tolist()[1] if is_default else model.pos_label


def _columns(state: dict[str, Any], *, is_panel: bool) -> ColumnChoice:
    by_size = state["size_curve_"]
    # The first release had no intervals, but only the spread over the folds.
    ends = {"low": by_size["score"] - by_size["std"], "high": by_size["score"] + by_size["std"]}
    curve = SizeCurve([], SizeRule(0, None, None), math.nan, [], are_periods=False)
    added = None
    if "added_score_" in state:
        added = Estimate(state["added_score_"], *state["added_interval_"])
    return ColumnChoice(
        _curve(state["_curve_"], is_panel=is_panel) if "_curve_" in state else curve,
        state.get("_fold_columns_", []),
        ends | by_size,
        state["selection_frequency_"],
        state.get("substitutes_", {}),
        added,
        state.get("_seed_", 0),
        state["_held_out_"]["weights"] if state.get("_is_weighted_") else None,
        state.get("_digest_"),
    )


def _curve(stored: dict[str, Any], *, is_panel: bool) -> SizeCurve:
    def fold_points(olds: list[dict[str, Any]], params: dict[str, Any]) -> list[dict[str, Any]]:
        """Give each fold the parameters that all folds chose, since its own were not kept."""
        return [
            {key: old[key] for key in ("columns", "cost", "loss", "score")}
            | {"params": params, "predictions": FoldPredictions(**old["predictions"])}
            for old in olds
        ]

    points = [
        {"variants": {}} | old | {"folds": fold_points(old["folds"], old["params"])}
        for old in stored["points"]
    ]
    kept = stored.get("kept") and fold_points(stored["kept"], points[0]["params"])
    rule = SizeRule(**stored["rule"] | {"is_panel": is_panel})
    changes: dict[str, Any] = {"points": points, "rule": rule, "kept": kept}
    return SizeCurve(**{key: stored[key] for key in stored if key != "is_refitted"} | changes)


def _members(state: dict[str, Any]) -> MemberChoice:
    final, calibrations = state["final_estimator_"], state["_calibrations"]
    return MemberChoice(
        state["pool_"],
        state["selected_"],
        state["member_scores_"],
        final.weights_ if isinstance(final, Blend) else None,
        [each.upgraded() for each in calibrations] if calibrations else None,
    )


# From version 1, which kept one prediction for each row, and a size curve whose points had only the
# loss of all folds together. The folds' own losses follow from the points' predictions.


def _to_version_2(model: Estimator) -> None:
    state: dict[str, Any] = model.__dict__
    points, training_rows = state.get("_points_"), state.get("_training_rows_", [])
    if (record := state.get("_held_out_")) is None:
        return
    rows, classes = record["rows"], task_of(model).classes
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
    state["_held_out_"] = record | {
        "folds": [fold._asdict() for fold in folds],
        "scores": [model.estimated_score_] * len(folds),
        "are_periods": are_periods,
        "doublings": 0.0,
    }
    if points:
        metric = _held_out(model).metric(model.scoring)
        loss = Loss(metric, len(rows), metric.class_factors, are_periods)
        costs = column_costs(
            model.feature_costs, ColumnLookup(model.n_features_in_, state.get("feature_names_in_"))
        )
        state["_curve_"] = {
            "points": [_point(each, loss, costs) for each in points],
            "rule": vars(SizeRule(len(rows), model.max_features, model.max_cost)),
            "baseline_score": model.baseline_score_,
            "training_rows": training_rows,
            "are_periods": are_periods,
        }
        state["_fold_columns_"] = list(enumerate(chosen["fold_columns"]))


def _point(old: dict[str, Any], loss: Loss, costs: Floats) -> dict[str, Any]:
    folds, metric = [FoldPredictions(**each) for each in old["folds"]], loss.metric
    scores = [metric.mean([metric.score(fold)], [fold]) for fold in folds]
    terms = np.array(
        [loss.terms(Evaluation(s, predictions=[f])) for s, f in zip(scores, folds, strict=True)]
    )

    def fold_point(at: int, columns: Indices) -> dict[str, Any]:
        return {
            "columns": columns,
            "cost": float(costs[columns].sum()),
            "loss": loss.without(terms, at),
            "score": scores[at],
            "predictions": old["folds"][at],
        }

    return {key: old[key] for key in ("columns", "cost", "params", "search_score")} | {
        "loss": loss.without(terms, None),
        "folds": [fold_point(*pair) for pair in enumerate(old["fold_columns"])],
        "estimate": [old[key] for key in ("score", "low", "high", "std")],
    }
