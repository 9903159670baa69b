"""The few plain sentences with which the summary and the report of a fit begin."""

import math
from collections.abc import Iterator

import numpy as np

from antlearn._estimators.result import estimated_scoring
from antlearn._pages.alternatives import Alternatives
from antlearn._pages.scores import Scores
from antlearn._pages.study import Study
from antlearn._panel.family import load_family
from antlearn._text import counted, listed, number

#: A smaller panel is worth naming if it keeps this share of the gain over the trivial answer.
_NEARLY_AS_GOOD = 0.9
#: A validation is usually asked to have this many events (Collins, Ogundimu and Altman, 2016).
_ENOUGH_EVENTS = 100
_READABLE = {"linear": "a formula", "additive": "one curve for each column", "points": "a card"}


def verdict(study: Study) -> list[str]:
    """Return what to measure, how well that does, what else would do, and what to worry about."""
    if not (scores := study.scores):
        why = "a classic search needs new rows for that"
        if study.fit.held_out or study.is_interrupted:
            why = "the search was cut short"
        return [_what_to_use(study), f"Its score was not measured, because {why}."]
    others = study.alternatives
    parts = [
        [_what_to_use(study)],
        [scores.verdict(), *_beside_the_baseline(study, scores)],
        [*(_smaller(study, others) if others else ()), *_readable(study)],
        scores.subgroup_verdict(),
        [*few_events(scores), *_unsteady(study)],
    ]
    return [" ".join(each) for each in parts if each]


def _what_to_use(study: Study) -> str:
    names, target = study.selected, study.outcome
    if study.fit.members:
        return f"To predict {target}, use a stack of {listed(names)}."
    cost = f" That costs {study.cost:g}." if study.has_costs else ""
    count = f"{len(names)} of {counted(study.model.n_features_in_, 'column')}"
    return f"To predict {target}, measure {count}: {listed(names)}.{cost}"


def _beside_the_baseline(study: Study, scores: Scores) -> Iterator[str]:
    name, score = study.baseline
    metric = "" if scores.leading == scores.scoring else f" {scores.scoring}"
    if study.alternatives and math.isfinite(study.alternatives.all_columns):
        score, metric = study.alternatives.all_columns, ""
    elif estimated_scoring(study.model) is None:
        return
    if math.isfinite(score):
        own = f", beside this model's {number(scores.estimates[scores.scoring].score)}"
        yield f"With {name} it is {number(score)}{metric}{own * bool(metric)}."


def _smaller(study: Study, others: Alternatives) -> Iterator[str]:
    curve, lead, trivial = others.curve, others.scores.lead, others.scores.trivial
    burdens, word = curve[others.key], "cheaper" if others.key == "cost" else "smaller"
    is_less = burdens < burdens[others.chosen]
    if not (is_less.any() and lead.low > trivial):
        return
    is_good = is_less & (curve["score"] - trivial >= _NEARLY_AS_GOOD * (lead.score - trivial))
    gain = f"{_NEARLY_AS_GOOD:.0%} of the gain over the trivial answer"
    if not is_good.any():
        yield f"No {word} panel keeps {gain}."
        return
    names, at = curve["features"][is_good.argmax()], is_good.argmax()
    option, bound, cost = "max_features", f"{len(names)}", ""
    if others.key == "cost":
        option, bound = "max_cost", f"{burdens[at]:.12g}"
        cost = f", at a cost of {burdens[at]:g}"
    yield (
        f"A {word} panel keeps at least {gain}: {listed(names, 6)}{cost}, with "
        f"{number(curve['score'][at])}. For that, give {study.spell(option, bound)}."
    )


def _readable(study: Study) -> Iterator[str]:
    if not (panel := study.fit.panel):
        return
    if study.fit.has_formula:
        yield f"The model can be read: it is {_READABLE[next(iter(panel.weights))]}."
        return
    alone = study.alternatives.families if study.alternatives else {}
    known = [n for n, score in alone.items() if load_family(n).is_readable and not np.isnan(score)]
    yield "The model cannot be read as a formula."
    if best := max(known, key=alone.__getitem__, default=None):
        yield f"One that can, by {study.spell('model', repr(best))}, scores {number(alone[best])}."


def few_events(scores: Scores) -> Iterator[str]:
    target, rows = scores.rows.target, scores.rows.rows
    counts = np.bincount(target.strata[rows], minlength=target.task.n_strata)
    labels = target.task.classes
    # Of a time to an event, it is the events that count.
    at = len(counts) - 1 if labels is None else int(counts.argmin())
    if counts[at] < _ENOUGH_EVENTS:
        what = counted(counts[at], "event" if labels is None and at else "row")
        of = "" if labels is None else f" of the class {labels.tolist()[at]!r}"
        subject = "there are" if len(counts) > 2 else "the score rests on"
        yield f"Take care: {subject} only {what}{of}."


def _unsteady(study: Study) -> Iterator[str]:
    if not (study.alternatives and (choice := study.fit.columns)):
        return
    shares = choice.frequency[study.model.support_]
    if lucky := [name for name, share in zip(study.selected, shares, strict=True) if share < 0.5]:
        yield f"Most folds did not choose {listed(lucky, 5)}, so other rows may give another panel."
