"""Applies a search's checkpoint and time limit to the training of a stack's members."""

from collections.abc import Sequence

import numpy as np

from antlearn._search.budget import OutOfTime
from antlearn._search.search import Search
from antlearn._types import Floats, Split

Results = Sequence[Floats | Exception]


class MemberLog:
    """Saves each member's predictions, and checks the time between members.

    Training a member takes far longer than scoring a candidate, so it is not enough to do these
    once for each candidate. With a `method`, each fold has an entry of its own under that name.
    Without, a member has one for all folds.
    """

    def __init__(self, search: Search, splits: list[Split], method: str) -> None:
        self._search, self._method = search, method
        self._ends = np.cumsum([len(test) for _, test in splits])

    def stored(self, name: str, folds: range) -> Results | None:
        """A member's predictions or errors for some folds, if the checkpoint has them all."""
        entries = self._search.checkpoint.members if self._search.checkpoint else {}
        keys = self._keys(name, folds)
        if not all(key in entries for key in keys):
            return None
        found = [entries[key] for key in keys]
        if self._method or isinstance(found[0], Exception):
            return found
        return np.split(found[0], self._ends[:-1])

    def record(self, name: str, folds: range, results: Results) -> None:
        errors = [each for each in results if isinstance(each, Exception)]
        if errors and self._search.failures.are_raised:
            raise errors[0]
        if not self._method:
            results = errors[:1] or [np.concatenate([np.asarray(each) for each in results])]
        if self._search.checkpoint:
            self._search.checkpoint.add_members(
                dict(zip(self._keys(name, folds), results, strict=True))
            )

    def check_time(self, *, has_member: bool) -> None:
        """Raise `OutOfTime` if no further member should be trained."""
        budget = self._search.budget
        budget.replaying &= not self._method
        # The time limit normally waits until some candidate has a score. Before the ants start none
        # has, but one finished member is enough to build a stack from.
        before_the_ants = self._search.history.iteration == 0 and has_member
        if budget.is_spent() or (before_the_ants and budget.is_late()):
            raise OutOfTime

    def _keys(self, name: str, folds: range) -> list[str]:
        return [f"{self._method} {fold} {name}" for fold in folds] if self._method else [name]
