"""A panel of a file with too many cells.

A search on a sample of all columns suggests a few. Only those are then read, for far more rows, and
an ordinary search among them gives the model and its score.
"""

import warnings
from argparse import Namespace
from dataclasses import replace

from sklearn.base import clone

from antlearn._panel.builder import MOST_FITTED_CELLS
from antlearn._selection.constants import SMALL_SUBSET
from antlearn._types import Estimator
from antlearn.cli._dataset import Dataset, load_dataset, with_dates
from antlearn.cli._paths import second_checkpoint
from antlearn.cli._search import Run, fit_model

#: The cells of the sample of all columns.
SAMPLED_CELLS = 20_000_000


def fit_in_two_steps(model: Estimator, sample: Dataset, args: Namespace) -> Run:
    args = _changed(args, max_time=args.max_time and args.max_time / 2)
    try:
        # The second search warns of whatever still holds for its model.
        with warnings.catch_warnings(action="ignore"):
            first = fit_model(model, sample, args)
    except ValueError as error:
        raise ValueError(
            f"in a sample of the file's {sample.n_file_rows:,} rows: {error}"
        ) from error
    if first.interrupted:
        return first
    names, model = _suggested(first), clone(model)
    for option in ("monotonic_cst", "feature_costs"):
        given = model.get_params()[option] or {}
        model.set_params(**{option: {name: given[name] for name in names if name in given} or None})
    data = _more_rows(sample, names, args)
    second = fit_model(model, data, _changed(args, checkpoint=second_checkpoint(args)))
    return replace(second, n_file_features=sample.X.shape[1])


def _suggested(first: Run) -> list[str]:
    """Return the chosen columns, and those of the other panels that are small or no larger."""
    places, choice = set(first.fit.schema.positions.tolist()), first.fit.columns
    most = max(len(places), SMALL_SUBSET)
    for point in choice.curve.options if choice else ():
        places.update(point["columns"].tolist() if len(point["columns"]) <= most else ())
    return first.data.X.columns[sorted(places)].tolist()


def _more_rows(sample: Dataset, names: list[str], args: Namespace) -> Dataset:
    roles = [sample.target, args.event, args.groups, args.time, args.id, args.by]
    wanted = [*names, *filter(None, roles)]
    args = _changed(
        args,
        target=sample.target,
        regression=sample.task.name == "regression",
        drop=[name for name in args.drop if name in wanted],
        categorical=[name for name in args.categorical if name in wanted],
        missing_in=[each for each in args.missing_in if each[0] in wanted],
    )
    return with_dates(load_dataset(args, MOST_FITTED_CELLS, wanted))


def _changed(args: Namespace, **changes: object) -> Namespace:
    return Namespace(**vars(args) | changes)
