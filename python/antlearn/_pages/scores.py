"""The metrics that a summary or a report shows, each beside that of a model that knows nothing."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from antlearn._scoring.bias import Bias
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._scoring.subgroups import Division, Subgroups
from antlearn._targets.classification.validation import calibration
from antlearn._targets.kinds import bias_of
from antlearn._text import listed, number, span


@dataclass(frozen=True)
class Scores:
    rows: HeldOut
    #: The metric of the JSON's score, and the one that the text leads with.
    scoring: str
    leading: str
    #: By either name.
    estimates: dict[str, Estimate]
    division: Division | None = None

    @classmethod
    def of(
        cls,
        rows: HeldOut,
        given: Any,
        estimate: Estimate | None = None,
        division: Division | None = None,
        trained: HeldOut | None = None,
    ) -> Self:
        """Score rows by the option `given`, if that is a name. `estimate` is that score, if known.

        `trained` has the held-out rows of the fit, if these rows are others.
        """
        scoring = given if isinstance(given, str) else rows.target.task.default_scoring
        found = {scoring: estimate or Estimate.of(rows, rows.metric(scoring))}
        if given != scoring and (name := _scorer_for_rare(rows, trained)):
            found[name] = Estimate.of(rows, rows.metric(name))
            if math.isfinite(found[name].score):
                return cls(rows, scoring, name, found, division)
        return cls(rows, scoring, scoring, found, division)

    @property
    def lead(self) -> Estimate:
        """The estimate by the leading metric."""
        return self.estimates[self.leading]

    @cached_property
    def metric(self) -> Metric:
        return self.rows.metric(self.leading)

    @cached_property
    def trivial(self) -> float:
        return self.rows.trivial(self.metric)

    @cached_property
    def subgroups(self) -> Subgroups | None:
        return self.division and Subgroups.of(self.rows, self.metric, self.division)

    @cached_property
    def metrics(self) -> dict[str, tuple[float, float]]:
        """By the name of scikit-learn's scorer: the model's value, and a trivial model's."""
        rows, found = self.rows, {}
        usual = rows.target.task.reported_scorers(rows.positive)
        for name in dict.fromkeys([self.leading, self.scoring, *usual]):
            metric, known = rows.metric(name), self.estimates.get(name)
            if math.isfinite(value := known.score if known else rows.score(metric)):
                found[name] = value, rows.trivial(metric)
        return found

    def headline(self, name: str, rows: str = "unseen rows") -> str:
        score, low, high = self.estimates[name]
        count = len(self.rows.rows)
        return f"{number(score)} {name} on {count} {rows} (95% interval {span(low, high)})"

    def verdict(self, rows: str = "unseen rows") -> str:
        """Say how well the model does, beside the trivial answer."""
        if math.isnan(self.lead.score):
            return f"These rows give no {self.leading}."
        rival = f"always predicting {self.rows.target.task.trivial_name}"
        rival = "guessing" if self.metric.is_ranking else rival
        trivial = f", where {rival} scores {number(self.trivial)}" * math.isfinite(self.trivial)
        return f"It scores {self.headline(self.leading, rows)}{trivial}."

    def table(self) -> list[tuple[str, ...]]:
        """Return the metrics as rows of text. A negated error is shown as the error itself."""
        table: list[tuple[str, ...]] = [
            ("Metric", "Model", f"Always {self.rows.target.task.trivial_name}")
        ]
        for name, pair in self.metrics.items():
            scorer = self.rows.target.task.named_scorer(name)
            is_of_one_class = scorer and scorer.is_binary and self.rows.positive is not None
            label = f"{name} of {self.rows.pos_label}" if is_of_one_class else name
            sign = -1 if name.startswith("neg_") else 1
            table.append((label.removeprefix("neg_"), *(number(sign * each) for each in pair)))
        return table

    def subgroup_verdict(self) -> list[str]:
        """Say whether the subgroups' scores differ, and in which the predictions are biased."""
        if not (found := self.subgroups):
            return []
        scores = {label: s.score for label, s in found.scores.items() if math.isfinite(s.score)}
        if len(scores) < 2:
            return [f"Fewer than two subgroups of {found.name} have enough rows for a score."]
        worst, best = min(scores, key=scores.__getitem__), max(scores, key=scores.__getitem__)
        ends = (f"{number(scores[label])} for {label!r}" for label in (worst, best))
        chance = "They differ by more than chance" if found.differ else "Chance could explain that"
        pooled = " and with the periods pooled" if self.rows.are_periods else ""
        text = f"By {found.name}{pooled}, the {self.leading} runs from {' to '.join(ends)}. "
        text += f"{chance} (p = {found.p_value:.2g})."
        biases = self._subgroup_biases
        clear = {label: b for label, b in biases.items() if b and b.is_clear(len(biases))}
        for side, sign in (("high", 1), ("low", -1)):
            if labels := [label for label, b in clear.items() if sign * b.excess.score > 0]:
                where = listed(list(map(repr, labels)), 4)
                text += f" The predicted {clear[labels[0]].subject} is too {side} for {where}."
        return [text]

    def subgroup_table(self) -> list[list[str]]:
        if not (found := self.subgroups):
            return []
        table = [[found.name, "Rows", self.leading, "95% interval", "Predicted", "Seen"]]
        for label, (score, low, high) in found.scores.items():
            bias = self._subgroup_biases[label]
            means = map(bias.text, (bias.predicted, bias.observed)) if bias else ["-", "-"]
            count = str(len(found.rows[label].rows))
            table.append([label, count, number(score), span(low, high), *means])
        return table

    @cached_property
    def _subgroup_biases(self) -> dict[str, Bias | None]:
        found = self.subgroups.rows if self.subgroups else {}
        # Of several classes, each subgroup would tell of another.
        has_one = self.rows.target.task.classes is None or self.rows.positive is not None
        return {label: bias_of(rows) if has_one else None for label, rows in found.items()}

    def as_json(self) -> dict[str, Any]:
        line = {name: finite(each.score) for name, each in (calibration(self.rows) or {}).items()}
        found = {
            **({"calibration": line} if line else {}),
            "task": self.rows.target.task.name,
            "scoring": self.scoring,
            **score_and_interval(self.estimates[self.scoring]),
            "leading_scoring": self.leading,
            "positive": self.rows.pos_label,
            "metrics": {name: finite(value) for name, (value, _) in self.metrics.items()},
            "trivial_metrics": {name: finite(value) for name, (_, value) in self.metrics.items()},
        }
        if not (subgroups := self.subgroups):
            return found
        by = {}
        for label, estimate in subgroups.scores.items():
            by[label] = {"n": len(subgroups.rows[label].rows), **score_and_interval(estimate)}
            if bias := self._subgroup_biases[label]:
                by[label] |= {"predicted": bias.predicted, "observed": bias.observed}
        return found | {"by": by, "by_p_value": finite(subgroups.p_value)}


def _scorer_for_rare(rows: HeldOut, trained: HeldOut | None) -> str | None:
    """Return the scorer to lead with, if a class is rare in these rows or was in training."""
    task = rows.target.task
    if name := task.scorer_for_rare(rows.target.y):
        return name
    if trained and trained.target.task.n_strata == task.n_strata:
        return trained.target.task.scorer_for_rare(trained.target.y)
    return None


def score_and_interval(estimate: Estimate, name: str = "score") -> dict[str, Any]:
    score, low, high = map(finite, estimate)
    return {name: score, "interval": None if low is None else [low, high]}


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
