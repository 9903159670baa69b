"""What a validation study reports of a survival model."""

import numpy as np

from antlearn._scoring.bias import Bias
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.survival import competing, hazards
from antlearn._targets.survival.task import Survival


def bias(rows: HeldOut) -> Bias | None:
    """Return the bias of the chance of an event by the middle horizon, if a row outlasts that."""
    task = rows.target.task
    assert isinstance(task, Survival)
    said = rows.as_one_fold().folds[0].outputs.get("predict_survival")
    (endings, times), middle = competing.observed(rows.truth), len(task.horizons) // 2
    if said is None or not (times > (horizon := task.horizons[middle])).any():
        return None
    # An event also stands for the like rows that were censored before it.
    followed = hazards.censoring_curve(times, endings == competing.CENSORED)
    has_had = (endings == competing.CAUSE) & (times <= horizon)
    seen = has_had / np.maximum(followed.at(np.nextafter(times, -1)), 1e-12)
    subject = f"chance of an event by the time {horizon:g}"
    return Bias.of(rows, subject, 1 - said[:, middle], seen, is_share=True)
