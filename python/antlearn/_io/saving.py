"""Saved models: a panel as plain data, and any other in skops. docs/formats.md describes them."""

import copy
import inspect
import json
import os
import zipfile
from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn import feature_selection, metrics

import antlearn
from antlearn._data.schema import FileSettings
from antlearn._data.target import Target
from antlearn._data.writing import write_whole
from antlearn._estimators.base import AntEstimator
from antlearn._estimators.panels import (
    AntPanelClassifier,
    AntPanelRegressor,
    AntPanelSurvival,
    BasePanel,
)
from antlearn._estimators.result import ColumnChoice, FitResult, MemberChoice, result_of
from antlearn._io import archive, migrations, skops_files
from antlearn._io.plain import by_name, plain_files, read_plain
from antlearn._panel.panel import Panel
from antlearn._prediction.calibration import Adjustments
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._search.search import SearchRecord
from antlearn._selection.size_curve import SizeCurve, SizeRule
from antlearn._targets.kinds import TASKS
from antlearn._types import Estimator

#: The records that a fitted estimator holds. Files know them by their names, and not their paths.
_RECORDS = archive.PANEL_RECORDS | by_name(
    *(FitResult, ColumnChoice, MemberChoice, FileSettings, SearchRecord, Adjustments),
    *(HeldOut, FoldPredictions, Estimate, SizeCurve, SizeRule, Target, *TASKS),
)
_PANELS = by_name(AntPanelClassifier, AntPanelRegressor, AntPanelSurvival)

_SPLITTERS = [
    *("KFold", "StratifiedKFold", "GroupKFold", "StratifiedGroupKFold", "TimeSeriesSplit"),
    *("ShuffleSplit", "StratifiedShuffleSplit", "GroupShuffleSplit", "PredefinedSplit"),
    *("RepeatedKFold", "RepeatedStratifiedKFold", "LeaveOneOut", "LeaveOneGroupOut"),
]
_DISTANCES = ["Euclidean", "Manhattan", "Chebyshev", "Minkowski"]
#: What a grid search may hold as its scorer, or a filter as its score of a column.
_METRICS = [
    each
    for each in (*vars(metrics).values(), *vars(feature_selection).values())
    if inspect.isfunction(each)
    and each.__name__.endswith(
        ("_score", "_loss", "_error", "_deviance", "_corrcoef", "_classif", "_regression", "chi2")
    )
]
#: The options that only the search uses, and the values that stand in for them.
_SEARCH_OPTIONS = {"cv": 5, "scoring": None, "heuristic": "auto", "param_space": None}
#: The types that a saved model may hold, besides those that skops trusts by default. Files refer to
#: them by these paths, so a class that moves needs a line in `migrations.RENAMED`.
_TRUSTED = frozenset(
    [
        "antlearn._data.encoder.TableEncoder",
        "antlearn._estimators.feature_selector.AntFeatureSelector",
        *(f"antlearn._estimators.svms.AntSV{kind}" for kind in "CR"),
        *(
            f"antlearn.{name}{kind}"
            for name in (
                "_estimators.stacks.AntStacking",
                "_stacking.blends.Blend",
                "_stacking.family_members.Family",
                "_stacking.fold_averages.FoldAverage",
            )
            for kind in ("Classifier", "Regressor")
        ),
        "antlearn._io.sklearn_releases.AsDecisions",
        "antlearn._stacking.reshaping.ColumnChooser",
        "antlearn._stacking.reshaping.SoftClipper",
        "antlearn._stacking.reshaping.UnitScaler",
        "antlearn._stacking.reshaping.Whitener",
        "antlearn._stacking.splines.quadratic_splines",
        "antlearn._wrapped.boosters.Adapter",
        "antlearn.learners._c45.C45Classifier",
        "antlearn.learners._kstar.KStarClassifier",
        "antlearn.learners._logistic.Logistic",
        "antlearn.learners._model_tree.ModelTreeClassifier",
        "antlearn.learners._naive_bayes.NaiveBayes",
        "antlearn.learners._one_r.OneRClassifier",
        "antlearn.learners._part.PARTClassifier",
        "antlearn.learners._pool.RangeEncoder",
        "numpy.dtype",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        *(f"sklearn.metrics._dist_metrics.{name}Distance64" for name in _DISTANCES),
        "sklearn.compose._column_transformer.make_column_selector",
        "sklearn.impute._iterative._ImputerTriplet",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.tree._tree.Tree",
        "sklearn.utils._bunch.Bunch",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.calibration._TemperatureScaling",
        # Histogram boosting holds these two if it has categories.
        "functools.partial",
        "sklearn.utils.validation.check_array",
        "sklearn.metrics._scorer._CurveScorer",
        "sklearn.metrics._scorer._PassthroughScorer",
        "sklearn.metrics._scorer._Scorer",
        *(f"{f.__module__}.{f.__name__}" for f in _METRICS),
        *(f"sklearn.model_selection._split.{name}" for name in _SPLITTERS),
    ]
)


