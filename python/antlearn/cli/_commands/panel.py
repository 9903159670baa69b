"""``antlearn panel``: a few columns, and the best model of them."""

from argparse import Namespace
from typing import Any

from antlearn import AntPanelClassifier, AntPanelRegressor, AntPanelSurvival
from antlearn._estimators.result import result_of
from antlearn._pages.scores import finite
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.parsing import cause_of
from antlearn._targets.survival.task import Survival
from antlearn._types import Estimator
from antlearn.cli._columns import require_columns
from antlearn.cli._dataset import Dataset, load_dataset, with_dates
from antlearn.cli._search import positive_option
from antlearn.cli._subsets import choose_columns
from antlearn.cli._tall import SAMPLED_CELLS

_ESTIMATORS = {
    Classification.name: AntPanelClassifier,
    Regression.name: AntPanelRegressor,
    Survival.name: AntPanelSurvival,
}


def run(args: Namespace) -> int:
    data, names = with_dates(load_dataset(args, SAMPLED_CELLS)), args.model
    if "auto" in names and len(names) > 1:
        raise ValueError("--model auto tries every family, so it cannot be combined with one")
    model = _ESTIMATORS[data.task.name](model=names if len(names) > 1 else names[0])
    model.set_params(monotonic_cst=_directions(args, data))
    if data.event and args.competing:
        model.set_params(cause=cause_of(data.event["coding"]))
    return choose_columns(model, data, args, _all_features, _describe)


def _directions(args: Namespace, data: Dataset) -> dict[str, int] | None:
    """Return `monotonic_cst`. The flags are about the positive class, and that is of the second."""
    require_columns("--increasing", args.increasing, list(data.X.columns))
    require_columns("--decreasing", args.decreasing, list(data.X.columns))
    if both := sorted({*args.increasing} & {*args.decreasing}):
        raise ValueError(f"{both[0]!r} cannot be both --increasing and --decreasing")
    positive = data.task.positive_label(positive_option(data, args))
    rising = -1 if data.task.positive(positive) == 0 else 1
    return dict.fromkeys(args.increasing, rising) | dict.fromkeys(args.decreasing, -rising) or None


def _describe(model: Estimator) -> dict[str, Any]:
    scores = {name: finite(score) for name, score in model.model_scores_.items()}
    found: dict[str, Any] = {"model_weights": model.model_weights_, "model_scores": scores}
    for name in ("coefficients", "curves", "points", "intercept"):
        found |= {name: vars(model)[f"{name}_"]} if f"{name}_" in vars(model) else {}
    return found


def _all_features(model: Estimator, data: Dataset) -> tuple[str, Estimator]:
    return f"the same kind of model on {result_of(model).baseline_columns}", None
