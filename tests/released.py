"""The fits behind tests/fixtures/5f0f6d6. Running this file with that release writes them."""

import inspect
import json
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit

import antlearn
from problems import additive, raw_frame
from searches import Maker

FOLDER = Path(__file__).parent / "fixtures" / "5f0f6d6"
QUICK = {"max_iter": 2, "cv": 3, "random_state": 0}
MODULES = ["antlearn", "antlearn.evaluators", "antlearn.learners", "antlearn.plots"]

#: Each has the kind of its `Maker`, a strategy and options. The samples of the classic regressions
#: with a number for `cv` were faulty.
SEARCHES = {
    **{kind: (kind, "robust", {}) for kind in ("svc", "svr", "selector", "stack", "regressor")},
    "svr-sample": ("svr", "robust", {"max_samples": 50}),
    "svc-classic-sample": ("svc", "classic", {"max_samples": 50}),
    "stack-classic-sample": ("stack", "classic", {"max_samples": 50}),
    "svr-classic": ("svr", "classic", {}),
    "svr-classic-splitter-sample": ("svr", "classic", {"max_samples": 50, "cv": KFold(3)}),
    "svr-classic-faulty": ("svr", "classic", {"max_samples": 50}),
    "regressor-classic-faulty": ("regressor", "classic", {"max_samples": 50}),
}


def search(name, checkpoint=None):
    """Its numbers are rounded, so that every machine has the same."""
    kind, strategy, options = SEARCHES[name]
    make = Maker(kind, strategy)
    X, y = make.data(90)
    return make(checkpoint=checkpoint, max_iter=1, **options), X.round(2), y.round(2)


def models():
    """Each with the table to fit it on."""
    frame, labels = raw_frame(60)
    numbers, classes = additive(60, 16)
    numbers = numbers.round(2)
    total = numbers[:, 1] + numbers[:, 4] * numbers[:, 2]
    return {
        "svc": (antlearn.AntSVC(feature_costs={"size": 3}, **QUICK), frame, labels),
        "svc-log-loss": (antlearn.AntSVC(scoring="neg_log_loss", **QUICK), frame, labels),
        "svr": (antlearn.AntSVR(max_features=4, **QUICK), numbers, total),
        "selector": (antlearn.AntFeatureSelector(LogisticRegression(), **QUICK), numbers, classes),
        "selector-time": (
            antlearn.AntFeatureSelector(Ridge(), **QUICK | {"cv": TimeSeriesSplit(3)}),
            numbers,
            total,
        ),
        "stack": (antlearn.AntStackingClassifier(**QUICK), frame, labels),
        "regressor": (antlearn.AntStackingRegressor(**QUICK), numbers, total),
    }


def answers(model, X, y):
    said = model.predict_proba(X)[:, 1] if is_classifier(model) else model.predict(X)
    found = {"said": said[:8], "estimate": [model.estimated_score_, *model.estimated_interval_]}
    if hasattr(model, "narrow"):
        found["curve"] = model.size_curve_["score"]
        found["importances"] = model.held_out_importances(X, y)
        small = model.narrow(X, y, max_features=1)
        found["narrowed"] = [*small.get_support(indices=True), small.estimated_score_]
    return {name: np.round(values, 8).tolist() for name, values in found.items()}


def public_names():
    """Every public function and method, with the names of its parameters."""
    found = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            found[f"{module.__name__}.{name}"] = value = getattr(module, name)
            for method, function in inspect.getmembers(value, inspect.isfunction):
                if not method.startswith("_") and function.__module__.startswith("antlearn"):
                    found[f"{module.__name__}.{name}.{method}"] = function
    return {name: " ".join(inspect.signature(value).parameters) for name, value in found.items()}


def write():
    recorded = {"names": public_names(), "models": {}, "attributes": {}, "histories": {}}
    for name, (model, X, y) in models().items():
        antlearn.save_model(model.fit(X, y), FOLDER / f"{name}.skops")
        recorded["models"][name] = answers(model, X, y)
        recorded["attributes"][name] = " ".join(each for each in vars(model) if each[0] != "_")
    for name in SEARCHES:
        model, X, y = search(name, FOLDER / f"{name}.checkpoint")
        recorded["histories"][name] = model.fit(X, y).history_["score"][:5].round(8).tolist()
    (FOLDER / "answers.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write()
