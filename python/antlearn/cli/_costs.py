"""The file of ``--costs``."""

from argparse import Namespace
from dataclasses import replace

import pandas as pd

from antlearn.cli._columns import require_columns
from antlearn.cli._dataset import Dataset
from antlearn.cli._files import ReadOptions, TableError, open_table
from antlearn.cli._files.numbers import is_number


def read_costs(args: Namespace, data: Dataset) -> dict[str, float]:
    """The cost of each feature that the file names. It may also name columns that are not used."""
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
