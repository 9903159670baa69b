"""What a model predicted for rows that it was not fitted on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from antlearn._types import Array, Floats, Indices, Mask


class FoldPredictions(NamedTuple):
    """The predictions for one fold's test rows. Metrics and search losses are computed from it."""

    rows: Indices
    #: The classes that the fold's model knew, in the order of its columns. None in regression.
    classes: Array | None
    #: Maps "predict", "decision_function" or "predict_proba" to what that method returned. A method
    #: that the scorer does not need may be absent.
    outputs: dict[str, Array]
    #: For each row and class, how far the row lies on that class's side of the decision boundary.
    #: None if margins were not computed.
    margins: Floats | None = None

    def take(self, places: Indices | Mask) -> "FoldPredictions":
        """Return the predictions for some of the rows, given by their places in `rows`."""
        outputs = {method: values[places] for method, values in self.outputs.items()}
        margins = None if self.margins is None else self.margins[places]
        return FoldPredictions(self.rows[places], self.classes, outputs, margins)


def for_all_classes(values: Array, known: Array | None, classes: Array, absent: float) -> Floats:
    """Widen the values of a model that knew only the `known` classes to a column for each class."""
    values = np.asarray(values, dtype=float)
    if values.ndim == 1:
        values = np.column_stack([-values, values])
    if values.shape[1] == len(classes):
        return values
    wide = np.full((len(values), len(classes)), absent)
    wide[:, classes.searchsorted(np.asarray(known))] = values
    return wide


def concatenated(folds: list[FoldPredictions], methods: Iterable[str]) -> FoldPredictions:
    outputs = {name: np.concatenate([fold.outputs[name] for fold in folds]) for name in methods}
    return FoldPredictions(np.concatenate([fold.rows for fold in folds]), folds[0].classes, outputs)


def other_folds(folds: Sequence[FoldPredictions], at: int) -> list[FoldPredictions]:
    """Return all folds but the one at `at`. If it is the only fold, return it instead."""
    return [*folds[:at], *folds[at + 1 :]] or [folds[at]]
