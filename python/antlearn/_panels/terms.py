"""From a table's columns to the numbers that the models of a panel take."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from antlearn._data.encoder import mean_and_std
from antlearn._data.inputs import as_table
from antlearn._data.schema import Categories, to_codes
from antlearn._data.types import Floats, Indices, Split, Table
from antlearn._panels import constants
from antlearn._tasks.target import Target

#: What a term is: a number; whether that is missing; one category; a category's mean target.
NUMBER, MISSING, CATEGORY, MEAN = range(4)
#: The scale of a term that is 0 or 1. With it, an even one has a variance of 1.
_INDICATOR_SCALE = 0.5


class TermEncoder(TransformerMixin, BaseEstimator):
    """Gives each column one or more terms, centred and scaled.

    A missing number becomes the mean. If that was common in training, it stays NaN for the trees,
    and a further term marks it. An unseen category counts as missing.

    Attributes
    ----------
    sources_, kinds_ : ndarray
        The input column of each term, ascending, and its kind.
    limits_ : ndarray of shape (2, n_terms)
        Where a formula and a kernel clip each term. They are infinite for a long tail that follows
        y. Trees need no such guard, and a rare class often lies in a tail.
    centres_, scales_ : ndarray
        What is subtracted from each term, and what it is then divided by.
    tables_ : dict
        For each term of a categorical column, its value for each of `categories_`, and last for a
        missing one.
    """

    def learn(
        self, codes: Floats, categories: Categories, target: Target, folds: list[Split]
    ) -> Floats:
        """Give the terms of these rows. Their mean targets come from the other `folds`."""
        self.categories_, self.n_features_in_ = categories, codes.shape[1]
        is_number = ~np.isin(np.arange(codes.shape[1]), list(categories))
        n_missing = np.isnan(codes).sum(axis=0)
        is_marked = is_number & (n_missing >= constants.FEWEST_MISSING) & (n_missing < len(codes))
        found = {at: _of_categories(codes[:, at], len(c), target) for at, c in categories.items()}
        widths = 1 + is_marked.astype(np.intp)
        widths[list(found)] = [tables.shape[1] for _, tables in found.values()]
        self.sources_: Indices = np.repeat(np.arange(len(widths)), widths)
        firsts = np.cumsum(widths) - widths
        self.kinds_ = np.full(len(self.sources_), NUMBER)
        self.kinds_[firsts[is_marked] + 1] = MISSING
        self.tables_: dict[int, Floats] = {}
        for at, (kind, tables) in found.items():
            self.kinds_[self.sources_ == at] = kind
            self.tables_ |= {int(firsts[at]) + i: table for i, table in enumerate(tables.T)}
        limits = np.repeat([[-np.inf], [np.inf]], len(self.sources_), axis=1)
        limits[:, firsts[is_number]] = _limits(codes[:, is_number], target)

        terms = self._unscaled(codes)
        for at in (at for at, (kind, _) in found.items() if kind == MEAN):
            for train, test in folds:
                means = _mean_targets(codes[train, at], len(categories[at]), target.take(train))
                terms[np.ix_(test, self.sources_ == at)] = means[_positions(codes[test, at])]
        self._learn_scales(terms.clip(*limits))
        self.limits_ = (limits - self.centres_) / self.scales_
        return self._scaled(terms)

    def transform(self, X: Table) -> Floats:
        return self.of_codes(to_codes(as_table(X), self.categories_))

    def of_codes(self, codes: Floats) -> Floats:
        return self._scaled(self._unscaled(codes))

    def _unscaled(self, codes: Floats) -> Floats:
        terms = np.asfortranarray(codes[:, self.sources_])
        terms[:, self.kinds_ == MISSING] = np.isnan(terms[:, self.kinds_ == MISSING])
        for at, table in self.tables_.items():
            terms[:, at] = table[_positions(terms[:, at])]
        return terms

    def _learn_scales(self, terms: Floats) -> None:
        centres, scales = mean_and_std(terms.copy(order="F"))
        for at in np.unique(self.sources_[self.kinds_ == MEAN]):
            # One scale for all of a column's terms, which then weigh as much as one number.
            own = self.sources_ == at
            scales[own] = np.sqrt(terms[:, own].var(axis=0).sum()) or 1.0
        is_indicator = np.isin(self.kinds_, [MISSING, CATEGORY])
        self.centres_, self.scales_ = centres, np.where(is_indicator, _INDICATOR_SCALE, scales)

    def _scaled(self, terms: Floats) -> Floats:
        with np.errstate(over="ignore"):
            terms -= self.centres_
            terms /= self.scales_
        is_unmarked = np.r_[self.kinds_[1:] != MISSING, True]
        np.copyto(terms, 0.0, where=np.isnan(terms) & is_unmarked)
        return terms

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


def within(terms: Floats, limits: Floats) -> Floats:
    """As a formula or a kernel takes them: clipped, and with the mean in place of NaN."""
    numbers: Floats = terms.clip(*limits)
    numbers[np.isnan(numbers)] = 0.0
    return numbers


def _positions(codes: Floats) -> Indices:
    """A missing value gets -1, which picks the end of a table."""
    return np.fmax(codes, -1).astype(np.intp)


def _of_categories(codes: Floats, n_categories: int, target: Target) -> tuple[int, Floats]:
    """The kind of a column's terms, and their tables side by side."""
    seen, counts = np.unique(_positions(codes), return_counts=True)
    if len(seen) > max(constants.MOST_ONE_HOT, target.task.n_strata):
        return MEAN, _mean_targets(codes, n_categories, target)
    # One that these rows lack gets the mean of each term. Of two, the rarer says all.
    shown = [int(counts.argmin())] if len(seen) == 2 else list(range(len(seen)))
    tables = np.tile(counts / len(codes), (n_categories + 1, 1))
    tables[seen] = np.eye(len(seen))
    return CATEGORY, tables[:, shown]


def _mean_targets(codes: Floats, n_categories: int, target: Target) -> Floats:
    """For each category, how far the mean of its rows lies from that of all."""
    values = target.task.as_numbers(target.without_outliers().y)
    values = values[:, 1:] if values.shape[1] == 2 else values
    weights = target.weights_or_ones(np.arange(len(codes)))
    weights = weights / weights.mean()
    values = (values - np.average(values, axis=0, weights=weights)) * weights[:, None]
    places, size = _positions(codes) % (n_categories + 1), n_categories + 1
    sums = np.column_stack([np.bincount(places, each, size) for each in values.T])
    return np.asarray(
        sums / (np.bincount(places, weights, size)[:, None] + constants.CATEGORY_ROWS)
    )


def _limits(numbers: Floats, target: Target) -> Floats:
    """A long tail is cut, unless it says more of y as it is. Then it is a trend, and no error."""
    ordered, counts = np.sort(numbers, axis=0), (~np.isnan(numbers)).sum(axis=0)

    def ends(share: float) -> Floats:
        skipped = np.minimum(np.ceil(share * counts).astype(int), np.maximum(counts - 1, 0) // 2)
        return np.take_along_axis(ordered, np.array([skipped, counts - 1 - skipped]), axis=0)

    options = [ends(share) for share in (*constants.TAILS, 0.0)]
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
