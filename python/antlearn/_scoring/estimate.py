"""The score to expect on new rows, the gain over a rival, and the warnings that go with them."""

import math
import warnings
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from antlearn._errors import OptionWarning
from antlearn._prediction.folds import concatenated
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.interval import interval, number_units
from antlearn._scoring.metric import Metric
from antlearn._text import number, span

#: The number of shuffles of the predictions that estimate the score of guessing.
_SHUFFLES = 10
#: The jackknife of a gain leaves out each of this many blocks of rows in turn.
_BLOCKS = 60
#: The folds' models share their training rows, so the variance is multiplied by this. It is lower
#: than for one score, since much of that variation is common to both models. See benches/use.py.
_SHARED_TRAINING = 1.2


class Estimate(NamedTuple):
    score: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, held_out: HeldOut, metric: Metric) -> Self:
        if not held_out.folds:
            return cls()
        score = held_out.score(metric)
        return cls(score, *map(float, interval(held_out, metric, score)))


NO_ESTIMATE = Estimate()


def warn_of_no_estimate(cause: str) -> None:
    """Warn that there is no estimate. `cause` may mark options as an `OptionWarning` does."""
    message = f"There is no estimate of the score on new rows, because {cause}"
    warnings.warn(OptionWarning(message), stacklevel=4)


def warn_of_a_poor_estimate(
    estimate: Estimate,
    held_out: HeldOut,
    metric: Metric,
    *,
    ran_out: bool = False,
    or_by: str | None = None,
) -> None:
    """Warn if there is no estimate, or if its interval reaches down to a trivial model's score.

    `ran_out` says that `max_time` ended the search. `or_by` names another scorer by which it is
    enough to beat the trivial model.
    """
    if math.isnan(estimate.score):
        if held_out.folds:
            warn_of_no_estimate("no fold holds out every class that the scorer needs")
        elif ran_out:
            warn_of_no_estimate(
                "`max_time` ran out before every fold had scored a model. Allow more time"
            )
        else:
            warn_of_no_estimate(
                "no model could be fitted and scored on every fold. See history_['error']"
            )
        return
    if math.isnan(metric.trivial):
        # The scorer cannot score a trivial model, so use the task's default, such as accuracy.
        metric = held_out.metric(None)
        estimate = Estimate.of(held_out, metric)
    trivial, rival = (
        held_out.trivial(metric),
        f"always predicting {metric.target.task.trivial_name}",
    )
    if metric.needs_smoothing and not (metric.is_accuracy or metric.is_ranking):
        # By a metric such as F1, a guess beats the commonest class.
        random, said = np.random.default_rng(0), concatenated(held_out.folds, ["predict"])
        shuffles = [random.permutation(said.rows) for _ in range(_SHUFFLES)]
        guess = float(np.mean([metric.score(said._replace(rows=at)) for at in shuffles]))
        trivial, rival = max((trivial, rival), (guess, f"guessing, or than {rival}"))
    if estimate.low <= trivial:
        other = or_by and held_out.metric(or_by)
        if other and Estimate.of(held_out, other).low > held_out.trivial(other):
            return
        warnings.warn(
            f"The model may be no better than {rival}: that trivial baseline scores "
            f"{number(trivial)}, and the model's 95% interval is {span(*estimate[1:])}",
            stacklevel=3,
        )


def paired_gain(
    model: HeldOut, rival: HeldOut, metric: Metric, its_metric: Metric | None = None
) -> Estimate:
    """Return the model's score minus the rival's, with its 95% interval.

    Both must have the same folds. A group counts as one observation. The rival needs
    `its_metric` if its labels are of another type.
    """
    its_metric = its_metric or metric
    gain = model.score(metric) - rival.score(its_metric)
    first, second = model.pooled(metric), rival.pooled(its_metric)
    if first and second and not model.are_periods:
        blocks = number_units(first.rows, model.target) % _BLOCKS
        kept = [blocks != each for each in np.unique(blocks)]
        gains = np.array(
            [metric.score(first.take(k)) - its_metric.score(second.take(k)) for k in kept]
        )
        gains = gains[np.isfinite(gains)]
        factor = len(gains) - 1.0
    else:
        gains = model.fold_scores(metric) - rival.fold_scores(its_metric)
        gains = gains[np.isfinite(gains)]
        factor = 1 / max(len(gains) - 1, 1)
    if len(gains) < 2:
        return Estimate(gain)
    error = math.sqrt((_SHARED_TRAINING if len(model.folds) > 1 else 1) * factor * gains.var())
    half = float(special.stdtrit(len(gains) - 1, 0.975)) * error
    return Estimate(gain, gain - half, gain + half)
