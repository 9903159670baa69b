"""Running a command, and printing each error or warning as one line."""

import errno
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from antlearn._errors import AboutOptions
from antlearn.cli._parser import as_flag, build_parser

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line with ``argv``, or the process's arguments, and return its status."""
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Escape what the terminal cannot show: an encoding error would lose a long search's result.
        # A file gets UTF-8 and line feeds on every system, so that labels stay as typed.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace", newline="\n")
    try:
        # Imported only now, so that --help does not wait for pandas and scikit-learn.
        from antlearn.cli._paths import refuse_to_overwrite_inputs

        command = import_module(f"antlearn.cli._commands.{args.command}")
        refuse_to_overwrite_inputs(args)
        with _one_line_warnings() as args.warnings:
            return int(command.run(args))
    except (ValueError, OSError) as error:
        if _is_closed_pipe(error):
            # Redirect the output, or Python reports the same failure again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        else:
            _print_message("error", error)
        return 1
    except MemoryError:
        _print_message("error", "out of memory; use fewer rows, columns or --jobs")
        return 1
    except KeyboardInterrupt:
        _print_message("error", "interrupted")
        return INTERRUPTED


def _is_closed_pipe(error: Exception) -> bool:
    """Return whether the program that reads our output, such as `head`, has closed the pipe."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        # Windows gives the same code for a name that no file can have.
        return error.filename is None
    return isinstance(error, BrokenPipeError)


@contextmanager
def _one_line_warnings() -> Iterator[list[str]]:
    """Print each distinct warning once, on one line, and yield the growing list of them."""
    # scikit-learn resets Python's own record of shown warnings, so each fold would repeat them.
    shown: list[str] = []

    def show(message: Warning | str, *_where: object, **_how: object) -> None:
        if (text := _one_line(message)) not in shown:
            shown.append(text)
            _print_message("warning", message)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield shown


def _one_line(message: object) -> str:
    text = message.spelled(as_flag) if isinstance(message, AboutOptions) else str(message)
    return " ".join(line.strip() for line in text.splitlines() if line.strip())


def _print_message(kind: str, message: object) -> None:
    print(f"antlearn: {kind}: {_one_line(message)}", file=sys.stderr)
