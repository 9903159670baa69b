"""Loads the labelled rows of a command, and checks that they can give a meaningful result."""

import re
import sys
import warnings
from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer

from antlearn._data.likely_codes import likely_codes, warn_of_codes
from antlearn._data.schema import FileSettings
from antlearn._data.suspects import is_free_text
from antlearn._data.task import TargetCells, Task
from antlearn._scoring.subgroups import Division
from antlearn._search.progress import stage
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.parsing import event_coding
from antlearn._targets.survival.task import Survival
from antlearn._text import as_argument, quote_names
from antlearn.cli._columns import USUAL_TARGETS, default_target, require_columns
from antlearn.cli._files import FileTable, ReadOptions, TableError, open_table
from antlearn.cli._files.cells import as_texts
from antlearn.cli._files.numbers import parse_amount, parse_number
from antlearn.cli._labels import AnyTable, joined, open_labels
from antlearn.cli._reading import as_features, date_columns, merged_codes, read_options

_EXAMPLE = "scikit-learn's breast-cancer data"
# With fewer rows or distinct values than this, unique values are no sign of an identifier or of a
# continuous target.
_MIN_COUNT_TO_JUDGE = 20
#: More groups than this are taken for patients or batches, and are not scored one by one.
_MOST_CENTRES = 30
#: With fewer different numbers than this, a target is not suspected of being a count.
_FEWEST_COUNTS = 6
_IDENTIFIER_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|index|key))$|[a-z]I[dD]$")
_FEATURE_NAME = re.compile(r"(?i)gene(?!r)|probe|id_ref|symbol|ensembl|feature$|transcript")


@dataclass(frozen=True)
class Dataset:
    """The rows that have a label, and where they came from."""

    source: str
    #: How the file was read, which a saved model remembers.
    settings: FileSettings
    X: pd.DataFrame
    y: NDArray[Any]
    task: Task
    #: Every column of the file, used or not.
    names: list[str]
    #: The values of --groups, --time and --id. The rows of a sample are named by their lines.
    groups: NDArray[Any] | None
    times: NDArray[Any] | None
    ids: NDArray[Any] | None
    #: The subgroups to score apart.
    division: Division | None
    #: The rows of the whole file, if these are a sample of them.
    n_file_rows: int | None

    @property
    def target(self) -> str:
        return self.settings.target

    @property
    def event(self) -> dict[str, Any] | None:
        return self.settings.event

    def take(self, rows: NDArray[np.bool_]) -> "Dataset":
        columns: dict[str, Any] = {
            "X": self.X,
            "y": self.y,
            "groups": self.groups,
            "times": self.times,
        }
        taken = {k: v[rows] for k, v in columns.items() if v is not None}
        division = self.division and self.division._replace(codes=self.division.codes[rows])
        return replace(self, **taken, ids=None, division=division)


def load_dataset(
    args: Namespace, sampled_cells: int | None = None, wanted: list[str] | None = None
) -> Dataset:
    """Read FILE, or the example data, and check that there is something to predict.

    Of a file that is too large, a sample of `sampled_cells` will do, or the `wanted` columns.
    """
    source = _EXAMPLE if args.file is None else str(args.file)
    options = read_options(args, [*args.categorical, *filter(None, [args.groups])])
    options = replace(options, numeric=[args.time] if args.time else [], seed=args.seed)
    if not (args.labels or args.transpose):
        options = replace(options, sampled_cells=sampled_cells, wanted=wanted)
    try:
        with stage("reading the file", sys.stderr.isatty()):
            table, target = _open(args, options)
            kind = _kind_of_target(table, target, args)
            frame = table.to_frame(target, has_classes=kind is Classification, drop=args.drop)
    except TableError as error:
        # An option such as --drop takes several values, so it reads a FILE after it as a column.
        advice = "" if args.file else " (to use your own data, put FILE before the options)"
        raise TableError(f"{source}: {error}{advice}") from error

    outcomes = [target, *filter(None, [args.event])]
    if args.event:
        frame[args.event] = table.as_categories(args.event)
    is_labelled = frame[outcomes].notna().all(axis=1)
    groups = None if table.groups is None else table.groups[is_labelled]
    # As the file writes them, whether or not they are features.
    texts = {name: table.as_categories(name) for name in filter(None, [args.by, args.groups])}
    division = division_of(args, pd.DataFrame(texts, frame.index)[is_labelled])
    frame = labelled_rows(frame, outcomes)
    cells, event = TargetCells(frame[target]), None
    if args.event:
        coding = event_coding(frame[args.event], args.positive, {}, args.competing)
        cells = cells._replace(events=frame[args.event], coding=coding, competing=args.competing)
        event = {"column": args.event, "coding": coding, "competing": args.competing}
    y = kind.parse(cells)
    task = kind.of(y, None, for_training=True)
    if kind is Classification and not table.is_nominal(target):
        _warn_of_counts(frame[target].astype(str), target)
    if kind is not Classification and frame[target].dtype.kind == "f":
        warn_of_codes({target: likely_codes(frame[target].to_numpy())})
    groups = groups if args.groups is None else filled(frame[args.groups], "--groups")
    times = None if args.time is None else _times(frame[args.time])
    ids = None if args.id is None else frame[args.id].to_numpy(dtype=object, na_value="")
    if ids is None and isinstance(table, FileTable) and table.n_file_rows:
        ids = table.lines[is_labelled].astype(object)
    X = frame.drop(columns=[*{target, args.groups, args.time, args.id, args.event} - {None}])
    settings = FileSettings(
        target,
        date_columns(X),
        args.missing,
        table.decimal,
        event,
        missing_in=merged_codes(options.missing_in, table.own_codes),
        below_limit=args.below_limit,
        signs=table.signs,
        value_labels={name: own for name, own in table.value_labels.items() if name in frame},
        transpose=args.transpose,
    )
    _warn_of_identifiers(X := as_features(X))
    return Dataset(
        source,
        settings,
        X,
        y,
        task,
        list(table.names),
        groups,
        times,
        ids,
        division,
        table.n_file_rows,
    )


