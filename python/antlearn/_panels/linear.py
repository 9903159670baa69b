"""A plain formula: a penalised logistic, multinomial or least-squares model."""

from antlearn._data.types import Indices
from antlearn._models.parts import LinearModel
from antlearn._panels.ridge import fit_ridge
from antlearn._panels.training import Outcome, Training


def fit_linear(
    training: Training, terms: Indices, outcome: Outcome, level: None, rows: Indices | None = None
) -> LinearModel:
    rows = training.rows if rows is None else rows
    features = training.numbers[:, terms][rows]
    line = fit_ridge(
        features, outcome.take(rows), training.weights[rows], is_exact=training.is_final
    )
    return LinearModel(training.encoder.limits[:, terms], *line)
