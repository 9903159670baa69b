"""The arguments of private routines, for the few tests that compare one with a reference."""

from antlearn._data.target import check_target
from antlearn._scoring.metric import Metric, resolve_scoring
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.task import Survival


def target_of(y, **options):
    """A structured array holds times to an event, floats hold numbers, and all else classes."""
    task = {"V": Survival, "f": Regression}.get(y.dtype.kind, Classification)
    return check_target(len(y), y, task, **options)


def metric_of(scoring, y, pos_label=None, **options):
    target = target_of(y, **options)
    return Metric(resolve_scoring(scoring, pos_label, target, prefer_sklearn=False), target)
