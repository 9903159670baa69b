"""A target of labels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils.multiclass import check_classification_targets

from antlearn._data.checks import check_classes
from antlearn._data.ranks import RankRanges, rank_ranges
from antlearn._data.task import NamedScorer, TargetCells, Task
from antlearn._errors import OptionError
from antlearn._prediction.calibration import LEAST_SCALE, Calibration
from antlearn._prediction.folds import FoldPredictions, for_all_classes
from antlearn._prediction.likelihood import Likelihood
from antlearn._scoring.calibration import Calibrator
from antlearn._targets.classification import margins, metrics, parsing
from antlearn._targets.classification.likelihood import Binomial, Multinomial
from antlearn._text import listed
from antlearn._types import Array, Estimator, Floats, Indices, Table

#: Once one class has this share of the rows, a good model's accuracy may be no higher.
_NEARLY_ALL = 0.75


@dataclass(frozen=True, eq=False)
class Classification(Task):
    name, estimator_type, mixin = "classification", "classifier", ClassifierMixin
    default_scoring = score_name = "accuracy"
    predicts = "labels", "ranking", "probabilities"
    scorers = metrics.SCORERS
    output_name, trivial_name = "probability", "the commonest class"
    fewest_strata, fewest_test_rows = 2, 1
    splitters = StratifiedKFold, StratifiedGroupKFold
    # Cross-validation inside the search needs two rows of a class, and the score needs a third.
    fewest_to_score = 3, "at least two classes need 3 rows or more"
    shared_optimism = 0.5

    classes: Array

    @classmethod
    def parse(cls, cells: TargetCells) -> Array:
        if cells.classes is None:
            return parsing.training_labels(cells.values)
        return parsing.known_labels(cells.values, cells.classes)

    @classmethod
    def of(cls, y: Array, weights: Floats | None, *, for_training: bool) -> Self:
        check_classification_targets(y)
        classes = np.unique(y)
        check_classes(len(classes))
        present = classes if weights is None else np.unique(y[weights > 0])
        if for_training and len(present) < 2:
            raise OptionError(
                "`y` has one class, {!r}, in the {} sample(s) that count: a classifier needs at "
                "least two",
                present.tolist()[0],
                len(y),
            )
        return cls(classes)

    @classmethod
    def of_model(cls, model: Estimator) -> Self:
        return cls(model.classes_)

    def widened(self, y: Array) -> Self:
        return type(self)(np.union1d(self.classes, y))

    def set_attributes(self, model: Estimator) -> None:
        model.classes_ = self.classes

    def warn_of_rare_values(self, given: Any, y: Array) -> None:
        """Warn of classes with two rows or fewer, including a categorical y's unused ones."""
        counts = dict(zip(self.classes.tolist(), np.bincount(self.strata(y)).tolist(), strict=True))
        declared = getattr(getattr(given, "dtype", None), "categories", None)
        for label in [] if declared is None else list(declared):
            counts.setdefault(label, 0)
        if rare := [f"{label!r} has {count}" for label, count in counts.items() if count <= 2]:
            warnings.warn(
                "Some classes have too few rows to be learned or scored reliably: "
                + ", ".join(rare),
                stacklevel=4,
            )

    def describe(self) -> str:
        return f"{len(self.classes)} classes"

    def counts(self, y: Array) -> str:
        found = zip(np.bincount(self.strata(y)).tolist(), self.classes.tolist(), strict=False)
        rarest_first = sorted(found, key=lambda pair: pair[0])
        return listed([f"{n:,} of {label!r} ({n / len(y):.1%})" for n, label in rarest_first], 6)

    def positive(self, pos_label: Any) -> int | None:
        if pos_label is None:
            return None
        if pos_label not in (labels := self.classes.tolist()):
            raise OptionError("`pos_label={!r}` is not one of the classes {}", pos_label, labels)
        return int(labels.index(pos_label))

    def default_pos_label(self) -> Any:
        """Return the label 1 of two classes if there is one, else the second, or None for more."""
        if len(labels := self.classes.tolist()) != 2:
            return None
        return labels[0] if labels[0] in (1, "1") else labels[1]

    def reported_scorers(self, positive: int | None) -> list[str]:
        of_one = ["recall", "precision", "f1", "roc_auc", "average_precision"]
        of_all = ["accuracy", "balanced_accuracy", "f1_macro", "matthews_corrcoef"]
        return [*of_all, *(["roc_auc_ovr"] if positive is None else of_one), "neg_log_loss"]

    def checked_scorer(self, scorer: NamedScorer, positive: int | None) -> NamedScorer:
        if not scorer.is_binary:
            return scorer
        positive = self.positive(self.default_pos_label()) if positive is None else positive
        return metrics.with_positive(scorer, self.classes.tolist(), positive)

    def scorer_for_rare(self, y: Array) -> str | None:
        if np.bincount(self.strata(y)).max() < _NEARLY_ALL * len(y):
            return None
        return "roc_auc" if len(self.classes) == 2 else "roc_auc_ovr"

    def strata(self, y: Array) -> Indices:
        return np.searchsorted(self.classes, y)

    bins = strata

    def rank_ranges(self, y: Array, weights: Floats) -> list[RankRanges]:
        """Join the two rarest classes again and again. Each join is an order of its rows."""
        sets, found = np.unique(y, return_inverse=True)[1], []
        while len(left := np.unique(sets)) > 1:
            rarest = left[np.argsort(np.bincount(sets, weights)[left], kind="stable")[:2]]
            rows = np.flatnonzero(np.isin(sets, rarest))
            found.append(rank_ranges(sets[rows], weights[rows])._replace(rows=rows))
            sets[rows] = rarest[0]
        return found

    @property
    def n_strata(self) -> int:
        return len(self.classes)

    def as_numbers(self, y: Array) -> Floats:
        return np.asarray(y[:, None] == self.classes, dtype=float)

    def outputs(self, expected: Floats) -> dict[str, Array]:
        is_binary = len(self.classes) == 2
        return {
            "predict": self.classes[expected.argmax(axis=1)],
            "decision_function": expected[:, 1] - expected[:, 0] if is_binary else 2 * expected - 1,
            "predict_proba": expected,
        }

    def explained_squares(self, X: Table, y: Array) -> Floats:
        strata = self.strata(y)
        lengths = np.sqrt(np.bincount(strata))[strata]
        directions = sparse.csr_array((1 / lengths, (strata, np.arange(len(y)))))
        return np.asarray(((directions @ X) ** 2).sum(axis=0) - X.sum(axis=0) ** 2 / len(y))

    def disorder(self, y: Array, orders: Indices, fewest_rows: int) -> Floats:
        strata = self.strata(y)
        counts = np.unique(strata, return_counts=True)[1]
        # Even a perfect column changes class once for each further class.
        found = (np.diff(strata[orders], axis=0) != 0).sum(axis=0) - (len(counts) - 1)
        chance = len(y) - counts @ counts / len(y) - (len(counts) - 1)
        is_enough = chance >= 0.4 * fewest_rows + np.log(orders.shape[1])
        return np.asarray(found / chance) if is_enough else np.ones(orders.shape[1])

    def scored(self, y: Array, fold: FoldPredictions, method: str) -> tuple[Array, Array]:
        truth, output = self.strata(y[fold.rows]), np.asarray(fold.outputs[method])
        if method == "predict":
            return truth, self.strata(output.ravel())
        absent = 0.0 if method == "predict_proba" else -np.inf
        return truth, for_all_classes(output, fold.classes, self.classes, absent)

    def expected(self, model: Estimator, X: Table, output: Floats | None = None) -> Floats:
        """Return the model's probabilities, or else its decision values, or else one-hot labels."""
        has_proba = hasattr(model, "predict_proba")
        if not (has_proba or hasattr(model, "decision_function")):
            return self.as_numbers(np.ravel(model.predict(X)))
        if foreign := set(model.classes_.tolist()).difference(self.classes.tolist()):
            raise ValueError(f"{model!r} predicts the class {min(foreign)!r}, which y lacks")
        if has_proba:
            return for_all_classes(model.predict_proba(X), model.classes_, self.classes, 0.0)
        values = np.asarray(model.decision_function(X) if output is None else output, dtype=float)
        if values.ndim > 1 and margins.is_one_vs_one(model):
            values = margins.least_of_pairs(values, len(model.classes_))
        return for_all_classes(values, model.classes_, self.classes, -1.0)

    def expected_in(self, fold: FoldPredictions) -> Floats:
        return for_all_classes(np.asarray(fold.margins), fold.classes, self.classes, -1.0)

    def margins(self, model: Estimator, X: Table, outputs: dict[str, Array]) -> Floats:
        return margins.of_model(model, X, outputs)

    def by_row(self, folds: Sequence[FoldPredictions], n_rows: int) -> tuple[Array, Floats | None]:
        classes, said, probabilities = self.classes, np.full(n_rows, -1), None
        if folds and all("predict_proba" in fold.outputs for fold in folds):
            probabilities = np.full((n_rows, len(classes)), np.nan)
        for fold in reversed(folds):
            said[fold.rows] = self.strata(np.ravel(fold.outputs["predict"]))
            if probabilities is not None:
                own = fold.outputs["predict_proba"]
                probabilities[fold.rows] = for_all_classes(own, fold.classes, self.classes, 0.0)
        if said.min() >= 0:
            return classes[said], probabilities
        # The position -1 picks the missing value at the end.
        is_exact = classes.dtype.kind in "iuf" and np.abs(classes).max() < 2**53
        labels: list[Any] = [*classes.tolist(), np.nan if is_exact else None]
        return np.array(labels, dtype=float if is_exact else object)[said], probabilities

    def likelihoods(self, y: Array) -> list[Likelihood]:
        return [(Binomial if len(self.classes) == 2 else Multinomial)(self.classes)]

    def rescaled(
        self, fold: FoldPredictions, by: Sequence[FoldPredictions], y: Array, weights: Floats
    ) -> tuple[Calibration, dict[str, Array]]:
        found = Calibrator(self.classes, y, weights).fit(by, may_bend=False)
        scale = max(found.scale, LEAST_SCALE)
        said = softmax(scale * np.asarray(fold.margins) + found.offsets, axis=1)
        return Calibration(scale), {
            "predict": self.classes[said.argmax(axis=1)],
            "predict_proba": said,
        }

    def row_losses(self, fold: FoldPredictions, y: Array, weights: Floats) -> Floats:
        return margins.log_losses(fold, y)

    def nats(self, error: float, shares: Floats) -> float:
        return error * float(-shares @ np.log(shares))

    def wrong_outputs(self, y: Array) -> dict[str, Array]:
        return self.outputs(np.roll(self.as_numbers(y), 1, axis=1))