def with_dates(data: Dataset) -> Dataset:
    """Turn days back into dates, so that a panel knows their unit, for its formula and later."""
    dates = {
        name: pd.to_datetime((data.X[name] * 86_400_000_000).round(), unit="us")
        for name in data.settings.dates
    }
    return replace(data, X=data.X.assign(**dates))


def division_of(args: Namespace, frame: pd.DataFrame) -> Division | None:
    """Return the subgroups of --by, or else those of --groups if they are a few large ones."""
    if args.by is not None:
        return Division.of(args.by, frame[args.by])
    if args.groups is None:
        return None
    count = frame[args.groups].nunique()
    are_centres = 1 < count <= min(_MOST_CENTRES, len(frame) / _MIN_COUNT_TO_JUDGE)
    return Division.of(args.groups, frame[args.groups]) if are_centres else None


def labelled_rows(frame: pd.DataFrame, outcomes: list[str]) -> pd.DataFrame:
    labelled = frame[outcomes].notna().all(axis=1)
    if labelled.any() and not labelled.all():
        names = " or ".join(map(repr, outcomes))
        warnings.warn(
            f"left out {(~labelled).sum()} of {len(frame)} rows that have no label in {names}",
            stacklevel=2,
        )
    return frame[labelled].reset_index(drop=True)


def filled(column: "pd.Series[Any]", option: str) -> NDArray[Any]:
    if count := column.isna().sum():
        raise ValueError(f"{option} {column.name!r} is empty in {count} rows; give each a value")
    return column.to_numpy()


def _times(column: "pd.Series[Any]") -> NDArray[Any]:
    if column.dtype.kind not in "fM":
        raise ValueError(
            f"--time {column.name!r} must hold dates or numbers, and holds {column.iloc[0]!r}"
        )
    return filled(column, "--time")


def _kind_of_target(table: AnyTable, target: str, args: Namespace) -> type[Task]:
    if args.competing and not args.event:
        raise ValueError("--competing names labels of --event, so it needs that too")
    if args.event:
        if args.regression:
            raise ValueError("--event predicts a risk, so it cannot be combined with --regression")
        return Survival
    if args.regression and target in args.categorical:
        raise ValueError(f"the target {target!r} cannot be both --categorical and --regression")
    if args.regression or table.is_nominal(target):
        return Regression if args.regression else Classification
    is_continuous = _looks_continuous(table.as_categories(target).dropna().astype(str))
    return Regression if is_continuous else Classification


def _open(args: Namespace, options: ReadOptions) -> tuple[AnyTable, str]:
    """Return the table, with any labels joined to it, and the name of its target."""
    if args.target is None and args.event:
        raise ValueError("--event needs --target, to name the column of the time to the event")
    if args.file is None and args.labels:
        raise TableError("--labels needs a FILE to join them to")
    if args.file is None:
        example = load_breast_cancer(as_frame=True).frame
        table = FileTable([(str(name), column) for name, column in example.items()], options)
    else:
        table = open_table(args.file, options)
    if args.labels:
        return _with_labels(table, open_labels(args, options), args)
    if not args.transpose:
        _refuse_transposed(table, args.target)
    return table, _choose_target(table, args.target, args)


