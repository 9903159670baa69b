"""Ant colonies that choose features, parameters and stacking ensembles for scikit-learn."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from antlearn._estimators.discovery import AntDiscovery
    from antlearn._estimators.feature_selector import AntFeatureSelector
    from antlearn._estimators.panels import AntPanelClassifier, AntPanelRegressor, AntPanelSurvival
    from antlearn._estimators.stacks import AntStackingClassifier, AntStackingRegressor
    from antlearn._estimators.svms import AntSVC, AntSVR
    from antlearn._io.export import export_excel, export_onnx, export_sql
    from antlearn._io.saving import load_model, save_model
    from antlearn._pages.report import report
    from antlearn._search.candidate import Candidate, Evaluation
    from antlearn._search.colonies import ClassifierColony, FeatureColony

    __version__: str

__all__ = [
    "AntDiscovery",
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
    "export_excel",
    "export_onnx",
    "export_sql",
    "load_model",
    "report",
    "save_model",
]

# Names load on first use: scikit-learn takes a second to import, and neither the colonies nor
# `antlearn --help` need it.
_HOMES = {
    "AntDiscovery": "_estimators.discovery",
    "AntFeatureSelector": "_estimators.feature_selector",
    "AntPanelClassifier": "_estimators.panels",
    "AntPanelRegressor": "_estimators.panels",
    "AntPanelSurvival": "_estimators.panels",
    "AntSVC": "_estimators.svms",
    "AntSVR": "_estimators.svms",
    "AntStackingClassifier": "_estimators.stacks",
    "AntStackingRegressor": "_estimators.stacks",
    "Candidate": "_search.candidate",
    "ClassifierColony": "_search.colonies",
    "Evaluation": "_search.candidate",
    "FeatureColony": "_search.colonies",
    "export_excel": "_io.export",
    "export_onnx": "_io.export",
    "export_sql": "_io.export",
    "load_model": "_io.saving",
    "report": "_pages.report",
    "save_model": "_io.saving",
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
