"""Applies a search's checkpoint and time limit to the training of a stack's members."""

import numpy as np

from antlearn._data.types import Floats
from antlearn._search.budget import OutOfTime
from antlearn._search.search import Search


class MemberLog:
    """Saves each trained member's predictions, and checks the time between members.

    Training a member takes far longer than scoring a candidate, so it is not enough to do these
    once for each candidate.
    """

    def __init__(self, search: Search) -> None:
        self._search = search
        self._has_member = False

    def stored(self, name: str) -> Floats | Exception | None:
        """The member's out-of-fold predictions or its error, if the checkpoint has either."""
        checkpoint = self._search.checkpoint
        result = checkpoint.members.get(name) if checkpoint else None
        self._has_member |= isinstance(result, np.ndarray)
        return result

    def record(self, name: str, result: Floats | Exception) -> None:
        self._has_member |= isinstance(result, np.ndarray)
        if isinstance(result, Exception) and self._search.failures.are_raised:
            raise result
        if self._search.checkpoint:
            self._search.checkpoint.add_member(name, result)

    def check_time(self) -> None:
        """Raise `OutOfTime` if no further member should be trained."""
        budget = self._search.budget
        # The time limit normally waits until some candidate has a score. Before the ants start none
        # has, but one trained member is enough to build a stack from.
        before_the_ants = self._search.history.iteration == 0 and self._has_member
        if budget.is_spent() or (before_the_ants and budget.is_late()):
            raise OutOfTime
