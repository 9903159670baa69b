"""Parquet files. Their text columns may still hold numbers, and are read as CSV cells are."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from antlearn.cli._files.cells import as_label
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.portion import Portion
from antlearn.cli._files.table import FileTable

#: The bytes of a column that are read at once, from a file that is sampled.
_BUFFER = 2**20


def read_parquet(path: Path, options: ReadOptions) -> FileTable:
    try:
        # Spark's dates would else be read as nanoseconds, which end in the year 2262.
        source = pyarrow.parquet.ParquetDataset(path, coerce_int96_timestamp_unit="us")
        n_rows = sum(part.count_rows() for part in source.fragments)
        portion = Portion.of(source.schema.names, n_rows, options, _index_columns(source, options))
        table, numbers = _read(source, portion)
        # pandas cannot hold text as views.
        fields = (
            f.with_type(pa.large_string()) if f.type == pa.string_view() else f
            for f in table.schema
        )
        frame = table.cast(pa.schema(fields, table.schema.metadata)).to_pandas(
            types_mapper=pd.ArrowDtype
        )
    except (pa.ArrowException, OSError) as error:
        raise TableError(f"the file cannot be read as Parquet ({error})") from error
    # pandas stores its index too. One that has a name was a column once.
    if frame.index.names == [None] and not isinstance(frame.index, pd.RangeIndex):
        is_id = options.id is not None and options.id not in frame
        frame.index.name = "feature" if options.transpose else options.id if is_id else None
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    if frame.empty:
        raise TableError("the file is empty; it needs columns and rows")
    # Only pandas' own notes say that a column of numbers is categorical.
    notes = (source.schema.pandas_metadata or {}).get("columns", [])
    nominal = {each["name"] for each in notes if each["pandas_type"] == "categorical"}
    columns = [(str(name).strip(), _cells(each, name in nominal)) for name, each in frame.items()]
    found = FileTable(columns, options, numbers)
    found.n_file_rows = n_rows if portion.share < 1 else None
    return found


def _index_columns(source: Any, options: ReadOptions) -> list[str]:
    """Return the columns of pandas' index, if that may hold the --id."""
    stored = (source.schema.pandas_metadata or {}).get("index_columns", [])
    return [each for each in stored if isinstance(each, str) and options.id is not None]


def _read(source: Any, portion: Portion) -> tuple[Any, Any]:
    """Return a portion of the file and, if that is a sample, its rows' numbers from 1."""
    names = [source.schema.names[at] for at in portion.columns]
    if portion.share == 1:
        return source.read(names if len(names) < len(source.schema) else None), None
    # The dataset's own scanner would read far ahead, and hold all that.
    kept, numbers, n_before = [], [], 0
    for part in source.fragments:
        file = pyarrow.parquet.ParquetFile(
            part.path, coerce_int96_timestamp_unit="us", buffer_size=_BUFFER, pre_buffer=False
        )
        keys = pyarrow.dataset.get_partition_keys(part.partition_expression)
        for batch in file.iter_batches(columns=[name for name in names if name not in keys]):
            rows = pa.Table.from_batches([batch.take(drawn := portion.next_rows(len(batch)))])
            numbers.append(n_before + drawn + 1)
            n_before += len(batch)
            for name in keys.keys() & names:
                rows = rows.append_column(name, pa.repeat(str(keys[name]), len(rows)))
            kept.append(rows)
    return pa.concat_tables(kept, promote_options="permissive"), np.concatenate(numbers)


def _cells(column: "pd.Series[Any]", is_nominal: bool) -> Any:
    cells = pa.array(column)
    if is_nominal or pa.types.is_dictionary(cells.type) or pa.types.is_boolean(cells.type):
        texts = [None if pd.isna(value) else as_label(value) for value in cells.to_pylist()]
        return pd.Series(pd.Categorical(texts))
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return pd.Series(cells.cast(pa.timestamp("us"), safe=False).to_numpy(zero_copy_only=False))
    if pa.types.is_duration(cells.type):
        return pd.Series(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "D"))
    # As text, an integer that is a label or an ID keeps all its digits.
    if column.dtype.kind in "iuU" or pa.types.is_null(cells.type):
        return cells.cast(pa.string()).fill_null("")
    return column
