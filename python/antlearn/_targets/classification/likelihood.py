"""The log loss of two classes, and of more."""

from dataclasses import dataclass, field

import numpy as np

from antlearn._prediction.likelihood import FormulaEnding, Likelihood, quoted
from antlearn._prediction.steps import FromLogits, FromLogOdds, Step
from antlearn._types import Array, Floats, Indices

#: The search for offsets ends once no output moves by more than this.
_CLOSE = 1e-3


@dataclass(frozen=True)
class OfClasses(Likelihood):
    classes: Array = field()

    def intercepts(self, targets: Floats, weights: Floats) -> Floats:
        counts = self._counts(targets, weights)
        return np.asarray(np.log(counts / (weights.sum() - counts * (len(counts) == 1))))

    def curvatures(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[Floats, float]:
        said = self.expected(margins)
        return weights * (said * (1 - said)).mean(axis=1), 1.0

    def _counts(self, targets: Floats, weights: Floats) -> Floats:
        """Return the total weight of each class. An absent class counts as half a row."""
        return np.clip(weights @ targets, weights.min() / 2, weights.sum() - weights.min() / 2)

    def offsets(self, margins: Floats, targets: Floats, weights: Floats) -> Floats:
        found, wanted = np.zeros(margins.shape[1]), self._counts(targets, weights)
        for _ in range(20):
            said = self.expected(margins + found)[:, -len(found) :]
            curvature = weights @ (said * (1 - said)) + 1e-12
            step = np.clip((wanted - weights @ said) / curvature, -2, 2) * self._step_share
            found += step
            if np.abs(step).max() < _CLOSE:
                break
        return found

    @property
    def _step_share(self) -> float:
        """The share of a Newton step to take. Several outputs moving at once would overshoot."""
        return 1.0 if len(self.classes) == 2 else 2 / 3

    def nats(self, margins: Floats, y: Array, weights: Floats) -> float:
        return self.loss(margins, self.targets(y), weights / weights.mean())[0]

    def of_least_squares(self, values: Floats) -> Floats:
        values = np.hstack([1 - values, values]) if values.shape[1] == 1 else values
        values = np.maximum(values, 0.04 / values.shape[1])
        return np.asarray(values / values.sum(axis=1, keepdims=True))

    def _codes(self, y: Array) -> Indices:
        return np.searchsorted(self.classes, y)


class Binomial(OfClasses):
    """The log loss of two classes, whose one margin is the log odds of the second class."""

    name = "logistic"

    def targets(self, y: Array) -> Floats:
        return self._codes(y).astype(float)[:, None]

    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        odds = np.exp(-np.abs(margins))
        losses = np.log1p(odds) + np.maximum(margins, 0) - targets * margins
        said = np.where(margins > 0, 1, odds) / (1 + odds)
        return float(weights @ losses[:, 0]), (said - targets) * weights[:, None]

    @property
    def link(self) -> list[Step]:
        return [FromLogOdds()]

    @property
    def ratio_name(self) -> str:
        return "odds ratio"

    def formula_lines(self, ending: FormulaEnding) -> list[str]:
        labels, positive = [quoted(each) for each in self.classes], _positive(ending)
        yes, no, cut = labels[positive], labels[1 - positive], ending.decision.cut(2) or 0.0
        return [
            f"probability of {yes} = 1 / (1 + exp(-score))",
            f"Predict {yes} if its probability is at least {ending.number(cut)}, and else {no}.",
        ]

    def card_rows(self, margins: Floats, ending: FormulaEnding) -> dict[str, list[str]]:
        said = self.expected(margins)[:, positive := _positive(ending)]
        return {f"Probability of {quoted(self.classes[positive])}": [f"{p:.3f}" for p in said]}

    def class_margins(self, margins: Floats) -> Floats:
        return margins * [-0.5, 0.5]


def _positive(ending: FormulaEnding) -> int:
    return 0 if ending.decision.positive == 0 else 1


class Multinomial(OfClasses):
    """The log loss of many classes, whose margins are log probabilities up to a constant."""

    name = "softmax"

    def targets(self, y: Array) -> Floats:
        return np.asarray(np.eye(len(self.classes))[self._codes(y)], order="F")

    def loss(self, margins: Floats, targets: Floats, weights: Floats) -> tuple[float, Floats]:
        margins = margins - margins.max(axis=1, keepdims=True)
        totals = (powers := np.exp(margins)).sum(axis=1, keepdims=True)
        losses = np.log(totals[:, 0]) - (targets * margins).sum(axis=1)
        return float(weights @ losses), (powers / totals - targets) * weights[:, None]

    @property
    def link(self) -> list[Step]:
        return [FromLogits()]

    def formula_lines(self, ending: FormulaEnding) -> list[str]:
        line = "probability of a class = exp(its score) / the sum of exp(score) over the classes"
        if ending.decision.factors is None:
            return [line, "Predict the likeliest class."]
        pairs = zip(self.classes, ending.decision.factors, strict=True)
        factors = (f"    {quoted(label)}: {ending.number(factor)}" for label, factor in pairs)
        return [line, "Predict the class with the largest probability times its factor:", *factors]

    def class_margins(self, margins: Floats) -> Floats:
        return margins
