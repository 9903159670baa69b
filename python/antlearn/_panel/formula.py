"""A linear panel in the columns' own units: as coefficients, and as text for a paper."""

import json
import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from antlearn._panel.panel import Panel
from antlearn._panel.terms import MISSING
from antlearn._prediction.likelihood import Squared
from antlearn._prediction.steps import LinearModel
from antlearn._types import Floats

#: The shares of the follow-up at which the text gives the baseline survival.
_TIMES = (0.05, 0.1, 0.25, 0.5, 0.75, 1.0)
#: What the exponential of a coefficient is, by the name of the likelihood.
_RATIOS = {"logistic": "odds ratio", "cox": "hazard ratio"}


class Term(NamedTuple):
    #: Its key in `coefficients_`, and its form in the text.
    name: str
    text: str
    #: One for each output.
    coefficient: Floats
    #: About the largest value that it takes.
    size: float = 1.0


@dataclass(frozen=True)
class Formula:
    """The score is the intercept, plus each term's value times its coefficient."""

    terms: list[Term]
    intercept: Floats

    @classmethod
    def of(cls, panel: Panel) -> "Formula":
        encoding, blend, part = panel.terms, panel.blend, panel.blend.parts["linear"]
        assert isinstance(part, LinearModel)
        centre, unit = _origin(panel)
        slopes = unit * blend.scale * part.slopes / encoding.scales[:, None]
        intercept = centre + unit * (blend.scale * part.intercepts + blend.offsets)
        intercept, terms = intercept - encoding.centres @ slopes, []
        for column, name in enumerate(panel.names):
            own, quoted = np.flatnonzero(encoding.sources == column), _quoted(name)
            missing = Term(f"{name} is missing", f"[{quoted} is missing]", slopes[own[-1]])
            if column not in encoding.categories:
                size = abs(encoding.centres[own[0]]) + 3 * encoding.scales[own[0]]
                terms.append(Term(name, quoted, slopes[own[0]], size))
                terms += [missing] if encoding.kinds[own[-1]] == MISSING else []
                continue
            effects = np.column_stack([encoding.tables[at] for at in own.tolist()]) @ slopes[own]
            reference = encoding.commonest[column]
            intercept, effects = intercept + effects[reference], effects - effects[reference]
            terms += [
                Term(f"{name} = {level}", f"[{quoted} = {_quoted(level)}]", effects[at])
                for at, level in enumerate(encoding.categories[column])
                if at != reference
            ]
            terms.append(missing._replace(coefficient=effects[-1]))
        return cls(terms, intercept)


def coefficients(panel: Panel) -> tuple[dict[str, Any], Any]:
    """`coefficients_` and `intercept_`. With one output, each is a float."""

    def plain(values: Floats) -> Any:
        return float(values[0]) if len(values) == 1 else values

    formula, found = Formula.of(panel), {}
    for term in formula.terms:
        # A column may be named like a category of another.
        is_taken = term.name in found or (term.text.startswith("[") and term.name in panel.names)
        found[term.text if is_taken else term.name] = plain(term.coefficient)
    return found, plain(formula.intercept)


def ratio_name(panel: Panel) -> str | None:
    """What the exponential of a coefficient is called, if it means anything."""
    likelihood = panel.blend.likelihood
    is_log = isinstance(likelihood, Squared) and likelihood.is_log
    return "factor" if is_log else _RATIOS.get(likelihood.name)


def ratio_text(coefficient: float) -> str:
    """With enough digits to tell it from 1."""
    digits = 3 + max(0, -math.floor(math.log10(abs(coefficient) or 1)))
    return f"{math.exp(coefficient):.{min(digits, 12)}g}" if abs(coefficient) < 700 else "-"


