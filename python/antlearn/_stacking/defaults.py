"""What a stack is made of by default. Each task has a line in the table at the end."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from antlearn._data.task import Task
from antlearn._stacking import pool_learners
from antlearn._stacking.blends import BlendClassifier, BlendRegressor
from antlearn._stacking.classic_pool import classic_regressors
from antlearn._stacking.members import NamedEstimators
from antlearn._stacking.reshaping import ColumnChooser
from antlearn._svm.setup import SVMSetup, SVRSetup
from antlearn._svm.svc_setup import SVCSetup
from antlearn._targets.classification.task import Classification
from antlearn._targets.regression.task import Regression
from antlearn._types import Estimator, Table
from antlearn.learners import classic_pool


class Defaults(NamedTuple):
    learners: pool_learners.Versions
    #: Returns the step that chooses columns for a member.
    chooser: Callable[[], Estimator]
    #: What a member that is an RBF machine needs to run on the native engine.
    svm_setup: type[SVMSetup]
    #: Returns a `Blend`, given the task and the blend's options.
    blend: Callable[..., Estimator]
    #: Whether members' predictions must be put on one scale before they are averaged.
    calibrates: bool
    classic_members: Callable[[Table], NamedEstimators]
    #: Whether the classic members are the meta-learners too.
    has_classic_meta_learners: bool

    def blends(self, task: Task, *, robust: bool) -> NamedEstimators:
        return [
            ("average", self.blend(task, robust=robust)),
            ("weights", self.blend(task, weighted=True, robust=robust)),
        ]


def _blend_of_classes(task: Task, **options: Any) -> Estimator:
    return BlendClassifier(np.asarray(task.classes), **options)


_DEFAULTS = {
    Classification.name: Defaults(
        learners=pool_learners.CLASSIFIERS,
        chooser=lambda: ColumnChooser(classify=True),
        svm_setup=SVCSetup,
        blend=_blend_of_classes,
        calibrates=True,
        classic_members=lambda X: classic_pool(),
        has_classic_meta_learners=True,
    ),
    Regression.name: Defaults(
        learners=pool_learners.REGRESSORS,
        chooser=lambda: ColumnChooser(classify=False),
        svm_setup=SVRSetup,
        blend=lambda task, **options: BlendRegressor(**options),
        calibrates=False,
        classic_members=classic_regressors,
        has_classic_meta_learners=False,
    ),
}


def defaults_for(task: Task) -> Defaults:
    return _DEFAULTS[task.name]
