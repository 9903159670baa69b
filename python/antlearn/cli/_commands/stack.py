"""``antlearn stack``: the members and the meta-learner of a stacking ensemble."""

from argparse import Namespace

from sklearn.base import clone

from antlearn import AntStackingClassifier
from antlearn._data.inputs import check_target
from antlearn._data.types import Estimator
from antlearn._stacking.base import pool_of
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._output import prepare_folder, report_results
from antlearn.cli._search import run_search
from antlearn.cli._summary import Summary


def run(args: Namespace) -> int:
    data = load_dataset(args)
    prepare_folder(args)
    model = AntStackingClassifier(max_estimators=args.max_estimators)
    result = run_search(model, _best_member, data, args, cross_fitted=False)
    heading = f"Selected {len(model.selected_)} of {len(model.pool_)} classifiers"
    meta = model.best_params_["final_estimator"]
    summary = Summary(
        result, heading, model.selected_, {"final_estimator": meta}, {"Meta-learner": meta}
    )
    return report_results(summary, args)


def _best_member(model: Estimator, data: Dataset) -> tuple[str, Estimator]:
    """The most accurate member, as a stack of one, so that it has probabilities for any scorer."""
    name = max(model.member_scores_, key=model.member_scores_.get)
    member = dict(pool_of(model, data.X, check_target(len(data.y), data.y, classify=True)))[name]
    baseline = clone(model).set_params(estimators=[(name, member)], strategy="robust")
    return f"the best single member, {name}", baseline
