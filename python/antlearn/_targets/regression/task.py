"""A numeric target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.model_selection import GroupKFold, KFold

from antlearn._data.outliers import without_isolated_outliers, without_outliers
from antlearn._data.ranks import RankRanges, rank_ranges
from antlearn._data.task import TargetCells, Task
from antlearn._errors import OptionError
from antlearn._prediction.calibration import Calibration
from antlearn._prediction.folds import FoldPredictions
from antlearn._prediction.likelihood import Likelihood
from antlearn._targets.regression.likelihood import Squared
from antlearn._targets.regression.metrics import SCORERS
from antlearn._text import number
from antlearn._types import Array, Estimator, Floats, Indices, Table

#: The number of quantile bins of y that take the place of classes.
_BINS = 4
#: An error below this share of a trivial model's is as good as none.
_LEAST_ERROR = 0.002
#: With a higher skewness, the logarithm of a positive y is worth a try.
_SKEWED = 0.75
#: One over the prior variance of the factor that calibrates predictions.
_PULL = 10.0


@dataclass(frozen=True, eq=False)
class Regression(Task):
    name, estimator_type, mixin = "regression", "regressor", RegressorMixin
    default_scoring, score_name = "r2", "R²"
    predicts = ("numbers",)
    scorers = SCORERS
    output_name, trivial_name = "prediction", "the mean"
    fewest_strata, fewest_test_rows = 1, 2
    splitters = KFold, GroupKFold
    fewest_to_score = 8, "regression needs 8"

    @classmethod
    def parse(cls, cells: TargetCells) -> Array:
        column = cells.values
        # ARFF and Parquet may declare numbers to be categories.
        numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(dtype=float)
        if not (is_finite := np.isfinite(numbers)).all() or column.dtype.kind == "M":
            raise ValueError(
                f"regression needs finite numbers, and the target {column.name!r} holds "
                f"{str(column.iloc[is_finite.argmin()])!r}; correct it, or choose another --target"
            )
        if len(np.unique(numbers)) < 2:
            raise ValueError(f"the target {column.name!r} needs two different values at least")
        return numbers

    @classmethod
    def of(cls, y: Array, weights: Floats | None, *, for_training: bool) -> Self:
        if y.dtype.kind not in "biuf":
            raise OptionError("`y` must hold numbers for regression, got {!r}", y.tolist()[0])
        largest = np.abs(y.astype(float)).max(initial=0)
        if for_training and largest and not 1e-160 < largest < 1e155:
            raise OptionError(
                "`y` reaches {:.3g}, whose square is out of range: rescale it", largest
            )
        return cls()

    @classmethod
    def of_model(cls, model: Estimator) -> Self:
        return cls()

    def describe(self) -> str:
        return "numbers"

    def counts(self, y: Array) -> str:
        low, median, high = np.quantile(y.astype(float), [0.25, 0.5, 0.75])
        return f"a median of {number(median)}, with quartiles of {number(low)} and {number(high)}"

    def reported_scorers(self, positive: int | None) -> list[str]:
        errors = "mean_absolute", "root_mean_squared", "median_absolute"
        return ["r2", *(f"neg_{name}_error" for name in errors)]

    def strata(self, y: Array) -> Indices:
        return np.zeros(len(y), dtype=np.intp)

    def as_numbers(self, y: Array) -> Floats:
        return y.astype(float)[:, None]

    def outputs(self, expected: Floats) -> dict[str, Array]:
        return {"predict": expected[:, 0]}

    def bins(self, y: Array) -> Indices:
        return np.searchsorted(np.quantile(y.astype(float), np.arange(1, _BINS) / _BINS), y)

    def explained_squares(self, X: Table, y: Array) -> Floats:
        centred = y - y.mean()
        direction = (centred / (np.linalg.norm(centred) or 1.0))[None]
        return np.asarray(((direction @ X) ** 2).sum(axis=0))

    def disorder(self, y: Array, orders: Indices, fewest_rows: int) -> Floats:
        y = y / (np.abs(y).max() or 1.0)
        if len(y) - np.unique(y, return_counts=True)[1].max() < fewest_rows:
            return np.ones(orders.shape[1])
        found = np.square(np.diff(y[orders], axis=0)).sum(axis=0)
        return np.asarray(found / (2 * len(y) * y.var()))

    def rank_ranges(self, y: Array, weights: Floats) -> list[RankRanges]:
        return [rank_ranges(y, weights)]

    def without_outliers(self, y: Array) -> Floats:
        return without_outliers(y)

    def without_isolated_outliers(self, y: Array, codes: Floats, categorical: list[int]) -> Floats:
        return without_isolated_outliers(y, codes, categorical)

    def spread(self, y: Array) -> float:
        """Return the standard deviation of y with its outliers clipped, or 1 if that is 0."""
        y = without_outliers(y)
        largest = float(np.abs(y).max()) or 1.0
        return float((y / largest).std()) * largest or 1.0

    def scored(self, y: Array, fold: FoldPredictions, method: str) -> tuple[Array, Array]:
        truth = y[fold.rows].astype(float)
        return truth, np.reshape(fold.outputs[method], truth.shape)

    def expected(self, model: Estimator, X: Table, output: Floats | None = None) -> Floats:
        return np.asarray(model.predict(X) if output is None else output, float).reshape(-1, 1)

    def expected_in(self, fold: FoldPredictions) -> Floats:
        return np.asarray(fold.outputs["predict"])[:, None]

    def clipped(self, fold: FoldPredictions, y: Array) -> FoldPredictions | None:
        said = np.clip(fold.outputs["predict"], y.min(), y.max())
        is_same = np.array_equal(said, fold.outputs["predict"])
        return None if is_same else fold._replace(outputs={"predict": said})

    def by_row(self, folds: Sequence[FoldPredictions], n_rows: int) -> tuple[Array, None]:
        said = np.full(n_rows, np.nan)
        for fold in reversed(folds):
            said[fold.rows] = np.ravel(fold.outputs["predict"])
        return said, None

    def likelihoods(self, y: Array) -> list[Likelihood]:
        plain = Squared.of(y, is_log=False)
        is_skewed = y.min() > 0 and np.mean(plain.targets(y) ** 3) > _SKEWED
        return [plain, *([Squared.of(y, is_log=True)] if is_skewed else [])]

    def rescaled(
        self, fold: FoldPredictions, by: Sequence[FoldPredictions], y: Array, weights: Floats
    ) -> tuple[Calibration, dict[str, Array]]:
        """Shrink the predictions towards the mean, only as far as the folds in `by` justify."""
        rows, unit = np.concatenate([each.rows for each in by]), self.spread(y)
        mean, own = np.average(y[rows], weights=weights[rows]), weights[rows] / weights[rows].mean()
        said = (np.concatenate([each.outputs["predict"] for each in by]) - mean) / unit
        truth = (y[rows] - mean) / unit
        said = said.clip(truth.min(), truth.max())
        pull = _PULL * np.average(np.square(truth - said), weights=own) + 1e-300
        scale = float(np.clip((own @ (said * truth) + pull) / (own @ said**2 + pull), 0, 1))
        return Calibration(scale), {"predict": mean + scale * (fold.outputs["predict"] - mean)}

    def row_losses(self, fold: FoldPredictions, y: Array, weights: Floats) -> Floats:
        return np.square(np.subtract(*self.scored(y, fold, "predict")))[None]

    def nats(self, error: float, shares: Floats) -> float:
        """Convert an error to nats for normal noise. Some scorers can make the error negative."""
        return (math.log(max(error, 0) + _LEAST_ERROR) + min(error, 0) / _LEAST_ERROR) / 2
