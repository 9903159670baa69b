"""The part of a file that is read, where the whole would not fit in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from antlearn._data.checks import MAX_CELLS
from antlearn._text import folded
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
    def of(
        cls, names: Sequence[str], n_rows: int, options: ReadOptions, also: Sequence[str] = ()
    ) -> "Portion":
        """Return all of a file that fits. Of another, return what the options allow, or refuse."""
        columns, is_large = list(range(len(names))), n_rows * len(names) > MAX_CELLS
        if is_large and options.wanted is not None:
            wanted = set(map(folded, [*options.wanted, *also]))
            columns = [at for at in columns if folded(names[at].strip()) in wanted] or columns
        share = share_to_read(n_rows, len(columns), options) if is_large else 1.0
        return cls(columns, share, np.random.default_rng(options.seed))

    def next_rows(self, count: int) -> Indices:
        """Return which of the file's next `count` rows to keep."""
        return np.flatnonzero(self.random.random(count) < self.share)


def share_to_read(n_rows: int, n_columns: int, options: ReadOptions) -> float:
    """Return the share of a large file's rows that the options allow, and refuse too many cells."""
    most = (options.sampled_cells or 0) // n_columns
    share = min(most / n_rows, 1.0) if most >= _FEWEST_ROWS else 1.0
    if share * n_rows * n_columns > MAX_CELLS:
        raise TableError(
            f"the file has {n_rows:,} rows of about {n_columns:,} columns, which is more than the "
            f"{MAX_CELLS:,} cells that can be read here; keep fewer rows or columns. "
            f"Only antlearn panel can sample it, if {_FEWEST_ROWS:,} rows fit in its sample"
        )
    return share
