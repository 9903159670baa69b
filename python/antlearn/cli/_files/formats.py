"""Chooses the reader for a file's format."""

import gzip
import os
import re
import zlib
from pathlib import Path

import pandas as pd

from antlearn.cli._files.arff_table import read_arff
from antlearn.cli._files.excel import read_xlsx
from antlearn.cli._files.parquet import ParquetTable
from antlearn.cli._files.table import ReadOptions, Table, TableError
from antlearn.cli._files.text_table import read_csv

_OTHER_FORMATS = {".xls", ".ods", ".feather", ".json", ".zip", ".bz2", ".xz"}
_ARFF_START = re.compile(r"(?:\s|%.*\n)*+@relation\s", re.IGNORECASE)


def open_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
    """Open xlsx, Parquet, ARFF or delimited text. The last two may be gzipped, as ``.gz``."""
    path, options = Path(path), options or ReadOptions()
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if not path.exists():
        raise TableError("No such file; check the path")
    if suffix in (".xlsx", ".xlsm"):
        return read_xlsx(path, options)
    if suffix in (".parquet", ".pq"):
        return ParquetTable(path, options)
    if suffix in _OTHER_FORMATS:
        raise TableError(f"{suffix} files are not supported; save the table as CSV or xlsx")
    text = _read_text(path, options.encoding)
    if suffix == ".arff" or _ARFF_START.match(text):
        return read_arff(text, options)
    return read_csv(text, options)


def read_table(
    path: str | os.PathLike[str], options: ReadOptions | None = None, *, target: str | None = None
) -> pd.DataFrame:
    """Read a file into float, categorical and date columns, with NaN for what is missing.

    The labels in the column ``target`` stay as typed, even if they look like numbers.
    """
    table = open_table(path, options)
    if target is not None and target not in table.names:
        raise TableError(f"there is no column {target!r} to use as the target")
    return table.to_frame(target=target)


def _read_text(path: Path, encoding: str) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    advice = "name the file's encoding, such as --encoding cp1252 or --encoding utf-16"
    try:
        with opener(path, "rt", encoding=encoding) as file:
            text = file.read()
    except UnicodeError as error:
        raise TableError(
            f"the file is not {encoding.removesuffix('-sig')} text; {advice}"
        ) from error
    except LookupError as error:
        raise TableError(f"{encoding!r} is not a text encoding; {advice}") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TableError(f"the file is not a whole gzip file ({error}); fetch it again") from error
    except OSError as error:
        raise TableError(f"{error.strerror}; check the path") from error
    if "\0" in text:
        raise TableError(
            f"the file holds NUL bytes, so it is damaged or is not plain text; {advice}"
        )
    if not text or text.isspace():
        raise TableError("the file is empty; it needs column names and rows")
    return text
