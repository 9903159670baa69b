"""``antlearn select``: the features and parameters of a support vector machine."""

from argparse import Namespace

from sklearn.base import clone

from antlearn import AntSVC, AntSVR
from antlearn._data.types import Estimator
from antlearn._tasks import Classification, Regression
from antlearn.cli._columns import require_columns
from antlearn.cli._costs import read_costs
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._output import Output
from antlearn.cli._search import fit_model, score_model
from antlearn.cli._summary import Summary

_ESTIMATORS = {Classification.name: AntSVC, Regression.name: AntSVR}


def run(args: Namespace) -> int:
    data = load_dataset(args)
    require_columns("--keep", args.keep, list(data.X.columns))
    costs = None if args.costs is None else read_costs(args, data)
    model = _ESTIMATORS[data.task.name](
        min_features=args.min_features,
        max_features=args.max_features,
        keep=args.keep or None,
        feature_costs=costs,
        max_cost=args.max_cost,
    )
    output = Output(args)
    result = fit_model(model, data, args)
    output.write_model(result)
    score_model(result, _all_features, args)

    selected = [str(name) for name in model.get_feature_names_out()]
    heading = f"Selected {len(selected)} of {data.X.shape[1]} features"
    params, cost = model.best_params_, sum((costs or {}).get(name, 1.0) for name in selected)
    facts = {"Parameters": ", ".join(f"{name}={value:.4g}" for name, value in params.items())}
    if costs is not None or args.max_cost is not None:
        facts["Cost"] = f"{cost:g}" + ("" if args.max_cost is None else f" of {args.max_cost:g}")
    extra = {"params": params, "cost": cost, "substitutes": getattr(model, "substitutes_", None)}
    return output.finish(Summary(result, heading, selected, extra, facts, args.warnings))


def _all_features(model: Estimator, data: Dataset) -> tuple[str, Estimator]:
    everything = {"min_features": data.X.shape[1], "max_features": None, "max_cost": None}
    baseline = clone(model).set_params(strategy="robust", n_ants=1, heuristic=None, **everything)
    return f"a tuned {type(model.estimator_).__name__} on all features", baseline
