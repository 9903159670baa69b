"""The option `max_time`."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager


class OutOfTime(Exception):
    """Raised by an evaluator that stops between the fits of one candidate."""


class TimeBudget:
    """The seconds that a fit may take, counted from the moment that this was made."""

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
        """Whether the limit, or a share of `max_time`, has passed, even with nothing to show."""
        limit = self._limit if share is None else share * self._max_time
        late = not self.replaying and self.elapsed >= limit
        self.ran_out |= late
        return late

    def is_spent(self) -> bool:
        """Whether the search must stop."""
        return self.has_result and self.is_late()

    @contextmanager
    def up_to(self, share: float) -> Iterator[None]:
        """Let time run out at a share of `max_time`, which leaves the rest for later steps."""
        self._limit = share * self._max_time
        try:
            yield
        finally:
            self._limit = self._max_time
