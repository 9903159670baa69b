"""Stata and SAS files, as pandas reads them."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from antlearn._data.checks import check_cells
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.parquet import from_arrow
from antlearn.cli._files.table import FileTable

#: The name of the program, by the file's suffix.
PROGRAMS = {".dta": "Stata", ".sas7bdat": "SAS", ".xpt": "SAS (transport, version 5)"}
#: What pandas reads for a 0 in an .xpt file.
_TRANSPORT_ZERO = 2.0**-260


def read_statistical(path: Path, suffix: str, options: ReadOptions) -> FileTable:
    """Read a Stata or SAS file. A Stata column with value labels gets those as its categories."""
    frame: Any
    try:
        if suffix == ".dta":
            frame = pd.read_stata(path)
        else:
            frame = pd.read_sas(path, encoding=options.encoding).replace(_TRANSPORT_ZERO, 0.0)
    except UnicodeError as error:
        raise TableError(
            "its text is not UTF-8; name its encoding, such as --encoding cp1252"
        ) from error
    except Exception as error:
        raise TableError(
            f"the file cannot be read as one of {PROGRAMS[suffix]} ({error})"
        ) from error
    if frame.empty:
        raise TableError("the file is empty; it needs columns and rows")
    check_cells(*frame.shape)
    return FileTable([(str(name), _column(each)) for name, each in frame.items()], options)


def _column(column: "pd.Series[Any]") -> Any:
    if column.dtype == "category":
        # It may have labels for only some of its numbers.
        return column.cat.rename_categories(str)
    cells = pa.array(column)
    return from_arrow(pd.Series(cells, dtype=pd.ArrowDtype(cells.type)), is_nominal=False)
