"""The best model of each size that a robust fit found, and the one rule that picks among them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import compress
from operator import itemgetter
from typing import Any, NotRequired, Self, TypedDict, TypeVar

import numpy as np

from antlearn._data.holdout import WholeSplit
from antlearn._data.target import Target
from antlearn._errors import OptionError
from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.held_out import HeldOut
from antlearn._selection import constants
from antlearn._types import Floats, Indices


class SizeOption(TypedDict):
    """What `SizeRule` needs to know of a model."""

    #: Input columns, and what they cost.
    columns: Indices
    cost: float
    #: The loss in nats, on the held-out rows that may be consulted.
    loss: float


class FoldPoint(SizeOption):
    """The model of one size that the other folds prefer, as fitted without this fold."""

    params: dict[str, Any]
    #: How it did on this fold's rows: the score, and the predictions.
    score: float
    predictions: FoldPredictions


class Point(SizeOption):
    """The model of one size that all folds prefer, with the columns that all rows give it."""

    params: dict[str, Any]
    #: Its mean score over the folds, which chose it.
    search_score: float
    folds: list[FoldPoint]
    #: The score on `folds`, the two ends of its interval, and its standard deviation over them.
    estimate: list[float]
    #: How much higher the same columns score with each of the builder's `variants`.
    variants: dict[str, float]
    #: The same by the metric that a report leads with, if that is another.
    leading_variants: NotRequired[dict[str, float]]


T = TypeVar("T", bound=SizeOption)


@dataclass(frozen=True)
class SizeRule:
    """Chooses among models of different sizes, by their losses and the user's bounds."""

    #: The number of rows that the losses are summed over. Those of a rare class are worth fewer.
    n_rows: float
    max_features: int | None
    max_cost: float | None
    #: Whether some columns cost more than others.
    has_costs: bool = False
    #: Whether the model is a panel, which gives up more of its score for fewer columns.
    is_panel: bool = False

    def choose(self, options: Iterable[T]) -> T | None:
        """Return the smallest option within the bounds that is not clearly worse than the best.

        With costs, it is the cheapest. Without, the options must come in ascending size.
        """
        options = list(options)
        losses = np.array([each["loss"] for each in options], dtype=float)
        is_known = np.isfinite(losses)
        losses[~is_known] = math.inf
        # With costs a dip can be real, since one dear column may beat two cheap ones.
        if self.is_panel and self.max_cost is None and not self.has_costs:
            losses[is_known] = _smoothed(losses[is_known])
        is_allowed = np.array(list(map(self.allows, options)), dtype=bool)
        is_good = losses <= losses[is_allowed].min(initial=math.inf) + self._tolerance
        return min(compress(options, is_allowed & is_good), key=self._burden, default=None)

    def _burden(self, option: SizeOption) -> tuple[float, int, float]:
        return option["cost"] * self.has_costs, len(option["columns"]), option["loss"]

    def allows(self, option: SizeOption) -> bool:
        is_small = self.max_features is None or len(option["columns"]) <= self.max_features
        # Sums of costs round, and 0.1 + 0.2 must fit a budget of 0.3.
        return is_small and (self.max_cost is None or option["cost"] <= self.max_cost * (1 + 1e-12))

    def narrowed(self, max_features: int | None, max_cost: float | None) -> Self:
        def tighter(*bounds: Any) -> Any:
            return min((each for each in bounds if each is not None), default=None)

        most, budget = tighter(self.max_features, max_features), tighter(self.max_cost, max_cost)
        return replace(self, max_features=most, max_cost=budget)

    @property
    def _tolerance(self) -> float:
        """The nats that a smaller model may lose."""
        factor = constants.BOUNDED_TOLERANCE
        if self.max_features is None and self.max_cost is None:
            factor = constants.PANEL_TOLERANCE if self.is_panel else constants.TOLERANCE
        # A dear column must beat its cheap twin by more than chance, unless a budget pays for it.
        least = constants.CLEAR_GAIN if self.has_costs and self.max_cost is None else 0.0
        return max(factor * math.sqrt(self.n_rows), least)


