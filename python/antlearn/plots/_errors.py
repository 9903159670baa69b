"""Where a model goes wrong, on rows that it never saw."""

from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from antlearn._data.task import Task
from antlearn._estimators.result import new_rows, result_of
from antlearn._report.style import axes
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.classification.report import (
    draw_calibration,
    draw_confusion_matrix,
    draw_roc,
)
from antlearn._targets.classification.task import Classification
from antlearn._targets.kinds import task_type
from antlearn._targets.regression.report import draw_residuals
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.report import draw_risk_groups, draw_survival_calibration
from antlearn._targets.survival.task import Survival
from antlearn._types import Estimator, Table


def plot_confusion_matrix(
    model: Estimator, X: Table = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw which classes are taken for which. The shade is the share of the true class.

    Parameters
    ----------
    model : fitted antlearn classifier
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    ax : matplotlib Axes, optional
    """
    return draw_confusion_matrix(_rows_to_draw(model, X, y, kind=Classification), axes(ax))


def plot_roc(
    model: Estimator,
    X: Table = None,
    y: ArrayLike | None = None,
    *,
    pos_label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw sensitivity against the rate of false alarms, over all thresholds.

    Parameters
    ----------
    model : fitted antlearn classifier
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    pos_label : label, optional
        By default the model's positive class. If it has none, each class gets a curve.
    ax : matplotlib Axes, optional
    """
    return draw_roc(_rows_to_draw(model, X, y, kind=Classification, pos_label=pos_label), axes(ax))


def plot_calibration(
    model: Estimator,
    X: Table = None,
    y: ArrayLike | None = None,
    *,
    pos_label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how often a class occurs against the probability that the model gave it.

    Parameters
    ----------
    model : fitted antlearn classifier
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    pos_label : label, optional
        By default the model's positive class, or if it has none the predicted class.
    ax : matplotlib Axes, optional
    """
    return draw_calibration(
        _rows_to_draw(model, X, y, kind=Classification, pos_label=pos_label), axes(ax)
    )


def plot_residuals(
    model: Estimator, X: Table = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw each row's error against its prediction.

    Parameters
    ----------
    model : fitted antlearn regressor
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    ax : matplotlib Axes, optional
    """
    return draw_residuals(_rows_to_draw(model, X, y, kind=Regression), axes(ax))


def plot_risk_groups(
    model: Estimator, X: Table = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the Kaplan-Meier curve of each third of the rows, by their predicted risk.

    With competing events, these are Aalen-Johansen curves of the share that has had each kind.

    Parameters
    ----------
    model : fitted AntPanelSurvival, or a selector around a survival model
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    ax : matplotlib Axes, optional
    """
    return draw_risk_groups(_rows_to_draw(model, X, y, kind=Survival), axes(ax))


def plot_survival_calibration(
    model: Estimator, X: Table = None, y: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the share of rows with an event by a middle time, against the chance that was given.

    Parameters
    ----------
    model : fitted AntPanelSurvival
    X, y : array-like or frame, optional
        Rows that the model never saw. By default its held-out predictions are used.
    ax : matplotlib Axes, optional
    """
    return draw_survival_calibration(_rows_to_draw(model, X, y, kind=Survival), axes(ax))


def _rows_to_draw(
    model: Estimator, X: Table, y: ArrayLike | None, *, kind: type[Task], pos_label: Any = None
) -> HeldOut:
    result = result_of(model)
    if task_type(model) is not kind:
        raise ValueError(f"this plot needs a {kind.estimator_type}")
    if (X is None) != (y is None):
        raise ValueError("pass both X and y, or neither")
    rows = result.scored_rows if X is None else new_rows(model, X, y)
    if rows is None:
        raise ValueError(
            f"this {type(model).__name__} has no held-out predictions: pass the X and y of rows "
            "that it never saw"
        )
    return rows if pos_label is None else replace(rows, pos_label=pos_label)
