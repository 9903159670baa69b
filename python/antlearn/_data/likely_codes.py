"""The warning about numbers, such as -999, that seem to be codes for a missing value."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from antlearn._data.columns import find_categories, is_frame, to_codes
from antlearn._data.inputs import is_sparse, take_cells
from antlearn._data.samples import sample_rows
from antlearn._data.target import Target
from antlearn._text import as_argument, quote_names
from antlearn._types import Floats, Indices, Table

#: What surveys and registries use: 9, 99, 999 and so on with the numbers just below, 77 and 88.
_HIGH = [10**digits - less for digits in range(1, 10) for less in range(1, 5)]
_HIGH += [int(digit * count) for digit in "678" for count in range(2, 8)] + [99.9, 99.99, 999.9]
_CODES = np.array([*_HIGH, *(-each for each in _HIGH), *range(-5, 0), -1000, -9.99])
_MOST_ROWS = 5000
#: A column may end in this many codes, and they are compared with as many of the nearest values.
_MOST_CODES = 4
#: Fewer rows may hold such a number by chance, unless it is also large and far out.
_FEWEST_ROWS = 3
#: At most this many columns are given with their codes.
_MOST_NAMED = 3


def warn_of_likely_codes(X: Table, target: Target, columns: Indices | None = None) -> None:
    """Warn of columns whose lowest or highest values look like codes, and stand apart."""
    if is_sparse(X):
        return
    rows = sample_rows(np.arange(len(target.y)), target, _MOST_ROWS, 0)
    part = take_cells(X, rows, columns)
    try:
        values = to_codes(part, categories := find_categories(part))
    except (TypeError, ValueError):
        return
    names: Sequence[Any] = list(part.columns) if is_frame(part) else range(X.shape[1])
    may_have = np.isin([np.fmin.reduce(values), np.fmax.reduce(values)], _CODES).any(axis=0)
    suspects = [at for at in np.flatnonzero(may_have).tolist() if at not in categories]
    warn_of_codes({names[at]: likely_codes(values[:, at]) for at in suspects})


def warn_of_codes(found: dict[Any, list[float]]) -> None:
    """Name the likely codes of the columns that have any, and how to declare them."""
    if not (names := [name for name, codes in found.items() if codes]):
        return
    named, others = names[:_MOST_NAMED], names[_MOST_NAMED:]
    texts = {name: [f"{code:.10g}" for code in found[name]] for name in named}
    held = "; ".join(f"{name!r} holds {', '.join(codes)}" for name, codes in texts.items())
    flags = [f"--missing-in {as_argument(str(n))} {code}" for n in named for code in texts[n]]
    more = f" Such numbers are also in {quote_names(others)}." if others else ""
    warnings.warn(
        f"Column {held}, apart from its other values.{more} If those are codes for missing, "
        f"replace them with NaN, or on the command line pass {' '.join(flags)}",
        stacklevel=5,
    )


def likely_codes(column: Floats) -> list[float]:
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    return sorted(
        [*_codes_at_one_end(values, counts), *_codes_at_one_end(values[::-1], counts[::-1])]
    )


def _codes_at_one_end(values: Floats, counts: Any) -> list[float]:
    """Return the longest run of codes at the start of `values` that stands apart from the rest."""
    for n_codes in range(min(_MOST_CODES, len(values) - 2), 0, -1):
        codes, rest = values[:n_codes], values[n_codes:]
        # A low code is negative, and a high one positive.
        if not (np.isin(codes, _CODES) & (np.sign(codes) == np.sign(codes - rest[0]))).all():
            continue
        gap, n_rows = abs(codes[-1] - rest[0]), counts[:n_codes].sum()
        is_large = abs(codes[-1]) >= 99
        if is_large and gap > 3 * np.ptp(rest):
            # So far out, even one row is telling.
            return list(codes.tolist())
        # Where negative numbers are usual, a small one is no sign of anything.
        if n_rows < _FEWEST_ROWS or (rest.min() < 0 and not is_large):
            continue
        # It lies beyond a gap, or in a fine scale it has far more rows than its neighbours.
        is_apart = gap > np.ptp(rest[:_MOST_CODES])
        is_heaped = (
            len(rest) > 20 and counts[n_codes - 1] > 3 * counts[n_codes:][:_MOST_CODES].sum()
        )
        if is_apart or is_heaped:
            return list(codes.tolist())
    return []
