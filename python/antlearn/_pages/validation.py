"""A model on an outside cohort: what the summary and the report of a validation are about."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import antlearn
from antlearn._data.profile import Shift, shifts
from antlearn._data.target import check_target
from antlearn._data.task import Task
from antlearn._errors import Spell, as_in_python
from antlearn._estimators.own_rows import are_scored_rows, has_learned_from
from antlearn._estimators.result import FitResult, estimated_scoring, positive_label, result_of
from antlearn._pages import methods
from antlearn._pages.scores import Scores, score_and_interval
from antlearn._pages.study import describe_threshold
from antlearn._pages.verdict import few_events
from antlearn._scoring.estimate import NO_ESTIMATE, Estimate, paired_gain
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.kinds import bias_of
from antlearn._text import listed, number, quote_names, span
from antlearn._types import Array, Estimator, Table


class Rival(NamedTuple):
    """Another model on the same rows. The gain is the first model's score less its own."""

    name: str
    score: float
    gain: Estimate
    has_seen: bool

    @classmethod
    def of(cls, name: str, scores: Scores, rows: HeldOut, *, has_seen: bool = False) -> "Rival":
        """`has_seen` says that one of the two learned from these rows."""
        metric = rows.metric(scores.leading)
        gain = paired_gain(scores.rows, rows, scores.metric, metric)
        return cls(name, rows.score(metric), gain, has_seen)

    def verdict(self) -> str:
        gain, low, high = self.gain
        if math.isnan(gain):
            return f"These rows give {self.name} no score to compare with."
        which = "Neither is clearly better"
        if self.has_seen:
            which = "One of them learned from these rows, so that is no fair test"
        elif low > 0 or high < 0:
            which = "This model is better" if low > 0 else "That one is better"
        return (
            f"On the same rows, {self.name} scores {number(self.score)}. {which}: the difference "
            f"is {number(gain)} (95% interval {span(low, high)})."
        )


