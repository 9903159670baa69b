"""Learning which rows of a regression have larger errors than their predictions suggest."""

from dataclasses import replace

import numpy as np

from antlearn._data.columns import to_codes
from antlearn._data.inputs import is_sparse, take_columns, take_rows
from antlearn._data.samples import sample_rows
from antlearn._data.schema import Schema
from antlearn._panel.families.trees import BoostingSettings, bag_of_trees
from antlearn._panel.panel import Panel, Ranges
from antlearn._panel.training import Training
from antlearn._prediction.calibration import Calibration
from antlearn._prediction.ranges import HeldOutErrors
from antlearn._scoring.held_out import HeldOut
from antlearn._types import Indices, Table

#: Shallow trees, on at most so many rows and terms.
_BOOSTING, _MOST_ROWS, _MOST_TERMS = BoostingSettings(2, 0.2, 100, 8, 1.0), 5000, 32
#: The trees are kept if they gain this many nats on the rows that only stop them. Choosing
#: when to stop gains a little even on noise.
_CLEAR_GAIN = 6.0


def learn_ranges(
    held_out: HeldOut, X: Table, columns: Indices, schema: Schema | None = None
) -> Ranges:
    """Return the ranges of a model of some columns of X, from its held-out errors.

    This is normalised conformal prediction (Papadopoulos, Gammerman and Vovk, 2008). Trees learn
    the root of each error's size, which is about normal where the errors are. They read new rows by
    any `schema`, and else as X has them.
    """
    predicted, truth = np.ravel(held_out.predicted).astype(float), held_out.truth.astype(float)
    plain = HeldOutErrors.of(predicted, truth, held_out.weights)
    if is_sparse(X):
        return Ranges(plain)
    roots = np.zeros(len(held_out.target.y))
    roots[held_out.rows] = np.sqrt(np.abs(truth - predicted) / plain.usual_error(predicted))
    rows = held_out.rows
    if held_out.target.groups is None:
        rows = held_out.target.without_copies(rows)
    rows = sample_rows(rows, held_out.target, _MOST_ROWS, 0)
    try:
        schema = schema or Schema.of(X, columns, all_texts=True)
        codes = to_codes(take_rows(take_columns(X, columns), rows), schema.categories)
    except (TypeError, ValueError):
        # Only the user's estimator can read X.
        return Ranges(plain)
    training = Training(codes, schema.categories, replace(held_out.target, y=roots).take(rows), 0)
    terms, outcome = np.arange(training.numbers.shape[1]), training.outcome(is_log=False)
    values, margins = training.terms(terms), np.zeros_like(outcome.targets)
    for fold in training.folds:
        part = bag_of_trees(training, terms, outcome, _BOOSTING, [fold], _MOST_TERMS)
        margins[fold[1]] = part.margins(values[fold[1]])
    likelihood, scored = outcome.likelihood, (training.target.y, training.weights)
    if not likelihood.nats(0 * margins, *scored) - likelihood.nats(margins, *scored) > _CLEAR_GAIN:
        return Ranges(plain)
    parts = {
        "trees": bag_of_trees(training, terms, outcome, _BOOSTING, training.folds, _MOST_TERMS)
    }
    # No row is taken to be noiseless.
    least = float(np.quantile(training.target.y, 0.05)) or 0.1
    panel = Panel(schema, training.encoder, parts, {"trees": 1.0}, Calibration(), likelihood, least)
    noise = np.square(np.maximum(likelihood.expected(margins)[:, 0], least))
    used = np.searchsorted(held_out.rows, rows)
    return Ranges(
        HeldOutErrors.of(predicted[used], truth[used], held_out.weights[used], noise), panel
    )
