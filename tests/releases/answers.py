"""What is asked of a model, a search or the package, both to record it and to check it."""

import inspect
import re
from importlib import import_module

import numpy as np
import onnxruntime
import pandas as pd

import antlearn
from releases import fits, tables
from releases.records import FOLDER, plain, run, run_json

MODULES = ["antlearn", "antlearn.evaluators", "antlearn.learners", "antlearn.plots"]
COMMANDS = ["panel", "select", "stack", "predict", "evaluate", "export"]
PANELS = (antlearn.AntPanelClassifier, antlearn.AntPanelRegressor, antlearn.AntPanelSurvival)
OUTPUTS = ["predict", "predict_proba", "decision_function"]
METHODS = [
    *OUTPUTS,
    *("predict_interval", "predict_survival", "transform", "score", "get_feature_names_out"),
    *("get_support", "narrow", "held_out_importances"),
]
#: So many rows of each answer are recorded.
SHOWN = 6


def fitted_attributes(model):
    names = [each for each in dir(model) if each.endswith("_") and not each.startswith("_")]
    # The fields of `panel_` are not promised. What it predicts is recorded.
    return [each for each in names if hasattr(model, each) and each != "panel_"]


def _rows(name, model, file):
    """Return X and y of a file, for a model that the command line saved."""
    rows, target = tables.read_csv(FOLDER / file), fits.COMMANDS[name].target
    X = rows[model.feature_names_in_]
    if target == "years":
        return X, pd.DataFrame({"event": rows["relapsed"] == "relapse", "time": rows[target]})
    return X, rows[target]


def training_rows(name, model):
    return fits.MODELS[name].table() if name in fits.MODELS else _rows(name, model, "cohort.csv")


def new_rows(name, model):
    if name in fits.COMMANDS:
        return _rows(name, model, "new.csv")
    return tables.new_rows(fits.MODELS[name].form, fits.MODELS[name].target)


def of_model(name, model):
    """Return what a saved model holds and predicts. None of it needs a new fit."""
    X, y = new_rows(name, model)
    few = X[:SHOWN]
    attributes = {each: getattr(model, each) for each in fitted_attributes(model)}
    for each in ("oof_predictions_", "oof_probabilities_"):
        if attributes.get(each) is not None:
            attributes[each] = attributes[each][::12]
    if "named_estimators_" in attributes:
        attributes["weights"] = getattr(model.final_estimator_, "weights_", None)
    found = {
        "kind": type(model).__name__,
        "options": {
            option: value
            for option, value in model.get_params(deep=False).items()
            if value is not None and not hasattr(value, "get_n_splits")
        },
        "attributes": attributes,
        "methods": {each: True for each in METHODS if hasattr(model, each)},
        "score": model.score(X, y),
        "names out": model.get_feature_names_out(),
        **{each: getattr(model, each)(few) for each in OUTPUTS if hasattr(model, each)},
    }
    if hasattr(model, "selected_"):
        found["transform"] = np.asarray(model.transform(few[:2]))
    elif isinstance(few, pd.DataFrame):
        found["from the chosen columns"] = model.predict(few[found["names out"][::-1]])
    if hasattr(model, "predict_interval"):
        found["predict_interval"] = model.predict_interval(few, coverage=0.8)
    if hasattr(model, "predict_survival"):
        found["predict_survival"] = model.predict_survival(few, [0.5, 2, 5])
    if hasattr(model, "coefficients_"):
        found["formula"] = model.formula()
    return plain(found)


