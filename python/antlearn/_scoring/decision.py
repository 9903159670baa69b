"""Learning a `DecisionRule`: the options `threshold` and `class_weight`, and metrics of labels."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from antlearn._data.target import Target
from antlearn._data.task import Task
from antlearn._prediction.calibration import DecisionRule
from antlearn._prediction.folds import FoldPredictions, concatenated, other_folds
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import METHODS, Metric
from antlearn._types import Array, Floats, Indices, Mask

AIMS = ("sensitivity", "specificity", "precision", "share")
#: Sums of weights round, and 45 of 50 must count as 0.9.
_ROUNDING = 1e-9
#: The powers of a metric's class factors that are tried.
_POWERS = np.linspace(0, 2, 17)


@dataclass(frozen=True)
class DecisionOptions:
    """The user's options for turning a classifier's probabilities into labels."""

    #: The rule to use if there are no held-out rows.
    rule: DecisionRule
    #: One of `AIMS` with its value, if held-out rows should set the threshold.
    aim: tuple[str, float] | None = None
    #: Whether held-out rows should choose a power of the rule's factors.
    tunes_factors: bool = False

    @classmethod
    def of(
        cls,
        target: Target,
        pos_label: Any,
        threshold: Any,
        *,
        class_weight: Any = None,
        metric: Metric | None = None,
    ) -> Self:
        """Check the options. Without `class_weight`, the factors are those that `metric` needs."""
        task, factors, is_tuned = target.task, None, False
        if class_weight is not None:
            given = {"classes": task.classes, "y": target.y, "sample_weight": target.weights}
            factors = np.maximum(compute_class_weight(class_weight, **given), 1e-300)
        elif metric is not None:
            factors, is_tuned = _factors_for(metric)
        aim, value = (None, None) if threshold is None else _check_threshold(threshold, task)
        positive = task.positive(task.positive_label(pos_label))
        rule = DecisionRule(positive, 0.5 if aim else value, factors)
        return cls(rule, (aim, value) if aim and value else None, is_tuned)

    @property
    def moves_labels(self) -> bool:
        """Whether a label may be other than the likeliest class."""
        return self.rule.threshold is not None or self.rule.factors is not None

    def learn(
        self, held_out: HeldOut, metric: Metric, ties: Callable[[], Indices | None] = lambda: None
    ) -> tuple[HeldOut, DecisionRule]:
        """Learn a rule from the held-out rows, and return them relabelled, with the rule.

        Each fold is labelled with factors chosen on the other folds, and a threshold chosen on all.
        `ties` numbers the rows, with one number for rows that the delivered model sees as equal.
        """
        folds, rule = held_out.folds, self.rule
        if not (folds and self.moves_labels):
            return held_out, rule
        rule = self._with_best_factors(folds, metric)
        if self.aim:
            tied = _with_ties_restored(held_out, ties())
            rule = replace(rule, threshold=_meet_aim(*self.aim, tied, rule.positive))
            pairs = zip(folds, labelled(tied, rule).folds, strict=True)
            folds = [_relabelled(own, other.outputs["predict"]) for own, other in pairs]
            return replace(held_out, folds=folds), rule
        if rule.threshold is not None:
            return labelled(held_out, rule), rule
        by_others = [
            _labelled(fold, self._with_best_factors(other_folds(folds, at), metric))
            for at, fold in enumerate(folds)
        ]
        return replace(held_out, folds=by_others), rule

    def warn_if_missed(self, held_out: HeldOut | None, rule: DecisionRule) -> None:
        """Warn if there were no held-out rows to meet the aim on, or if no threshold meets it."""
        if self.aim is None or rule.threshold is None:
            return
        (aim, value), found = self.aim, rule.threshold
        if held_out is None:
            message = f"No held-out rows could set the {aim}, so the threshold is {found}"
            warnings.warn(message, stacklevel=3)
        elif (
            aim == "precision" and (best := at_threshold(held_out, found)[aim]) < value - _ROUNDING
        ):
            warnings.warn(
                f"No threshold reaches a precision of {value:g} on the held-out rows. The "
                f"nearest, {found:.3g}, is used, and has {best:.3g}",
                stacklevel=3,
            )

    def _with_best_factors(self, folds: list[FoldPredictions], metric: Metric) -> DecisionRule:
        if not self.tunes_factors or (factors := self.rule.factors) is None:
            return self.rule
        pooled = concatenated(folds, ["predict_proba"])
        tried = (DecisionRule(factors=factors**power) for power in _POWERS)
        scores = [metric.score(_labelled(pooled, rule)) for rule in tried]
        # A metric of labels moves in steps, so each power is judged with its neighbours.
        near = np.exp(-np.square(_POWERS[:, None] - _POWERS) / 0.1)
        smoothed = near @ np.nan_to_num(scores) / near.sum(axis=1)
        return replace(self.rule, factors=factors ** _POWERS[smoothed.argmax()])


def labelled(held_out: HeldOut, rule: DecisionRule) -> HeldOut:
    """Return the same rows with the labels that a rule gives them."""
    return replace(held_out, folds=[_labelled(fold, rule) for fold in held_out.folds])


def at_threshold(rows: HeldOut, threshold: float) -> dict[str, float]:
    """Return the share flagged, the sensitivity, specificity and precision at a threshold."""
    is_flagged = np.asarray(rows.probabilities)[:, rows.positive] >= threshold
    is_positive = rows.truth == rows.pos_label
    counts = np.bincount(2 * is_positive + is_flagged, rows.weights, 4).reshape(2, 2)
    with np.errstate(invalid="ignore"):
        return {
            "flagged": counts[:, 1].sum() / counts.sum(),
            "sensitivity": counts[1, 1] / counts[1].sum(),
            "specificity": counts[0, 0] / counts[0].sum(),
            "precision": counts[1, 1] / counts[:, 1].sum(),
        }


def ranked_counts(
    is_positive: Mask, values: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the distinct values, descending, and the positive and negative weight from each up."""
    order = np.argsort(-values)
    values, weights = values[order], weights[order]
    is_last = np.append(values[1:] != values[:-1], True)
    hits = weights * is_positive[order]
    return values[is_last], hits.cumsum()[is_last], (weights - hits).cumsum()[is_last]


