"""What a selector delivers. Every prediction is made from this alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from antlearn._types import Array, Estimator, Floats, Indices, Table


@dataclass(frozen=True)
class FittedSelector:
    """Its methods take a table of the chosen columns, and no others."""

    #: Their positions in the table of `fit`.
    columns: Indices
    model: Estimator
    encoder: Estimator | None = None
    #: Whether a model without an encoder needs an array of floats, and not the table as it is.
    needs_floats: bool = False
    #: For a model without probabilities: what gives them, from the model and its input.
    probabilities: Callable[[Estimator, Table], Floats] | None = None

    def encode(self, X: Table) -> Table:
        """What `model` takes."""
        if self.encoder is not None:
            return self.encoder.transform(X)
        return np.asarray(X, dtype=float) if self.needs_floats else X

    def has(self, method: str) -> bool:
        return hasattr(self.model, method) or bool(method == "predict_proba" and self.probabilities)

    def output(self, method: str, X: Table) -> Array:
        """What "predict", "decision_function" or "predict_proba" gives."""
        model, X = self.model, self.encode(X)
        if method == "predict_proba" and self.probabilities:
            return self.probabilities(model, X)
        said = np.asarray(getattr(model, method)(X))
        return said.reshape(len(said)) if method == "predict" else said
