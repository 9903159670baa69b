"""A panel estimator as plain data: the panel itself, and the options and results of its fit."""

import zipfile
from contextlib import suppress
from typing import Any

import pandas as pd

from antlearn._estimators.panels import (
    AntPanelClassifier,
    AntPanelRegressor,
    AntPanelSurvival,
    BasePanel,
)
from antlearn._io.archive import plain_files, read_plain
from antlearn._panel.panel import Panel

_ESTIMATORS = {
    each.__name__: each for each in (AntPanelClassifier, AntPanelRegressor, AntPanelSurvival)
}


def panel_files(
    model: BasePanel, metadata: dict[str, Any]
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The files, and their metadata. Neither has a value of an unchosen column."""
    results = {name: value for name, value in vars(model).items() if name.endswith("_")}
    panel: Panel = results.pop("_plain_")
    columns = [
        each
        if model.support_[each["position"]] or each["kind"] == "boolean"
        else each | {"values": None}
        for each in results["_layout_"]["columns"]
    ]
    results["_layout_"] = results["_layout_"] | {"columns": columns}
    names = getattr(model, "feature_names_in_", [f"x{at}" for at in range(panel.n_columns)])
    metadata = metadata | {
        "categories": {
            names[each["position"]]: each["values"] for each in columns if each["values"]
        },
        "kinds": metadata.get("kinds", {}) | dict.fromkeys(metadata["dates"], "date"),
    }
    kind = next(name for name, each in _ESTIMATORS.items() if isinstance(model, each))
    fit = {"estimator": kind, "options": _plain_options(model), "results": results}
    return plain_files("panel", panel) | plain_files("fit", fit), metadata


def _plain_options(model: BasePanel) -> dict[str, Any]:
    """One that is not plain data, such as a splitter, served only the search, and is left out."""
    found = {}
    for name, value in model.get_params(deep=False).items():
        with suppress(TypeError):
            plain_files(name, own := _as_plain(name, value))
            found[name] = own
    return found


def _as_plain(name: str, value: Any) -> Any:
    if isinstance(value, pd.Series) and name == "feature_costs":
        return value.to_dict()
    if isinstance(value, pd.Series | pd.Index | set | frozenset | range):
        return list(value)
    return value


def read_estimator(archive: zipfile.ZipFile) -> BasePanel:
    fit = read_plain(archive, "fit")
    model = _ESTIMATORS[fit["estimator"]](**fit["options"])
    for name, value in (fit["results"] | {"_plain_": read_plain(archive, "panel")}).items():
        setattr(model, name, value)
    return model
