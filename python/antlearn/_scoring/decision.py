"""The option `threshold`: from which probability a classifier predicts the positive class."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Self

import numpy as np

from antlearn._data.task import Task
from antlearn._panel.blend import at_threshold
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.classification.metrics import ranked_counts
from antlearn._types import Estimator

AIMS = ("sensitivity", "precision", "share")
#: Sums of weights round, and 45 of 50 must count as 0.9.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Threshold:
    #: One of `AIMS`, or None if the value is the threshold itself.
    aim: str | None
    value: float
    #: The position of the positive class.
    positive: int

    @classmethod
    def of(cls, options: Estimator, task: Task) -> Self | None:
        if (given := getattr(options, "threshold", None)) is None:
            return None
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
        return cls(aim, float(value), task.positive_or_second(options.pos_label) or 0)

    @property
    def without_rows(self) -> float:
        return 0.5 if self.aim else self.value

    def applied(self, held_out: HeldOut) -> tuple[HeldOut, float]:
        """The same rows as the threshold would label them, and the threshold."""
        if not held_out.folds:
            return held_out, self.without_rows
        found, classes = self._find(held_out), np.asarray(held_out.target.task.classes)

        def decided(fold: FoldPredictions) -> FoldPredictions:
            # New rows may have classes that the model lacks.
            known = np.asarray(fold.classes)
            positive = known.tolist().index(classes[self.positive])
            said = known[at_threshold(fold.outputs["predict_proba"], positive, found)]
            return fold._replace(outputs=fold.outputs | {"predict": said})

        return replace(held_out, folds=[decided(fold) for fold in held_out.folds]), found

    def warn_if_missed(self, held_out: HeldOut | None, found: float) -> None:
        if self.aim and held_out is None:
            warnings.warn(
                f"No held-out rows could set the {self.aim}, so the threshold is {found}",
                stacklevel=3,
            )
        if self.aim != "precision" or held_out is None:
            return
        if (best := held_out.at_threshold(found)["precision"]) < self.value - _ROUNDING:
            warnings.warn(
                f"No threshold reaches a precision of {self.value:g} on the held-out rows. The "
                f"nearest, {found:.3g}, is used, and has {best:.3g}",
                stacklevel=3,
            )

    def _find(self, rows: HeldOut) -> float:
        """It lies half-way between the last row that is flagged and the next."""
        if self.aim is None:
            return self.value
        is_positive = rows.target.strata[rows.rows] == self.positive
        said = np.asarray(rows.probabilities)[:, self.positive]
        # New positives fall between the held-out ones, so only those set a sensitivity.
        used = is_positive if self.aim == "sensitivity" and is_positive.any() else slice(None)
        values, hits, alarms = ranked_counts(is_positive[used], said[used], rows.weights[used])
        flagged = hits + alarms
        if self.aim == "sensitivity":
            last = np.argmax(hits >= (self.value - _ROUNDING) * hits[-1])
        elif self.aim == "share":
            last = np.abs(flagged / flagged[-1] - self.value).argmin()
        else:
            precisions = hits / flagged
            last = np.flatnonzero(precisions >= min(self.value, precisions.max()) - _ROUNDING)[-1]
        return float(values[last] / 2 + np.append(values, 0)[last + 1] / 2)
