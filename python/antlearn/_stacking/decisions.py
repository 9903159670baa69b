"""How a robust stack turns probabilities into labels, if not by taking the likeliest class."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from antlearn._errors import OptionError
from antlearn._panel.blend import at_threshold
from antlearn._scoring.class_factors import ClassFactors
from antlearn._scoring.decision import Threshold
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._types import Estimator, Floats, Indices

#: What a fitted stack keeps: "positive", and a "threshold" or the classes' "factors".
Rule = dict[str, Any]


@dataclass(frozen=True)
class Decision:
    """It has the user's threshold, or else the factors that the metric calls for."""

    threshold: Threshold | None
    factors: ClassFactors | None
    positive: int | None

    @classmethod
    def of(cls, stack: Estimator, metric: Metric) -> Self | None:
        threshold, is_classic = Threshold.of(stack, metric.target.task), stack.strategy == "classic"
        if threshold and threshold.aim and is_classic:
            raise OptionError(
                "a {} as `threshold` is met on held-out rows, which only `strategy='robust'` has: "
                "give a probability",
                threshold.aim,
            )
        # The user's own meta-learner makes its own decisions.
        is_ours = not (threshold or is_classic or stack.final_estimators)
        factors = ClassFactors.for_metric(metric) if is_ours else None
        if not (threshold or factors):
            return None
        return cls(threshold, factors, metric.target.task.positive_or_second(stack.pos_label))

    def applied(self, held_out: HeldOut, metric: Metric) -> tuple[HeldOut, Rule]:
        rule: Rule = {"positive": self.positive}
        if self.threshold:
            held_out, rule["threshold"] = self.threshold.applied(held_out)
        if self.factors:
            held_out, rule["factors"] = self.factors.applied(held_out, metric)
        return held_out, rule


def decide(rule: Rule, probabilities: Floats) -> Indices:
    if "threshold" in rule:
        return at_threshold(probabilities, rule["positive"], rule["threshold"])
    weighed: Floats = probabilities * rule["factors"]
    return np.asarray(weighed.argmax(axis=1))


def threshold_of(rule: Rule | None) -> float:
    """For two classes."""
    if rule is None or "threshold" in rule:
        return 0.5 if rule is None else float(rule["threshold"])
    return float(rule["factors"][1 - rule["positive"]] / rule["factors"].sum())
