"""``antlearn discover``: which columns are real."""

import json
from argparse import Namespace

import numpy as np

from antlearn import AntDiscovery
from antlearn._data.writing import write_whole
from antlearn._pages.discovery import Findings
from antlearn._targets.survival.parsing import describe_event
from antlearn.cli._columns import require_columns
from antlearn.cli._dataset import Dataset, load_dataset
from antlearn.cli._output import check_folder
from antlearn.cli._paths import DISCOVER_FILES
from antlearn.cli._spreadsheet import as_csv


def run(args: Namespace) -> int:
    data = load_dataset(args)
    require_columns("--keep", args.keep, list(data.X.columns))
    if args.out is not None:
        check_folder(args.out, DISCOVER_FILES, overwrite=args.overwrite)
    model = AntDiscovery(
        args.fdr,
        task=data.task.name,
        keep=args.keep or None,
        max_iter=args.max_iter,
        n_jobs=args.jobs,
        random_state=args.seed,
    )
    if args.max_samples is not None:
        model.set_params(max_samples=args.max_samples)
    model.fit(data.X, data.y, groups=data.groups)
    found = Findings(model, data.target, _facts(model, data), args.warnings)
    try:
        if args.out is not None:
            write_whole(args.out / "columns.csv", as_csv(found.every_column()).encode("utf-8-sig"))
            write_whole(args.out / "report.html", found.as_page().encode())
            write_whole(
                args.out / "result.json", f"{json.dumps(found.as_json(), indent=2)}\n".encode()
            )
    finally:
        print(json.dumps(found.as_json(), indent=2) if args.json else found.as_text(), flush=True)
    return 0


def _facts(model: AntDiscovery, data: Dataset) -> dict[str, str]:
    facts = {
        "Data": f"{data.source}: {len(data.y)} rows, {data.X.shape[1]} features",
        "Target": f"{data.target} ({data.task.describe()})",
    }
    if data.event:
        facts["Event"] = describe_event(data.event)
    if model.n_samples_ < len(data.y):
        facts["Rows used"] = f"{model.n_samples_}, with no copies and within --max-samples"
    if data.groups is not None:
        facts["Groups"] = f"{len(np.unique(data.groups))}; what each shares counts once"
    return facts
