"""A plain formula: a penalised logistic, multinomial or least-squares model."""

from dataclasses import dataclass

from antlearn._data.types import Floats, Indices
from antlearn._panels.ridge import fit_ridge
from antlearn._panels.terms import within
from antlearn._panels.training import Outcome, Training


@dataclass(frozen=True)
class LinearModel:
    #: The lowest and the highest value of each term.
    limits: Floats
    #: A column for each output.
    slopes: Floats
    intercepts: Floats

    def margins(self, terms: Floats) -> Floats:
        return within(terms, self.limits) @ self.slopes + self.intercepts


def fit_linear(
    training: Training, terms: Indices, outcome: Outcome, level: None, rows: Indices | None = None
) -> LinearModel:
    rows = training.rows if rows is None else rows
    features = training.numbers[:, terms][rows]
    line = fit_ridge(
        features, outcome.take(rows), training.weights[rows], is_exact=training.is_final
    )
    return LinearModel(training.encoder.limits_[:, terms], *line)