@dataclass(frozen=True)
class Validation:
    fit: FitResult
    #: Just the columns that the model reads.
    columns: Table
    target: str
    scores: Scores
    threshold: float | None
    #: The list may grow until the page is done.
    warnings: Sequence[str]
    #: The estimate of the fit by the leading metric, if it can be compared with these scores.
    expected: Estimate = NO_ESTIMATE
    #: Whether the model learned from these very rows, and was still asked to predict them.
    has_seen: bool = False
    rival: Rival | None = None
    source: str | None = None
    spell: Spell = as_in_python

    @cached_property
    def shifts(self) -> dict[str, Shift] | None:
        if self.fit.profile is None:
            return None
        return dict(zip(self.fit.schema.names, shifts(self.fit.profile, self.columns), strict=True))

    @property
    def shifted(self) -> list[str]:
        return [name for name, each in (self.shifts or {}).items() if each.has_shifted]

    @property
    def _rows(self) -> str:
        return "rows that it learned from" if self.has_seen else "unseen rows"

    @property
    def _is_cross_fitted(self) -> bool:
        return len(self.scores.rows.folds) > 1

    def verdict(self) -> list[str]:
        scores, bias = self.scores, bias_of(self.scores.rows)
        wrong = bias.sentences() if bias else []
        can_be_mended = self.fit.panel and bias and bias.spread
        if wrong and can_be_mended and not (self.has_seen or self._is_cross_fitted):
            wrong.append(f"To mend that for such rows, use {self.spell('recalibrate', None)}.")
        elif bias and not wrong:
            low, high = (bias.predicted - each for each in (bias.excess.high, bias.excess.low))
            low, high = np.clip([low, high], 0, 1) if bias.is_share else (low, high)
            wrong = [
                f"There is no clear bias: the mean predicted {bias.subject} is "
                f"{bias.text(bias.predicted)}, and {bias.text(bias.observed)} was seen (95% "
                f"interval {bias.text(low)} to {bias.text(high)})."
            ]
        shifted = f"The spread of {listed(self.shifted, 5)} has shifted since training."
        parts = [
            [scores.verdict(self._rows), *self._beside_the_claim()],
            wrong,
            [self.rival.verdict()] if self.rival else [],
            scores.subgroup_verdict(),
            [*few_events(scores), *[shifted] * bool(self.shifted)],
        ]
        return [" ".join(each) for each in parts if each]

    def _beside_the_claim(self) -> Iterator[str]:
        own, claim = self.scores.lead, self.expected
        if self._is_cross_fitted:
            yield "It was recalibrated on these rows, so each is predicted from the others alone."
        elif math.isfinite(claim.score + own.score) and not self.has_seen:
            # The two intervals are of independent rows.
            gap = own.score - claim.score
            ends = (own.low, claim.high) if gap > 0 else (own.high, claim.low)
            room = math.hypot(own.score - ends[0], claim.score - ends[1])
            how = (
                ("is above" if gap > 0 else "is below")
                if abs(gap) > room
                else "cannot be told from"
            )
            source = "its recalibration" if self.fit.is_recalibrated else "training"
            yield f"That {how} the {number(claim.score)} that {source} led one to expect."

    def facts(self) -> dict[str, str]:
        scores, target = self.scores, self.scores.rows.target
        size = f"{len(target.y)} rows"
        facts = {
            "Data": f"{self.source}: {size}" if self.source else size,
            "Target": f"{self.target} ({target.task.describe()})",
            "Outcomes": target.task.counts(target.y),
            "Score": scores.headline(scores.scoring, self._rows),
        }
        if self.threshold not in (None, 0.5):
            facts["Threshold"] = describe_threshold(scores.rows.pos_label, self.threshold)
        if self.shifted:
            facts["Shifted"] = f"{quote_names(self.shifted)}, since training"
        return facts

    def as_json(self) -> dict[str, Any]:
        found = self.scores.as_json() | {"threshold": self.threshold}
        if self.rival:
            found["against"] = score_and_interval(self.rival.gain, "difference")
        return found | {"shifted": self.shifts and self.shifted, "warnings": self.warnings}

    def methods(self) -> str:
        target = self.scores.rows.target
        use = "We applied it unchanged to"
        if self._is_cross_fitted:
            n_folds = len(self.scores.rows.folds)
            use = f"We recalibrated it, and scored that by {n_folds}-fold cross-validation, on"
        sentences = [
            f"The model of {self.target} had been fitted with antlearn, and was evaluated with "
            f"version {antlearn.__version__}. {use} {len(target.y):,} "
            f"{self._rows if self.has_seen else 'rows'}, whose outcome had "
            f"{target.task.counts(target.y)}. The main metric was the {self.scores.leading}.",
            *methods.of_scores(self.scores),
        ]
        if self.rival:
            sentences.append("The difference from another model has a paired jackknife interval.")
        return " ".join(sentences)


def predictions_for(
    model: Estimator, task: Task, X: Table, y: Array, groups: Any, name: str = "the model"
) -> tuple[HeldOut, bool]:
    """Return a model's predictions for a cohort, and whether it has learned from those rows.

    The rows of a recalibration get the predictions that it held out.
    """
    fit = result_of(model)
    if fit.is_recalibrated and (rows := fit.scored_rows) and are_scored_rows(fit, X, y):
        if groups is not None:
            checked = check_target(len(y), y, type(task), groups=groups, for_training=False)
            rows = replace(rows, target=replace(rows.target, groups=checked.groups))
        return rows, False
    if has_seen := has_learned_from(fit, X, y):
        warnings.warn(
            f"These seem to be the rows that {name} learned from, so their score flatters it",
            stacklevel=3,
        )
    return HeldOut.of_new_rows(model, task, positive_label(model), X, y, groups), has_seen


def expected_score(model: Estimator, leading: str) -> Estimate:
    """Return the estimate of a model's fit, by the `leading` metric."""
    fit = result_of(model)
    if not (rows := fit.scored_rows):
        return NO_ESTIMATE
    if leading == estimated_scoring(model):
        return fit.estimate
    return Estimate.of(rows, rows.metric(leading))
