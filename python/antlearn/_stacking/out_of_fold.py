"""Each member's out-of-fold predictions, computed when first needed and then cached."""

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from antlearn._data.inputs import Target, take_rows
from antlearn._data.types import Estimator, Floats, Split, Table
from antlearn._evaluation.failures import without_frames
from antlearn._evaluation.fitting import fit_weighted, hide_warnings
from antlearn._evaluation.workers import Workers
from antlearn._stacking.calibration import Calibration
from antlearn._stacking.member_log import MemberLog
from antlearn._stacking.members import member_predictions


@dataclass(frozen=True)
class _Folds:
    target: Target
    splits: list[Split]
    #: Whether to hide the members' warnings. A user cannot act on those of the default pool.
    quiet: bool


class OutOfFoldCache:
    """Holds each member's predictions for the test rows of all folds, in fold order.

    An `item` is a member's position in the pool.
    """

    def __init__(
        self,
        members: dict[str, Estimator],
        X: Table,
        target: Target,
        splits: list[Split],
        workers: Workers,
    ) -> None:
        #: Set by a search, which may have a checkpoint and a time limit.
        self.log: MemberLog | None = None
        #: Each trained member's calibration. None turns calibration off.
        self.calibrations: dict[int, Calibration] | None = None
        self._pool = list(members.items())
        self._X = X
        self._folds = _Folds(target, splits, quiet=False)
        self._test_target = target.take(np.concatenate([test for _, test in splits]))
        self._workers = workers
        self._results: dict[int, Floats | Exception] = {}

    def hide_warnings(self) -> None:
        self._folds = _Folds(self._folds.target, self._folds.splits, quiet=True)

    def __getitem__(self, item: int) -> Floats | Exception:
        """A trained member's predictions, or the error that its training raised."""
        return self._results[item]

    def usable(self) -> list[int]:
        """The members that were trained without an error."""
        return sorted(
            item for item, each in self._results.items() if not isinstance(each, Exception)
        )

    def untrained(self) -> list[int]:
        return [item for item in range(len(self._pool)) if item not in self._results]

    def train(self, items: Iterable[int]) -> Generator[int, None, None]:
        """Train the members that are not cached. Yield each distinct item when it is ready."""
        wanted, log = list(dict.fromkeys(items)), self.log
        unknown = [item for item in wanted if item not in self._results]
        stored = {item: log.stored(self._pool[item][0]) if log else None for item in unknown}
        new = [item for item in unknown if stored[item] is None]
        n_folds = len(self._folds.splits)
        jobs = [(self._pool[item][1], fold) for item in new for fold in range(n_folds)]
        with closing(self._workers.map(_fit_fold, (self._X, self._folds), jobs)) as results:
            for item in wanted:
                if item in new:
                    if log:
                        log.check_time()
                    stored[item] = result = _join([next(results) for _ in range(n_folds)])
                    if log:
                        log.record(self._pool[item][0], result)
                    if item == new[-1]:
                        # Runs the generator to its end. Closing it early would abort the workers.
                        next(results, None)
                if item not in self._results:
                    self._store(item, stored[item])
                yield item

    def train_all(self, items: Iterable[int]) -> None:
        for _ in self.train(items):
            pass

    def refit(self, items: Iterable[int]) -> dict[str, Estimator]:
        """Fit some members on all rows."""
        chosen = dict(self._pool[item] for item in items)
        fitted = self._workers.map(_fit_all, (self._X, self._folds), list(chosen.values()))
        return dict(zip(chosen, fitted, strict=True))

    def _store(self, item: int, result: Floats | Exception | None) -> None:
        if isinstance(result, np.ndarray) and self.calibrations is not None:
            self.calibrations[item] = Calibration.fit(result, self._test_target)
            result = self.calibrations[item](result)
        if result is not None:
            self._results[item] = result


def _join(folds: list[Floats | Exception]) -> Floats | Exception:
    errors = [fold for fold in folds if isinstance(fold, Exception)]
    return errors[0] if errors else np.concatenate([np.asarray(fold) for fold in folds])


def _fit_fold(X: Table, folds: _Folds, job: tuple[Estimator, int]) -> Floats | Exception:
    member, (train, test), target = job[0], folds.splits[job[1]], folds.target
    try:
        with hide_warnings(folds.quiet):
            y, weights = target.y[train], target.weights_of(train)
            fitted = fit_weighted(clone(member), take_rows(X, train), y, weights)
            return member_predictions(fitted, take_rows(X, test), target.classes)
    except Exception as error:
        return without_frames(error)


def _fit_all(X: Table, folds: _Folds, member: Estimator) -> Estimator:
    target = folds.target
    if target.weights is not None and not target.weights.all():
        # Drop the rows of zero weight, or a member that takes no weights would learn from them.
        rows = np.flatnonzero(target.weights)
        X, target = take_rows(X, rows), target.take(rows)
    with hide_warnings(folds.quiet):
        return fit_weighted(clone(member), X, target.y, target.weights)
