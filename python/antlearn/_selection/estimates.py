"""What the chosen columns will score on new rows, and how much each adds to that."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.inspection import permutation_importance

from antlearn._data.columns import as_pandas, is_frame
from antlearn._data.inputs import is_sparse, take_columns, take_rows
from antlearn._data.target import Target
from antlearn._prediction.calibration import Adjustments
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.estimate import Estimate, paired_gain, warn_of_a_poor_estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import METHODS, Metric
from antlearn._search.candidate import Candidate
from antlearn._search.executor import interruptibly
from antlearn._selection.builder import FittedSelector, FoldModel, ModelBuilder
from antlearn._selection.size_curve import FoldPoint, Point, SizeCurve
from antlearn._types import Array, Estimator, Floats, Indices, Table

#: About how many shuffles each fold gets, over all its columns. Each column gets at least one.
_SHUFFLES = 40


class Estimates:
    """The held-out estimates of the chosen model, and the adjustments learned along with them.

    `folds` has the model that each fold gets when the choice is made without it. Given X, those are
    fitted again as the delivered model is, unless the search did just that.
    """

    def __init__(
        self,
        builder: ModelBuilder,
        curve: SizeCurve,
        folds: dict[int, FoldPoint],
        target: Target,
        X: Table | None = None,
    ) -> None:
        self.builder, self.curve, self.folds, self._target = builder, curve, folds, target
        self._X = X if builder.has_rough_fits or curve.whole else None
        self._metric = Metric(builder.scoring, target)
        self.held_out, self.adjustments = curve.held_out([], target), Adjustments()
        #: The model behind each fold of `held_out`, by its position in `curve.splits`.
        self.models: dict[int, FoldModel] = {}
        self._scored = folds
        if folds:
            self.held_out, self.adjustments = self._score(folds, curve.chosen())
            if curve.lower:
                self._take_if_lower(dict(enumerate(curve.lower)))
            self.models = self._models(self._scored, curve.chosen())
        elif curve.points:
            _, self.adjustments = builder.adjust(curve.held_out(curve.chosen()["folds"], target))
        self.estimate = Estimate.of(self.held_out, self._metric)

    def _take_if_lower(self, folds: dict[int, FoldPoint]) -> None:
        held_out, adjustments = self._score(folds, self.curve.chosen())
        if held_out.score(self._metric) < self.held_out.score(self._metric):
            self._scored, self.held_out, self.adjustments = folds, held_out, adjustments

    def _models(
        self, folds: dict[int, FoldPoint], delivered: Point | FoldPoint
    ) -> dict[int, FoldModel]:
        """Return each split's model, which is `delivered` where no search saw the test rows."""
        found = {}
        for at, (fold, train, test) in enumerate(self.curve.splits):
            if point := delivered if fold is None else folds.get(fold):
                found[at] = FoldModel(point["columns"], point["params"], train, test)
        return found

    def _score(
        self, folds: dict[int, FoldPoint], delivered: Point | FoldPoint
    ) -> tuple[HeldOut, Adjustments]:
        if self._X is None:
            return self.builder.adjust(self.curve.held_out(folds.values(), self._target))
        record = self.curve.held_out([], self._target)
        if not (models := self._models(folds, delivered)):
            return record, Adjustments()
        candidate = Candidate(tuple(delivered["columns"].tolist()), delivered["params"])
        return interruptibly(self.builder.score, self._X, list(models.values()), record, candidate)

    def on_this_scale(self, scores: Floats, searched: Target) -> Floats:
        """Move some scores of the search by as much as fitting again moved the chosen model's.

        They can then be compared with the estimate. `searched` is the target of the search.
        """
        if self._X is None or not self.folds:
            return scores
        in_search = Estimates(self.builder, replace(self.curve, whole=None), self.folds, searched)
        moved = scores + (self.estimate.score - in_search.estimate.score)
        if self.curve.whole:
            # Another model need not gain as much from all rows, so none is moved past the estimate.
            return np.asarray(np.minimum(moved, np.maximum(scores, self.estimate.score)))
        return np.where(
            moved > self._metric.perfect, np.maximum(self._metric.perfect, scores), moved
        )

    def baseline_score(self, n_columns: int, searched: Target) -> float:
        """Return the estimate for a model of all columns, which only the search has fitted."""
        curve = self.curve
        if curve.points and len(curve.chosen()["columns"]) == n_columns:
            return float(self.estimate.score)
        return float(self.on_this_scale(np.array(curve.baseline_score), searched))

    def table(self, points: list[Point], names: Array) -> dict[str, Any]:
        """Return `size_curve_` or `cost_curve_`. After a search on a sample, it is of that."""
        curve = self.curve
        chosen = curve.rule.choose(curve.options)
        estimates = np.reshape([each["estimate"] for each in points], (-1, 4))
        if not curve.whole:
            estimates[:, :3] = self.on_this_scale(estimates[:, :3], self._target)
            # Unlike the point's own score, the estimate allows for the choice of the size.
            estimates[np.array([each is chosen for each in points], dtype=bool), :3] = self.estimate
        return {
            "n_features": np.array([len(each["columns"]) for each in points], dtype=int),
            "features": [names[each["columns"]].tolist() for each in points],
            "cost": np.array([each["cost"] for each in points]),
            "score": estimates[:, 0],
            "std": estimates[:, 3],
            "low": estimates[:, 1],
            "high": estimates[:, 2],
        }

    def added(self) -> Estimate:
        """Return the gain over a model of the columns of `keep` alone."""
        curve = self.curve
        if not (self.folds and curve.kept):
            return Estimate()
        if len(curve.chosen()["columns"]) == len(curve.kept[0]["columns"]):
            return Estimate(0.0, 0.0, 0.0)
        alone, _ = self._score({fold: curve.kept[fold] for fold in self._scored}, curve.kept[0])
        return paired_gain(self.held_out, alone, self._metric)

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
