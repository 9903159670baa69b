"""The search for a subset of columns, which ``panel`` and ``select`` share."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from antlearn._pages.scores import finite
from antlearn._types import Estimator
from antlearn.cli._columns import require_columns
from antlearn.cli._dataset import Dataset
from antlearn.cli._files.formats import open_table
from antlearn.cli._files.numbers import is_number
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._output import Output
from antlearn.cli._search import BaselineFactory, fit_model, score_model
from antlearn.cli._summary import Summary
from antlearn.cli._tall import fit_in_two_steps

#: Gives what a command adds to the JSON of its fitted model.
Describe = Callable[[Estimator], dict[str, Any]]


def choose_columns(
    model: Estimator,
    data: Dataset,
    args: Namespace,
    baseline: BaselineFactory,
    describe: Describe = lambda _: {},
) -> int:
    require_columns("--keep", args.keep, list(data.X.columns))
    costs = None if args.costs is None else _read_costs(args, data)
    model.set_params(
        min_features=args.min_features,
        max_features=args.max_features,
        keep=args.keep or None,
        feature_costs=costs,
        max_cost=args.max_cost,
    )
    output = Output(args)
    result = (fit_in_two_steps if data.n_file_rows else fit_model)(model, data, args)
    output.write_model(result)
    score_model(result, baseline, args)

    choice = result.fit.columns
    substitutes = choice.substitutes if choice else None
    extra = {"params": model.best_params_, "substitutes": substitutes} | describe(model)
    if choice and choice.added:
        extra["added_score"], low, high = map(finite, choice.added)
        extra["added_interval"] = None if low is None else [low, high]
    return output.finish(Summary(result, extra, args.warnings))


def _read_costs(args: Namespace, data: Dataset) -> dict[str, float]:
    """Read each feature's cost from --costs. The file may also name columns that are not used."""
    options = ReadOptions(encoding=args.encoding, decimal=args.decimal, header_line=1)
    try:
        header = open_table(args.costs, options).names
        if len(header) != 2 or is_number(header[1]):
            raise TableError("it needs a header, and two columns: a name and its cost")
        frame = open_table(args.costs, replace(options, categorical=header[:1])).to_frame()
    except TableError as error:
        raise TableError(f"--costs {args.costs}: {error}") from error
    names, costs = frame[header[0]].astype(object).fillna(""), frame[header[1]]
    require_columns(f"--costs {args.costs}:", names, data.names)
    if names.duplicated().any():
        raise ValueError(f"--costs gives {names[names.duplicated()].iloc[0]!r} two costs")
    numbers = pd.to_numeric(costs.astype(object), errors="coerce")
    if not (is_cost := numbers >= 0).all():
        raise ValueError(f"--costs needs a number from 0 up for {names[~is_cost].iloc[0]!r}")
    return {name: cost for name, cost in zip(names, numbers, strict=True) if name in data.X}
