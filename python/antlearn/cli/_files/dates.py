"""Parsing dates, and refusing those that can be read in more than one way."""

import re
from functools import reduce

import pandas as pd

from antlearn.cli._files.options import TableError

DATE = re.compile(
    r"(?:\d{1,4}([-/.])\d\d?\1\d{2,4}|\d{4}([-/.])\d\d?\2\d|\d\d?[- ][A-Za-z]{3,9}[- ]\d\d(?:\d\d)?"
    r"|[A-Za-z]{3,9} \d\d?, \d{4})(?:(?:T|,? )\d\d?:.*)?"
)
#: The formats to try once every separator is a space. A two-digit year is refused as ambiguous.
_FORMS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_RULED_OUT = {"day-first": "%m %d %Y", "month-first": "%d %m %Y"}


def parse_dates(name: str, texts: list[str], order: str | None) -> pd.DatetimeIndex:
    """Parse texts by the date format that fits most of them. The others become NaT."""
    cells = pd.Series(texts)
    iso = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce").dt.tz_localize(None)
    readings = [iso.where(cells.str.match(r"\d{4}-\d\d-\d\d"))]
    spaced = cells.str.replace(r"[-/., ]+", " ", regex=True)
    for form in _FORMS if readings[0].hasnans else ():
        if form != _RULED_OUT.get(order or ""):
            found = [pd.to_datetime(spaced, format=form + time, errors="coerce") for time in _TIMES]
            readings.append(reduce(pd.Series.combine_first, found))
    best = max(readings, key=pd.Series.count)
    if not best.count():
        raise TableError(
            f"column {name!r}: {texts[0]!r} is not a date with a year of four digits; write it "
            "like 2024-12-31, or pass the column to --categorical or --drop"
        )
    for other in readings:
        if other.count() == len(texts) and (differs := other != best).any():
            raise TableError(
                f"column {name!r}: {texts[differs.argmax()]!r} is ambiguous, since either its day "
                "or its month may come first; pass --date-order day-first or month-first"
            )
    return pd.DatetimeIndex(best)
