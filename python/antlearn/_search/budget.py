"""The time of a fit: the option `max_time`, and an early warning that a fit will be long."""

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from antlearn._errors import OptionWarning

#: A fit that is expected to take more seconds than this gets a warning.
_LONG = 60.0
#: How many calls of an evaluator are timed. The fastest counts, since the first may start workers.
_CALLS = 3


class OutOfTime(Exception):
    """Raised by an evaluator that stops between the fits of one candidate."""


class TimeBudget:
    """The seconds that a fit may take, counted from the creation of this object."""

    def __init__(self, max_time: float, *, replaying: bool) -> None:
        self.is_limited = math.isfinite(max_time)
        #: True while the scores come from a checkpoint. They cost no time, so no limit applies.
        self.replaying = replaying
        #: Whether any candidate has a score. Until then there would be no model to return.
        self.has_result = False
        #: Whether the limit has cut any step short.
        self.ran_out = False
        self._started = time.monotonic()
        self._max_time = self._limit = max_time

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def is_late(self, share: float | None = None) -> bool:
        """Return whether the limit, or a share of `max_time`, has passed. If so, set `ran_out`."""
        limit = self._limit if share is None else share * self._max_time
        late = not self.replaying and self.elapsed >= limit
        self.ran_out |= late
        return late

    def is_spent(self) -> bool:
        """Return whether the search must stop: it is late, and some candidate has a score."""
        return self.has_result and self.is_late()

    @contextmanager
    def up_to(self, share: float) -> Iterator[None]:
        """Let time run out at a share of `max_time`, which leaves the rest for later steps."""
        self._limit = share * self._max_time
        try:
            yield
        finally:
            self._limit = self._max_time


class Forecast:
    """Times the first fits of a search, and warns if the whole search will be long."""

    def __init__(self, max_time: float) -> None:
        self._max_time = max_time
        self._n_fits = 0
        self._seconds: list[float] = []

    def expect(self, n_fits: int) -> None:
        """Say about how many fits of the user's estimator the search will make."""
        self._n_fits = n_fits

    @property
    def is_timing(self) -> bool:
        return bool(self._n_fits) and len(self._seconds) < _CALLS

    def add(self, seconds_a_fit: float) -> None:
        """Record one timing. After the last one, warn if the search will be long."""
        self._seconds.append(seconds_a_fit)
        total = min(self._seconds) * self._n_fits
        if len(self._seconds) == _CALLS and _LONG < total < self._max_time:
            minutes = total / 60
            length = (
                f"{minutes / 60:.0f} hours" if minutes > 150 else f"{minutes + 0.5:.0f} minutes"
            )
            warnings.warn(
                OptionWarning(
                    "This search will take about {}, for some {} fits of the estimator. To shorten "
                    "it, set `n_jobs`, `max_samples` or `max_time`",
                    length,
                    self._n_fits,
                ),
                stacklevel=2,
            )
