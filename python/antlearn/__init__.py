"""Ant colonies that choose features, parameters and stacking ensembles for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from antlearn._colony.candidate import Candidate, Evaluation
    from antlearn._colony.colonies import ClassifierColony, FeatureColony
    from antlearn._export import export_onnx
    from antlearn._panels.estimators import AntPanelClassifier, AntPanelRegressor, AntPanelSurvival
    from antlearn._saving import load_model, save_model
    from antlearn._selection.selector import AntFeatureSelector
    from antlearn._selection.svc import AntSVC
    from antlearn._selection.svr import AntSVR
    from antlearn._stacking.estimators import AntStackingClassifier, AntStackingRegressor

    __version__: str

__all__ = [
    "AntFeatureSelector",
    "AntPanelClassifier",
    "AntPanelRegressor",
    "AntPanelSurvival",
    "AntSVC",
    "AntSVR",
    "AntStackingClassifier",
    "AntStackingRegressor",
    "Candidate",
    "ClassifierColony",
    "Evaluation",
    "FeatureColony",
    "export_onnx",
    "load_model",
    "save_model",
]

# Names load on first use: scikit-learn takes a second to import, and neither the colonies nor
# `antlearn --help` need it.
_HOMES = {
    "AntFeatureSelector": "_selection.selector",
    "AntPanelClassifier": "_panels.estimators",
    "AntPanelRegressor": "_panels.estimators",
    "AntPanelSurvival": "_panels.estimators",
    "AntSVC": "_selection.svc",
    "AntSVR": "_selection.svr",
    "AntStackingClassifier": "_stacking.estimators",
    "AntStackingRegressor": "_stacking.estimators",
    "Candidate": "_colony.candidate",
    "ClassifierColony": "_colony.colonies",
    "Evaluation": "_colony.candidate",
    "FeatureColony": "_colony.colonies",
    "export_onnx": "_export",
    "load_model": "_saving",
    "save_model": "_saving",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("antlearn")
    if name not in _HOMES:
        raise AttributeError(f"module 'antlearn' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"antlearn.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