def formula_text(panel: Panel) -> str:
    formula, ratio = Formula.of(panel), ratio_name(panel)
    # Terms that nearly cancel, as those of a spectrum do, need more digits.
    largest = sum(np.abs(each.coefficient).max() * each.size for each in formula.terms)
    largest = max(largest, np.abs(formula.intercept).max()) / _origin(panel)[1]
    number = f"{{:.{min(17, 6 + math.floor(math.log10(max(largest, 1))))}g}}".format

    lines = []
    for at, intercept in enumerate(formula.intercept):
        of = f" of {_quoted(panel.blend.classes[at])}" if len(formula.intercept) > 1 else ""
        lines.append(f"score{of} = {number(intercept)}")
        for term in formula.terms:
            value = term.coefficient[at]
            line = f"    {'-' if value < 0 else '+'} {number(abs(value))} * {term.text}"
            lines.append(f"{line}    ({ratio} {ratio_text(value)})" if ratio else line)
    return "\n".join([*lines, "", *_outcome(panel, number), "", *_inputs(panel, number)])


def _origin(panel: Panel) -> tuple[float, float]:
    """The score of a margin of 0, and the unit of a margin."""
    likelihood = panel.blend.likelihood
    return (likelihood.centre, likelihood.scale) if isinstance(likelihood, Squared) else (0.0, 1.0)


def _quoted(value: Any) -> str:
    """So that no name can be taken for a part of the formula."""
    return json.dumps(str(value), ensure_ascii=False)


def _outcome(panel: Panel, number: Any) -> list[str]:
    """From the score to the prediction."""
    blend, likelihood = panel.blend, panel.blend.likelihood
    if isinstance(likelihood, Squared):
        said, lines = "score", []
        if likelihood.is_log:
            highest = likelihood.highest * likelihood.scale + likelihood.centre
            said = f"exp(min(score, {number(highest)}))"
            lines = ["The score is on the log scale of the target."]
        said = f"max({said}, {number(blend.least)})" if math.isfinite(blend.least) else said
        return [*lines, f"prediction = {said}"]
    if blend.classes is None:
        times = sorted({min(float(f"{s * blend.follow_up:.1g}"), blend.follow_up) for s in _TIMES})
        none = LinearModel(np.zeros((2, 0)), np.zeros((0, 1)), np.zeros(1))
        average = replace(blend, parts={"linear": none}, offsets=np.zeros(1))
        chances = average.predict_survival(np.zeros((1, 0)), times)[0]
        return [
            "risk = score",
            "chance of no event by a time = S(time) ^ exp(score)",
            *(f"    S({t:.12g}) = {number(s)}" for t, s in zip(times, chances, strict=True)),
        ]
    labels = [_quoted(each) for each in blend.classes]
    if blend.cut is not None and blend.positive is not None:
        yes, no = labels[blend.positive], labels[1 - blend.positive]
        return [
            f"probability of {labels[1]} = 1 / (1 + exp(-score))",
            f"Predict {yes} if its probability is at least {number(blend.cut)}, and else {no}.",
        ]
    line = "probability of a class = exp(its score) / the sum of exp(score) over the classes"
    if blend.factors is None:
        return [line, "Predict the likeliest class."]
    factors = (f"    {a}: {number(b)}" for a, b in zip(labels, blend.factors, strict=True))
    return [line, "Predict the class with the largest probability times its factor:", *factors]


def _inputs(panel: Panel, number: Any) -> list[str]:
    """What becomes of each column's value before it enters the score."""
    terms, lines = panel.terms, []
    for column, name in enumerate(panel.names):
        at = np.searchsorted(terms.sources, column)
        if column in terms.categories:
            levels = terms.categories[column][terms.commonest[column] :][:1]
            rules = [*(f"the reference is {_quoted(each)}" for each in levels)]
            rules.append("a category that is not listed counts as missing")
        else:
            ends = terms.limits[:, at] * terms.scales[at] + terms.centres[at]
            rules = ["in days since 1970"] * (name in panel.dates)
            rules.append(f"if missing, use {number(terms.centres[at])}")
            for side, end in zip(("below", "above"), ends, strict=True):
                rules += [f"if {side} {number(end)}, use that"] * math.isfinite(end)
        lines.append(f"{_quoted(name)}: {'; '.join(rules)}")
    has_brackets = bool(terms.categories) or MISSING in terms.kinds
    return ["A term in brackets is 1 if it holds, and else 0."] * has_brackets + lines
