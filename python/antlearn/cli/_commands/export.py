"""``antlearn export``: a saved panel as an ONNX model."""

from argparse import Namespace

from antlearn._export import export_panel
from antlearn._models.archive import model_file, read_panel


def run(args: Namespace) -> int:
    panel, _ = read_panel(args.model)
    if args.file.is_dir() or not args.file.parent.is_dir():
        raise ValueError(f"{args.file} must name a file in a folder that exists")
    if args.file.exists() and args.file.samefile(model_file(args.model)):
        raise ValueError(f"{args.file} would overwrite the model; name another file")
    try:
        export_panel(panel, args.file)
    except ImportError as error:
        raise ValueError(error) from error
    return 0
