"""Prints the summary of a search, and writes its files to the ``--out`` folder."""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from antlearn._data.types import Estimator
from antlearn.cli._main import INTERRUPTED
from antlearn.cli._spreadsheet import as_csv
from antlearn.cli._summary import Summary

_FILES = ("model.skops", "result.json", "history.csv", "report.html")


def prepare_folder(args: Namespace) -> None:
    """Create the ``--out`` folder, so that a problem with it is reported before the search."""
    if args.out is None:
        return
    if args.out.is_file():
        raise ValueError(f"--out {args.out} is a file; name a folder")
    if not args.overwrite and (existing := [name for name in _FILES if (args.out / name).exists()]):
        raise ValueError(
            f"--out {args.out} already holds {existing[0]}; "
            "name another folder, or pass --overwrite"
        )
    args.out.mkdir(parents=True, exist_ok=True)


def report_results(summary: Summary, args: Namespace) -> int:
    """Write the results, print the summary, and give the exit status."""
    try:
        if args.out is not None:
            _write(summary, args.out, args)
    finally:
        print(summary.as_json() if args.json else summary.as_text(), flush=True)
    return INTERRUPTED if summary.result.interrupted else 0


def _write(summary: Summary, folder: Path, args: Namespace) -> None:
    # Imported only now, since skops and matplotlib take seconds to import.
    from antlearn._saving import dump_model
    from antlearn.cli._page import render_page

    model, data = summary.result.model, summary.result.data
    nominal = data.X.select_dtypes("category")
    metadata = {
        "target": data.target,
        "categorical": list(nominal.columns),
        "categories": {name: column.dropna().unique().tolist() for name, column in nominal.items()},
        "decimal": data.decimal,
        "dates": data.dates,
        "missing": args.missing,
    }
    contents = (
        dump_model(model, metadata),
        f"{summary.as_json()}\n".encode(),
        # With a byte-order mark, Excel reads it as UTF-8.
        as_csv(_history_rows(model)).encode("utf-8-sig"),
        render_page(summary).encode(),
    )
    for name, content in zip(_FILES, contents, strict=True):
        # "x" refuses to overwrite: another run may have written here during the search.
        with (folder / name).open("wb" if args.overwrite else "xb") as file:
            file.write(content)


def _history_rows(model: Estimator) -> Iterator[list[object]]:
    history = pd.DataFrame(model.history_)
    names = model.pool_ if hasattr(model, "pool_") else list(model.feature_names_in_)
    params = pd.DataFrame(history.pop("params").tolist())
    items = history.pop("items")
    table = pd.concat([history, params], axis=1).astype(object)
    yield [*table.columns, "items"]
    for row, chosen in zip(table.where(table.notna(), "").to_numpy(), items, strict=True):
        # A JSON list, since a name may hold any separator.
        yield [*row, json.dumps([names[at] for at in chosen], ensure_ascii=False)]
