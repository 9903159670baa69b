"""``antlearn export``: a saved panel as an ONNX model."""

from argparse import Namespace

from antlearn._io.archive import load_panel
from antlearn._io.export import export_panel
from antlearn.cli._paths import check_output_file


def run(args: Namespace) -> int:
    if args.file.suffix.lower() != ".onnx":
        raise ValueError(f"export writes an ONNX model, so the name {args.file} must end in .onnx")
    check_output_file(args.file)
    panel, _ = load_panel(args.model)
    try:
        export_panel(panel, args.file)
    except ImportError as error:
        raise ValueError(error) from error
    return 0
