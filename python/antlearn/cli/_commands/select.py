"""``antlearn select``: the features and parameters of a support vector machine."""

from argparse import Namespace

from sklearn.base import clone

from antlearn import AntSVC, AntSVR
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._types import Estimator
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._subsets import choose_columns

_ESTIMATORS = {Classification.name: AntSVC, Regression.name: AntSVR}


def run(args: Namespace) -> int:
    data = load_dataset(args)
    return choose_columns(_ESTIMATORS[data.task.name](), data, args, _all_features)


def _all_features(model: Estimator, data: Dataset) -> tuple[str, Estimator]:
    everything = {"min_features": data.X.shape[1], "max_features": None, "max_cost": None}
    baseline = clone(model).set_params(strategy="robust", n_ants=1, heuristic=None, **everything)
    return f"a tuned {type(model.estimator_).__name__} on all features", baseline