def _labelled(fold: FoldPredictions, rule: DecisionRule) -> FoldPredictions:
    return _relabelled(fold, np.asarray(fold.classes)[rule.choose(fold.outputs["predict_proba"])])


def _relabelled(fold: FoldPredictions, labels: Array) -> FoldPredictions:
    return fold._replace(outputs=fold.outputs | {"predict": labels})


def _with_ties_restored(held_out: HeldOut, ties: Indices | None) -> HeldOut:
    """Give equal rows their mean probability, wherever every fold has one of them.

    The delivered model gives them one probability. The folds' models differ by chance, and a
    threshold between those would flag a part of the rows, which the delivered model cannot do.
    """
    if ties is None:
        return held_out
    rows, _, outputs, _ = concatenated(held_out.folds, ["predict_proba"])
    counts = np.maximum(np.bincount(ties[rows]), 1)
    means = np.column_stack(
        [np.bincount(ties[rows], p) / counts for p in outputs["predict_proba"].T]
    )
    common = reduce(np.intersect1d, [ties[fold.rows] for fold in held_out.folds])

    def restored(fold: FoldPredictions) -> FoldPredictions:
        own, said = ties[fold.rows], fold.outputs["predict_proba"]
        said = np.where(np.isin(own, common)[:, None], means[own], said)
        return fold._replace(outputs=fold.outputs | {"predict_proba": said})

    return replace(held_out, folds=list(map(restored, held_out.folds)))


def _check_threshold(given: Any, task: Task) -> tuple[str | None, float]:
    """Return the aim, if there is one, and its value or else the threshold itself."""
    is_aim = isinstance(given, Mapping) and len(given) == 1 and set(given) <= set(AIMS)
    [(aim, value)] = given.items() if is_aim else [(None, given)]
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 <= value <= 1) or (is_aim and value == 0):
        raise ValueError(
            f"threshold={given!r} must be a probability, or a dict such as "
            f"{{'sensitivity': 0.9}} with one of {', '.join(AIMS)}, above 0 and at most 1"
        )
    if task.n_strata != 2:
        raise ValueError(f"threshold needs two classes, and y has {task.describe()}")
    return aim, float(value)


def _factors_for(metric: Metric) -> tuple[Floats | None, bool]:
    """Return the factors that a metric of labels calls for, and whether to tune their power."""
    target = metric.target
    if (
        (named := metric.named)
        and named.needs == "labels"
        and named.is_binary
        and 0 < named.balance < 1
    ):
        # For F1, a weak model does best to flag every row, even if the positives are the majority.
        # At the highest of `_POWERS`, this factor puts the threshold below the positives' share.
        totals = np.bincount(target.strata, target.weights, target.task.n_strata)
        shares = np.where(np.arange(len(totals)) == named.positive, totals / totals.sum(), 1.0)
        return np.maximum(shares, 1e-6) ** -0.5, True
    if named:
        found = metric.class_factors if named.needs == "labels" else None
        return found, named.balance < 1
    reads_labels = not metric.needs_model and metric.method(METHODS) == "predict"
    if not (reads_labels and "labels" in target.task.predicts):
        return None, False
    totals = np.bincount(target.strata, target.weights, target.task.n_strata)
    return np.maximum(totals / totals.max(), 1e-6) ** -0.5, True


def _meet_aim(aim: str, value: float, rows: HeldOut, positive: int | None) -> float:
    """Return the threshold half-way between the last row that must be flagged and the next."""
    is_positive = rows.target.strata[rows.rows] == positive
    said = np.asarray(rows.probabilities)[:, positive]
    # New positives fall between the held-out ones, so only those set a sensitivity. Likewise for
    # the negatives.
    own = {"sensitivity": is_positive, "specificity": ~is_positive}.get(aim)
    used = own if own is not None and own.any() else slice(None)
    values, hits, alarms = ranked_counts(is_positive[used], said[used], rows.weights[used])
    flagged = hits + alarms
    if aim == "sensitivity":
        last = np.argmax(hits >= (value - _ROUNDING) * hits[-1])
    elif aim == "specificity":
        if not (n_flagged := int((alarms <= (1 - value + _ROUNDING) * alarms[-1]).sum())):
            return float(values[0] / 2 + np.min(said[said > values[0]], initial=1) / 2)
        last = np.intp(n_flagged - 1)
    elif aim == "share":
        last = np.abs(flagged / flagged[-1] - value).argmin()
    else:
        precisions = hits / flagged
        last = np.flatnonzero(precisions >= min(value, precisions.max()) - _ROUNDING)[-1]
    return float(values[last] / 2 + np.append(values, 0)[last + 1] / 2)
