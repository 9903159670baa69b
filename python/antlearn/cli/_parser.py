"""The commands and their options. Nothing here imports a numerical library."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

from antlearn._panel.families import FAMILY_NAMES

_SEARCHES = {
    "panel": "choose a few columns, and the best model of them: a formula, curves or a blend",
    "select": "choose the features, C and gamma of a support vector machine",
    "stack": "choose the members and the meta-learner of a stacking ensemble",
}
_FORMATS = "CSV, TSV, ARFF, xlsx, Parquet, Stata, SAS or SPSS"

#: What the command line calls the options that the library's messages mark.
_SAME_NAME = (
    "min_features max_features max_cost max_samples max_time max_estimators keep groups model "
    "checkpoint scoring strategy threshold max_iter fdr by recalibrate"
)
_SPELLINGS = {name: "--" + name.replace("_", "-") for name in _SAME_NAME.split()} | {
    "coverage": "--interval",
    "feature_costs": "--costs",
    "monotonic_cst": "--increasing or --decreasing",
    "n_jobs": "--jobs",
    "pos_label": "--positive",
    "random_state": "--seed",
    "X": "the table",
    "y": "the target",
    "cv": "the cross-validation",
    "a regressor": "--regression",
}


def as_flag(option: str, value: str | None) -> str:
    """Spell an option of the library, with any value, as it is typed on the command line."""
    flag = _SPELLINGS.get(option, option)
    return flag if value is None else " ".join([flag, value.strip("'")])


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"antlearn: error: {message}; see '{self.prog} --help'\n")


def build_parser() -> argparse.ArgumentParser:
    """Build the parser. Each command is run by the module of its name in ``_commands``."""
    # An abbreviation that works today would break when a similar option is added.
    parser = _Parser(
        prog="antlearn",
        description="Let an ant colony build a small model that predicts one column of a table.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"antlearn {_version()}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose in _SEARCHES.items():
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            allow_abbrev=False,
        )
        _add_data_options(command, name)
        _add_search_options(command, name)
        _add_file_options(command)
    _add_discover(commands.add_parser)
    _add_predict(commands.add_parser)
    _add_evaluate(commands.add_parser)
    _add_export(commands.add_parser)
    return parser


def _add_discover(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser(
        "discover",
        help="say which columns are real",
        description="Give each column's probability of telling something that no other does.",
        allow_abbrev=False,
    )
    _add_data_options(parser, "discover")
    parser.set_defaults(costs=None)
    group = parser.add_argument_group("the search")
    group.add_argument(
        "--fdr",
        type=_number(lambda share: 0 < share < 1, "a share between 0 and 1, such as 0.1"),
        default=0.1,
        metavar="SHARE",
        help="the highest expected share of false discoveries (default: 0.1)",
    )
    group.add_argument(
        "--keep",
        action="extend",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="adjust for these, such as age, sex or batch",
    )
    group.add_argument(
        "--max-iter",
        type=_integer(lambda n: n >= 1, "a whole number from 1"),
        metavar="N",
        help="the most iterations, if the ants do not agree sooner (default: up to 1000)",
    )
    _add_run_options(group, "20000")
    _add_file_options(parser)


def _add_predict(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser(
        "predict",
        help="predict the rows of a file with a saved model",
        description="Print a saved model's prediction for each row of a file, as CSV.",
        allow_abbrev=False,
    )
    _add_model_options(parser)
    parser.add_argument("--id", metavar="COLUMN", help="copy this column beside the predictions")
    parser.add_argument(
        "--labels", type=Path, metavar="FILE", help="a second file with columns that FILE lacks"
    )
    parser.add_argument(
        "--probabilities", action="store_true", help="add the probability of each class"
    )
    parser.add_argument(
        "--interval",
        type=_number(lambda share: 0 < share < 1, "a share between 0 and 1, such as 0.9"),
        metavar="COVERAGE",
        help="for regression: add a range, from low to high, that holds for this share of rows",
    )
    _add_horizon(parser)
    parser.add_argument(
        "--reasons",
        type=_integer(lambda n: n >= 1, "a whole number from 1"),
        default=0,
        metavar="N",
        help="for a panel: name the N columns that raise each row's prediction most",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write here instead of printing")
    _add_file_options(parser)


def _add_evaluate(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser(
        "evaluate",
        help="score a saved model on a labelled file",
        description="Score a saved model on labelled rows that it never saw.",
        allow_abbrev=False,
    )
    _add_model_options(parser)
    parser.add_argument("--target", metavar="COLUMN", help="the labels (default: as in training)")
    parser.add_argument("--event", metavar="COLUMN", help="for survival (default: as in training)")
    _add_labels(parser)
    parser.add_argument(
        "--scoring", metavar="NAME", help="the metric that gets the interval (default: the model's)"
    )
    parser.add_argument(
        "--groups", metavar="COLUMN", help="rows that share its value count as one in the interval"
    )
    _add_by(parser)
    parser.add_argument(
        "--against", type=Path, metavar="MODEL", help="compare with this model, on the same rows"
    )
    parser.add_argument(
        "--recalibrate", type=Path, metavar="DIR", help="save a panel that suits these rows here"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a validation report here")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    _add_file_options(parser)


def _add_export(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser(
        "export",
        help="write a saved panel as an ONNX model, an SQL query or a workbook",
        description="Write a saved panel, with its preprocessing, to be used without antlearn.",
        allow_abbrev=False,
    )
    _add_model(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="ending in .onnx, .sql or .xlsx")
    parser.add_argument(
        "--table", default="data", metavar="NAME", help="that the query reads (default: data)"
    )
    parser.add_argument("--id", metavar="COLUMN", help="that the query gives beside its answers")
    _add_horizon(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace a query or a workbook")


def _add_by(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        metavar="COLUMN",
        help="also score each centre or subgroup (default: a few --groups)",
    )


def _add_horizon(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--horizon",
        action="append",
        default=[],
        type=_horizon,
        metavar="T",
        help="for survival: add the chance of an event by the time T; may be repeated",
    )


def _add_labels(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--id", metavar="COLUMN", help="names the rows, and is not a feature")
    parser.add_argument(
        "--labels", type=Path, metavar="FILE", help="a second file with the target, joined by --id"
    )


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=Path, metavar="MODEL", help="the folder of --out, or a saved model's file"
    )


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    _add_model(parser)
    parser.add_argument(
        "file", type=Path, metavar="FILE", help=f"{_FORMATS}; columns are matched by name"
    )
    parser.add_argument("--json", action="store_true", help="give one JSON object")
    parser.add_argument(
        "--positive", metavar="LABEL", help="the positive class (default: as in training)"
    )
    parser.add_argument(
        "--threshold",
        type=_number(lambda p: 0 <= p <= 1, "a probability from 0 to 1"),
        metavar="P",
        help="predict the positive class from this probability on (default: the model's own)",
    )


def _version() -> str:
    try:
        return metadata.version("antlearn")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _add_data_options(parser: argparse.ArgumentParser, command: str) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help=f"{_FORMATS} (default: scikit-learn's breast-cancer data)",
    )
    parser.add_argument(
        "--target",
        metavar="COLUMN",
        help="the column to predict (default: the one named class, target or label, else the last)",
    )
    parser.set_defaults(event=None, time=None, by=None, competing=[])
    if command in ("panel", "discover"):
        parser.add_argument(
            "--event",
            metavar="COLUMN",
            help="for survival: whether the event was seen; --target is then the time to it",
        )
    if command == "panel":
        parser.add_argument(
            "--competing",
            action="extend",
            nargs="+",
            default=[],
            metavar="LABEL",
            help="labels of --event for other kinds of event, after which this one cannot happen",
        )
    parser.add_argument(
        "--drop", action="extend", nargs="+", default=[], metavar="COLUMN", help="columns to ignore"
    )
    parser.add_argument(
        "--categorical",
        action="extend",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="columns whose values are categories, even if they look like numbers",
    )
    parser.add_argument(
        "--groups", metavar="COLUMN", help="rows that share its value are not independent"
    )
    if command != "discover":
        parser.add_argument(
            "--time",
            metavar="COLUMN",
            help="when each row was recorded, to validate only on later rows; it is not the time "
            "to an event, for which see panel --event",
        )
        _add_by(parser)
    _add_labels(parser)
    parser.add_argument(
        "--regression",
        action="store_true",
        help="predict a number (default: if the target looks continuous)",
    )
    parser.add_argument(
        "--positive",
        metavar="LABEL",
        help="the class that f1, the ROC curve and thresholds are about (default: 1, or else the "
        "second of two), "
        "or the label of --event that means an event",
    )
    group = parser.add_argument_group("results")
    group.add_argument("--json", action="store_true", help="print the result as one JSON object")
    group.add_argument("--out", type=Path, metavar="DIR", help="save the results and a report here")
    group.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")


def _add_search_options(parser: argparse.ArgumentParser, command: str) -> None:
    group = parser.add_argument_group("the search")
    count = _integer(lambda n: n >= 1, "a whole number from 1")
    if command == "panel":
        group.add_argument(
            "--model",
            nargs="+",
            choices=["auto", *FAMILY_NAMES],
            default=["auto"],
            metavar="NAME",
            help=f"auto, or any of {', '.join(FAMILY_NAMES)} (default: auto, which blends only "
            "if that clearly beats a model that can be read)",
        )
        for flag, verb in (("--increasing", "rise"), ("--decreasing", "fall")):
            group.add_argument(
                flag,
                action="extend",
                nargs="+",
                default=[],
                metavar="COLUMN",
                help=f"the prediction, or the positive class's chance, may only {verb} with these",
            )
    if command != "stack":
        group.add_argument(
            "--min-features", type=count, default=1, metavar="N", help="the fewest columns"
        )
        group.add_argument("--max-features", type=count, metavar="N", help="the most columns")
        group.add_argument(
            "--keep",
            action="extend",
            nargs="+",
            default=[],
            metavar="COLUMN",
            help="always include these",
        )
        group.add_argument(
            "--costs", type=Path, metavar="FILE", help="a header, then a column and its cost a row"
        )
        group.add_argument(
            "--max-cost",
            type=_number(lambda cost: cost >= 0, "a cost"),
            metavar="N",
            help="the most that the columns may cost together",
        )
    else:
        parser.set_defaults(costs=None)
        group.add_argument(
            "--max-estimators", type=count, metavar="N", help="the most members (robust default: 6)"
        )
    group.add_argument(
        "--scoring",
        metavar="NAME",
        help="such as f1 or roc_auc (default: accuracy, r2 or harrell_c)",
    )
    parser.set_defaults(threshold=None)
    if command != "select":
        group.add_argument(
            "--threshold",
            type=_threshold,
            metavar="P",
            help="predict the positive class from this probability on; or sensitivity=S, "
            "specificity=S, precision=P or share=F, which is met on held-out rows",
        )
    group.add_argument(
        "--max-time",
        type=_number(lambda seconds: seconds >= 0, "a number of seconds"),
        metavar="SECONDS",
        help="final fits come on top of it",
    )
    group.add_argument(
        "--checkpoint", type=Path, metavar="PATH", help="record the search, or resume from it"
    )
    _add_run_options(
        group,
        "5000 or as faint columns need for panel, 2000 for select, and 4000 for a robust stack",
    )
    if command == "panel":
        parser.set_defaults(strategy="robust")
        return
    group.add_argument(
        "--strategy",
        default="robust",
        choices=["robust", "classic"],
        help="classic is the published method (default: robust)",
    )


def _add_run_options(group: Any, most_rows: str) -> None:
    group.add_argument(
        "--seed",
        type=_integer(lambda n: 0 <= n < 2**32, f"a whole number from 0 to {2**32 - 1}"),
        default=0,
        metavar="N",
        help="one seed gives one answer (default: 0)",
    )
    group.add_argument(
        "--jobs",
        type=_integer(lambda n: n != 0, "a number of cores, or -1 for all"),
        default=-1,
        metavar="N",
        help="cores to use; any number gives the same result (default: -1, for all)",
    )
    group.add_argument(
        "--max-samples",
        type=_integer(lambda n: n >= 10, "a whole number from 10"),
        metavar="N",
        help=f"the most rows of the search (default: {most_rows})",
    )


def _add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read FILE, if it is ambiguous")
    group.add_argument(
        "--encoding", metavar="NAME", help="such as cp1252 (default: the file's own, or UTF-8)"
    )
    group.add_argument(
        "--sheet", metavar="NAME", help="the sheet of a workbook, or the table of a transport file"
    )
    group.add_argument(
        "--transpose",
        action="store_true",
        help="the samples are in columns, and the first column names the features",
    )
    group.add_argument("--delimiter", type=_delimiter, metavar="CHAR", help="a character, or tab")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    group.add_argument(
        "--date-order", choices=["day-first", "month-first"], help="for dates such as 01/02/2024"
    )
    group.add_argument(
        "--header-line",
        type=_integer(lambda n: n >= 0, "a line number, or 0 for no header"),
        metavar="N",
        help="the line that holds the column names, or 0 if none does",
    )
    group.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="VALUE",
        help="a word or a code, such as -9, that means missing; may be repeated",
    )
    group.add_argument(
        "--missing-in",
        action="append",
        nargs=2,
        default=[],
        metavar=("COLUMN", "VALUE"),
        help="the same, for one column alone",
    )
    group.add_argument(
        "--below-limit",
        choices=["limit", "half", "missing"],
        help="what a cell such as <0.26 stands for",
    )


def _integer(is_valid: Callable[[int], bool], expected: str) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.removeprefix("-").isdecimal() or not is_valid(int(text)):
            raise argparse.ArgumentTypeError(f"{text!r} is not {expected}")
        return int(text)

    return convert


def _number(is_valid: Callable[[float], bool], expected: str) -> Callable[[str], float]:
    def convert(text: str) -> float:
        with suppress(ValueError):
            if is_valid(float(text)):
                return float(text)
        raise argparse.ArgumentTypeError(f"{text!r} is not {expected}")

    return convert


def _threshold(text: str) -> float | dict[str, float]:
    aim, _, value = text.rpartition("=")
    with suppress(ValueError):
        if not aim and 0 <= float(value) <= 1:
            return float(value)
        if aim in ("sensitivity", "specificity", "precision", "share") and 0 < float(value) <= 1:
            return {aim: float(value)}
    raise argparse.ArgumentTypeError(
        f"{text!r} is not a probability, or one of sensitivity=S, specificity=S, precision=P and "
        "share=F with a number above 0 and at most 1"
    )


def _horizon(text: str) -> str:
    """Check a time for --horizon, and return it as typed, since it will name a column."""
    _number(lambda time: time >= 0, "a time from 0")(text)
    return text


def _delimiter(text: str) -> str:
    delimiter = "\t" if text in {"tab", r"\t"} else text
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} cannot separate cells; give a character or tab")
    return delimiter
