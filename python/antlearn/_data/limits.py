"""Limits on the size of the input. Beyond them a fit would run out of memory, or seem to hang."""

#: Rows times columns, after one-hot encoding. A fit holds a few dense copies, at 8 bytes a cell.
MAX_CELLS = 100_000_000
_MAX_COLUMNS = 1_000_000
#: An SVC fits one binary classifier for each pair of classes.
_MAX_CLASSES = 256


def check_columns(n_columns: int) -> None:
    if n_columns > _MAX_COLUMNS:
        raise ValueError(
            f"X has {n_columns:,} columns, and antlearn takes at most {_MAX_COLUMNS:,} columns: "
            "filter them first, as with SelectKBest"
        )


def check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"X makes {n_rows:,} rows of {n_columns:,} numbers, and antlearn takes at most "
            f"{MAX_CELLS:,} cells: fit on a sample of the rows"
        )


def check_classes(n_classes: int) -> None:
    if n_classes > _MAX_CLASSES:
        raise ValueError(
            f"y has {n_classes:,} classes, and antlearn takes at most {_MAX_CLASSES}: "
            "if it is a quantity, use a regressor"
        )
