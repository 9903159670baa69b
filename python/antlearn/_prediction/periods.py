"""From a survival panel's margins to its chances, with hazards that may change with time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from antlearn._types import Floats

#: A log hazard ratio counts for at most this, so that its exponential is a number.
HIGHEST_LOG = 300.0


@dataclass(frozen=True)
class Periods:
    """For each kind of event and each period, how a row's hazard compares with the baseline.

    The log of that is a constant, plus a factor times the margin, plus slopes times the terms.
    """

    #: The last time of each period but the last.
    ends: Floats
    #: By kind of event, the one of interest first, and by period.
    constants: Floats
    factors: Floats
    #: By term, and then likewise. Most are 0.
    slopes: Floats

    def logs(self, margins: Floats, terms: Floats | None) -> Floats:
        """Return the log hazard ratios, by row, kind of event and period."""
        of_terms = 0 if terms is None else np.tensordot(terms, self.slopes, 1)
        return np.asarray(self.constants + self.factors * margins[:, :, None] + of_terms)


@dataclass(frozen=True)
class Baseline:
    """A cumulative hazard, which rises at `times`, in periods that end at `ends`."""

    times: Floats
    values: Floats
    ends: Floats

    @classmethod
    def of(cls, calibrated: Floats | None, periods: Periods | None) -> "Baseline":
        if calibrated is None:
            raise ValueError("Only a survival model gives the chance of an event by a time")
        return cls(calibrated[0], calibrated[1], periods.ends if periods else np.zeros(0))

    def shares(self, times: Floats) -> Floats:
        """Return how much of it each period has added by each time, with a row for each period."""
        values = np.r_[0, self.values]
        edges = np.r_[0, values[self.times.searchsorted(self.ends, "right")], values[-1]][:, None]
        reached = values[self.times.searchsorted(times, "right")]
        return np.asarray(reached.clip(edges[:-1], edges[1:]) - edges[:-1])


@dataclass(frozen=True)
class Chances:
    """What some rows may expect. The answers have a row for each, and a column for each time."""

    baseline: Baseline
    #: As `Periods.logs` gives them.
    logs: Floats

    @classmethod
    def of(
        cls, baseline: Baseline, periods: Periods | None, margins: Floats, terms: Floats | None
    ) -> "Chances":
        """With no `periods`, the margins hold at all times."""
        return cls(baseline, periods.logs(margins, terms) if periods else margins[:, :, None])

    def survival(self, times: Floats, survived: Floats | float = 0.0) -> Floats:
        """Return the chance of no event of any kind, given none by a `survived` above 0."""
        ratios, since = self._ratios.sum(axis=1), np.atleast_1d(survived)
        before = (ratios * (self.baseline.shares(since) * (since > 0)).T).sum(axis=1, keepdims=True)
        return np.asarray(np.exp(np.minimum(before - ratios @ self.baseline.shares(times), 0)))

    def incidence(self, times: Floats) -> Floats:
        """Return the chance of the event of interest.

        In each period, it takes its share of the events that befall those who reach that period.
        """
        found, spared = np.zeros((len(self.logs), len(times))), np.ones((len(self.logs), 1))
        for ratios, reached in zip(self._ratios.T, self.baseline.shares(times), strict=True):
            total = ratios.sum(axis=0)[:, None]
            ended = -spared * np.expm1(-total * reached)
            found += ended * (ratios[0][:, None] / total)
            spared = spared - ended
        return np.minimum(found, 1)

    def time(self, quantile: float) -> Floats:
        """Return when the chance of the event first reaches `quantile`, or infinity."""
        times = np.append(self.baseline.times, np.inf)
        counts = [(each.incidence(times[:-1]) < quantile).sum(axis=1) for each in self._in_blocks()]
        return np.asarray(times[np.concatenate(counts)])

    def _in_blocks(self) -> Iterator["Chances"]:
        """Yield so few rows at once that their chances at all times fit in memory."""
        size = 1_000_000 // (len(self.baseline.times) + 1) + 1
        for start in range(0, len(self.logs), size):
            yield Chances(self.baseline, self.logs[start : start + size])

    @property
    def _ratios(self) -> Floats:
        return np.asarray(np.exp(self.logs.clip(-HIGHEST_LOG, HIGHEST_LOG)))


@dataclass(frozen=True)
class SurvivalFunction:
    """One row's chance of no event, which is called with times, as those of scikit-survival are."""

    #: The times at which it falls, its value from each on, and the times that it can be asked for.
    x: Floats
    y: Floats
    domain: tuple[float, float]

    def __call__(self, times: Floats | float) -> Floats:
        low, high = self.domain
        if not np.all((low <= (asked := np.asarray(times, dtype=float))) & (asked <= high)):
            raise ValueError(f"times={times!r} must lie within the follow-up, from 0 to {high:.9g}")
        return np.r_[1.0, self.y][self.x.searchsorted(asked, "right")]  # type: ignore[no-any-return]
