"""How to read a file, and the error if it cannot be read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field


class TableError(ValueError):
    """A file cannot be read as a table, or can be read in more than one way."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. None leaves a choice to the reader."""

    # The command-line options of these names

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    #: The line of the column names, counted from 1. 0 means no header.
    header_line: int | None = None
    sheet: str | None = None
    transpose: bool = False
    missing: Collection[str] = ()
    missing_in: Mapping[str, Collection[str]] = field(default_factory=dict)
    below_limit: str | None = None
    categorical: Collection[str] = ()
    #: The column that names the rows. Nothing in it is missing, and nothing is trimmed.
    id: str | None = None

    # Of Parquet or delimited text with too many cells

    #: The only columns to read, and the most cells of a sample of the rows, if one will do.
    wanted: Collection[str] | None = None
    sampled_cells: int | None = None
    seed: int = 0

    # What a saved model knows of its training file

    #: Columns that the file should have. The first row that names them all is the header.
    expected: Collection[str] = ()
    #: Columns that hold numbers, even if value labels cover all that this file has of them.
    numeric: Collection[str] = ()
    training_decimal: str | None = None
    #: This is described in `FileSettings`.
    version_3_missing: Collection[str] | None = None

    @property
    def is_version_3(self) -> bool:
        return self.version_3_missing is not None

    @property
    def missing_words(self) -> Collection[str]:
        return self.version_3_missing or ()
