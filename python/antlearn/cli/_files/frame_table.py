"""A table from a source that states its columns' types."""

from collections.abc import Collection

import pandas as pd

from antlearn.cli._files.table import ReadOptions


class FrameTable:
    """Presents a typed frame as a ``Table``."""

    decimal = "."

    def __init__(self, frame: pd.DataFrame, options: ReadOptions) -> None:
        self._frame = frame
        self._categorical = options.categorical
        self.names = list(frame.columns)

    def is_nominal(self, name: str) -> bool:
        return name in self._categorical or isinstance(self._frame[name].dtype, pd.CategoricalDtype)

    def to_frame(self, *, target: str | None = None, drop: Collection[str] = ()) -> pd.DataFrame:
        frame = self._frame.drop(columns=list(drop))
        for name in {target, *self._categorical}.intersection(frame.columns):
            if not isinstance(frame[name].dtype, pd.CategoricalDtype):
                frame[name] = frame[name].map(_as_label, na_action="ignore").astype("category")
        return frame


def _as_label(value: object) -> str:
    return str(value).removesuffix(".0")
