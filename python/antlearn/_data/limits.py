"""Limits on the size of the input. Beyond them a fit would run out of memory, or seem to hang."""

from antlearn._errors import OptionError

#: Rows times columns, after one-hot encoding. A fit holds a few dense copies, at 8 bytes a cell.
MAX_CELLS = 100_000_000
_MAX_COLUMNS = 1_000_000
#: An SVC fits one binary classifier for each pair of classes.
_MAX_CLASSES = 256


def check_columns(n_columns: int) -> None:
    if n_columns > _MAX_COLUMNS:
        raise OptionError(
            "`X` has {:,} columns, and antlearn takes at most {:,} columns: filter them first, as "
            "with SelectKBest",
            n_columns,
            _MAX_COLUMNS,
        )


def check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise OptionError(
            "`X` makes {:,} rows of {:,} numbers, and antlearn takes at most {:,} cells: fit on a "
            "sample of the rows",
            n_rows,
            n_columns,
            MAX_CELLS,
        )


def check_classes(n_classes: int) -> None:
    if n_classes > _MAX_CLASSES:
        raise OptionError(
            "`y` has {:,} classes, and antlearn takes at most {}: if it is a quantity, use `a "
            "regressor`",
            n_classes,
            _MAX_CLASSES,
        )
