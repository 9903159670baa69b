"""How the values of some columns were spread in training, so that a shift can be seen later."""

from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from antlearn._data.columns import as_pandas, find_categories, to_codes
from antlearn._data.encoder import mean_and_std
from antlearn._data.inputs import is_sparse, take_rows
from antlearn._types import Floats, Table

#: The number of bins of a column: its deciles, or its commonest categories and the rest. One more
#: bin holds its missing values.
_BINS = 10
#: The most rows to sample, and the fewest for a category to be named: a rarer one may be a person.
_MOST_ROWS, _FEWEST_ROWS = 5000, 5
#: A column has shifted if its population stability index reaches `_SHIFTED`, the usual rule, and
#: the probability that any column scores so high by chance is below `_CHANCE`.
_SHIFTED, _CHANCE = 0.1, 0.01


class Profile(TypedDict):
    n_rows: int
    #: The commonest categories as text, by the position of each categorical column.
    common: dict[int, list[str]]
    #: The edges of the bins, the share of rows in each, and the mean. The last axis is the column.
    edges: Floats
    shares: Floats
    means: Floats


class Shift(NamedTuple):
    #: The population stability index.
    size: float
    has_shifted: bool
    #: Each pair is (training, now). For categories, `means` is the share of the most changed one.
    missing: tuple[float, float]
    means: tuple[float, float]
    category: str | None


def profile_of(X: Table, *, of_all_rows: bool = False) -> Profile | None:
    """Return the distribution of each column, or None if only the user's estimator can read X."""
    if is_sparse(X):
        return None
    frame = as_pandas(X) if of_all_rows else _some_rows(X)
    try:
        counts = {at: frame.iloc[:, at].value_counts() for at in find_categories(frame)}
        common = {
            at: [str(each) for each in own.index[own >= _FEWEST_ROWS][: _BINS - 1]]
            for at, own in counts.items()
        }
        numbers = _numbers(frame, common)
    except (TypeError, ValueError):
        return None
    ordered, known = np.sort(numbers, axis=0), (~np.isnan(numbers)).sum(axis=0)
    places = np.arange(1, _BINS)[:, None] * known // _BINS
    edges = sum(np.take_along_axis(ordered, np.maximum(places - s, 0), axis=0) / 2 for s in (0, 1))
    edges = np.asarray(edges)
    edges[:, list(common)] = np.arange(_BINS - 1)[:, None] + 0.5
    shares, means = _shares(numbers, edges), mean_and_std(numbers)[0]
    return Profile(n_rows=len(frame), common=common, edges=edges, shares=shares, means=means)


def shifts(profile: Profile, X: Table) -> list[Shift]:
    """Return how far each column of the new rows X has shifted from its training profile."""
    numbers, before = _numbers(_some_rows(X), profile["common"]), profile["shares"]
    now, n_rows = _shares(numbers, profile["edges"]), 1 / (1 / len(numbers) + 1 / profile["n_rows"])
    # Half a row keeps the logarithm of an empty bin finite.
    indices = ((now - before) * np.log((now + 0.5 / n_rows) / (before + 0.5 / n_rows))).sum(axis=0)
    chances = chdtrc(np.maximum((now + before > 0).sum(axis=0) - 1, 1), n_rows * indices)
    has_shifted = (indices >= _SHIFTED) & (chances * len(chances) < _CHANCE)
    means = np.where(now[-1] < 1, mean_and_std(numbers)[0], np.nan)

    def shift(at: int) -> Shift:
        values: Any = (profile["means"][at], means[at]), None
        if (names := profile["common"].get(at)) is not None:
            most = int(np.abs(now - before)[:-1, at].argmax())
            values = (before[most, at], now[most, at]), [*names, "any other"][min(most, len(names))]
        return Shift(indices[at], bool(has_shifted[at]), (before[-1, at], now[-1, at]), *values)

    return [shift(at) for at in range(len(indices))]


def _some_rows(X: Table) -> pd.DataFrame:
    rows = np.random.default_rng(0).permutation(X.shape[0])[:_MOST_ROWS]
    return as_pandas(take_rows(X, rows))


def _numbers(frame: pd.DataFrame, common: dict[int, list[str]]) -> Floats:
    """Convert a frame to floats, with each category replaced by the number of its bin."""
    numbers, others = np.empty(frame.shape), np.setdiff1d(np.arange(frame.shape[1]), list(common))
    numbers[:, others] = to_codes(frame.iloc[:, others], {})
    for at, names in common.items():
        codes, seen = frame.iloc[:, at].array.factorize()
        bins = {name: place for place, name in enumerate(names)}
        numbers[:, at] = np.take(
            [*(bins.get(str(each), _BINS - 1) for each in seen), np.nan], codes
        )
    return numbers


def _shares(numbers: Floats, edges: Floats) -> Floats:
    above = [(~np.isnan(numbers)).mean(axis=0), *((numbers > each).mean(axis=0) for each in edges)]
    return np.vstack([-np.diff(above, axis=0, append=0), 1 - above[0]])
