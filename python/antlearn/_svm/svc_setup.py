"""Support vector classification, for both engines."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from antlearn import _native
from antlearn._data.splits import row_shares
from antlearn._errors import OptionError
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.calibration import Calibrator
from antlearn._svm.setup import NativeLayout, SVMSetup, step_limit
from antlearn._targets.classification.margins import least_of_pairs
from antlearn._types import Estimator, Floats, Indices


@dataclass(eq=False)
class SVCSetup(SVMSetup):
    PARAMETERS = "C", "gamma"

    one_vs_rest: bool = False
    class_weight: Any = None
    #: Whether a scorer may ask for probabilities, which then come from the margins.
    may_calibrate: bool = False
    #: Whether `class_weight` only helps the machine to learn, and calibration undoes it.
    is_evened: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.classes = np.asarray(self.target.task.classes)
        if self.needs_probabilities and not self.may_calibrate:
            raise OptionError(
                "`scoring={!r}` needs probabilities, which only a robust AntSVC has: choose a "
                "scorer of labels or decision values, such as 'balanced_accuracy'",
                self.scoring,
            )
        self.needs_probabilities |= self.is_evened
        if isinstance(self.class_weight, dict):
            for label, weight in self.class_weight.items():
                if label not in self.classes.tolist() or not 0 < weight < np.inf:
                    raise ValueError(
                        f"class_weight has {label!r}: {weight!r}, and needs labels of y "
                        "with finite weights above zero"
                    )
        elif self.class_weight not in (None, "balanced"):
            raise ValueError(f"class_weight={self.class_weight!r} must be 'balanced' or a dict")

    def costs(self, train: Indices) -> Floats:
        """Return the factor on C of each training row: its own weight times its class's."""
        costs, factors = super().costs(train), self.class_factors(train)
        return costs if factors is None else costs * factors[self.target.strata[train]]

    def class_factors(self, train: Indices) -> Floats | None:
        """Return the weight of each class in a fit on some rows, or None without `class_weight`."""
        if self.class_weight is None:
            return None
        if self.class_weight != "balanced":
            return np.array([self.class_weight.get(label, 1.0) for label in self.classes.tolist()])
        counts = np.bincount(self.target.strata[train], minlength=len(self.classes))
        return len(train) / (np.count_nonzero(counts) * np.maximum(counts, 1.0))

    @cached_property
    def calibrator(self) -> Calibrator:
        """The calibrator of the margins, with the classes weighted as the user or metric asks."""
        y, weigh = self.target.y, self.target.weights_or_ones if self.is_evened else self.costs
        return Calibrator(self.classes, y, weigh(np.arange(len(y))), self.is_evened)

    def score(self, fold: FoldPredictions) -> float:
        if self.needs_probabilities:
            # Slightly optimistic, but alike for all candidates. Estimates calibrate on other folds.
            fold = self.calibrator.calibrated(fold, by=[fold])
        return self.metric.score(fold)

    def native_layout(self) -> NativeLayout:
        return _Layout(self)

    def fit(
        self, X: Floats, train: Indices, params: Mapping[str, Any], cache_size: float
    ) -> Estimator:
        y = self.target.y[train]
        # A fixed seed keeps SVC, which needs none here, from drawing one from the global generator.
        svc = SVC(max_iter=step_limit(len(X)), cache_size=cache_size, random_state=0)
        svc.set_params(**params)
        present = np.unique(y).tolist()
        if self.one_vs_rest and len(present) > 2:
            # Its machines see 0 and 1 as labels, so class weights must reach them as row weights.
            with config_context(enable_metadata_routing=True):
                model = OneVsRestClassifier(svc.set_fit_request(sample_weight=True))
                return model.fit(X[train], y, sample_weight=self.costs(train))
        if isinstance(self.class_weight, dict) and any(map(_is_number_as_text, present)):
            # scikit-learn would look such a label up as a number, and not find it.
            return svc.fit(X[train], y, sample_weight=self.costs(train))
        svc.class_weight = self.class_weight
        if isinstance(self.class_weight, dict):
            svc.class_weight = {c: w for c, w in self.class_weight.items() if c in present}
        return svc.fit(X[train], y, sample_weight=self.target.weights_of(train))

    def predict(self, model: Estimator, X: Floats, rows: Indices) -> FoldPredictions:
        outputs = {"predict": model.predict(X), "decision_function": model.decision_function(X)}
        return FoldPredictions(rows, model.classes_, outputs, class_margins(model, X))

    def machines(self, model: Estimator) -> Iterator[tuple[Floats, Floats]]:
        for svc in getattr(model, "estimators_", [model]):
            rows = np.split(np.arange(len(svc.support_)), np.cumsum(svc.n_support_)[:-1])
            for i, j in combinations(range(len(rows)), 2):
                a = np.concatenate([svc.dual_coef_[j - 1, rows[i]], svc.dual_coef_[i, rows[j]]])
                yield svc.support_vectors_[np.concatenate([rows[i], rows[j]])], a


