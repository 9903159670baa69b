"""Chooses the reader for a file's format."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from antlearn._data.checks import MAX_CELLS
from antlearn.cli._files.arff import read_arff
from antlearn.cli._files.delimited import DELIMITERS, read_delimited
from antlearn.cli._files.excel import read_xlsx
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.parquet import read_parquet
from antlearn.cli._files.portion import share_to_read
from antlearn.cli._files.statistical import PROGRAMS, read_statistical
from antlearn.cli._files.table import FileTable

_OTHER_FORMATS = {".xls", ".ods", ".feather", ".json", ".zip", ".bz2", ".xz"}
#: How files of other binary formats begin.
_SIGNATURES = {
    b"PK\3\4": "a zip archive, or a workbook whose name does not end in .xlsx",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook, or one with a password",
    b"PAR1": "Parquet, whose name must end in .parquet",
    b"\x1f\x8b": "compressed by gzip, whose name must end in .gz",
    b"<stata_dta>": "Stata's, whose name must end in .dta",
    **dict.fromkeys([b"$FL2", b"$FL3"], "SPSS's, whose name must end in .sav"),
    b"HEADER RECORD***": "a SAS transport file, whose name must end in .xpt",
    **dict.fromkeys([b"RDX2\n", b"RDX3\n", b"X\n\0\0"], "R's"),
    **dict.fromkeys([b"\x80\3", b"\x80\4", b"\x80\5"], "a Python pickle"),
    **{b"ARROW1": "Arrow's", b"\x89HDF": "HDF5", b"SQLite format": "an SQLite database"},
    **{b"MATLAB 5": "MATLAB's", b"\x93NUMPY": "NumPy's", b"%PDF": "a PDF", b"Obj\1": "Avro"},
    **{b"\x28\xb5\x2f\xfd": "compressed by Zstandard", b"7z\xbc\xaf": "a 7z archive"},
}
#: Control characters, unless they follow the byte-order mark of UTF-16.
_UNLIKE_TEXT = re.compile(rb"(?!\xff\xfe|\xfe\xff).*?[\x01-\x03\x0e-\x19]", re.DOTALL)
#: The characters of a large text that are read at once, and the most lines of a quoted cell there.
_PIECE, _LONGEST_QUOTE = 2**25, 10_000
_ARFF_START = re.compile(rb"(?:\s|%.*\n)*+@relation\s", re.IGNORECASE)


def open_table(path: str | Path, options: ReadOptions | None = None) -> FileTable:
    """Open Parquet, or xlsx, Stata, SAS, SPSS, ARFF or delimited text, which may be gzipped."""
    path, options = Path(path), options or ReadOptions()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.exists():
        raise TableError("No such file; check the path")
    if suffix in (".xlsx", ".xlsm"):
        return read_xlsx(_read_bytes(path), options)
    if suffix in (".parquet", ".pq"):
        return read_parquet(path, options)
    if suffix in PROGRAMS:
        return read_statistical(_read_bytes(path), suffix, options)
    if suffix in _OTHER_FORMATS:
        raise TableError(f"{suffix} files are not supported; save the table as CSV or xlsx")
    n_lines, n_cells = _count(path, options)
    if (is_large := n_cells > MAX_CELLS) and options.wanted is None:
        # Called for its refusal, which need not wait for any parsing.
        share_to_read(n_lines, n_cells // n_lines, options)
    pieces = _read_text(path, options, _PIECE if is_large else -1)
    if not (content := next(pieces, b"")) or content.isspace():
        raise TableError("the file is empty; it needs column names and rows")
    if suffix != ".arff" and not _ARFF_START.match(content):
        return read_delimited(content, options, pieces, n_lines if is_large else None)
    if is_large:
        raise TableError(f"an ARFF file may have {MAX_CELLS:,} cells; save this as CSV or Parquet")
    return read_arff(content.decode(), options)


def read_table(
    path: str | Path, options: ReadOptions | None = None, *, target: str | None = None
) -> pd.DataFrame:
    """Read a file into float, categorical and date columns. `target` stays text."""
    return open_table(path, options).to_frame(target)


@contextmanager
def _naming_failures() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TableError(f"the file is not a whole gzip file ({error}); fetch it again") from error
    except OSError as error:
        raise TableError(f"{error.strerror}; check the path") from error


def _opener(path: Path) -> Any:
    return gzip.open if path.suffix.lower() == ".gz" else open


def _read_bytes(path: Path) -> bytes:
    with _naming_failures(), _opener(path)(path, "rb") as file:
        return bytes(file.read())


def _read_text(path: Path, options: ReadOptions, size: int) -> Iterator[bytes]:
    """Yield a file's text as UTF-8 with line feeds, in pieces of about `size`, or whole for -1."""
    opener, encoding = _opener(path), options.encoding or "utf-8-sig"
    advice = "name the file's encoding, such as --encoding cp1252 or --encoding utf-16"
    with _peeked(path) as raw:
        if _UNLIKE_TEXT.match(raw.peek(16)):
            advice = "it is of an unknown binary format: save the table as CSV or xlsx"
    try:
        with _naming_failures(), opener(path, "rt", encoding=encoding) as file:
            while text := file.read(size) + file.readline():
                if "\0" in (text := text + _rest_of_a_quote(file, text)):
                    raise TableError(
                        f"the file holds NUL bytes, so it is damaged or is not text; {advice}"
                    )
                # Files that were joined may each begin with a byte-order mark.
                yield text.removeprefix("\ufeff").replace("\n\ufeff", "\n").encode()
    except UnicodeDecodeError as error:
        raise TableError(f"the file is not {error.encoding} text; {advice}") from error
    except (LookupError, UnicodeError) as error:
        raise TableError(f"{encoding!r} is not a text encoding for it; {advice}") from error


def _rest_of_a_quote(file: Any, text: str) -> str:
    """Read on while a quoted cell is open. A stray quote never closes, so there is a limit."""
    lines, n_quotes = list[str](), text.count('"')
    while n_quotes % 2 and len(lines) < _LONGEST_QUOTE:
        lines.append(line := file.readline())
        n_quotes += line.count('"')
    return "".join(lines)


@contextmanager
def _peeked(path: Path) -> Iterator[Any]:
    """Open a file's bytes for a look ahead. A pipe can be read only once, and so seems empty."""
    with _naming_failures(), _opener(path)(path if path.is_file() else os.devnull, "rb") as raw:
        yield raw


def _refuse_binary(start: bytes) -> None:
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise TableError(f"the file is not text, but {kind}; save the table as CSV or xlsx")


def _count(path: Path, options: ReadOptions) -> tuple[int, int]:
    """Return about how many rows and cells a text has. Refuse a binary file before counting."""
    marks = [b"\n", b"\r", *map(str.encode, options.delimiter or DELIMITERS)]
    counts = np.zeros(len(marks), dtype=np.int64)
    with _peeked(path) as raw:
        _refuse_binary(raw.peek(16))
        while chunk := raw.read(2**22):
            codes = np.frombuffer(chunk, np.uint8)
            counts += [int(mark in chunk and np.count_nonzero(codes == mark[-1])) for mark in marks]
    n_lines = int(counts[:2].max())
    return max(n_lines - 1, 1), n_lines + int(counts[2:].max())
