"""The part of a file that is read, where the whole would not fit in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from antlearn._data.checks import MAX_CELLS
from antlearn._types import Indices
from antlearn.cli._files.options import ReadOptions, TableError

#: A sample of fewer rows would leave out too much of a table, which is then wide and not tall.
_FEWEST_ROWS = 10_000


@dataclass(frozen=True)
class Portion:
    """Some columns of a file, and a random share of its rows."""

    columns: list[int]
    share: float
    random: np.random.Generator

    @classmethod
    def of(cls, names: Sequence[str], n_rows: int, options: ReadOptions) -> "Portion":
        """Return all of a file that fits. Of another, return what the options allow, or refuse."""
        columns, share = list(range(len(names))), 1.0
        is_large = n_rows * len(names) > MAX_CELLS
        if is_large and options.wanted is not None:
            wanted = {name.casefold() for name in options.wanted}
            columns = [at for at in columns if names[at].strip().casefold() in wanted] or columns
        if is_large and (most := (options.sampled_cells or 0) // len(columns)) >= _FEWEST_ROWS:
            share = min(most / n_rows, 1.0)
        if share * n_rows * len(columns) > MAX_CELLS:
            raise TableError(
                f"the file has {n_rows:,} rows of {len(columns):,} columns, and this takes at most "
                f"{MAX_CELLS:,} cells; keep fewer rows or columns"
            )
        return cls(columns, share, np.random.default_rng(options.seed))

    def next_rows(self, count: int) -> Indices:
        """Return which of the file's next `count` rows to keep. A larger share keeps them too."""
        return np.flatnonzero(self.random.random(count) < self.share)
