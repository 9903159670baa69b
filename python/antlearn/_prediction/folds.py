"""What a model predicted for rows that it was not fitted on."""

from typing import NamedTuple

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
        """Some of its rows, by their places in `rows`."""
        outputs = {method: values[places] for method, values in self.outputs.items()}
        margins = None if self.margins is None else self.margins[places]
        return FoldPredictions(self.rows[places], self.classes, outputs, margins)
