"""Loads the labelled rows that the command's arguments describe."""

import warnings
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer

from antlearn._data.schema import days_since_1970
from antlearn.cli._checks import check_classes, refuse_continuous, warn_of_identifiers
from antlearn.cli._columns import default_target, quote_names, require_columns
from antlearn.cli._files import ReadOptions, Table, TableError, open_table
from antlearn.cli._files.frame_table import FrameTable

_EXAMPLE = "scikit-learn's breast-cancer data"


@dataclass(frozen=True)
class Dataset:
    """The rows that have a label, and where they came from."""

    source: str
    target: str
    X: pd.DataFrame
    y: NDArray[Any]
    groups: NDArray[Any] | None
    #: The columns of X that were dates in the file.
    dates: list[str]
    decimal: str

    def take(self, rows: NDArray[np.bool_]) -> "Dataset":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups)


def load_dataset(args: Namespace) -> Dataset:
    """Read FILE, or the example data, and check that there is something to classify."""
    source = _EXAMPLE if args.file is None else str(args.file)
    try:
        table = _open(args)
        target = _choose_target(table, args)
        frame = table.to_frame(target=target, drop=args.drop)
    except TableError as error:
        # An option such as --drop takes several values, so it reads a FILE after it as a column.
        advice = "" if args.file else " (to use your own data, put FILE before the options)"
        raise TableError(f"{source}: {error}{advice}") from error

    labelled = frame[target].notna()
    labels = frame[target][labelled].astype(str)
    if not table.is_nominal(target):
        refuse_continuous(labels, target)
    check_classes(labels, target)
    if not labelled.all():
        warnings.warn(
            f"left out {(~labelled).sum()} of {len(frame)} rows that have no label in {target!r}",
            stacklevel=2,
        )
    X = frame[labelled].drop(columns=target).reset_index(drop=True)
    groups = None if args.groups is None else X.pop(args.groups).to_numpy(dtype=object)
    if groups is not None and (count := pd.isna(groups).sum()):
        raise ValueError(f"--groups {args.groups!r} is empty in {count} rows; give each a group")
    dates = date_columns(X)
    X = as_features(X)
    warn_of_identifiers(X)
    return Dataset(source, target, X, labels.to_numpy(dtype=object), groups, dates, table.decimal)


def read_options(args: Namespace, categorical: Iterable[str]) -> ReadOptions:
    return ReadOptions(
        encoding=args.encoding,
        delimiter=args.delimiter,
        decimal=args.decimal,
        header_line=args.header_line,
        missing=frozenset(args.missing),
        categorical=frozenset(categorical),
        sheet=args.sheet,
    )


def _open(args: Namespace) -> Table:
    options = read_options(args, [*args.categorical, *filter(None, [args.groups])])
    if args.file is not None:
        return open_table(args.file, options)
    example = load_breast_cancer(as_frame=True).frame
    return FrameTable(example.rename(columns=str), options)


def _choose_target(table: Table, args: Namespace) -> str:
    require_columns("--drop", args.drop, table.names)
    require_columns("--categorical", args.categorical, table.names)
    if args.groups is not None:
        require_columns("--groups", [args.groups], table.names)
        if args.groups in (args.target, *args.drop):
            raise ValueError(f"--groups {args.groups!r} cannot be the --target or in --drop too")
    dropped = {*args.drop, args.groups}
    kept = [name for name in table.names if name not in dropped]
    if len(kept) < 2:
        raise ValueError(
            f"a target and at least one feature are needed, but the columns to use are "
            f"{quote_names(kept) or 'none'}; check the file and --drop"
        )
    if args.target is None:
        return default_target(kept)
    require_columns("--target", [args.target], table.names)
    if args.target in dropped:
        raise ValueError(f"{args.target!r} is both the --target and in --drop; remove it from one")
    return str(args.target)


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
