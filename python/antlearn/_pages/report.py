"""`report`: the pages of the command line, from Python."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from antlearn._data.columns import as_pandas, is_frame
from antlearn._data.inputs import as_table, take_columns
from antlearn._data.likely_codes import warn_of_likely_codes
from antlearn._data.suspects import warn_of_leaks
from antlearn._data.target import Target, check_target
from antlearn._data.writing import write_whole
from antlearn._estimators.discovery import AntDiscovery
from antlearn._estimators.own_rows import are_scored_rows
from antlearn._estimators.result import estimated_scoring, result_of
from antlearn._pages.discovery import Findings
from antlearn._pages.scores import Scores
from antlearn._pages.study import Study, outcome_name
from antlearn._pages.training_page import training_page
from antlearn._pages.validation import Validation, expected_score, predictions_for
from antlearn._pages.validation_page import validation_page
from antlearn._pages.verdict import verdict
from antlearn._report.html import in_a_frame
from antlearn._scoring.estimate import warn_of_a_poor_estimate
from antlearn._scoring.subgroups import Division
from antlearn._targets.kinds import task_of, task_type
from antlearn._types import Estimator, Table


@dataclass(frozen=True)
class Report:
    """A page that shows in a notebook. Printed, it gives its verdict."""

    verdict: str
    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page as one HTML file, which needs no other and runs no script."""
        write_whole(Path(path), self.html.encode())

    def __str__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        return in_a_frame(self.html)


def report(
    model: Estimator, X: Table, y: ArrayLike, by: Any = None, *, groups: ArrayLike | None = None
) -> Report:
    """Report on a fitted model, with a verdict first.

    The rows of its fit give the report of that fit, whose scores are of held-out predictions. Any
    other rows give the report of a validation.

    Parameters
    ----------
    model : fitted antlearn estimator
    X : array-like or frame of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        Their outcomes.
    by : str or array-like of shape (n_samples,), optional
        A column of X, or each row's centre or subgroup, to score apart.
    groups : array-like of shape (n_samples,), optional
        In a validation, rows of one group count as one in the intervals.

    Returns
    -------
    report
        It shows in a notebook, and has ``verdict`` and ``html`` as text, and ``save(path)``.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from antlearn import AntPanelRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = AntPanelRegressor(model="linear", random_state=0).fit(X[:300], y[:300])
    >>> "too high" in report(model, X[300:], y[300:] - 40).verdict
    True
    """
    X = as_table(X, accept_sparse=True)
    with _noted_warnings() as noted:
        if isinstance(model, AntDiscovery):
            if by is not None or X.shape[1] != model.n_features_in_:
                raise ValueError(
                    "The report of a discovery is of its own fit, and has no subgroups"
                )
            found = Findings(model, "the target", {}, noted)
            return Report(found.verdict(), found.as_page())
        fit, kind = result_of(model), task_type(model)
        target = check_target(X.shape[0], kind.as_read_by(model, y), kind, for_training=False)
        division, columns = _division(X, by), take_columns(X, fit.schema.places(X))
        if not fit.is_recalibrated and are_scored_rows(fit, X, target.y):
            study = _study(model, _all_columns(model, X), target, division, noted)
            return Report("\n".join(verdict(study)), training_page(study))
        rows, has_seen = predictions_for(model, task_of(model), X, target.y, groups)
        scores = Scores.of(rows, model.scoring, None, division, fit.scored_rows)
        validation = Validation(
            fit,
            columns,
            outcome_name(fit.file_settings),
            scores,
            fit.threshold(task_of(model)),
            noted,
            expected_score(model, scores.leading),
            has_seen=has_seen,
        )
        return Report("\n".join(validation.verdict()), validation_page(validation))


def _study(
    model: Estimator, X: Table, target: Target, division: Division | None, noted: list[str]
) -> Study:
    fit, scores = result_of(model), None
    target = replace(target, task=task_of(model).widened(target.y))
    # The fit gave these warnings once, and a reader of the report must see them too.
    warn_of_likely_codes(X, target)
    warn_of_leaks(X, target)
    if rows := fit.scored_rows:
        if fit.repeats is None:
            target = replace(target, groups=rows.target.groups)
        elif division:
            division = division._replace(codes=np.repeat(division.codes, fit.repeats))
        estimate = fit.estimate if estimated_scoring(model) else None
        scores = Scores.of(rows, model.scoring, estimate, division)
        warn_of_a_poor_estimate(scores.lead, rows, scores.metric)
    name = "the best single member" if fit.members else fit.baseline_columns
    return Study(model, X, target, fit.file_settings, scores, (name, fit.baseline_score), noted)


def _all_columns(model: Estimator, X: Table) -> Table:
    """Return the columns of the fit. A frame may have others too, such as that of `by`."""
    if not result_of(model).schema.reads_names_of(X):
        return X
    places = pd.Index(X.columns).get_indexer(model.feature_names_in_)
    if (places < 0).any():
        raise ValueError("These are the training rows, whose report needs all columns of the fit")
    return X if np.array_equal(places, np.arange(X.shape[1])) else take_columns(X, places)


def _division(X: Table, by: Any) -> Division | None:
    if isinstance(by, str):
        if not (is_frame(X) and by in list(X.columns)):
            raise ValueError(f"by={by!r} is not a column of X: give each row's subgroup instead")
        by = as_pandas(X)[by]
    if by is not None and np.shape(by) != X.shape[:1]:
        raise ValueError(f"by needs one value for each of the {X.shape[0]} rows")
    return None if by is None else Division.of(str(getattr(by, "name", None) or "subgroup"), by)


@contextmanager
def _noted_warnings() -> Iterator[list[str]]:
    """Yield a growing list of the distinct warnings, which go into the page and nowhere else."""
    noted: list[str] = []

    def note(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, UserWarning) and str(message) not in noted:
            noted.append(str(message))

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = note
        yield noted