def save_model(model: Estimator, path: str | os.PathLike[str]) -> None:
    """Save a fitted model for `load_model`, ``antlearn predict`` and ``antlearn evaluate``.

    A panel is saved as plain data, without any splitter, scorer or heuristic of your own. Another
    model with a part that could not be loaded without running foreign code is refused, and the
    error names the part. Use pickle for that. An earlier file is replaced only by a whole new one.

    Parameters
    ----------
    model : fitted antlearn estimator
    path : path
        The file to write, or a folder in which to write ``model.skops``.
    """
    if not isinstance(model, AntEstimator):
        raise TypeError(f"save_model saves antlearn's estimators, and not a {type(model).__name__}")
    content = dump_model(model, result_of(model).file_settings)
    write_whole(archive.model_file(Path(path)), content)


def dump_model(model: Estimator, settings: FileSettings) -> bytes:
    """Serialise a fitted model without the record of its search, which may be far larger."""
    result = result_of(model).with_file_settings(settings)
    search = replace(result.search, history=None, trails=None)
    model = copy.copy(model).set_params(checkpoint=None, callback=None, verbose=0)
    model.__dict__["_result_"] = replace(result, search=search, panel=None)
    for name in ("history_", "trails_"):
        model.__dict__.pop(name, None)
    files, content = dict[str, bytes](), BytesIO()
    try:
        if result.panel:
            files = _panel_files(model, result.panel)
        else:
            content = BytesIO(_serialised(model))
    except Exception as error:
        raise ValueError(_refusal(model, error)) from error
    header = {
        "format": archive.FORMAT,
        "version": archive.VERSION,
        "antlearn": antlearn.__version__,
    }
    files[archive.METADATA_FILE] = json.dumps(vars(settings) | header).encode()
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as file:
        for name, data in files.items():
            file.writestr(name, data)
    return content.getvalue()


def _panel_files(model: BasePanel, panel: Panel) -> dict[str, bytes]:
    fit = {
        "estimator": next(name for name, kind in _PANELS.items() if isinstance(model, kind)),
        "options": _plain_options(model),
        "output": vars(model).get("_sklearn_output_config", {}),
        "results": {name: value for name, value in vars(model).items() if name.endswith("_")},
    }
    return plain_files("panel", panel, _RECORDS) | plain_files("fit", fit, _RECORDS)


def _plain_options(model: BasePanel) -> dict[str, Any]:
    """Return the options that are plain data. Others, such as a splitter, only serve the search."""
    found = {}
    for name, value in model.get_params(deep=False).items():
        with suppress(TypeError):
            plain_files(name, own := _as_plain(name, value), {})
            found[name] = own
    return found


def _as_plain(name: str, value: Any) -> Any:
    if isinstance(value, pd.Series) and name == "feature_costs":
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: _as_plain("", each) for key, each in value.items()}
    if isinstance(value, pd.Series | pd.Index | Set | range):
        return list(value)
    if isinstance(value, list):
        return [_as_plain("", each) for each in value]
    return value


def _serialised(value: Any) -> bytes:
    return skops_files.dumps(value, _TRUSTED, _RECORDS)


def _refusal(model: Estimator, error: Exception) -> str:
    """Return the message for a model that cannot be saved, naming the attribute at fault."""
    for name, value in () if isinstance(model, BasePanel) else vars(model).items():
        try:
            _serialised(value)
        except Exception as own:
            remedy = "Use pickle for this model"
            if name in _SEARCH_OPTIONS:
                stand_in = f"{name}={_SEARCH_OPTIONS[name]!r}"
                remedy = f"Predictions do not need it, so call set_params({stand_in}) first"
            return f"The model's {name} could not be loaded again: {own}. {remedy}"
    return f"The model could not be loaded again: {error}. Use pickle for this model"


def load_model(path: str | os.PathLike[str]) -> Estimator:
    """Load a model that `save_model` or the option ``--out`` saved.

    It runs no code from the file, and refuses one that holds anything but known model parts.

    Parameters
    ----------
    path : path
        The file, or a folder that holds it as ``model.skops``.

    Returns
    -------
    model : antlearn estimator
        Fitted, and without ``history_`` and ``trails_``.
    """
    with archive.opened(Path(path)) as (file, metadata):
        panel = None
        if archive.holds_panel(file):
            panel, fit = archive.read_panel(file, metadata), read_plain(file, "fit", _RECORDS)
            model = _PANELS[fit["estimator"]](**fit["options"]).set_output(**fit.get("output", {}))
            vars(model).update(fit["results"])
        else:
            model = skops_files.loads(file, _TRUSTED, _RECORDS, migrations.RENAMED)
        if metadata["version"] < archive.VERSION:
            return migrations.upgraded(model, metadata, panel)
        model.__dict__["_result_"] = replace(result_of(model), panel=panel)
        return model
