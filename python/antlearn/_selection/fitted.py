"""What a selector delivers. Every prediction is made from this alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from antlearn._prediction.calibration import MarginCalibration
from antlearn._svm.svc_setup import class_margins
from antlearn._types import Array, Estimator, Indices, Table


@dataclass(frozen=True)
class FittedPanel:
    """Its methods take a table of the chosen columns, and no others."""

    #: Their positions in the table of `fit`.
    columns: Indices
    model: Estimator
    encoder: Estimator | None = None
    #: Whether a model without an encoder needs an array of floats, and not the table as it is.
    needs_floats: bool = False
    #: What held-out rows taught. For a model without probabilities, a `MarginCalibration`'s fields.
    calibration: dict[str, Any] | None = None

    def encode(self, X: Table) -> Table:
        """What `model` takes."""
        if self.encoder is not None:
            return self.encoder.transform(X)
        return np.asarray(X, dtype=float) if self.needs_floats else X

    def has(self, method: str) -> bool:
        return hasattr(self.model, method) or bool(method == "predict_proba" and self.calibration)

    def output(self, method: str, X: Table) -> Array:
        """What "predict", "decision_function" or "predict_proba" gives."""
        model, X = self.model, self.encode(X)
        if method == "predict_proba" and self.calibration and not hasattr(model, method):
            predicted = np.searchsorted(model.classes_, model.predict(X))
            return MarginCalibration(**self.calibration)(class_margins(model, X), predicted)
        said = np.asarray(getattr(model, method)(X))
        return said.reshape(len(said)) if method == "predict" else said