def of_export(name, model, folder):
    """Return the inputs that a panel's ONNX file asks for, and its outputs."""
    antlearn.export_onnx(model, folder / "panel.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    runtime = onnxruntime.InferenceSession(str(folder / "panel.onnx"), options)
    X = _named(new_rows(name, model)[0][:SHOWN])
    inputs = {}
    for each in runtime.get_inputs():
        column = X[each.name]
        if each.type == "tensor(string)":
            column = column.astype(object).where(column.notna(), "")
        elif column.dtype.kind == "M":
            column = (column - pd.Timestamp(0)).dt.days
        inputs[each.name] = column.to_numpy(object if "string" in each.type else float)[:, None]
    names = [each.name for each in runtime.get_outputs()]
    return plain(
        {
            "inputs": [[each.name, each.type] for each in runtime.get_inputs()],
            "outputs": dict(zip(names, runtime.run(None, inputs), strict=True)),
        }
    )


def _named(X):
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")


def of_commands(name, model, path, folder):
    """Return what `antlearn predict` and `antlearn evaluate` say of the file that holds a model."""
    if name in fits.COMMANDS:
        file, asked, labels = FOLDER / "new.csv", ["--id", "patient"], []
    else:
        X, y = new_rows(name, model)
        file, asked, labels = folder / "new.csv", [], []
        y = pd.DataFrame({"y": y}) if isinstance(y, np.ndarray) else y
        rows = pd.concat([_named(X), y], axis=1)
        rows.to_csv(file, index=False)
        labels = ["--target", rows.columns[-1]] if isinstance(X, np.ndarray) else []
    for method, flags in {
        "predict_proba": ["--probabilities"],
        "predict_interval": ["--interval", "0.8"],
        "predict_survival": ["--horizon", "2"],
    }.items():
        asked += flags if hasattr(model, method) else []
    evaluated = run_json("evaluate", path, file, *labels)
    if name in fits.MODELS:
        _named(X).to_csv(file, index=False)
    predicted = run_json("predict", path, file, *asked)
    for key, value in predicted.items():
        predicted[key] = value[:SHOWN] if isinstance(value, list) else value
    # The key stays, but a warning may be put in better words.
    evaluated["warnings"] = isinstance(evaluated["warnings"], list)
    return plain({"predict": predicted, "evaluate": evaluated})


def of_refits(name, model):
    """Return the answers for which a saved selector fits models again."""
    X, y = training_rows(name, model)
    options = fits.MODELS[name].fit_options() if name in fits.MODELS else {}
    options.pop("groups", None)
    small = model.narrow(X, y, max_features=max(len(model.keep or ()), 1), **options)
    return plain(
        {
            "importances": model.held_out_importances(X, y),
            "narrowed": {
                "columns": small.get_feature_names_out(),
                "estimate": [small.estimated_score_, *small.estimated_interval_],
                "predictions": getattr(small, "predict_proba", small.predict)(X[:3]),
            },
        }
    )


def of_search(fit, model):
    """Return the course and the result of a search."""
    X = tables.new_rows(fit.form, fit.target)[0][:SHOWN]
    history = {key: model.history_[key] for key in ("iteration", "items", "params", "score")}
    return plain(
        {
            "chosen": getattr(model, "selected_", None) or model.get_feature_names_out(),
            "best_params_": model.best_params_,
            "best_score_": model.best_score_,
            "estimated_score_": getattr(model, "estimated_score_", None),
            "history": history,
            **{each: getattr(model, each)(X) for each in OUTPUTS if hasattr(model, each)},
        }
    )


def of_classic_command(folder):
    """Return the result of `select --strategy classic`, its files and the start of its history."""
    result = run_json(*fits.CLASSIC_COMMAND.arguments(), "--out", folder)
    keys = ["selected", "params", "score", "search_score", "n_held_out", "n_evaluations"]
    history = pd.read_csv(folder / "history.csv").head(40)
    columns = {each.name: dict.fromkeys(pd.read_csv(each), True) for each in folder.glob("*.csv")}
    return plain(
        {
            **{key: result[key] for key in [*keys, "baseline_score"]},
            "files": {each.name: columns.get(each.name, {}) for each in sorted(folder.iterdir())},
            "history": history[["items", "score"]].to_dict("list"),
            "predictions": run_json("predict", folder, FOLDER / "new.csv")["predictions"],
        }
    )


def parameters():
    """Return every public function, class and method, with the names of its parameters."""
    found = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            found[f"{module.__name__}.{name}"] = value = getattr(module, name)
            for method, function in inspect.getmembers(value, inspect.isfunction):
                if not method.startswith("_") and function.__module__.startswith("antlearn"):
                    found[f"{module.__name__}.{name}.{method}"] = function
    return {name: " ".join(inspect.signature(value).parameters) for name, value in found.items()}


def flags(command):
    """Return the flags in a command's line of usage, or for "" in that of antlearn itself."""
    usage = run(*command.split(), "--help").split("\n\n")[0]
    return sorted(set(re.findall(r"--[a-z-]+", usage)))


def names_of_fit(model):
    """Return the names that a new fit has."""
    found = {
        "attributes": fitted_attributes(model),
        "methods": [each for each in [*METHODS, "formula"] if hasattr(model, each)],
    }
    for each in ("history_", "trails_", "size_curve_", "calibration_", "best_params_"):
        if isinstance(value := getattr(model, each, None), dict):
            found[each] = list(value)
    return {key: " ".join(names) for key, names in found.items()}


def names_of_command(command):
    """Return the keys of a search's JSON."""
    result = run_json(*command.arguments())
    inner = {key: result.get(key) or () for key in ("metrics", "params", "calibration")}
    return {key: " ".join(names) for key, names in {"keys": result, **inner}.items() if names}


def members():
    """Return the fields and properties of the classes that are not estimators."""
    found = {
        "Candidate": antlearn.Candidate((0,)),
        "Evaluation": antlearn.Evaluation(0.0),
        "FeatureColony": antlearn.FeatureColony(3),
        "ClassifierColony": antlearn.ClassifierColony(3),
    }
    return {
        name: " ".join(each for each in dir(value) if not each.startswith("_"))
        for name, value in found.items()
    }


def of_file(name, model, path, folder):
    """Return all the stored answers of a model, which was loaded from a path."""
    found = of_model(name, model) | {"commands": of_commands(name, model, path, folder)}
    return found | ({"onnx": of_export(name, model, folder)} if isinstance(model, PANELS) else {})
