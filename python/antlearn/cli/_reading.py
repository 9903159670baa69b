"""From the options and the columns of a file to the table that a model takes."""

from argparse import Namespace
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from antlearn._data.columns import days_since_1970
from antlearn._text import quote_names
from antlearn.cli._files import ReadOptions


def read_options(args: Namespace, categorical: Iterable[str]) -> ReadOptions:
    missing_in: dict[str, list[str]] = {}
    for name, code in args.missing_in:
        missing_in.setdefault(name, []).append(code)
    return ReadOptions(
        encoding=args.encoding,
        delimiter=args.delimiter,
        decimal=args.decimal,
        date_order=args.date_order,
        header_line=args.header_line,
        sheet=args.sheet,
        transpose=args.transpose,
        missing=args.missing,
        missing_in=missing_in,
        below_limit=args.below_limit,
        categorical=frozenset(categorical),
        id=args.id,
    )


def merged_codes(*by_column: Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    """Return each column's missing codes from all of several sources."""
    names = dict.fromkeys(name for each in by_column for name in each)
    return {name: [code for each in by_column for code in each.get(name, ())] for name in names}


def date_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.select_dtypes("datetime").columns)


def as_features(frame: pd.DataFrame) -> pd.DataFrame:
    """Make every column numeric or categorical: a date becomes its days since 1970."""
    for name in date_columns(frame):
        frame[name] = days_since_1970(frame[name])
    numeric = frame.select_dtypes("number")
    if infinite := list(numeric.columns[np.isinf(numeric.to_numpy()).any(axis=0)]):
        raise ValueError(
            f"there are infinite values in {quote_names(infinite)}; correct them, or use --drop"
        )
    return frame
