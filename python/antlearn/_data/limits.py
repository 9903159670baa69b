"""The largest input that is taken. Past these a fit would run out of memory, or seem to hang."""

#: Of a table as dense numbers, one-hot columns included. A fit holds a few copies, at 8 bytes each.
_CELLS = 100_000_000
_COLUMNS = 1_000_000
#: An SVC has a machine for each pair.
_CLASSES = 256


def check_columns(n_columns: int) -> None:
    if n_columns > _COLUMNS:
        raise ValueError(
            f"X has {n_columns:,} columns, and antlearn takes at most {_COLUMNS:,} columns: "
            "filter them first, as with SelectKBest"
        )


def check_cells(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > _CELLS:
        raise ValueError(
            f"X makes {n_rows:,} rows of {n_columns:,} numbers, and antlearn takes at most "
            f"{_CELLS:,} cells: fit on a sample of the rows"
        )


def check_classes(n_classes: int) -> None:
    if n_classes > _CLASSES:
        raise ValueError(
            f"y has {n_classes:,} classes, and antlearn takes at most {_CLASSES}: "
            "if it is a quantity, use a regressor"
        )
