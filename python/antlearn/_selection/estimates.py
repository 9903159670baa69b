"""What the chosen columns will score on new rows, and how much each adds to that."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.inspection import permutation_importance

from antlearn._data.columns import as_pandas, is_frame
from antlearn._data.inputs import is_sparse, take_columns, take_rows
from antlearn._data.target import Target
from antlearn._prediction.calibration import Adjustments
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.estimate import Estimate, paired_gain, warn_of_a_poor_estimate
from antlearn._scoring.metric import METHODS, Metric
from antlearn._selection.builder import FittedSelector, ModelBuilder
from antlearn._selection.size_curve import FoldPoint, SizeCurve
from antlearn._types import Estimator, Floats, Indices, Table

#: About how many shuffles each fold gets, over all its columns. Each column gets at least one.
_SHUFFLES = 40


class Estimates:
    """The held-out estimates of the chosen model, and the adjustments learned along with them.

    `folds` has the model that each fold gets when the choice is made without it. `searched` is the
    target with the weights of any sample.
    """

    def __init__(
        self, builder: ModelBuilder, curve: SizeCurve, folds: dict[int, FoldPoint], searched: Target
    ) -> None:
        self.builder, self.curve, self.folds = builder, curve, folds
        self.held_out, self.adjustments = curve.held_out(folds.values(), searched), Adjustments()
        if folds:
            self.held_out, self.adjustments = builder.adjust(self.held_out)
        elif curve.points:
            _, self.adjustments = builder.adjust(curve.held_out(curve.chosen()["folds"], searched))
        self._metric = Metric(builder.scoring, searched)
        self.estimate = Estimate.of(self.held_out, self._metric)

    def baseline_score(self, n_columns: int) -> float:
        """Return the estimate for a model of all columns."""
        curve = self.curve
        has_all = bool(curve.points) and len(curve.chosen()["columns"]) == n_columns
        return float(self.estimate.score if has_all else curve.baseline_score)

    def added(self) -> Estimate:
        """Return the gain over a model of the columns of `keep` alone."""
        curve = self.curve
        if not (self.folds and curve.kept):
            return Estimate()
        if len(curve.chosen()["columns"]) == len(curve.kept[0]["columns"]):
            return Estimate(0.0, 0.0, 0.0)
        alone = curve.held_out([curve.kept[fold] for fold in self.folds], self.held_out.target)
        return paired_gain(self.held_out, self.builder.adjust(alone)[0], self._metric)

    def warn_if_poor(self, *, ran_out: bool) -> None:
        or_by = self.builder.telling_scorer
        warn_of_a_poor_estimate(
            self.estimate, self.held_out, self._metric, ran_out=ran_out, or_by=or_by
        )


def shuffled_losses(
    X: Table, folds: Iterable[tuple[FittedSelector, Indices]], metric: Metric, seed: int
) -> Floats:
    """Return how much the score falls when each column is shuffled, averaged over the folds.

    Each of `folds` is a fitted selector, with rows that it was not fitted on.
    """
    losses, n_folds = np.zeros(X.shape[1]), 0
    for fitted, test in folds:
        part = take_rows(take_columns(X, fitted.columns), test)
        part = as_pandas(part) if is_frame(part) else part.toarray() if is_sparse(part) else part
        # The rows stand in for y, since the metric knows their labels and weights. The scorer knows
        # the selector, whose model need not be a whole estimator.
        losses[fitted.columns] += permutation_importance(
            DummyRegressor(),
            part,
            test,
            scoring=partial(_score, fitted, metric),
            n_repeats=max(1, min(10, _SHUFFLES // len(fitted.columns))),
            random_state=seed,
        ).importances_mean
        n_folds += 1
    return losses / n_folds


def _score(fitted: FittedSelector, metric: Metric, _: Estimator, X: Table, rows: Indices) -> float:
    model = fitted.model
    if metric.needs_model or (method := metric.method(list(filter(fitted.has, METHODS)))) is None:
        return metric.predict_and_score(model, fitted.encode(X), rows)[1]
    classes, task = getattr(model, "classes_", None), metric.target.task
    is_own = hasattr(model, method)
    output = task.output_of(model, method, fitted.encode(X)) if is_own else fitted.output(method, X)
    return metric.score(FoldPredictions(rows, classes, {method: output}))
