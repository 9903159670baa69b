"""The trade-off between columns and score that a robust fit measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Array, Floats, Indices
from antlearn._search.estimate import Estimate


class Point(TypedDict):
    """The best model of one size. It is a plain dict, so that a saved model can hold it."""

    #: Input columns, and the model's parameters.
    columns: Indices
    params: dict[str, Any]
    cost: float
    #: The estimate for unseen rows, its spread over the folds, and its interval.
    score: float
    std: float
    low: float
    high: float
    #: The mean held-out score that the source of the columns and the parameters were chosen by.
    search_score: float
    #: The held-out loss, which has less noise than the score, with the price of the size.
    loss: float
    #: The columns that each fold chose for this size.
    fold_columns: list[Indices]
    #: What `score` was computed from: the fields of a `FoldPredictions` for each fold.
    folds: list[dict[str, Any]]


@dataclass(frozen=True)
class SizeCurve:
    #: By ascending size.
    points: list[Point]
    #: The point of the delivered model, or None if there are no points.
    chosen: Point | None
    #: The estimate for a model of all columns.
    baseline_score: float


def estimate_of(point: Point | None) -> tuple[Estimate, list[FoldPredictions]]:
    if point is None:
        return Estimate(), []
    folds = [FoldPredictions(**fold) for fold in point["folds"]]
    return Estimate(point["score"], point["low"], point["high"]), folds


def as_columns(points: Sequence[Point], names: Array) -> dict[str, Any]:
    """The attribute `size_curve_`."""
    return {
        "n_features": np.array([len(each["columns"]) for each in points], dtype=int),
        "features": [names[each["columns"]].tolist() for each in points],
        "cost": np.array([each["cost"] for each in points]),
        "score": np.array([each["score"] for each in points]),
        "std": np.array([each["std"] for each in points]),
        "low": np.array([each["low"] for each in points]),
        "high": np.array([each["high"] for each in points]),
    }


def selection_frequency(point: Point, n_columns: int) -> Floats:
    counts = np.bincount(np.concatenate(point["fold_columns"]), minlength=n_columns)
    return np.asarray(counts / len(point["fold_columns"]), dtype=float)


def points_within(
    points: Sequence[Point], max_features: int | None, max_cost: float | None
) -> list[Point]:
    """The points that obey both bounds. If there are none, the error says which bound to blame."""
    small = [p for p in points if max_features is None or len(p["columns"]) <= max_features]
    if not small:
        raise ValueError(
            f"max_features={max_features} is below the {len(points[0]['columns'])} columns of the "
            "smallest model in size_curve_"
        )
    # Sums of costs round, and 0.1 + 0.2 must fit a budget of 0.3.
    cheap = [p for p in small if max_cost is None or p["cost"] <= max_cost * (1 + 1e-12)]
    if not cheap:
        raise ValueError(
            f"max_cost={max_cost} is below {min(p['cost'] for p in small):g}, the cost of the "
            "cheapest model in size_curve_: fit again with this max_cost"
        )
    return cheap


def best_point(points: Sequence[Point]) -> Point:
    """Of the points within half a standard error of the highest score, the one of least loss."""
    top = max(points, key=lambda point: point["score"])
    bar = top["score"] - np.nan_to_num(top["score"] - top["low"]) / 4
    return min((each for each in points if each["score"] >= bar), key=lambda point: point["loss"])
