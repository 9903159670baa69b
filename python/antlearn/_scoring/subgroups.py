"""The score of each centre or subgroup, and whether those differ by more than chance."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from antlearn._errors import OptionError
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.interval import number_units
from antlearn._scoring.metric import Metric
from antlearn._types import Floats, Indices, Mask

#: A column with more values is a measurement or an id, and no way to divide a cohort.
MOST_SUBGROUPS = 100
#: With so many shuffles, a p-value is at most 0.05 in just one case of twenty where all are alike.
_SHUFFLES = 199
#: The shuffles score at most about this many rows each, so that they take seconds.
_MOST_ROWS = 50_000


class Division(NamedTuple):
    """Each row's subgroup, as a position among the `labels`."""

    name: str
    labels: list[str]
    codes: Indices

    @classmethod
    def of(cls, name: str, values: Any) -> "Division":
        codes, seen = pd.factorize(
            pd.Series(values if isinstance(values, pd.Series | list) else np.asarray(values))
        )
        if len(seen) > MOST_SUBGROUPS:
            raise OptionError(
                "`by` has {} different values, and takes up to {}: divide {!r} into a few bands",
                *(len(seen), MOST_SUBGROUPS, name),
            )
        texts = seen.astype(str).tolist()
        if seen.dtype.kind == "f":
            # 2.0 is how a column with gaps holds 2.
            texts = [str(each).removesuffix(".0") for each in seen.to_numpy()]
        order = np.lexsort((np.array(texts), np.array(pd.to_numeric(texts, errors="coerce"))))
        labels = [*dict.fromkeys([*(texts[at] for at in order), *["(missing)"] * (-1 in codes)])]
        return cls(name, labels, np.array([*map(labels.index, texts), len(labels) - 1])[codes])


class Subgroups(NamedTuple):
    name: str
    #: By label, for the subgroups that have held-out rows.
    rows: dict[str, HeldOut]
    scores: dict[str, Estimate]
    #: The chance of scores as unequal, if the subgroups were alike. NaN unless two have a score.
    p_value: float

    @classmethod
    def of(cls, held_out: HeldOut, metric: Metric, division: Division) -> "Subgroups":
        held_out = held_out.as_one_fold()
        codes, [fold] = division.codes[held_out.rows], held_out.folds
        rows = {at: replace(held_out, folds=[fold.take(codes == at)]) for at in np.unique(codes)}
        scores = {
            at: Estimate.of(own, metric) if len(own.rows) > 2 else Estimate()
            for at, own in rows.items()
        }
        is_scored = np.isin(codes, [at for at, each in scores.items() if math.isfinite(each.score)])
        scored = replace(held_out, folds=[fold.take(is_scored)])
        return cls(
            division.name,
            {division.labels[at]: own for at, own in rows.items()},
            {division.labels[at]: own for at, own in scores.items()},
            _p_value(scored, metric, codes[is_scored]),
        )

    @property
    def differ(self) -> bool:
        return self.p_value <= 0.05


def _p_value(held_out: HeldOut, metric: Metric, codes: Indices) -> float:
    """Test by shuffling the subgroups, with each one's deviation in units of its own spread.

    For a ranking, each subgroup keeps its count of each class.
    """
    if len(np.unique(codes)) < 2:
        return math.nan
    [fold], random = held_out.folds, np.random.default_rng(0)
    units = _units(held_out, codes := np.unique(codes, return_inverse=True)[1])
    assigned, strata = np.zeros((2, units.max() + 1), dtype=np.intp)
    assigned[units] = codes
    if metric.is_ranking or metric.class_factors is not None:
        np.maximum.at(strata, units, held_out.target.strata[fold.rows])
    is_used = _thinned(assigned * (strata.max() + 1) + strata, units, random)
    fold, units = fold.take(is_used[units]), units[is_used[units]]

    def scores(of_rows: Indices) -> list[float]:
        ends = np.bincount(of_rows, minlength=codes.max() + 1).cumsum()[:-1]
        parts = np.split(np.argsort(of_rows, kind="stable"), ends)
        return [metric.score(fold.take(each)) for each in parts]

    found = [scores(assigned[units])]
    alike = [np.flatnonzero(is_used & (strata == each)) for each in np.unique(strata)]
    for _ in range(_SHUFFLES):
        for places in alike:
            assigned[places] = random.permutation(assigned[places])
        found.append(scores(assigned[units]))
    unevenness = _unevenness(np.array(found))
    return float(np.mean(unevenness >= unevenness[0] * (1 - 1e-9)))


def _units(held_out: HeldOut, codes: Indices) -> Indices:
    """Number the sets of rows that move together: those of one group, within one subgroup.

    If the subgroups are about the groups themselves, the question is whether those matter. Then
    each row moves alone.
    """
    groups = number_units(held_out.rows, held_out.target)
    units = np.unique(groups * (codes.max() + 1) + codes, return_inverse=True)[1]
    return units if units.max() >= 2 * (codes.max() + 1) else np.arange(len(codes))


def _thinned(cells: Indices, units: Indices, random: np.random.Generator) -> Mask:
    """Return which units to use. A small cell, as of a rare class, keeps all of its own."""
    sizes = np.bincount(cells[units])
    most = _MOST_ROWS / np.count_nonzero(sizes) if len(units) > _MOST_ROWS else math.inf
    return np.asarray(random.random(len(cells)) * sizes[cells] < most)


def _unevenness(scores: Floats) -> Floats:
    """Return Cochran's Q for each row, with the means and variances of the columns."""
    deviations = np.ma.masked_invalid(scores).anom(axis=0).filled(0)
    weights = 1 / np.maximum(deviations.var(axis=0), 1e-200)
    return np.asarray(
        np.square(deviations - (deviations @ weights / weights.sum())[:, None]) @ weights
    )