def _with_labels(table: FileTable, second: FileTable, args: Namespace) -> tuple[AnyTable, str]:
    others = [args.event, args.groups, args.time, args.by, *getattr(args, "keep", ())]
    free = [name for name in second.names if name not in (args.id, *others)]
    if args.target is None and len(free) != 1 and not USUAL_TARGETS & {*map(str.casefold, free)}:
        raise TableError(f"--labels holds {quote_names(second.names)}; name one as --target")
    target = args.target or default_target(free)
    both = joined(table, second, args.id, target, others)
    return both, _choose_target(both, target, args)


def _choose_target(table: AnyTable, target: str | None, args: Namespace) -> str:
    require_columns("--drop", args.drop, table.names)
    require_columns("--by", filter(None, [args.by]), table.names)
    require_columns("--categorical", args.categorical, table.names)
    require_columns("--missing-in", [name for name, _ in args.missing_in], table.names)
    roles = {"--groups": args.groups, "--time": args.time, "--id": args.id, "--event": args.event}
    for option, name in roles.items():
        require_columns(option, filter(None, [name]), table.names)
        if name is not None and name in (target, *args.drop):
            raise ValueError(f"{option} {name!r} cannot be the --target or in --drop too")
    dropped = {*args.drop, *roles.values()}
    kept = [name for name in table.names if name not in dropped]
    if len(kept) < 2:
        raise ValueError(
            f"a target and at least one feature are needed, but the columns to use are "
            f"{quote_names(kept) or 'none'}; check the file and --drop"
        )
    if target is None:
        return default_target(kept)
    require_columns("--target", [target], table.names)
    if target in dropped:
        raise ValueError(f"{target!r} is both the --target and in --drop; remove it from one")
    return target


def _refuse_transposed(table: FileTable, target: str | None) -> None:
    """Refuse a table whose first column names the features, as gene expression is often saved."""
    name, column = table.first_column
    if target in table.names or (
        target is None and USUAL_TARGETS & {*map(str.casefold, table.names)}
    ):
        return
    labels = [str(cell).strip() for cell in as_texts(column).to_pylist()] if name != target else []
    if len(set(labels)) < 0.9 * len(labels) or len(table.names) < 4:
        return
    named = [cell for cell in labels if cell == target or cell.casefold() in USUAL_TARGETS]
    if named or (target is None and _FEATURE_NAME.match(name)):
        sign = f"{named[0]!r} names a row" if named else f"its first column is {name!r}"
        raise TableError(
            f"the samples seem to be in columns, since {sign}; pass --transpose, or name a "
            "column as --target if each row is a sample"
        )


def _looks_continuous(labels: "pd.Series[str]") -> bool:
    """Return whether labels are numbers with fractions, or so many that some occur only once."""
    counts = labels.value_counts()
    readings = [[parse_amount(str(label), mark) for mark in ".,"] for label in counts.index]
    numbers = [[each.number for each in both if each and not each.limit] for both in readings]
    if 2 * sum(map(bool, numbers)) <= len(counts):
        return False
    has_fractions = not all(each.is_integer() for both in numbers for each in both)
    return has_fractions or bool(len(counts) > _MIN_COUNT_TO_JUDGE and counts.min() == 1)


def _warn_of_counts(labels: "pd.Series[str]", target: str) -> None:
    """Warn if the classes look like counts: many whole numbers, of which some are rare."""
    counts = labels.value_counts()
    numbers = [parse_number(str(label), ".") for label in counts.index]
    if len(counts) >= _FEWEST_COUNTS and None not in numbers and 4 * counts.min() < counts.max():
        warnings.warn(
            f"each of the {len(counts)} whole numbers in {target!r} is taken for a class; if they "
            f"are counts, pass --regression, and else --categorical {as_argument(target)}",
            stacklevel=2,
        )


def _warn_of_identifiers(X: pd.DataFrame) -> None:
    """Warn of columns that identify rows. They are useless, or leak the order of the file."""
    if len(X) < _MIN_COUNT_TO_JUDGE:
        return
    if names := [str(name) for name, column in X.items() if _is_identifier(str(name), column)]:
        warnings.warn(
            f"{quote_names(names)} {'looks' if len(names) == 1 else 'look'} like a row identifier "
            "or free text, which is of no use and can make the score meaningless; "
            f"pass --id, or --drop {' '.join(map(as_argument, names[:8]))}",
            stacklevel=2,
        )


def _is_identifier(name: str, column: "pd.Series[float] | pd.Series[str]") -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return is_free_text(column)
    if _IDENTIFIER_NAME.search(name):
        return column.nunique() >= 0.9 * len(column)
    values = column.to_numpy()
    if (values % 1 != 0).any():
        return False
    # Row numbers rise through the file, or are consecutive once sorted.
    return bool((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())
