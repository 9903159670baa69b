"""The kinds of target. Other code asks a `Task` to do a job, and never which kind it is."""

from sklearn.utils import get_tags

from antlearn._data.task import Task
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.task import Survival
from antlearn._types import Estimator

__all__ = ["Classification", "Regression", "Survival", "Task", "task_of", "task_type"]

_TASKS: dict[str, type[Task]] = {
    each.estimator_type: each for each in (Classification, Regression, Survival)
}


def task_type(estimator: Estimator, default: type[Task] = Regression) -> type[Task]:
    """`default` is for an estimator that does not say what it is."""
    return _TASKS.get(get_tags(estimator).estimator_type, default)


def task_of(model: Estimator) -> Task:
    """The task that a model was fitted to."""
    return task_type(model).of_model(model)
