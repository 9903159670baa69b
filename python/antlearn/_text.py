"""How messages, summaries and reports write a number, names, a table or an argument."""

import math
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np


def number(value: float) -> str:
    """Format a number with three decimals, or none from 1000, or three digits below 0.001."""
    if not math.isfinite(value):
        return "-"
    if 1e-10 < abs(value) < 0.001:
        return np.format_float_positional(value, 3, fractional=False)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{round(value, 3) + 0:.3f}"


def probability(value: float) -> str:
    """Format a probability with two decimals. It is never said to be certain."""
    if math.isnan(value):
        return "-"
    return "over 0.99" if value > 0.99 else "under 0.01" if value < 0.01 else f"{value:.2f}"


def ratio_text(change: float) -> str:
    """Return the exponential of a change in the score, with three digits."""
    return f"{math.exp(change):#.3g}".removesuffix(".") if abs(change) < 700 else "-"


def quote_names(names: Sequence[object], limit: int = 8) -> str:
    """Quote the first few names for a message."""
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + rest


def as_argument(text: str) -> str:
    """Quote a text so that it can be pasted into this system's command line as one argument."""
    quoted = shlex.quote(text)
    if sys.platform != "win32" or quoted == text:
        return quoted
    # A leading space makes it quote the text, which cmd.exe also needs for signs such as < and &.
    return '"' + subprocess.list2cmdline([f" {text}"])[2:]


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """Return the lines of a table, with its columns padded to one width each."""
    table = list(rows)
    widths = [max(map(len, column)) for column in zip_longest(*table, fillvalue="")]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
