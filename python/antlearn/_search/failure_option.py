"""The option `error_score`: what a search does about candidates that fail."""

import math
import warnings
from typing import Literal, NoReturn

from sklearn.exceptions import FitFailedWarning

from antlearn._search.failures import describe
from antlearn._search.history import History


class Failures:
    def __init__(self, error_score: float | Literal["raise"], history: History) -> None:
        self.are_raised = error_score == "raise"
        #: What `history_` shows as the score of a failure.
        self.shown_score = math.nan if error_score == "raise" else error_score
        self._history = history

    def raise_first(self) -> NoReturn:
        """For a search in which no candidate got a score."""
        errors = self._errors()
        errors[0].add_note(f"All {len(errors)} candidates failed. This is the first error.")
        raise errors[0]

    def warn(self) -> None:
        if errors := self._errors():
            warnings.warn(
                f"{len(errors)} of {len(self._history)} candidates failed and were ranked last: "
                f"see history_['error']. The first was {describe(errors[0])}",
                FitFailedWarning,
                stacklevel=2,
            )

    def _errors(self) -> list[Exception]:
        return [entry.error for entry in self._history.entries if entry.error]
