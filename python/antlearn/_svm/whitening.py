"""Machines on whitened columns. They can follow a small difference between nearly equal ones."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from antlearn._search.candidate import Candidate, Evaluation, Evaluator, as_evaluations
from antlearn._svm.setup import SVMSetup
from antlearn._types import Estimator, Floats

#: A candidate with this among its parameters asks for whitened columns.
WHITEN = "whiten"


def whitener() -> Estimator:
    """It drops the directions that hold only rounding, such as the sum of one-hot columns."""
    return PCA(1 - 1e-10, whiten=True, svd_solver="full").set_output(transform="default")


def machine_params(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if name != WHITEN}


def cross_validate_whitened(
    X: Floats,
    setup: SVMSetup,
    candidate: Candidate,
    evaluator: Callable[[Floats, SVMSetup], Evaluator],
) -> Evaluation:
    """Each fold's training rows set its whitening."""
    X, results = X[:, list(candidate.items)], []
    for train, test in setup.splits:
        table = whitener().fit(X[train]).transform(X)
        asked = Candidate(tuple(range(table.shape[1])), machine_params(candidate.params))
        own = evaluator(table, replace(setup, splits=[(train, test)]))
        results += as_evaluations(own.evaluate([asked]))
        if results[-1].error:
            return results[-1]
    folds = [fold for each in results for fold in each.predictions or ()]
    return Evaluation(float(np.mean([each.score for each in results])), predictions=folds)
