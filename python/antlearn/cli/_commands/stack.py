"""``antlearn stack``: the members and the meta-learner of a stacking ensemble."""

from argparse import Namespace

from sklearn.base import clone

from antlearn import AntStackingClassifier, AntStackingRegressor
from antlearn._data.inputs import check_target
from antlearn._data.types import Estimator
from antlearn._stacking.base import pool_of
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._output import Output
from antlearn.cli._search import fit_model, score_model
from antlearn.cli._summary import Summary


def run(args: Namespace) -> int:
    data = load_dataset(args)
    kind = AntStackingRegressor if data.is_regression else AntStackingClassifier
    model = kind(max_estimators=args.max_estimators)
    output = Output(args)
    result = fit_model(model, data, args)
    output.write_model(result)
    score_model(result, _best_member, args)

    members = "regressors" if data.is_regression else "classifiers"
    heading = f"Selected {len(model.selected_)} of {len(model.pool_)} {members}"
    meta = model.best_params_["final_estimator"]
    extra, facts = {"final_estimator": meta}, {"Meta-learner": meta}
    return output.finish(Summary(result, heading, model.selected_, extra, facts, args.warnings))


def _best_member(model: Estimator, data: Dataset) -> tuple[str, Estimator]:
    """The most accurate member, as a stack of one, so that it has probabilities for any scorer."""
    if model.strategy == "robust":
        return "the best single member", None
    name = max(model.member_scores_, key=model.member_scores_.get)
    target = check_target(len(data.y), data.y, classify=not data.is_regression)
    member = dict(pool_of(model, data.X, target)[0])[name]
    baseline = clone(model).set_params(estimators=[(name, member)], strategy="robust")
    return f"the best single member, {name}", baseline
