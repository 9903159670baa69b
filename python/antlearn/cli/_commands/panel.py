"""``antlearn panel``: a few columns, and the best model of them."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import pandas as pd

from antlearn import AntPanelClassifier, AntPanelRegressor, AntPanelSurvival
from antlearn._estimators.result import result_of
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.task import Survival
from antlearn._text import number
from antlearn._types import Estimator
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._scores import finite
from antlearn.cli._subsets import choose_columns

_ESTIMATORS = {
    Classification.name: AntPanelClassifier,
    Regression.name: AntPanelRegressor,
    Survival.name: AntPanelSurvival,
}


def run(args: Namespace) -> int:
    data, names = load_dataset(args), args.model
    if "auto" in names and len(names) > 1:
        raise ValueError("--model auto tries every family, so it cannot be combined with one")
    # Turn days back into dates, so that the panel knows their unit, for its formula and later rows.
    dates = {
        name: pd.to_datetime((data.X[name] * 86_400_000_000).round(), unit="us")
        for name in data.settings.dates
    }
    data = replace(data, X=data.X.assign(**dates))
    model = _ESTIMATORS[data.task.name](model=names if len(names) > 1 else names[0])
    return choose_columns(model, data, args, _all_features, _describe)


def _describe(model: Estimator) -> tuple[dict[str, Any], dict[str, str]]:
    weights, scores = model.model_weights_, {n: finite(s) for n, s in model.model_scores_.items()}
    blend = ", ".join(f"{weight:.0%} {name}" for name, weight in weights.items() if weight)
    is_log = model.best_params_.get("log_target", False)
    facts = {"Model": f"{blend}, on the log of the target" if is_log else blend}
    if len(scores) > 1 and any(score is not None for score in scores.values()):
        alone = (f"{name} {number(score)}" for name, score in scores.items() if score is not None)
        facts["Each alone"] = ", ".join(alone)
    found: dict[str, Any] = {"model_weights": weights, "model_scores": scores}
    if result_of(model).has_formula:
        found |= {"coefficients": model.coefficients_, "intercept": model.intercept_}
    return found, facts


def _all_features(model: Estimator, data: Dataset) -> tuple[str, Estimator]:
    return "the same families on all features", None
