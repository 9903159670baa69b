"""Saved models: a skops archive plus a JSON file of metadata. docs/formats.md describes them."""

import copy
import json
import os
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import skops.io

import antlearn
from antlearn._data.types import Estimator

_FORMAT, _VERSION = "antlearn model", 1
_METADATA_FILE = "antlearn.json"

#: The types that a saved model may hold, besides those that skops trusts by default. Saved files
#: refer to them by these paths, so a class that moves must stay importable from its old path.
_TRUSTED = frozenset(
    [
        "antlearn._data.encoder.TableEncoder",
        "antlearn._selection.svc.AntSVC",
        "antlearn._stacking.blends.BlendClassifier",
        "antlearn._stacking.calibration.Calibration",
        "antlearn._stacking.estimators.AntStackingClassifier",
        "antlearn._stacking.splines.quadratic_splines",
        "antlearn.learners._c45.C45Classifier",
        "antlearn.learners._kstar.KStarClassifier",
        "antlearn.learners._logistic.Logistic",
        "antlearn.learners._naive_bayes.NaiveBayes",
        "antlearn.learners._one_r.OneRClassifier",
        "antlearn.learners._part.PARTClassifier",
        "antlearn.learners._pool.RangeEncoder",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.metrics._dist_metrics.ManhattanDistance64",
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.tree._tree.Tree",
        "sklearn.utils._bunch.Bunch",
    ]
)


def dump_model(model: Estimator, metadata: dict[str, Any]) -> bytes:
    """Serialise a fitted model without the record of its search, which may be far larger."""
    model = copy.copy(model).set_params(checkpoint=None, callback=None, verbose=0)
    del model.history_, model.trails_
    content = BytesIO(skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED))
    header = {"format": _FORMAT, "version": _VERSION, "antlearn": antlearn.__version__}
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(_METADATA_FILE, json.dumps(header | metadata))
    return content.getvalue()


def load_model(path: str | os.PathLike[str]) -> Estimator:
    """Load a model that ``antlearn select`` or ``antlearn stack`` saved.

    It runs no code from the file, and refuses one that holds anything but known model parts.

    Parameters
    ----------
    path : path
        The folder that was given as ``--out``, or the ``model.skops`` in it.

    Returns
    -------
    model : AntSVC or AntStackingClassifier
        Fitted, and without ``history_`` and ``trails_``.
    """
    return read_model(Path(path))[0]


def read_model(path: Path) -> tuple[Estimator, dict[str, Any]]:
    """The model and its metadata, which is the content of antlearn.json."""
    path = path / "model.skops" if path.is_dir() else path
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            metadata = json.loads(archive.read(_METADATA_FILE))
        if metadata["version"] != _VERSION:
            problem = f"has version {metadata['version']}, from a later release: upgrade antlearn"
        elif untrusted := set(skops.io.get_untrusted_types(data=content)) - _TRUSTED:
            problem = (
                f"was not loaded, because it holds {min(untrusted)}, which antlearn never saves"
            )
        else:
            return skops.io.loads(content, trusted=list(_TRUSTED)), metadata
    except Exception as error:
        raise ValueError(
            f"{path} is damaged, or is not a model that --out saved ({error})"
        ) from error
    raise ValueError(f"{path} {problem}")
