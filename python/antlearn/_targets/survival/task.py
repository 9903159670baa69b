"""A time to an event, which some rows had not reached when their follow-up ended."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from antlearn import _native
from antlearn._data.ranks import RankRanges
from antlearn._data.schema import FileSettings
from antlearn._data.target import check_target
from antlearn._data.task import NamedScorer, TargetCells, Task
from antlearn._prediction.calibration import Calibration
from antlearn._prediction.folds import FoldPredictions
from antlearn._prediction.likelihood import Likelihood
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival import competing, hazards, metrics, parsing
from antlearn._targets.survival.calibration import calibrate_risks, standardised
from antlearn._targets.survival.likelihood import Cox
from antlearn._text import counted
from antlearn._types import Array, Estimator, Floats, Indices, Table

#: With fewer events than this, five folds cannot each hold one out.
_FEWEST_EVENTS = 5
#: The quantiles of the observed times at which predicted survival is scored.
_HORIZONS = np.linspace(0.1, 0.9, 17)
#: Risks have no natural scale, so a model is judged at whichever of these suits it best.
_SCALES = np.geomspace(0.175, 4, 7)

#: Measures of the columns treat the martingale residuals as a regression target.
_NUMBERS = Regression()


class SurvivalMixin:
    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return Harrell's C: the share of pairs whose earlier event had the higher risk."""
        risks = Survival().output_of(self, "predict", X)
        rows = np.arange(len(risks))
        y = Survival.as_read_by(self, y)
        own = check_target(len(rows), y, Survival, sample_weight=sample_weight, for_training=False)
        weights = own.weights_or_ones(rows)
        return _native.concordance(hazards.ranks_of(own.y), risks, weights, weights)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.estimator_type = Survival.estimator_type
        return tags


