"""A panel as an ONNX model. Only onnx.py imports the optional package of that name."""

import os
from importlib.util import find_spec
from pathlib import Path

from antlearn._data.writing import write_whole
from antlearn._panel.panel import Panel
from antlearn._types import Estimator


def export_onnx(model: Estimator, path: str | os.PathLike[str]) -> None:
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
    """
    # Imported only now, since the command line exports without scikit-learn.
    from antlearn._estimators.result import result_of

    export_panel(result_of(model).panel, Path(path))


def export_panel(panel: Panel | None, path: Path) -> None:
    if panel is None:
        raise ValueError(
            "Only a panel can be exported, since any other model holds scikit-learn's objects: fit "
            "an AntPanelClassifier, AntPanelRegressor or AntPanelSurvival, or use antlearn panel"
        )
    if find_spec("onnx") is None:
        raise ImportError("An export needs the package onnx: pip install 'antlearn[onnx]'")
    from antlearn._io.onnx import to_onnx

    write_whole(path, to_onnx(panel))
