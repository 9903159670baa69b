"""What an export needs to know besides the panel."""

from collections.abc import Mapping
from typing import NamedTuple


class ExportOptions(NamedTuple):
    #: The numbers that mean missing in each column.
    missing_codes: Mapping[str, list[float]]
    #: The times by which the chance of an event is wanted, by the names of their answers.
    horizons: Mapping[str, float]
    #: For SQL: the table to read, and a column of it to give beside the answers.
    table: str
    id_column: str | None
