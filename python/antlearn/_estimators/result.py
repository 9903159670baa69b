"""The result of a fit. The fitted attributes are set from it, and plots and reports read it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from antlearn._data.profile import Profile
from antlearn._data.schema import ColumnKind, FileSettings, Schema
from antlearn._data.task import Task
from antlearn._panel.noise import learn_ranges
from antlearn._panel.panel import Panel, Ranges
from antlearn._panel.readable import readable_steps
from antlearn._prediction.calibration import Adjustments, Calibration
from antlearn._scoring.estimate import NO_ESTIMATE, Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._search.search import SearchRecord
from antlearn._selection.size_curve import SizeCurve
from antlearn._targets.kinds import task_of
from antlearn._types import Array, Estimator, Floats, Indices, Table


@dataclass(frozen=True)
class ColumnChoice:
    """What a robust selector found apart from the chosen columns themselves."""

    curve: SizeCurve
    #: For each fold of the held-out record: its position in `curve.splits`, and its columns.
    fold_columns: list[tuple[int, Indices]]
    #: The attributes `size_curve_`, `selection_frequency_` and `substitutes_`.
    by_size: dict[str, Any]
    frequency: Floats
    substitutes: dict[str, list[str]]
    #: With `keep`, the gain in score over a model of the kept columns alone.
    added: Estimate | None
    #: `narrow` uses these three to fit as the search did, and to check that it has the same rows.
    seed: int
    weights: Floats | None
    digest: str | None
    #: With costs, the attribute `cost_curve_`.
    by_cost: dict[str, Any] | None = None


@dataclass(frozen=True)
class MemberChoice:
    """The members that a stack chose, with their scores, weights and calibrations."""

    #: The names of all members, and of the chosen ones.
    pool: list[str]
    selected: list[str]
    #: The out-of-fold score of each member that was trained, by itself.
    scores: dict[str, float]
    #: For each chosen member: its weight if the stack is a blend, and its calibration if any.
    weights: Floats | None
    calibrations: list[Calibration] | None


@dataclass(frozen=True)
class FitResult:
    """All that a fit learned, apart from scikit-learn's objects. A missing part is None or NaN."""

    schema: Schema
    file_settings: FileSettings
    #: The distribution in training of each of the schema's columns, if they can be read.
    profile: Profile | None
    search: SearchRecord
    adjustments: Adjustments
    #: Only the robust strategy has these three. `held_out` has no folds if time ran out first.
    held_out: HeldOut | None = None
    estimate: Estimate = NO_ESTIMATE
    baseline_score: float = math.nan
    columns: ColumnChoice | None = None
    members: MemberChoice | None = None
    panel: Panel | None = None
    #: For a regression with an estimate: what gives each new row its range.
    ranges: Ranges | None = None
    #: For a table of counts: how often each given row was repeated. All else is about the repeats.
    repeats: Indices | None = None
    #: Whether `held_out` is of another cohort, on which the panel was recalibrated.
    is_recalibrated: bool = False
    #: The profiles of training, and of any recalibration before the last.
    earlier_profiles: Sequence[Profile] = ()

    @property
    def has_formula(self) -> bool:
        return bool(self.panel and readable_steps(self.panel))

    @property
    def baseline_columns(self) -> str:
        """The columns that a selector's `baseline_score` is of, in words."""
        count = self.columns and self.columns.curve.n_screened
        return f"the {count:,} best single features" if count else "all features"

    @property
    def scored_rows(self) -> HeldOut | None:
        """The held-out predictions for the training rows, or None if the fit made no estimate."""
        return self.held_out if self.held_out and self.held_out.folds else None

    def with_file_settings(self, settings: FileSettings) -> Self:
        """Return a copy with the training file's settings. `fit` may have seen dates as days."""
        kinds, names = self.schema.kinds, self.schema.names
        # The encoders turn a date into the same number of days, so either form will do.
        days: dict[int, ColumnKind] = {
            at: "other" for at, name in enumerate(names) if name in settings.dates
        }
        return replace(
            self, schema=replace(self.schema, kinds=days | kinds), file_settings=settings
        )

    def threshold(self, task: Task) -> float | None:
        """Return the attribute `threshold_`, of a panel or a stack of two classes."""
        rule = self.panel.decision if self.panel else self.adjustments.decision
        if rule is None:
            return 0.5 if self.members and task.n_strata == 2 else None
        return rule.cut(task.n_strata)

    def attributes(self) -> dict[str, Any]:
        """Return the estimator's fitted attributes that come from this result, by name."""
        found = {
            f"{name}_": value for name, value in vars(self.search).items() if value is not None
        }
        if rows := self.held_out:
            repeats = (
                np.ones(len(rows.target.y), dtype=np.intp) if self.repeats is None else self.repeats
            )
            given = np.repeat(np.arange(len(repeats)), repeats)
            folds = [fold._replace(rows=given[fold.rows]) for fold in rows.folds]
            predictions, probabilities = rows.target.task.by_row(folds, len(repeats))
            found |= {
                "estimated_score_": self.estimate.score,
                "estimated_interval_": (self.estimate.low, self.estimate.high),
                "baseline_score_": self.baseline_score,
                "oof_predictions_": predictions,
                "oof_probabilities_": probabilities,
            }
        if columns := self.columns:
            found |= {
                "size_curve_": columns.by_size,
                "selection_frequency_": columns.frequency,
                "substitutes_": columns.substitutes,
            }
            if columns.by_cost:
                found["cost_curve_"] = columns.by_cost
            if added := columns.added:
                found["added_score_"] = float(added.score)
                found["added_interval_"] = float(added.low), float(added.high)
        if members := self.members:
            found |= {
                "pool_": members.pool,
                "selected_": members.selected,
                "member_scores_": members.scores,
            }
        return found


