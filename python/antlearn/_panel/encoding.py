"""Learning the terms of a table: their kinds, scales and limits."""

from dataclasses import replace

import numpy as np

from antlearn._data.columns import Categories, positions
from antlearn._data.encoder import mean_and_std
from antlearn._data.target import Target
from antlearn._panel.categories import CategoryMeans
from antlearn._panel.terms import CATEGORY, MEAN, MISSING, NUMBER, Terms
from antlearn._types import Floats, Split

#: A column with more categories than this, and than there are classes, gets their mean targets.
_MOST_ONE_HOT = 16
#: A number is marked as missing by a term of its own if at least so many rows lack it.
_FEWEST_MISSING = 5
#: A column with a long tail may be cut at these shares of the rows from either end.
_TAILS = (0.01, 0.05)
#: The scale of a term that is 0 or 1. With it, an even one has a variance of 1.
_INDICATOR_SCALE = 0.5


def learn_terms(
    codes: Floats, categories: Categories, target: Target, folds: list[Split]
) -> tuple[Terms, Floats]:
    """Learn the terms of a table, and return them with their values for its rows.

    In those values, a row's mean targets come from the `folds` that it is not in.
    """
    is_number = ~np.isin(np.arange(codes.shape[1]), list(categories))
    n_missing = np.isnan(codes).sum(axis=0)
    is_marked = is_number & (n_missing >= _FEWEST_MISSING) & (n_missing < len(codes))
    means = _category_means(codes, categories, target)
    found = {
        at: means[at].table(np.arange(len(codes)))
        if at in means
        else _one_hot_tables(codes[:, at], len(own))
        for at, own in categories.items()
    }
    widths = 1 + is_marked.astype(np.intp)
    widths[list(found)] = [own.shape[1] for own in found.values()]
    sources, firsts = np.repeat(np.arange(len(widths)), widths), np.cumsum(widths) - widths
    kinds, tables = np.full(len(sources), NUMBER), dict[int, Floats]()
    kinds[firsts[is_marked] + 1] = MISSING
    for at, own in found.items():
        kinds[sources == at] = MEAN if at in means else CATEGORY
        tables |= {int(firsts[at]) + place: table for place, table in enumerate(own.T)}
    limits = np.repeat([[-np.inf], [np.inf]], len(sources), axis=1)
    ordered = np.sort(codes[:, is_number], axis=0)
    limits[:, firsts[is_number]] = _limits(codes[:, is_number], ordered, target)
    commonest = {at: _commonest(codes[:, at]) for at in categories}
    zeros = np.zeros(len(sources))
    plain = Terms(commonest, sources, kinds, tables, zeros, zeros + 1, limits)

    values = plain.unscaled(codes)
    for at, column in means.items():
        for train, test in folds:
            values[np.ix_(test, sources == at)] = column.table(train)[column.places[test]]
    centres, scales = _centres_and_scales(plain, values.clip(*limits))
    fills = centres.copy()
    fills[firsts[is_number]] = _typical(ordered, centres[firsts[is_number]])
    limits, fills = ((each - centres) / scales for each in (limits, fills))
    terms = replace(
        plain, centres=centres, scales=scales, limits=limits, fills=fills * plain.is_unmarked
    )
    return terms, terms.scaled(values)


def _typical(ordered: Floats, means: Floats) -> Floats:
    """Return each sorted column's mean, or its median if the mean is not among the middle half.

    In a column that is mostly 0, no row may lie near the mean, and a curve may be anywhere there.
    """
    places = np.outer([0.25, 0.5, 0.75], (~np.isnan(ordered)).sum(axis=0)).astype(np.intp)
    low, median, high = np.take_along_axis(ordered, places, axis=0)
    is_yes_or_no = (ordered[0] == 0) & (np.fmax.reduce(ordered, axis=0) == 1)
    return np.where(((means < low) | (means > high)) & ~is_yes_or_no, median, means)


def _commonest(codes: Floats) -> int:
    return int(np.bincount(codes[codes >= 0].astype(np.intp), minlength=1).argmax())


def _centres_and_scales(terms: Terms, values: Floats) -> tuple[Floats, Floats]:
    centres, scales = mean_and_std(values.copy(order="F"))
    for at in np.unique(terms.sources[terms.kinds == MEAN]):
        # One scale for all of a column's terms, which then weigh as much as one number.
        own = terms.sources == at
        scales[own] = np.sqrt(values[:, own].var(axis=0).sum()) or 1.0
    return centres, np.where(np.isin(terms.kinds, [MISSING, CATEGORY]), _INDICATOR_SCALE, scales)


def _category_means(
    codes: Floats, categories: Categories, target: Target
) -> dict[int, CategoryMeans]:
    """Return the means of each column that has too many categories for a term each."""
    most = max(_MOST_ONE_HOT, target.task.n_strata)
    if not (many := [at for at in categories if len(np.unique(positions(codes[:, at]))) > most]):
        return {}
    others = np.delete(codes, [at for at, own in categories.items() if len(own) > 2], axis=1)
    centres, scales = mean_and_std(others.copy())
    others = np.nan_to_num((others - centres) / scales).clip(-3, 3)
    return {at: CategoryMeans(codes[:, at], len(categories[at]), target, others) for at in many}


def _one_hot_tables(codes: Floats, n_categories: int) -> Floats:
    """Return the tables of a column's terms side by side, with one term for each category."""
    seen, counts = np.unique(positions(codes), return_counts=True)
    # A category that these rows lack gets each term's mean. Of two, only the rarer needs a term.
    shown = [int(counts.argmin())] if len(seen) == 2 else list(range(len(seen)))
    tables = np.tile(counts / len(codes), (n_categories + 1, 1))
    tables[seen] = np.eye(len(seen))
    return tables[:, shown]


def _limits(numbers: Floats, ordered: Floats, target: Target) -> Floats:
    """Return the lower and upper limit at which each numeric column is clipped.

    A long tail is cut, unless it says more of y as it is. Then it is a trend, and no error.
    """
    counts = (~np.isnan(numbers)).sum(axis=0)

    def ends(share: float) -> Floats:
        skipped = np.minimum(np.ceil(share * counts).astype(int), np.maximum(counts - 1, 0) // 2)
        return np.take_along_axis(ordered, np.array([skipped, counts - 1 - skipped]), axis=0)

    options = [ends(share) for share in (*_TAILS, 0.0)]
    (low, high), (lowest, highest) = options[0] / 2, options[-1] / 2
    is_long = (high > low) & (np.maximum(low - lowest, highest - high) > (high - low) / 2)
    # Any other column gets room on either side, beyond which a new value is taken for an error.
    with np.errstate(over="ignore"):
        limits = np.nan_to_num(options[-1] + [[-2], [2]] * (highest - lowest))
    if not is_long.any():
        return limits
    merits = []
    for low, high in (each[:, is_long] for each in options):
        clipped = numbers[:, is_long].clip(low, high)
        centres, scales = mean_and_std(clipped.copy())
        explained = target.task.explained_squares(
            np.nan_to_num((clipped - centres) / scales), target.y
        )
        left = np.maximum(1 - explained / counts[is_long], 1e-12)
        merits.append(-counts[is_long] / 2 * np.log(left))
    # The first option stays unless another gains a nat.
    best = (np.array(merits) + np.eye(len(merits))[0][:, None]).argmax(axis=0)
    choices = np.array([*options[:-1], np.full_like(limits, np.inf) * [[-1], [1]]])[:, :, is_long]
    limits[:, is_long] = np.take_along_axis(choices, best[None, None], axis=0)[0]
    return limits