@dataclass(frozen=True, eq=False)
class Survival(Task):
    """The task of predicting a risk. The output "predict_survival" has a column per horizon.

    That is the chance of not having had the event of interest, whatever else has happened.
    """

    name, estimator_type, mixin = "survival", "survival model", SurvivalMixin
    default_scoring, score_name = "harrell_c", "Harrell's C"
    predicts = "risks", "survival"
    scorers, takes_sklearn_scorers = metrics.SCORERS, False
    output_name, trivial_name = "risk", "the same risk"
    fewest_strata, fewest_test_rows = 1, 2
    splitters = StratifiedKFold, StratifiedGroupKFold
    fewest_to_score = _FEWEST_EVENTS, f"survival needs {_FEWEST_EVENTS} events"
    shared_optimism = 0.5
    is_noisy, offsets_undo_sampling = True, False

    follow_up: float = math.inf
    #: The rows that are scored, which set `horizons` and `censoring`.
    y: Array = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def as_array(cls, y: Any) -> Array:
        return parsing.as_survival(y)

    @classmethod
    def as_read_by(cls, model: Estimator, y: Any) -> Any:
        cause = getattr(model, "cause", None)
        return y if cause is None or y is None else parsing.as_survival(y, cause)

    @classmethod
    def parse(cls, cells: TargetCells) -> Array:
        assert cells.events is not None
        return parsing.parse_times(cells.events, cells.values, cells.coding, cells.competing)

    @classmethod
    def of(cls, y: Array, weights: Floats | None, *, for_training: bool) -> Self:
        used = y if weights is None else y[weights > 0]
        if for_training and (n_events := used["event"].sum()) < _FEWEST_EVENTS:
            raise ValueError(
                f"There are too few events: {n_events} in {len(used)} sample(s), where a "
                f"survival model needs at least {_FEWEST_EVENTS}"
            )
        if for_training and not _has_a_pair(used):
            raise ValueError("No row outlasts an event, so the times say nothing of the risks")
        return cls(float(used["time"].max()), y)

    @classmethod
    def of_model(cls, model: Estimator) -> Self:
        return cls(getattr(model, "follow_up_", math.inf))

    def file_settings(self, given: Any) -> FileSettings:
        return FileSettings("time", event={"column": "event", "coding": {}})

    def widened(self, y: Array) -> Self:
        return replace(self, y=y)

    def set_attributes(self, model: Estimator) -> None:
        if math.isfinite(self.follow_up):
            model.follow_up_ = self.follow_up

    @cached_property
    def censoring(self) -> hazards.StepFunction:
        endings, times = competing.observed(self.y)
        return hazards.censoring_curve(times, endings == competing.CENSORED)

    @cached_property
    def horizons(self) -> Floats:
        """The times at which survival is scored: from the first event, while rows are followed."""
        times = competing.observed(self.y)[1]
        first = times[self.y["event"]].min(initial=times.max())
        # Leave out the last time, which would fill the quantiles if most rows are followed to it.
        times = times[(times >= first) & (times < times.max()) & (times <= self.follow_up)]
        times = times if len(times) else np.array([min(first, self.follow_up)])
        return np.unique(np.quantile(times, _HORIZONS, method="lower"))

    @property
    def has_horizons(self) -> bool:
        """Whether an event happens by the last horizon, and some row outlasts that horizon."""
        last, times = self.horizons[-1], self.y["time"]
        return bool((times > last).any() and (times[self.y["event"]] <= last).any())

    def checked_scorer(self, scorer: NamedScorer, positive: int | None) -> NamedScorer:
        if (name := scorer.name) != self.default_scoring and not self.has_horizons:
            raise ValueError(
                f"{name} needs a time within the follow-up that some events precede and some rows "
                "outlast, and these rows have none: use harrell_c"
            )
        return scorer

    def describe(self) -> str:
        _, n_events, n_others = np.bincount(competing.observed(self.y)[0], minlength=3)
        others = f"; {n_others} had a competing one" if n_others else ""
        return f"times to an event, which {n_events} rows had{others}"

    def counts(self, y: Array) -> str:
        endings, times = competing.observed(y)
        n_censored, n_events, n_others = np.bincount(endings, minlength=3).tolist()
        others = f", {counted(n_others, 'competing event')}" if n_others else ""
        return (
            f"{counted(n_events, 'event')}{others} and {n_censored:,} censored, after a median "
            f"time of {np.median(times):.4g}"
        )

    def reported_scorers(self, positive: int | None) -> list[str]:
        return ["harrell_c", *["uno_c", "neg_integrated_brier_score"] * self.has_horizons]

    def strata(self, y: Array) -> Indices:
        return np.asarray(y["event"], dtype=np.intp)

    for_splitters = strata

    @property
    def n_strata(self) -> int:
        return 2

    def strata_to_score(self, y: Array) -> Indices:
        """Return the strata present in y, where events count only if some row outlasts one."""
        return np.unique(self.strata(y) * _has_a_pair(y))

    def as_numbers(self, y: Array) -> Floats:
        return hazards.fit_of(hazards.ranks_of(y), np.zeros(len(y)), np.ones(len(y))).residuals[
            :, None
        ]

    def outputs(self, expected: Floats) -> dict[str, Array]:
        return {"predict": expected[:, 0]}

    def bins(self, y: Array) -> Indices:
        return _NUMBERS.bins(self.as_numbers(y)[:, 0])

    def explained_squares(self, X: Table, y: Array) -> Floats:
        return _NUMBERS.explained_squares(X, self.as_numbers(y)[:, 0])

    def disorder(self, y: Array, orders: Indices, fewest_rows: int) -> Floats:
        """Return the lower disorder of the times and of the events, since either may leak."""
        parts = np.unique(y["time"], return_inverse=True)[1], self.strata(y)
        return np.asarray(np.min([_NUMBERS.disorder(p, orders, fewest_rows) for p in parts], 0))

    def rank_ranges(self, y: Array, weights: Floats) -> list[RankRanges]:
        """Rank the times by Kaplan and Meier. A censored row may lie anywhere above its own."""
        curve = hazards.kaplan_meier(y, weights)
        before, by = (1 - curve.at(each) for each in (np.nextafter(y["time"], -1), y["time"]))
        low, high = np.where(y["event"], [before, by], [by, np.ones(len(y))])
        return [RankRanges(np.arange(len(y)), low, high)]

    def methods_of(self, model: Estimator) -> list[str]:
        names = "predict_incidence", "predict_survival_function"
        has_chances = any(hasattr(model, name) for name in names)
        return ["predict", "predict_survival"] if has_chances else ["predict"]

    def output_of(self, model: Estimator, method: str, X: Table) -> Array:
        if method == "predict_survival":
            return _without_the_event(model, X, self.horizons)
        said = np.asarray(model.predict(X), dtype=float).ravel()
        return said if _predicts_risks(model) else -said

    def scored(self, y: Array, fold: FoldPredictions, method: str) -> tuple[Array, Array]:
        return y[fold.rows], np.ascontiguousarray(fold.outputs[method], dtype=float)

    def expected(self, model: Estimator, X: Table, output: Floats | None = None) -> Floats:
        return self.output_of(model, "predict", X)[:, None]

    def expected_in(self, fold: FoldPredictions) -> Floats:
        return _NUMBERS.expected_in(fold)

    def margins(self, model: Estimator, X: Table, outputs: dict[str, Array]) -> Floats:
        return standardised(outputs["predict"])[:, None]

    def by_row(self, folds: Sequence[FoldPredictions], n_rows: int) -> tuple[Array, None]:
        return _NUMBERS.by_row(folds, n_rows)

    def likelihoods(self, y: Array) -> list[Likelihood]:
        return [Cox(self.follow_up)]

    def rescaled(
        self, fold: FoldPredictions, by: Sequence[FoldPredictions], y: Array, weights: Floats
    ) -> tuple[Calibration, dict[str, Array]]:
        parts = [(y[each.rows], each.outputs["predict"], weights[each.rows]) for each in by]
        scale, baseline = calibrate_risks(parts)
        risks = scale * fold.outputs["predict"]
        chances = hazards.survival(baseline, risks, self.horizons)
        learned = Calibration(scale, baseline=np.array([baseline.times, baseline.values]))
        return learned, {"predict": risks, "predict_survival": chances}

    def row_losses(self, fold: FoldPredictions, y: Array, weights: Floats) -> Floats:
        ranks, margins = hazards.ranks_of(y[fold.rows]), np.asarray(fold.margins)[:, 0]
        weights = weights / weights.mean()
        return np.array([hazards.fit_of(ranks, s * margins, weights).losses for s in _SCALES])

    def nats(self, error: float, shares: Floats) -> float:
        """Convert an error to nats per row, counting about one nat for each event."""
        return error * float(shares[-1])

    def flawless_outputs(self, y: Array) -> dict[str, Array]:
        lasts = (y["time"][:, None] > self.horizons).astype(float)
        return self.outputs(self.as_numbers(y)) | {"predict_survival": lasts}

    def wrong_outputs(self, y: Array) -> dict[str, Array]:
        return {method: 1 - values for method, values in self.flawless_outputs(y).items()}


def _without_the_event(model: Estimator, X: Table, times: Floats) -> Floats:
    if hasattr(model, "predict_incidence"):
        return np.asarray(1 - model.predict_incidence(X, times))
    # A curve of scikit-survival's ends with its training rows, and stays level from there.
    curves = model.predict_survival_function(X)
    places = curves[0].x.searchsorted(times, "right")
    return np.array([np.r_[1.0, each.y][places] for each in curves])


def _has_a_pair(y: Array) -> bool:
    first = y["time"][y["event"]].min(initial=math.inf)
    return bool(((y["time"] > first) | ((y["time"] == first) & ~y["event"])).any())


def _predicts_risks(model: Estimator) -> bool:
    """Return whether a model predicts risks, where a few of scikit-survival's predict times.

    Only a private attribute of theirs says which.
    """
    if (says := getattr(model, "_predict_risk_score", None)) is not None:
        return bool(says)
    if hasattr(model, "steps"):
        return _predicts_risks(model[-1])
    inner = getattr(model, "best_estimator_", getattr(model, "estimator_", None))
    return inner is None or _predicts_risks(inner)