def _smoothed(losses: Floats) -> Floats:
    """Average each loss with those of nearby sizes, as far as noise could explain the difference.

    A lucky dip then counts for little, and the steep gain of a true column is not blurred.
    """
    places = np.arange(len(losses))
    by_size = np.subtract.outer(places, places) / constants.NEARBY_SIZES
    by_loss = np.subtract.outer(losses, losses) / constants.NOISY_NATS
    weights = np.exp(-(np.square(by_size) + np.square(by_loss)) / 2)
    return np.asarray(weights @ losses / weights.sum(axis=1))


@dataclass(frozen=True)
class SizeCurve:
    #: The points by ascending size, including those outside the rule's bounds.
    points: list[Point]
    rule: SizeRule
    #: The estimate for a model of all columns.
    baseline_score: float
    #: The training rows of each fold, and whether the folds follow one another in time.
    training_rows: list[Indices]
    are_periods: bool
    #: After a search on a sample, the splits of the whole table that the estimate comes from.
    whole: list[WholeSplit] | None = None
    #: With `keep`, each fold's model of those columns alone.
    kept: list[FoldPoint] | None = None
    #: Each fold's model of the chosen columns themselves, if even these score below the folds' own.
    lower: list[FoldPoint] | None = None
    #: With costs, the best model within each of some budgets.
    of_budgets: list[Point] = field(default_factory=list)
    #: `baseline_score` by the metric that a report leads with, if that is another.
    leading_baseline: float = math.nan
    #: The columns of `baseline_score`, if a screen left fewer than all.
    n_screened: int | None = None

    @property
    def options(self) -> list[Point]:
        return self.points + self.of_budgets

    def by_size(self) -> list[Point]:
        """Return a point for each size within the bounds. The chosen one stands for its size."""
        allowed = [
            *filter(self.rule.allows, self.points),
            *filter(None, [self.rule.choose(self.options)]),
        ]
        return [point for _, point in sorted({len(p["columns"]): p for p in allowed}.items())]

    def by_cost(self) -> list[Point]:
        """Return the points within the bounds that beat all cheaper ones, and the chosen one."""
        found, least, chosen = [], math.inf, self.chosen()
        for point in sorted(filter(self.rule.allows, self.options), key=itemgetter("cost", "loss")):
            if point["loss"] < least or point is chosen:
                found.append(point)
            least = min(least, point["loss"])
        return found

    @property
    def splits(self) -> list[WholeSplit]:
        """The splits that the estimate comes from."""
        tests = [each["predictions"].rows for each in self.points[0]["folds"]]
        return self.whole or [(at, self.training_rows[at], test) for at, test in enumerate(tests)]

    def chosen(self) -> Point:
        """Return the point that the rule picks, or raise an error that names the bound to blame."""
        if point := self.rule.choose(self.options):
            return point
        most = self.rule.max_features
        if not (
            costs := [p["cost"] for p in self.options if len(p["columns"]) <= (most or math.inf)]
        ):
            raise OptionError(
                "`max_features={}` is below the {} columns of the smallest model in size_curve_",
                most,
                len(self.points[0]["columns"]),
            )
        raise OptionError(
            "`max_cost={:g}` is below {:g}, the cost of the cheapest model that the fit found",
            self.rule.max_cost,
            min(costs),
        )

    def chosen_without_each_fold(self) -> dict[int, FoldPoint]:
        """Return the rule's pick without each fold, for the folds that have one within bounds."""
        # A budget's subset may be small in one fold, though its loss is that of larger ones.
        by_size = replace(self.rule, max_cost=None)
        options = [*self.points, *filter(by_size.allows, self.of_budgets)]
        by_fold = zip(*(point["folds"] for point in options), strict=True)
        return {fold: found for fold, own in enumerate(by_fold) if (found := self.rule.choose(own))}

    def held_out(self, folds: Iterable[FoldPoint], target: Target) -> HeldOut:
        folds = list(folds)
        predictions = [each["predictions"] for each in folds]
        return HeldOut(target, predictions, [each["score"] for each in folds], self.are_periods)

    def narrowed(self, max_features: int | None, max_cost: float | None) -> Self:
        other = replace(self, rule=self.rule.narrowed(max_features, max_cost))
        return other if other.chosen() is self.chosen() else replace(other, lower=None)


def selection_frequency(folds: Iterable[FoldPoint], n_columns: int) -> Floats:
    chosen = [np.bincount(each["columns"], minlength=n_columns) for each in folds]
    return np.mean(chosen, axis=0) if chosen else np.full(n_columns, math.nan)
