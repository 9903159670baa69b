"""``antlearn stack``: the members and the meta-learner of a stacking ensemble."""

from argparse import Namespace

from sklearn.base import clone

from antlearn import AntStackingClassifier, AntStackingRegressor
from antlearn._data.target import check_target
from antlearn._estimators.stack import pool_of
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._types import Estimator
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._output import Output
from antlearn.cli._search import fit_model, score_model
from antlearn.cli._summary import Summary

_ESTIMATORS = {Classification.name: AntStackingClassifier, Regression.name: AntStackingRegressor}


def run(args: Namespace) -> int:
    data = load_dataset(args)
    model = _ESTIMATORS[data.task.name](max_estimators=args.max_estimators)
    output = Output(args)
    result = fit_model(model, data, args)
    output.write_model(result)
    score_model(result, _best_member, args)

    extra = {"final_estimator": model.best_params_["final_estimator"]}
    return output.finish(Summary(result, extra, args.warnings))


def _best_member(model: Estimator, data: Dataset) -> tuple[str, Estimator]:
    """Return the baseline's description and, for a classic stack, its unfitted model.

    That is the most accurate member as a stack of one, which has probabilities for any scorer.
    """
    if model.strategy == "robust":
        return "the best single member", None
    name = max(model.member_scores_, key=model.member_scores_.get)
    target = check_target(len(data.y), data.y, type(data.task))
    member = dict(pool_of(model, data.X, target)[0])[name]
    baseline = clone(model).set_params(estimators=[(name, member)], strategy="robust")
    return f"the best single member, {name}", baseline
