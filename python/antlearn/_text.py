"""How messages, summaries and reports write a number, names, a table or an argument."""

import math
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from unicodedata import normalize

import numpy as np


def number(value: float) -> str:
    """Format a number with three decimals, but four digits from 10 and three below 0.001."""
    if not math.isfinite(value):
        return "-"
    if 1e-10 < abs(value) < 0.001:
        return np.format_float_positional(value, 3, fractional=False)
    decimals = 3 - sum(abs(value) >= each for each in (10, 100, 1000))
    return f"{round(value, decimals) + 0:,.{decimals}f}"


def difference(value: float, other: float) -> str:
    """Format how far a value lies above another, with a sign and no more digits than that has."""
    decimals = len(number(other).partition(".")[2])
    return (
        "-" if math.isnan(value - other) else f"{round(value - other, decimals) + 0:+,.{decimals}f}"
    )


def span(low: float, high: float) -> str:
    return "-" if math.isnan(low) else f"{number(low)} to {number(high)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], limit: int = 12) -> str:
    """Join the first few names as a sentence would."""
    shown = [*map(str, names)]
    if len(shown) > limit:
        shown[limit - 1 :] = [f"{len(names) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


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


def folded(name: str) -> str:
    """Return a name in a form that ignores its case, and how its accents are stored."""
    return normalize("NFC", name).casefold()
