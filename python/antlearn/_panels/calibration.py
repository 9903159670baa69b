"""What held-out rows teach a panel: how far to trust its margins, and where to decide."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Floats
from antlearn._evaluation.metrics import Metric
from antlearn._search.held_out import HeldOut, joined

#: The powers of a metric's factors on the classes that are tried.
_POWERS = np.linspace(0, 2, 17)


def calibrate(
    held_out: HeldOut, metric: Metric, factors: Floats | None, *, tunes_factors: bool
) -> tuple[HeldOut, dict[str, Any]]:
    """Each fold as the others would calibrate it, and the calibration that all of them teach."""
    target, folds, task = held_out.target, held_out.folds, held_out.target.task
    weights = target.weights_or_ones(np.arange(len(target.y)))

    def others(among: Sequence[FoldPredictions], at: int) -> list[FoldPredictions]:
        return [*among[:at], *among[at + 1 :]] or [among[at]]

    def decided(fold: FoldPredictions, by: Floats | None) -> FoldPredictions:
        if by is None:
            return fold
        said = task.outputs(fold.outputs["predict_proba"] * by)["predict"]
        return fold._replace(outputs=fold.outputs | {"predict": said})

    def best_factors(among: list[FoldPredictions]) -> Floats | None:
        if factors is None or not tunes_factors:
            return factors
        pooled = joined(among, ["predict_proba"])
        scores = np.array([metric.score(decided(pooled, factors**power)) for power in _POWERS])
        # A metric of labels moves in steps, so each power is judged with its neighbours.
        near = np.exp(-np.square(_POWERS[:, None] - _POWERS) / 0.1)
        smoothed = near @ np.nan_to_num(scores) / near.sum(axis=1)
        return np.asarray(factors ** _POWERS[smoothed.argmax()])

    rescaled = []
    for at, fold in enumerate(folds):
        _, outputs = task.rescaled(fold, others(folds, at), target.y, weights)
        rescaled.append(fold._replace(outputs=outputs))
    final = [decided(f, best_factors(others(rescaled, at))) for at, f in enumerate(rescaled)]
    learned, _ = task.rescaled(folds[0], folds, target.y, weights)
    return replace(held_out, folds=final), learned | {"factors": best_factors(rescaled)}
