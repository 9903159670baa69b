"""Each member's out-of-fold predictions, computed when first needed and then kept."""

import copy
from bisect import insort
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Self

import numpy as np

from antlearn._data.target import Target
from antlearn._prediction.calibration import Calibration
from antlearn._scoring.calibration import calibrate_member
from antlearn._search.budget import OutOfTime
from antlearn._search.search import Search
from antlearn._stacking import constants
from antlearn._stacking.member_fits import MemberFits
from antlearn._types import Floats, Indices, Split

Results = Sequence[Floats | Exception]
#: The predictions of some members for the test rows of some folds.
ByItemAndFold = dict[tuple[int, int], Floats]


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
        """Return a member's predictions or errors for some folds, if the checkpoint has all."""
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


class OutOfFoldCache:
    """Holds each member's predictions for the test rows of the folds, in fold order.

    An `item` is a member's position in the pool. A member is finished once it has all folds.
    """

    def __init__(
        self, names: Sequence[str], fits: MemberFits, target: Target, splits: list[Split]
    ) -> None:
        #: Set by a search, which may have a checkpoint and a time limit.
        self.log: MemberLog | None = None
        #: Each member's calibration, fitted on the folds that it has. None turns calibration off.
        self.calibrations: dict[int, Calibration] | None = None
        self.n_folds = len(splits)
        self._names, self._fits = names, fits
        self._test_target = target.take(np.concatenate([test for _, test in splits]))
        self._finished: list[int] = []
        self._folds: dict[int, list[Floats]] = {}
        self.results: dict[int, Floats | Exception] = {}

    def __getitem__(self, item: int) -> Floats | Exception:
        """Return a member's predictions for the folds that it has, or the error it raised."""
        return self.results[item]

    def calibrated_on(self, rows: Indices, replaced: ByItemAndFold) -> Self:
        """Return a copy with some predictions replaced, calibrated on only some test rows."""
        other, own = copy.copy(self), self._test_target.take(rows)
        other.results = {}
        for item in self._finished:
            folds = enumerate(self._folds[item])
            said = np.concatenate([replaced.get((item, fold), usual) for fold, usual in folds])
            if self.calibrations is not None:
                said = _calibration(said[rows], own).probabilities(said)
            other.results[item] = said
        return other

    def progress(self, item: int) -> int:
        return len(self._folds.get(item, ()))

    def failed(self) -> list[int]:
        return sorted(item for item, each in self.results.items() if isinstance(each, Exception))

    def usable(self) -> list[int]:
        """Return the members that are finished."""
        return list(self._finished)

    def train(self, items: Iterable[int]) -> Generator[int, None, None]:
        """Finish some members. Yield each distinct item when it is ready, or has failed."""
        return self._advance(dict.fromkeys(items, self.n_folds))

    def train_all(self, items: Iterable[int]) -> None:
        self.advance(dict.fromkeys(items, self.n_folds))

    def advance(self, goals: Mapping[int, int]) -> None:
        """Fit each member in `goals` on further folds, until it has the number given there."""
        for _ in self._advance(goals):
            pass

    def _advance(self, goals: Mapping[int, int]) -> Generator[int, None, None]:
        failed, log = self.failed(), self.log
        steps = {i: range(self.progress(i), 0 if i in failed else n) for i, n in goals.items()}
        stored = {i: log and own and log.stored(self._names[i], own) for i, own in steps.items()}
        new = [(i, fold) for i, own in steps.items() for fold in own if not stored[i]]
        with closing(self._fits.predict(new)) as results:
            for item, folds in steps.items():
                if folds and not (found := stored[item]):
                    if log:
                        log.check_time(has_member=bool(self.usable()))
                    found = [next(results) for _ in folds]
                    if log:
                        log.record(self._names[item], folds, found)
                    if item == new[-1][0]:
                        # Runs the generator to its end. Closing it early would abort the workers.
                        next(results, None)
                if folds and found:
                    self._store(item, found)
                yield item

    def _store(self, item: int, found: Sequence[Floats | Exception]) -> None:
        if errors := [each for each in found if isinstance(each, Exception)]:
            self._folds.pop(item, None)
            self.results[item] = errors[0]
            return
        self._folds.setdefault(item, []).extend(map(np.asarray, found))
        result = np.concatenate(self._folds[item])
        if self.calibrations is not None:
            own = self._test_target.take(np.arange(len(result)))
            self.calibrations[item] = _calibration(result, own)
            result = self.calibrations[item].probabilities(result)
        self.results[item] = result
        if self.progress(item) == self.n_folds:
            insort(self._finished, item)


def _calibration(predictions: Floats, target: Target) -> Calibration:
    return calibrate_member(predictions, target, constants.PROBABILITY_FLOOR)
