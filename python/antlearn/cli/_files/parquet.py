"""Parquet files. Their text columns may still hold numbers, and are read as CSV cells are."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from antlearn.cli._files.frame_table import FrameTable
from antlearn.cli._files.table import ReadOptions, TableError, require_distinct
from antlearn.cli._files.text_table import convert_columns


class ParquetTable:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        try:
            frame = pd.read_parquet(path)
        except Exception as error:
            raise TableError(f"the file cannot be read as Parquet ({error})") from error
        # pandas stores its index too. One that has a name was a column once.
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        self.names = [str(name).strip() for name in frame.columns]
        require_distinct(self.names)
        if frame.empty:
            raise TableError("the file is empty; it needs columns and rows")
        self._frame = frame.set_axis(self.names, axis=1)
        self._options = options
        self.decimal = "."

    def is_nominal(self, name: str) -> bool:
        return FrameTable(self._frame, self._options).is_nominal(name)

    def to_frame(self, *, target: str | None = None, drop: Collection[str] = ()) -> pd.DataFrame:
        frame = self._frame.drop(columns=list(drop))
        dropped = set(drop)
        texts = {}
        for name in self.names:
            column = self._frame[name]
            kind = pd.api.types.infer_dtype(column)
            if kind == "string":
                # Dropped columns are included, since they may reveal the decimal mark.
                texts[name] = column.fillna("").str.strip().tolist()
            elif name in dropped:
                continue
            elif kind in ("categorical", "boolean"):
                frame[name] = column.astype("string").astype("category")
            elif kind in ("datetime64", "datetime", "date"):
                frame[name] = pd.to_datetime(column, utc=True).dt.tz_localize(None)
            elif kind not in ("integer", "floating", "decimal", "empty"):
                raise TableError(
                    f"column {name!r} holds neither numbers, text nor dates; pass it to --drop"
                )
            elif name != target and name not in self._options.categorical:
                frame[name] = column.astype(float)
        lines = range(1, len(frame) + 1)
        converted, self.decimal = convert_columns(
            texts, lines, "\t", self._options, target, dropped
        )
        for name, values in converted.items():
            frame[name] = values
        return FrameTable(frame, self._options).to_frame(target=target)
