"""``antlearn export``: a saved panel as an ONNX model, an SQL query or a workbook."""

from argparse import Namespace

from antlearn._data.writing import write_whole
from antlearn._io.archive import load_panel
from antlearn._io.export import ENDINGS, exported
from antlearn.cli._paths import check_output_file


def run(args: Namespace) -> int:
    if (kind := args.file.suffix.lower()) not in ENDINGS:
        raise ValueError(
            f"the name {args.file} must end in .onnx, .sql or .xlsx, to say what to write"
        )
    check_output_file(args.file)
    # A query or a workbook may be the user's own work, or their data.
    if kind != ".onnx" and args.file.exists() and not args.overwrite:
        raise ValueError(f"{args.file} exists; name another file, or pass --overwrite")
    try:
        (panel, settings), horizons = load_panel(args.model), list(map(float, args.horizon))
        write_whole(args.file, exported(panel, settings, kind, horizons, args.table, args.id))
    except ImportError as error:
        raise ValueError(error) from error
    return 0
