"""Saved models: a panel as plain data, and any other in skops. docs/formats.md describes them."""

import copy
import inspect
import json
import os
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

from sklearn import feature_selection, metrics
from sklearn.utils.validation import check_is_fitted

import antlearn
from antlearn._data.schema import Layout
from antlearn._data.writing import write_whole
from antlearn._estimators.panels import BasePanel
from antlearn._estimators.selector import BaseSelector
from antlearn._estimators.stack import BaseStack
from antlearn._io import archive
from antlearn._io.migrations import from_version_1
from antlearn._io.plain_estimators import panel_files, read_estimator
from antlearn._types import Estimator

#: Where a loaded model keeps its file's metadata, so that saving it again loses nothing.
_METADATA = "_file_metadata_"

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
#: The types that a saved model may hold, besides those that skops trusts by default. Saved files
#: refer to them by these paths, so a class that moves must stay importable from its old path.
_TRUSTED = frozenset(
    [
        "antlearn._data.encoder.TableEncoder",
        "antlearn._wrapped.boosters.Adapter",
        *(f"antlearn._stacking.family_members.Family{k}" for k in ("Classifier", "Regressor")),
        *(f"antlearn._prediction.likelihood.{name}" for name in ("Squared", "Logistic", "Softmax")),
        *(f"antlearn._prediction.steps.{name}Model" for name in ("Linear", "Tree", "Kernel")),
        *(f"antlearn._stacking.fold_averages.FoldAverage{k}" for k in ("Classifier", "Regressor")),
        "antlearn._panel.blend.Blend",
        "antlearn._io.sklearn_releases.AsDecisions",
        "antlearn._panel.terms.Terms",
        "antlearn._stacking.chooser.ColumnChooser",
        "antlearn._stacking.reshaping.SoftClipper",
        "antlearn._stacking.reshaping.UnitScaler",
        "antlearn._stacking.reshaping.Whitener",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "antlearn._estimators.feature_selector.AntFeatureSelector",
        "antlearn._estimators.svms.AntSVC",
        "antlearn._estimators.svr.AntSVR",
        "antlearn._stacking.blends.BlendRegressor",
        "antlearn._estimators.stacks.AntStackingRegressor",
        "antlearn.learners._model_tree.ModelTreeClassifier",
        "numpy.dtype",
        "antlearn._stacking.blends.BlendClassifier",
        "antlearn._stacking.calibration.Calibration",
        "antlearn._estimators.stacks.AntStackingClassifier",
        "antlearn._stacking.splines.quadratic_splines",
        "antlearn.learners._c45.C45Classifier",
        "antlearn.learners._kstar.KStarClassifier",
        "antlearn.learners._logistic.Logistic",
        "antlearn.learners._naive_bayes.NaiveBayes",
        "antlearn.learners._one_r.OneRClassifier",
        "antlearn.learners._part.PARTClassifier",
        "antlearn.learners._pool.RangeEncoder",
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
    if not isinstance(model, BaseSelector | BaseStack):
        raise TypeError(f"save_model saves antlearn's estimators, and not a {type(model).__name__}")
    check_is_fitted(model)
    metadata = getattr(model, _METADATA, None) or _metadata_of(model)
    write_whole(archive.model_file(Path(path)), dump_model(model, metadata))


def dump_model(model: Estimator, metadata: dict[str, Any]) -> bytes:
    """Serialise a fitted model without the record of its search, which may be far larger."""
    model = copy.copy(model).set_params(checkpoint=None, callback=None, verbose=0)
    for name in ("history_", "trails_", _METADATA):
        model.__dict__.pop(name, None)
    files, content = dict[str, bytes](), BytesIO()
    try:
        if isinstance(model, BasePanel):
            files, metadata = panel_files(model, metadata)
        else:
            content = BytesIO(_serialised(model))
    except Exception as error:
        raise ValueError(_refusal(model, error)) from error
    header = {
        "format": archive.FORMAT,
        "version": archive.VERSION,
        "antlearn": antlearn.__version__,
    }
    files[archive.METADATA_FILE] = json.dumps(metadata | header).encode()
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as file:
        for name, data in files.items():
            file.writestr(name, data)
    return content.getvalue()


def _serialised(value: Any) -> bytes:
    # Imported only now, since skops takes a second, and a panel does not need it.
    from antlearn._io import skops_files as _skops_files

    return _skops_files.dumps(value, _TRUSTED)


def _refusal(model: Estimator, error: Exception) -> str:
    """Find the option or attribute that is to blame."""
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


def _metadata_of(model: Estimator) -> dict[str, Any]:
    layout: Layout = vars(model)["_layout_"]
    names = column_names(model)
    columns = {names[each["position"]]: each for each in layout["columns"]}
    event = {"column": "event", "coding": {}}
    return {
        **({"event": event} if hasattr(model, "follow_up_") else {}),
        "target": layout["target"],
        "categorical": [name for name, each in columns.items() if each["kind"] != "date"],
        "dates": [name for name, each in columns.items() if each["kind"] == "date"],
        "missing": [],
        "categories": {name: each["values"] for name, each in columns.items() if each["values"]},
        "kinds": {name: each["kind"] for name, each in columns.items()},
    }


def column_names(model: Estimator) -> list[str]:
    unnamed = [f"x{at}" for at in range(model.n_features_in_)]
    return list(getattr(model, "feature_names_in_", unnamed))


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
    return read_model(Path(path))[0]


def read_model(path: Path) -> tuple[Estimator, dict[str, Any]]:
    """The model and its metadata, which is the content of antlearn.json."""
    with archive.opened(path) as (file, metadata):
        model = read_estimator(file) if archive.holds_panel(file) else _from_skops(file)
        if metadata["version"] == 1:
            from_version_1(model)
    setattr(model, _METADATA, metadata)
    return model, metadata


def _from_skops(file: zipfile.ZipFile) -> Estimator:
    from antlearn._io import skops_files as _skops_files

    return _skops_files.loads(file, _TRUSTED)
