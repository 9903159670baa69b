"""The files that a command reads and writes, and the check that it overwrites no input."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from antlearn._io.archive import model_file

#: What a search, ``evaluate`` and ``discover`` write into the folder of --out.
SEARCH_FILES = ("model.skops", "result.json", "held-out.csv", "history.csv", "report.html")
EVALUATE_FILES = ("result.json", "report.html")
DISCOVER_FILES = ("result.json", "columns.csv", "report.html")


def refuse_to_overwrite_inputs(args: Namespace) -> None:
    """Refuse an output that is also an input, under any name or link, even with --overwrite."""
    inputs = [path for path in _inputs(args) if path and path.is_file()]
    for output in _outputs(args):
        # A path through a folder that is yet to be made, and then "..", names no file until then.
        if (real := Path(os.path.realpath(output))).is_file() and any(map(real.samefile, inputs)):
            raise ValueError(f"writing {output} would overwrite the input; name another place")


def check_output_file(path: Path) -> None:
    """Refuse a path at which no file can be made."""
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"{path} must name a file in a folder that exists")


def second_checkpoint(args: Namespace) -> Path | None:
    """Return the checkpoint of a second search: for a classic score, or of a very tall file."""
    return None if args.checkpoint is None else Path(f"{args.checkpoint}.score")


def _inputs(args: Namespace) -> list[Path | None]:
    if args.command == "export":
        return [model_file(args.model)]
    if args.command in ("predict", "evaluate"):
        rival = getattr(args, "against", None)
        return [model_file(args.model), rival and model_file(rival), args.file, args.labels]
    return [args.file, args.labels, args.costs]


def _outputs(args: Namespace) -> Iterator[Path]:
    if args.command == "export":
        yield args.file
    elif args.command == "predict":
        yield from filter(None, [args.out])
    elif args.command == "evaluate":
        yield from (args.out / name for name in EVALUATE_FILES if args.out)
        yield from (args.recalibrate / name for name in SEARCH_FILES[:1] if args.recalibrate)
    elif args.command == "discover":
        yield from (args.out / name for name in DISCOVER_FILES if args.out)
    else:
        yield from (args.out / name for name in SEARCH_FILES if args.out)
        for checkpoint in filter(None, [args.checkpoint, second_checkpoint(args)]):
            yield checkpoint
            yield Path(f"{checkpoint.resolve()}.tmp")
