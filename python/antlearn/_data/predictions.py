"""What a model predicted for rows that it was not fitted on."""

from typing import NamedTuple

from antlearn._data.types import Array, Floats, Indices


class FoldPredictions(NamedTuple):
    """The predictions for one fold's test rows. Metrics and search losses are computed from it."""

    rows: Indices
    #: The classes that the fold's model knew, in the order of its columns. None in regression.
    classes: Array | None
    #: What "predict", "decision_function" or "predict_proba" gave. Only those needed are there.
    outputs: dict[str, Array]
    #: How far each row lies on the right side of the boundary of its class, if that was asked for.
    margins: Floats | None = None
