"""A stack's members in the checkpoint and the time budget of its search."""

import numpy as np

from antlearn._data.types import Floats
from antlearn._search.budget import OutOfTime
from antlearn._search.search import Search


class MemberLog:
    """A member takes far longer than a candidate, so it is saved, and timed, by itself."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._has_member = False

    def stored(self, name: str) -> Floats | Exception | None:
        """The member's out-of-fold predictions or its error, if the checkpoint has either."""
        checkpoint = self._search.checkpoint
        found = checkpoint.members.get(name) if checkpoint else None
        self._has_member |= isinstance(found, np.ndarray)
        return found

    def record(self, name: str, found: Floats | Exception) -> None:
        self._has_member |= isinstance(found, np.ndarray)
        if isinstance(found, Exception) and self._search.failures.are_raised:
            raise found
        if self._search.checkpoint:
            self._search.checkpoint.add_member(name, found)

    def check_time(self) -> None:
        """Raise `OutOfTime` if no further member should be trained."""
        budget = self._search.budget
        # Before the ants start there is no result yet, but one trained member will make one.
        before_the_ants = self._search.history.iteration == 0 and self._has_member
        if budget.is_spent() or (before_the_ants and budget.is_late()):
            raise OutOfTime
