"""How to read a file, and the error if it cannot be read."""

from collections.abc import Collection
from dataclasses import dataclass


class TableError(ValueError):
    """A file cannot be read as a table, or can be read in more than one way."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Most fields are the command-line option of that name; None detects it."""

    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    #: The line of the column names, counted from 1. 0 means no header.
    header_line: int | None = None
    missing: Collection[str] = ()
    categorical: Collection[str] = ()
    #: Columns in which nothing is missing and nothing is trimmed, such as IDs.
    verbatim: Collection[str] = ()
    sheet: str | None = None
    #: Columns that the file should have. The first row that names them all is the header.
    expected: Collection[str] = ()
    #: The decimal mark of the file that a model was trained on.
    training_decimal: str | None = None
