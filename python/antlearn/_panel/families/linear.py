"""A plain formula: a penalised logistic, multinomial or least-squares model."""

from antlearn._panel.ridge import fit_ridge
from antlearn._panel.training import Outcome, Training
from antlearn._prediction.steps import LinearModel
from antlearn._types import Indices


def fit_linear(
    training: Training, terms: Indices, outcome: Outcome, level: None, rows: Indices | None = None
) -> LinearModel:
    rows = training.rows if rows is None else rows
    features = training.numbers[:, terms][rows]
    line = fit_ridge(
        features, outcome.take(rows), training.weights[rows], is_exact=training.is_final
    )
    return LinearModel(training.encoder.limits[:, terms], *line)
