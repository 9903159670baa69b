"""A panel as an ONNX model, an SQL query or a workbook. Only onnx.py imports the package onnx."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.schema import FileSettings
from antlearn._data.writing import write_whole
from antlearn._io.options import ExportOptions
from antlearn._io.sql import to_sql
from antlearn._panel.panel import Panel
from antlearn._types import Estimator

ENDINGS = ".onnx", ".sql", ".xlsx"


def export_onnx(
    model: Estimator, path: str | os.PathLike[str], *, horizons: Sequence[float] = ()
) -> None:
    """Write a fitted panel, with its preprocessing, as a file that needs only an ONNX runtime.

    Each chosen column is an input of its own name, of shape (n, 1). It takes text if the column
    held any, and else doubles. A missing number is NaN, missing text is the empty string, and a
    date is its days since 1970. The outputs are ``prediction`` and, for classes, ``probabilities``,
    with a column for each of ``classes_``.

    Parameters
    ----------
    model : fitted AntPanelClassifier, AntPanelRegressor or AntPanelSurvival
    path : path
        The file to write. An earlier one is replaced only by a whole new one.
    horizons : list of float, optional
        For survival: adds the chance of the event by each time, as ``risk_by_5`` for the time 5.
    """
    _export_model(model, path, ".onnx", horizons)


def export_sql(
    model: Estimator,
    path: str | os.PathLike[str],
    table: str = "data",
    id_column: str | None = None,
    *,
    horizons: Sequence[float] = (),
) -> None:
    """Write a linear, additive or points panel as one SELECT for SQLite, DuckDB or PostgreSQL.

    It gives a row for each row of the table: ``prediction`` and, for classes, ``probability_LABEL``
    for each. NULL is missing, and so is a category that training lacked.

    Parameters
    ----------
    model : fitted AntPanelClassifier, AntPanelRegressor or AntPanelSurvival
    path : path
        The file to write. An earlier one is replaced only by a whole new one.
    table : str, default="data"
        The name of the table or view, which has the chosen columns under their own names.
    id_column : str, optional
        A column of the table to give before the answers. SQL keeps no order of rows, so use this to
        join them back.
    horizons : list of float, optional
        For survival: adds the chance of the event by each time, as ``risk_by_5`` for the time 5.
    """
    _export_model(model, path, ".sql", horizons, table, id_column)


def export_excel(
    model: Estimator, path: str | os.PathLike[str], *, horizons: Sequence[float] = ()
) -> None:
    """Write a linear, additive or points panel as a calculator, in an xlsx workbook.

    Its first sheet has a cell for each input, and below them the live formulas of the prediction.

    Parameters
    ----------
    model : fitted AntPanelClassifier, AntPanelRegressor or AntPanelSurvival
    path : path
        The file to write. An earlier one is replaced only by a whole new one.
    horizons : list of float, optional
        For survival: adds the chance of the event by each time, as ``risk_by_5`` for the time 5.
    """
    _export_model(model, path, ".xlsx", horizons)


def _export_model(model: Estimator, path: str | os.PathLike[str], kind: str, *options: Any) -> None:
    # Imported only now, since the command line exports without scikit-learn.
    from antlearn._estimators.result import result_of

    result = result_of(model)
    write_whole(Path(path), exported(result.panel, result.file_settings, kind, *options))


def exported(
    panel: Panel | None,
    settings: FileSettings,
    kind: str,
    horizons: Sequence[float],
    table: str = "data",
    id_column: str | None = None,
) -> bytes:
    """Return the content of an export, whose `kind` is one of `ENDINGS`."""
    if panel is None:
        raise ValueError(
            "Only a panel can be exported, since any other model holds scikit-learn's objects: fit "
            "an AntPanelClassifier, AntPanelRegressor or AntPanelSurvival, or use antlearn panel"
        )
    missing_codes = {
        name: [] if panel.schema.kinds.get(at) == "date" else _missing_numbers(settings, name)
        for at, name in enumerate(panel.schema.names)
    }
    times = panel.likelihood.checked_times(horizons, "horizons") if np.size(horizons) else ()
    named = {f"risk_by_{time:.12g}": float(time) for time in times}
    options = ExportOptions(missing_codes, named, table, id_column)
    if kind == ".sql":
        return to_sql(panel, options).encode()
    if kind == ".xlsx":
        from antlearn._io.excel import to_excel

        return to_excel(panel, options)
    if find_spec("onnx") is None:
        raise ImportError("An export needs the package onnx: pip install onnx")
    from antlearn._io.onnx import to_onnx

    return to_onnx(panel, options)


def _missing_numbers(settings: FileSettings, name: str) -> list[float]:
    """Return the numbers that the command line was told mean missing in a column."""
    codes = [
        each.replace(",", ".") for each in (*settings.missing, *settings.missing_in.get(name, ()))
    ]
    labels = settings.value_labels.get(name, {})
    codes += [value for value, label in labels.items() if label in codes]
    numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").astype(float)
    return sorted(set(numbers[np.isfinite(numbers)]))
