"""What an SQL query and a workbook share: a panel's answers, as arithmetic on its scores."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any
from unicodedata import normalize

import numpy as np

from antlearn._data.columns import spelling
from antlearn._panel.panel import Panel
from antlearn._panel.readable import Readable
from antlearn._prediction.periods import HIGHEST_LOG
from antlearn._prediction.steps import Exponential, Rescale

#: An exponential overflows or underflows beyond about this power, which some databases refuse.
_HIGHEST_POWER = 700.0


class Language(ABC):
    """Writes expressions. Both languages have + - * / >=, ABS, SIGN and EXP."""

    @abstractmethod
    def number(self, value: float) -> str: ...

    @abstractmethod
    def choice(self, conditions: Sequence[str], then: str, otherwise: str) -> str:
        """Return an expression that is `then` if all conditions hold."""

    def at_most(self, value: str, highest: float) -> str:
        limit = self.number(highest)
        return self.choice([f"{value} >= {limit}"], limit, value)

    def at_least(self, value: str, lowest: float) -> str:
        limit = self.number(lowest)
        return self.choice([f"{value} >= {limit}"], value, limit)

    def expected(self, panel: Panel, readable: Readable, scores: list[str]) -> list[str]:
        """Return the probability of each class, or the one number that is predicted."""
        if panel.classes is not None:
            if len(scores) == 1:
                scores = [self.number(0), *scores][:: int(readable.sign)]
            return [self._probability(own, scores) for own in scores]
        (centre, unit), value = panel.likelihood.origin, scores[0]
        for step in panel.likelihood.link:
            match step:
                case Rescale(highest=highest) if math.isfinite(highest):
                    # The score is rescaled already.
                    value = self.at_most(value, centre + unit * highest)
                case Exponential():
                    value = self._exponential(value)
        return [self.at_least(value, panel.least) if math.isfinite(panel.least) else value]

    def ratios(self, panel: Panel, scores: list[str]) -> list[str]:
        """Return the hazard ratio of each kind and period, from `Readable.with_periods`."""
        if (periods := panel.periods) is None:
            return [self._exponential(scores[0], HIGHEST_LOG)]
        pairs = zip(periods.constants.ravel(), periods.factors.ravel(), strict=True)
        logs = [
            f"{self.number(own)} + {self.number(factor)} * {scores[0]}" for own, factor in pairs
        ]
        logs = [" + ".join([each, *scores[at + 1 : at + 2]]) for at, each in enumerate(logs)]
        return [self._exponential(each, HIGHEST_LOG) for each in logs]

    def incidence(self, panel: Panel, ratios: list[str], time: float) -> str:
        """Return the chance of the event by a time, as `Chances.incidence` computes it."""
        shares = panel.baseline.shares(np.array([time]))[:, 0]
        totals = [f"({' + '.join(ratios[at :: len(shares)])})" for at in range(len(shares))]
        hazards = [
            f"{self.number(s)} * {total}" for s, total in zip(shares, totals, strict=True) if s
        ]
        spared = [
            "1",
            *(
                self._exponential(f"-({' + '.join(hazards[: at + 1])})")
                for at in range(len(hazards))
            ),
        ]
        if len(ratios) == len(shares):
            return f"1 - {spared[-1]}"
        reached = [(ratios[at], totals[at]) for at in np.flatnonzero(shares)]
        falls = (f"({before} - {after})" for before, after in pairwise(spared))
        parts = [
            f"{fall} * {own} / {total}" for fall, (own, total) in zip(falls, reached, strict=True)
        ]
        return " + ".join(parts) or self.number(0)

    def _probability(self, own: str, scores: list[str]) -> str:
        powers = (f"{other} - {own}" for other in scores if other != own)
        return f"1 / (1 + {' + '.join(map(self._exponential, powers))})"

    def _exponential(self, power: str, highest: float = _HIGHEST_POWER) -> str:
        limit = self.number(highest)
        held = self.choice([f"ABS({power}) >= {limit}"], f"{limit} * SIGN({power})", power)
        return f"EXP({held})"

    def label(self, panel: Panel, probabilities: list[str], labels: list[str]) -> str:
        """Return the label that the panel's decision rule chooses."""
        rule = panel.decision
        if rule.threshold is not None and rule.positive is not None:
            condition = f"{probabilities[rule.positive]} >= {self.number(rule.threshold)}"
            return self.choice([condition], labels[rule.positive], labels[1 - rule.positive])
        if rule.factors is not None:
            pairs = zip(rule.factors, probabilities, strict=True)
            probabilities = [f"{self.number(factor)} * {each}" for factor, each in pairs]
        found = labels[-1]
        for at in reversed(range(len(labels) - 1)):
            beaten = [f"{probabilities[at]} >= {other}" for other in probabilities[at + 1 :]]
            found = self.choice(beaten, labels[at], found)
        return found


def spellings(categories: list[Any]) -> dict[str, int]:
    """Return the position of each category, by each text that another program may make of it."""
    found = {str(each): at for at, each in enumerate(categories)}
    if len(found) < len(categories):
        raise ValueError(f"The categories {categories} cannot be told apart as text: rename them")
    for at, category in enumerate(categories):
        text = spelling(category)
        others = [text, normalize("NFD", text)]
        if text in ("true", "false"):
            others += [text.title(), text.upper(), str(int(text == "true"))]
        elif text.removeprefix("-").isdecimal():
            others.append(f"{text}.0")
        elif isinstance(category, float | np.floating):
            others.append(text.replace(".", ","))
        found = dict.fromkeys(others, at) | found
    return dict(
        sorted(found.items(), key=lambda pair: (pair[1], pair[0] != str(categories[pair[1]])))
    )
