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
    content = _read_text(path, options)
    if suffix == ".arff" or _ARFF_START.match(content):
        return read_arff(content.decode(), options)
    return read_delimited(content, options)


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


def _read_text(path: Path, options: ReadOptions) -> bytes:
    """Return a file's text as UTF-8, with lines that end in a line feed."""
    opener, encoding = _opener(path), options.encoding or "utf-8-sig"
    advice = "name the file's encoding, such as --encoding cp1252 or --encoding utf-16"
    try:
        # Skip these checks for a pipe, which can be read only once.
        with _naming_failures(), opener(path if path.is_file() else os.devnull, "rb") as raw:
            _refuse_binary(start := raw.peek(16))
            if _UNLIKE_TEXT.match(start):
                advice = "it is of an unknown binary format: save the table as CSV or xlsx"
            _refuse_too_many_cells(raw, options.delimiter or DELIMITERS)
        with _naming_failures(), opener(path, "rt", encoding=encoding) as file:
            # Files that were joined may each begin with a byte-order mark.
            text: bytes = file.read().removeprefix("\ufeff").replace("\n\ufeff", "\n").encode()
    except UnicodeDecodeError as error:
        raise TableError(f"the file is not {error.encoding} text; {advice}") from error
    except (LookupError, UnicodeError) as error:
        raise TableError(f"{encoding!r} is not a text encoding for it; {advice}") from error
    if b"\0" in text:
        raise TableError(f"the file holds NUL bytes, so it is damaged or is not text; {advice}")
    if not text or text.isspace():
        raise TableError("the file is empty; it needs column names and rows")
    return text


def _refuse_binary(start: bytes) -> None:
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise TableError(f"the file is not text, but {kind}; save the table as CSV or xlsx")


def _refuse_too_many_cells(file: Any, delimiters: str) -> None:
    """Refuse a file with too many cells, by counting delimiters and line ends as it streams by."""
    marks, counts = [b"\n", *map(str.encode, delimiters)], np.zeros(len(delimiters) + 1)
    while chunk := file.read(2**22):
        codes = np.frombuffer(chunk, np.uint8)
        counts += [int(mark in chunk and np.count_nonzero(codes == mark[-1])) for mark in marks]
        if counts[0] + counts[1:].max() > 1.01 * MAX_CELLS:
            raise TableError(f"the file has more than the {MAX_CELLS:,} cells that antlearn takes")
