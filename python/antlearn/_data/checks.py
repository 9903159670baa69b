"""Checks of single options, and limits on the size of the input.

Beyond those limits a fit would run out of memory, or seem to hang.
"""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

from antlearn._errors import OptionError

T = TypeVar("T")
#: The limit on rows times one-hot encoded columns. A fit holds a few copies, at 8 bytes a cell.
MAX_CELLS = 100_000_000
_MAX_COLUMNS = 1_000_000
#: The number of classes is limited because an SVC fits one classifier for each pair of them.
_MAX_CLASSES = 256


def check_integer(name: str, value: Any, low: int, high: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name}={value!r} must be an integer")
    if int(value) < low:
        raise _refusal(name, value, f"at least {low}")
    if int(value) > high:
        raise _refusal(name, value, f"at most {high}")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name}={value!r} must be a number")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise _refusal(name, value, allowed)
    return float(value)


def check_choice(name: str, value: T, choices: Collection[T]) -> T:
    if value not in list(choices):
        raise _refusal(name, repr(value), f"one of {', '.join(map(repr, choices))}")
    return value


def _refusal(name: str, value: object, allowed: str) -> OptionError:
    return OptionError(f"`{name}={{}}` must be {{}}", value, allowed)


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
