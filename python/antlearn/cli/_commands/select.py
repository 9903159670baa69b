"""``antlearn select``: the features, C and gamma of a support vector machine."""

from argparse import Namespace

from sklearn.base import clone

from antlearn import AntSVC
from antlearn._data.types import Estimator
from antlearn.cli._columns import require_columns
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._output import prepare_folder, report_results
from antlearn.cli._search import run_search
from antlearn.cli._summary import Summary


def run(args: Namespace) -> int:
    data = load_dataset(args)
    require_columns("--keep", args.keep, list(data.X.columns))
    prepare_folder(args)
    model = AntSVC(
        min_features=args.min_features, max_features=args.max_features, keep=args.keep or None
    )
    result = run_search(model, _all_features, data, args, cross_fitted=args.strategy == "robust")
    selected = [str(name) for name in model.get_feature_names_out()]
    heading = f"Selected {len(selected)} of {data.X.shape[1]} features"
    params = model.best_params_
    shown = ", ".join(f"{name}={value:.4g}" for name, value in params.items())
    summary = Summary(result, heading, selected, {"params": params}, {"Parameters": shown})
    return report_results(summary, args)


def _all_features(model: Estimator, data: Dataset) -> tuple[str, Estimator]:
    everything = {"min_features": data.X.shape[1], "max_features": None, "heuristic": None}
    baseline = clone(model).set_params(strategy="robust", n_ants=1, **everything)
    return "a tuned SVC on all features", baseline
