"""Telling the user early that a fit will be long."""

import warnings

from antlearn._errors import OptionWarning

#: A fit that is expected to take more seconds than this gets a warning.
_LONG = 60.0
#: The calls of an evaluator that are timed. The fastest counts, since the first may start workers.
_CALLS = 3


class Forecast:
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
