"""From the command's arguments to labelled rows."""

import warnings
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from antlearn._files import ReadOptions, Table, TableError, open_table
from antlearn._files.frame_table import FrameTable
from antlearn.cli._checks import check_classes, refuse_continuous, warn_of_identifiers
from antlearn.cli._columns import default_target, listed, require_columns

_EXAMPLE = "scikit-learn's breast-cancer data"


@dataclass(frozen=True)
class Dataset:
    """The rows that have a label, and where they came from."""

    source: str
    target: str
    X: pd.DataFrame
    y: NDArray[Any]


def load_dataset(args: Namespace) -> Dataset:
    """Read FILE, or the example data, and check that there is something to classify."""
    source = _EXAMPLE if args.file is None else str(args.file)
    try:
        table = _open(args)
        target = _choose_target(table, args)
        frame = table.to_frame(target=target, drop=args.drop)
    except TableError as error:
        raise TableError(f"{source}: {error}") from error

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
    X = _as_features(frame[labelled].drop(columns=target).reset_index(drop=True))
    warn_of_identifiers(X)
    return Dataset(source, target, X, labels.to_numpy(dtype=object))


def _open(args: Namespace) -> Table:
    options = ReadOptions(
        encoding=args.encoding,
        delimiter=args.delimiter,
        decimal=args.decimal,
        header_line=args.header_line,
        missing=frozenset(args.missing),
        categorical=frozenset(args.categorical),
    )
    if args.file is not None:
        return open_table(args.file, options)
    # Imported here, so that a mistake in a file is reported without waiting for scikit-learn.
    from sklearn.datasets import load_breast_cancer

    example = load_breast_cancer(as_frame=True).frame
    return FrameTable(example.rename(columns=str), options)


def _choose_target(table: Table, args: Namespace) -> str:
    require_columns("--drop", args.drop, table.names)
    require_columns("--categorical", args.categorical, table.names)
    dropped = set(args.drop)
    kept = [name for name in table.names if name not in dropped]
    if len(kept) < 2:
        raise ValueError(
            f"a target and at least one feature are needed, but the columns to use are "
            f"{listed(kept) or 'none'}; check the file and --drop"
        )
    if args.target is None:
        return default_target(kept)
    require_columns("--target", [args.target], table.names)
    if args.target in dropped:
        raise ValueError(f"{args.target!r} is both the --target and in --drop; remove it from one")
    return str(args.target)


def _as_features(frame: pd.DataFrame) -> pd.DataFrame:
    """Make every column numeric or categorical: a date becomes its days since 1970."""
    for name in frame.select_dtypes("datetime").columns:
        since_1970 = frame[name].to_numpy() - np.datetime64("1970-01-01")
        frame[name] = since_1970 / np.timedelta64(1, "D")
    numeric = frame.select_dtypes("number")
    if infinite := list(numeric.columns[np.isinf(numeric.to_numpy()).any(axis=0)]):
        raise ValueError(
            f"there are infinite values in {listed(infinite)}; correct them, or use --drop"
        )
    return frame
