"""The table of the kinds of target. Other code asks a `Task` to do a job, and not what it is."""

from collections.abc import Iterator
from importlib import import_module

from sklearn.utils import get_tags

from antlearn._data.task import Task
from antlearn._scoring.bias import Bias
from antlearn._scoring.held_out import HeldOut
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.task import Survival
from antlearn._types import Estimator

TASKS = (Classification, Regression, Survival)
_BY_ESTIMATOR_TYPE = {each.estimator_type: each for each in TASKS}


def task_type(estimator: Estimator, default: type[Task] = Regression) -> type[Task]:
    """Return the kind of task that an estimator's tags declare, or `default` if they name none."""
    return _BY_ESTIMATOR_TYPE.get(get_tags(estimator).estimator_type, default)


def task_of(model: Estimator) -> Task:
    """Return the task that a model was fitted to."""
    return task_type(model).of_model(model)


def report_sections(rows: HeldOut, threshold: float | None) -> Iterator[str]:
    """Yield the HTML that says where a model goes wrong. `threshold` is the one in use, if any."""
    # The import is delayed, since matplotlib takes seconds to import.
    yield from import_module(f"antlearn._targets.{rows.target.task.name}.report").sections(
        rows, threshold
    )


def bias_of(rows: HeldOut) -> Bias | None:
    """Return how the predictions compare with the outcomes on average, if that can be said."""
    found: Bias | None = import_module(
        f"antlearn._targets.{rows.target.task.name}.validation"
    ).bias(rows)
    return found
