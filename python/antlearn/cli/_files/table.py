"""What every file format provides."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import pandas as pd


class TableError(ValueError):
    """A file cannot be read as a table, or can be read in more than one way."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Most fields are the command-line option of the same name.

    ``None`` means detect it from the file. ``header_line`` counts from 1, and 0 means no header.
    """

    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    missing: Collection[str] = ()
    categorical: Collection[str] = ()
    sheet: str | None = None
    #: Columns that the file should have. The first row that names them all is the header.
    expected: Collection[str] = ()
    #: The decimal mark of the file that a model was trained on.
    training_decimal: str | None = None


class Table(Protocol):
    """A file whose column names are known, but whose cells may not have types yet.

    Reading takes two steps because the target is chosen from the names, and the target column is
    then read differently from the others.
    """

    @property
    def names(self) -> Sequence[str]:
        """The column names, in the file's order."""

    @property
    def decimal(self) -> str:
        """The decimal mark by which ``to_frame`` read numbers."""

    def is_nominal(self, name: str) -> bool:
        """Whether the file or the options declare that this column holds categories."""

    def to_frame(self, *, target: str | None = None, drop: Collection[str] = ()) -> pd.DataFrame:
        """Convert all columns but those in ``drop``. ``target`` becomes categories of text."""


def require_distinct(names: Sequence[str]) -> None:
    """Refuse a header in which a name does not identify one column."""
    for name, count in Counter(names).items():
        if count > 1:
            first = names.index(name)
            second = names.index(name, first + 1)
            raise TableError(
                f"columns {first + 1} and {second + 1} are both named {name!r}; rename one of them"
            )
