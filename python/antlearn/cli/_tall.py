"""A panel of a file with too many cells: a search on a sample, and a fit on far more rows."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from antlearn._estimators.panels import refit
from antlearn._panel.builder import MOST_FITTED_CELLS
from antlearn._search.progress import stage
from antlearn.cli._cohort import read_cohort
from antlearn.cli._saved import SavedModel
from antlearn.cli._search import Run

#: The cells of all columns that the search and the estimate get.
SAMPLED_CELLS = 20_000_000


def refit_on_more_rows(result: Run, args: Namespace) -> int:
    """Read only the chosen columns, fit the panel again, and return the number of its rows."""
    model, data = result.model, result.data
    fit = result.fit.with_file_settings(data.settings)
    saved = replace(SavedModel.of(model), schema=fit.schema, settings=data.settings)
    with stage("reading the chosen columns", model.verbose):
        cohort = read_cohort(saved, data.target, args, MOST_FITTED_CELLS)
    # A class that the sample lacks has no output to learn.
    rows = np.arange(len(cohort.y))
    if saved.classes is not None:
        rows = rows[np.isin(cohort.y, saved.classes)]
    if len(rows) <= len(data.y):
        return len(data.y)
    groups = None if cohort.groups is None else cohort.groups[rows]
    with stage("fitting the model", model.verbose):
        refit(model, cohort.columns.iloc[rows], cohort.y[rows], groups)
    return len(rows)
