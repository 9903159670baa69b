"""The scorers that antlearn computes itself, and what a search must know to serve each well."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from antlearn._data.target import Target
from antlearn._data.task import Task
from antlearn._targets.classification import metrics as formulas
from antlearn._targets.survival import metrics as survival_formulas
from antlearn._types import Array, Floats


class Rows(NamedTuple):
    """What a scorer is computed from."""

    #: y, or the position of each row's class.
    truth: Array
    #: The same as predicted, or else a value for each row and class.
    output: Array
    weights: Floats
    task: Task
    positive: int


class Rule(NamedTuple):
    compute: Callable[[Rows], float]
    #: A ranking is decision values, or else probabilities.
    needs: Literal["numbers", "labels", "ranking", "probabilities", "risks", "survival"]
    #: A row counts in the search as its class's share to the minus this power. At 1 all classes
    #: count alike. The best threshold for F1 and its kin lies between that and accuracy's.
    balance: float = 0.0
    #: Whether it judges one class against the rest.
    is_binary: bool = False
    #: Whether to average the folds' own scores, and not to score all their rows as one.
    is_by_fold: bool = False


def _counts(rows: Rows) -> Floats:
    return formulas.confusion(rows.truth, rows.output, rows.weights, rows.task.n_strata)


def _of_counts(formula: Callable[[Floats], float], rows: Rows) -> float:
    return formula(_counts(rows))


def _averaged(formula: Callable[[Floats], Floats], average: str, rows: Rows) -> float:
    values = formula(counts := _counts(rows))
    if average == "_macro":
        return float(values[(counts + counts.T).any(axis=0)].mean())
    if average == "_weighted":
        return float(values @ counts.sum(axis=1) / counts.sum())
    return float(values[rows.positive])


def _of_ranking(formula: Callable[..., float], rows: Rows) -> float:
    return formula(rows.truth == rows.positive, rows.output[:, rows.positive], rows.weights)


def _of_each_class(formula: Callable[..., float], rows: Rows) -> float:
    present = np.unique(rows.truth).tolist()
    return sum(_of_ranking(formula, rows._replace(positive=at)) for at in present) / len(present)


def _of_values(formula: Callable[..., float], sign: int, rows: Rows) -> float:
    return sign * formula(rows.truth, rows.output, rows.weights)


def _of_times(formula: Callable[..., float], rows: Rows) -> float:
    return formula(rows.task, rows.truth, rows.output, rows.weights)


#: scikit-learn has none of these. The risks of two models have no common scale.
SURVIVAL_RULES = {
    "harrell_c": Rule(partial(_of_times, survival_formulas.harrell_c), "risks", is_by_fold=True),
    "uno_c": Rule(partial(_of_times, survival_formulas.uno_c), "risks", is_by_fold=True),
    "neg_integrated_brier_score": Rule(
        partial(_of_times, survival_formulas.neg_integrated_brier_score), "survival"
    ),
}
_BY_CLASS = {
    "f1": (formulas.f1, 0.5),
    "jaccard": (formulas.jaccard, 0.5),
    "precision": (formulas.precision, 0.0),
    "recall": (formulas.recall, 1.0),
}
RULES = {
    "accuracy": Rule(partial(_of_counts, formulas.accuracy), "labels"),
    "balanced_accuracy": Rule(partial(_of_counts, formulas.balanced_accuracy), "labels", 1.0),
    "matthews_corrcoef": Rule(partial(_of_counts, formulas.matthews), "labels", 0.5),
    **{
        name + average: Rule(
            partial(_averaged, formula, average),
            "labels",
            0.0 if average == "_weighted" else balance,
            is_binary=not average,
        )
        for name, (formula, balance) in _BY_CLASS.items()
        for average in ("", "_macro", "_weighted")
    },
    # The decision values of two models have no common scale.
    "roc_auc": Rule(
        partial(_of_ranking, formulas.roc_auc), "ranking", 1.0, is_binary=True, is_by_fold=True
    ),
    "roc_auc_ovr": Rule(
        partial(_of_each_class, formulas.roc_auc), "probabilities", is_by_fold=True
    ),
    "average_precision": Rule(
        partial(_of_ranking, formulas.average_precision), "ranking", 0.5, is_binary=True
    ),
    "neg_log_loss": Rule(partial(_of_values, formulas.log_loss, -1), "probabilities"),
    "neg_brier_score": Rule(partial(_of_values, formulas.brier, -1), "probabilities"),
    "r2": Rule(partial(_of_values, formulas.r2, 1), "numbers"),
    "neg_mean_squared_error": Rule(partial(_of_values, formulas.squared_error, -1), "numbers"),
    "neg_mean_absolute_error": Rule(partial(_of_values, formulas.absolute_error, -1), "numbers"),
    "neg_root_mean_squared_error": Rule(
        partial(_of_values, formulas.root_squared_error, -1), "numbers"
    ),
    **SURVIVAL_RULES,
}
#: With more than two classes and no positive one, scikit-learn averages this over the classes.
_MACRO_PRECISION = Rule(partial(_of_each_class, formulas.average_precision), "ranking", 0.5)


@dataclass(frozen=True)
class NamedScorer:
    name: str
    #: The position of the positive class, if the scorer has one.
    positive: int | None = None

    @property
    def rule(self) -> Rule:
        is_macro = self.name == "average_precision" and self.positive is None
        return _MACRO_PRECISION if is_macro else RULES[self.name]

    def class_factors(self, target: Target) -> Floats | None:
        """How much a row of each class counts in the search, or None if all count alike."""
        if not self.rule.balance:
            return None
        totals = np.bincount(target.strata, target.weights, target.task.n_strata) + 1e-300
        if self.positive is not None:
            totals = _against_the_rest(totals, self.positive, both=self.rule.needs == "ranking")
        factors = (totals / totals.max()).clip(1e-6) ** -self.rule.balance
        return np.asarray(factors / np.average(factors[target.strata], weights=target.weights))


def _against_the_rest(totals: Array, positive: int, *, both: bool) -> Floats:
    """The negative classes count as one. Unless `both`, they are never favoured."""
    rest = max(totals.sum() - totals[positive], 1e-300)
    own = totals[positive] if both else min(totals[positive], rest)
    return np.asarray(np.where(np.arange(len(totals)) == positive, own, rest))


def resolve_scoring(scoring: Any, pos_label: Any, target: Target, *, prefer_sklearn: bool) -> Any:
    """A `NamedScorer` if there is one for `scoring`, and else `scoring` itself.

    With `prefer_sklearn`, scikit-learn's own scorer stays wherever it can do the job. Ours may
    round the last digit otherwise, which could change the course of a classic search.
    """
    task, positive = target.task, target.task.positive(pos_label)
    scoring = task.default_scoring if scoring is None else scoring
    if isinstance(scoring, str) and (scoring in SURVIVAL_RULES) != ("risks" in task.predicts):
        raise ValueError(
            f"scoring={scoring!r} does not suit {task.name}. Times to an event have scorers of "
            f"their own: {', '.join(SURVIVAL_RULES)}"
        )
    if not isinstance(scoring, str) or scoring not in RULES:
        return scoring
    if scoring in SURVIVAL_RULES:
        task.check_scorer(scoring)
        return NamedScorer(scoring)
    if (prefer_sklearn and positive is None) or RULES[scoring].needs not in task.predicts:
        return scoring
    if not RULES[scoring].is_binary:
        return NamedScorer(scoring)
    classes = np.asarray(task.classes)
    if positive is None and len(classes) == 2:
        labels = classes.tolist()
        positive = labels.index(1) if 1 in labels else 1 if scoring == "roc_auc" else None
    if positive is None and not (scoring == "average_precision" and len(classes) > 2):
        other = "roc_auc_ovr" if scoring == "roc_auc" else "f1_macro"
        raise ValueError(
            f"scoring={scoring!r} needs to know which of the classes {classes.tolist()} is the "
            f"positive one: set pos_label, or use a scorer of all classes, such as {other!r}"
        )
    return NamedScorer(scoring, positive)