def class_margins(model: Estimator, X: Floats) -> Floats:
    """Return, for each row and class, the least decision value in that class's favour."""
    if not isinstance(model, SVC):
        return np.asarray(model.decision_function(X))
    values = copy.copy(model).set_params(decision_function_shape="ovo").decision_function(X)
    # With two classes scikit-learn turns the sign, so that the second class is positive.
    return least_of_pairs(-values[:, None] if values.ndim == 1 else values, len(model.classes_))


def shifted(model: Estimator, shift: float | Floats) -> Estimator:
    """Return a copy of a fitted model whose boundaries have moved by a `Calibration.shift`."""
    model = copy.copy(model)
    if not isinstance(model, SVC):
        pairs = zip(model.estimators_, 2 * np.asarray(shift), strict=True)
        model.estimators_ = [shifted(machine, own) for machine, own in pairs]
        return model
    if is_binary := np.ndim(shift) == 0:
        changes = np.asarray(shift)
    else:
        changes = np.array([first - second for first, second in combinations(np.ravel(shift), 2)])
    model.intercept_ = model.intercept_ + changes
    # libsvm predicts from a copy, for two classes with the other sign. No public name sets it.
    model._intercept_ = model._intercept_ + (-changes if is_binary else changes)
    return model


def _is_number_as_text(label: Any) -> bool:
    return isinstance(label, str) and label.strip().lstrip("+-").replace("_", "").isdecimal()


class _Layout:
    """The `NativeLayout` of an SVC."""

    def __init__(self, setup: SVCSetup) -> None:
        target, splits = setup.target, setup.splits
        self.plan = _native.Plan(target.strata.tolist(), setup.native_splits(), setup.one_vs_rest)
        self._labels, self._metric = setup.classes, setup.metric
        # A copy, since a layout must not keep alive the setup that the engine files it under.
        self._score = copy.copy(setup).score
        self._counts_hits = setup.metric.is_accuracy and not setup.is_evened
        self._truth = target.strata[np.concatenate([test for _, test in splits])]
        self._shares = row_shares(splits, target)
        self._folds = []
        row = value = margin = 0
        for train, test in splits:
            classes = np.unique(target.y[train])
            shape = (len(test),) if len(classes) == 2 else (len(test), len(classes))
            rows, values = slice(row, row + len(test)), slice(value, value + int(np.prod(shape)))
            margins = slice(margin, margin + len(test) * len(classes))
            self._folds.append((test, classes, rows, values, shape, margins))
            row, value, margin = rows.stop, values.stop, margins.stop

    def parameters(self, params: Mapping[str, Any]) -> tuple[float, float, float]:
        return params.get("C", 1.0), params["gamma"], 0.0

    def score(self, codes: Indices, folds: Sequence[FoldPredictions]) -> float:
        if self._counts_hits:
            # Rounded, so that equal counts of errors tie whichever rows they fall on.
            return round(float(self._shares[codes == self._truth].sum()), 14)
        return self._metric.mean([self._score(fold) for fold in folds], folds)

    def folds(self, codes: Indices, margins: Floats, values: Floats) -> list[FoldPredictions]:
        labels = self._labels[codes]
        return [
            FoldPredictions(
                test,
                classes,
                {"predict": labels[rows], "decision_function": values[part].reshape(shape)},
                margins[own].reshape(len(test), -1),
            )
            for test, classes, rows, part, shape, own in self._folds
        ]