def with_ranges(result: FitResult, X: Table) -> FitResult:
    """Return the result with the ranges that the held-out errors give, if it is of a regression."""
    rows = result.scored_rows
    if not (rows and "numbers" in rows.target.task.predicts):
        return result
    return replace(result, ranges=learn_ranges(rows, X, result.schema.positions))


def result_of(model: Estimator) -> FitResult:
    """Return the result of a model's fit, and refuse a model that has none."""
    check_is_fitted(model)
    if not isinstance(result := vars(model).get("_result_"), FitResult):
        raise ValueError(
            f"this needs one of antlearn's estimators, and not a {type(model).__name__}"
        )
    return result


def set_result(model: Estimator, result: FitResult) -> None:
    model.__dict__.update(result.attributes(), _result_=result)


def column_names(model: Estimator) -> Array:
    """Return the names of all columns that `fit` was given, or else "x0" and so on."""
    names = getattr(model, "feature_names_in_", None)
    return np.array([f"x{at}" for at in range(model.n_features_in_)]) if names is None else names


def new_rows(model: Estimator, X: Table, y: Any, groups: Any = None) -> HeldOut:
    """Return what a fitted model predicts for labelled rows that it never saw."""
    return HeldOut.of_new_rows(model, task_of(model), positive_label(model), X, y, groups)


def positive_label(model: Estimator) -> Any:
    """Return the class that a fitted model's threshold and scores are about, if there is one."""
    held_out = result_of(model).held_out
    return held_out.pos_label if held_out else task_of(model).positive_label(model.pos_label)


def estimated_scoring(model: Estimator) -> str | None:
    """Return the name of the metric of a fitted model's estimate, or None for the user's own."""
    fit, name = result_of(model), task_of(model).default_scoring
    if model.scoring is not None:
        return model.scoring if isinstance(model.scoring, str) else None
    if not (fit.panel and (rows := fit.scored_rows)):
        return name
    # A saved panel has lost any scorer of the user's own, and only its estimate shows that.
    return (
        name
        if math.isclose(rows.score(rows.metric(name)), fit.estimate.score, abs_tol=0.02)
        else None
    )


def item_names(model: Estimator) -> list[str]:
    """Return the names of what the model's ants chose among: a stack's members, or columns."""
    members = result_of(model).members
    return members.pool if members else list(column_names(model))
