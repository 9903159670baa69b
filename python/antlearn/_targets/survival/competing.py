"""Competing events, after which the event of interest can no longer happen.

Such a row stays at risk of that event until its follow-up would have ended, as in the model of Fine
and Gray (1999). That end is imputed from the censoring of the other rows (Ruan and Gray, 2008),
once and with evenly spread draws, so that one table always gives one y. The result is an ordinary
y, whose risks rank the rows by their cumulative incidence. So the search, the families and the
concordance need know nothing of competing events. A further field of y keeps their times, for the
chances and the Brier score.
"""

from typing import Any

import numpy as np

from antlearn._targets.survival import hazards
from antlearn._types import Array, Floats, Indices

#: How a row's follow-up ended.
CENSORED, CAUSE, OTHER = range(3)
#: "other" is the time of a competing event, or infinity.
_FIELDS = np.dtype([("event", bool), ("time", float), ("other", float)])
#: Its multiples fill the range from 0 to 1 evenly, with no chance in it.
_GOLDEN = (5**0.5 - 1) / 2


def is_competing(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype == _FIELDS


def competing_target(endings: Indices, times: Floats) -> Array:
    y = np.empty(len(times), dtype=_FIELDS)
    y["event"], y["time"] = endings == CAUSE, times
    y["other"] = np.where(endings == OTHER, times, np.inf)
    rows = np.flatnonzero(endings == OTHER)
    rows = rows[np.argsort(times[rows], kind="stable")]
    followed = hazards.censoring_curve(times, endings == CENSORED)
    shares = followed.at(np.nextafter(times[rows], -1)) * (
        np.arange(1, len(rows) + 1) * _GOLDEN % 1
    )
    places = np.searchsorted(-followed.values, -shares)
    y["time"][rows] = followed.times[np.minimum(places, len(followed.times) - 1)]
    return y


def observed(y: Array) -> tuple[Indices, Floats]:
    """Return how each row's follow-up ended, and when."""
    if not is_competing(y):
        return y["event"].astype(np.intp), y["time"]
    is_other = np.isfinite(y["other"])
    return np.where(is_other, OTHER, y["event"]), np.where(is_other, y["other"], y["time"])


def incidence(y: Array, weights: Floats, kind: int = CAUSE) -> hazards.StepFunction:
    """Return Aalen and Johansen's share of rows with one kind of event by each time.

    With no competing events, that is 1 less the curve of Kaplan and Meier.
    """
    endings, times = observed(y)
    distinct, places = np.unique(times, return_inverse=True)
    counted = (1, endings != CENSORED, endings == kind)
    every, ended, own = (np.bincount(places, weights * each) for each in counted)
    at_risk = np.maximum(every[::-1].cumsum()[::-1], 1e-300)
    spared = np.r_[1, np.cumprod(1 - ended / at_risk)[:-1]]
    return hazards.StepFunction(distinct, np.cumsum(spared * own / at_risk), 0.0)
