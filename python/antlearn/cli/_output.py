"""Prints the summary of a search, and writes its files to the ``--out`` folder."""

import json
import os
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import Any

import pandas as pd

from antlearn._data.writing import write_whole
from antlearn._estimators.result import item_names
from antlearn._io.saving import dump_model
from antlearn._search.progress import stage
from antlearn._targets.survival.competing import observed
from antlearn._targets.survival.parsing import is_of_censoring
from antlearn._types import Estimator
from antlearn.cli._main import INTERRUPTED
from antlearn.cli._paths import SEARCH_FILES
from antlearn.cli._search import Run
from antlearn.cli._spreadsheet import as_csv, prediction_table
from antlearn.cli._summary import Summary


def check_folder(
    folder: Path, files: Sequence[str], *, overwrite: bool, option: str = "--out"
) -> None:
    """Make the folder of an option, and refuse one that these files could not be written to."""
    if folder.is_file():
        raise ValueError(f"{option} {folder} is a file; name a folder")
    if folders := [name for name in files if (folder / name).is_dir()]:
        raise ValueError(f"{option} {folder} holds a folder named {folders[0]}; name another")
    if not overwrite and (existing := _existing(folder, files)):
        raise ValueError(
            f"{option} {folder} already holds {existing}; name another folder, or pass --overwrite"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"antlearn")
    except OSError as error:
        raise ValueError(f"{option} {folder} cannot be written to ({error.strerror})") from error


def _existing(folder: Path, files: Sequence[str]) -> str | None:
    real = Path(os.path.realpath(folder))
    return next((name for name in files if (real / name).exists()), None)


class Output:
    """Checks the folder of --out before a search, and after it writes each file that it can."""

    def __init__(self, args: Namespace) -> None:
        self._args = args
        self._folder: Path | None = args.out
        self._failures: list[str] = []
        if args.out is not None:
            check_folder(args.out, SEARCH_FILES, overwrite=args.overwrite)

    def write_model(self, result: Run) -> None:
        if (folder := self._folder) is None:
            return
        if not self._args.overwrite and (existing := _existing(folder, SEARCH_FILES)):
            self._folder = Path(mkdtemp(prefix="run-", dir=folder))
            self._failures.append(f"{existing} appeared in {folder}, so see {self._folder}")
        if not self._write("model.skops", lambda: dump_model(result.model, result.data.settings)):
            # Any earlier model stays, and so must the files that describe it.
            self._folder = None

    def finish(self, summary: Summary) -> int:
        """Write the other files, print the summary, and give the exit status."""
        result = summary.result
        try:
            # With a byte-order mark, Excel reads them as UTF-8.
            self._write("held-out.csv", lambda: self._held_out(result).encode("utf-8-sig"))
            self._write("history.csv", lambda: as_csv(_history(result.model)).encode("utf-8-sig"))
            # These two files come last: they list the warnings, to which the tables may add.
            self._write("result.json", lambda: f"{summary.as_json()}\n".encode())
            self._write("report.html", lambda: _report(summary))
        finally:
            print(summary.as_json() if self._args.json else summary.as_text(), flush=True)
        if self._failures:
            raise OSError("; ".join(self._failures))
        return INTERRUPTED if result.interrupted else 0

    def _write(self, name: str, content: Callable[[], bytes]) -> bool:
        try:
            if self._folder is not None:
                write_whole(self._folder / name, content())
        except Exception as error:
            self._failures.append(f"{name} was not written ({error})")
            return False
        return True

    def _held_out(self, result: Run) -> str:
        """Return the scored rows as CSV, each named by --id or its number among labelled rows."""
        table: dict[str, Any] = {"target": result.data.target, "id": self._args.id or "row"}
        table |= {"ids": [], "actual": [], "predictions": []}
        more: dict[str, Any] = {}
        if result.scores and result.scored:
            rows, ids = result.scores.rows, result.data.ids
            places = [result.scored[at] for at in rows.rows]
            table["ids"] = [at + 1 if ids is None else ids[at] for at in places]
            table |= {"actual": rows.truth.tolist(), "predictions": rows.predicted.tolist()}
            if result.data.event:
                endings, times = observed(rows.truth)
                table["actual"], column = times.tolist(), result.data.event["column"]
                # The file has 1 for the event and 2 for a competing one, whatever the labels were.
                more = {"event" if is_of_censoring(column) else column: endings.tolist()}
            if result.data.groups is not None:
                more[self._args.groups or "group"] = result.data.groups[places].tolist()
            if division := result.data.division:
                more[division.name] = [division.labels[at] for at in division.codes[places]]
            if rows.probabilities is not None:
                table |= {
                    "classes": rows.target.task.classes,
                    "probabilities": rows.probabilities.tolist(),
                }
        return prediction_table(table, more)


def _report(summary: Summary) -> bytes:
    # Imported only now, since matplotlib takes seconds to import.
    from antlearn._pages.training_page import training_page

    with stage("writing the report", summary.result.model.verbose):
        return training_page(summary.study).encode()


def _history(model: Estimator) -> Iterator[list[object]]:
    history = pd.DataFrame(model.history_)
    names = item_names(model)
    params = pd.DataFrame(history.pop("params").tolist())
    items = history.pop("items")
    table = pd.concat([history, params], axis=1).astype(object)
    yield [*table.columns, "items"]
    for row, chosen in zip(table.where(table.notna(), "").to_numpy(), items, strict=True):
        # A JSON list, since a name may hold any separator.
        yield [*row, json.dumps([names[at] for at in chosen], ensure_ascii=False)]
