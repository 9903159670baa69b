"""The reference engine: scikit-learn's own SVC and SVR, which are also the delivered models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from antlearn._search.candidate import Candidate, Evaluation
from antlearn._search.executor import Executor, count_threads
from antlearn._search.failures import failure
from antlearn._svm.setup import SVMSetup
from antlearn._types import Estimator, Floats

#: The number of kernel rows held at once while weighing columns.
_BAND = 512


class ReferenceEngine:
    def __init__(self, X: Floats, cache_size: float, n_jobs: int | None) -> None:
        self._X = X
        self._cache_size = cache_size / count_threads(n_jobs)
        self._executor = Executor(n_jobs)

    def evaluate(self, setup: SVMSetup, candidates: Sequence[Candidate]) -> list[Evaluation]:
        jobs = [(candidate, self._cache_size) for candidate in candidates]
        return list(self._executor.map(_cross_validate, (self._X, setup), jobs))


def _cross_validate(table: Floats, setup: SVMSetup, job: tuple[Candidate, float]) -> Evaluation:
    candidate, cache_size = job
    X = table[:, list(candidate.items)]
    scores: list[float] = []
    folds, weights = [], None
    try:
        for train, test in setup.splits:
            model = setup.fit(X, train, candidate.params, cache_size)
            if setup.with_importances and not scores:
                weights = _column_weights(setup, model, candidate.params)
            if setup.needs_probabilities:
                score = setup.score(fold := setup.predict(model, X[test], test))
            else:
                fold, score = setup.metric.predict_and_score(model, X[test], test)
                fold = setup.predict(model, X[test], test) if setup.detailed else fold
            folds.append(fold)
            scores.append(score)
    except Exception as error:
        return failure(error)
    return Evaluation(round(setup.metric.mean(scores, folds), 14), weights, predictions=folds)


def _column_weights(
    setup: SVMSetup, model: Estimator, params: Mapping[str, Any]
) -> list[float] | None:
    """Return how much each column f matters to an RBF model, or None for other kernels.

    That is |sum_ij a_i a_j K_ij (x_if - x_jf)^2|, summed over the binary machines. It is also None
    unless gamma is a number.
    """
    gamma = params.get("gamma", "scale")
    if isinstance(gamma, str) or params.get("kernel", "rbf") != "rbf":
        return None
    weights = []
    for vectors, a in setup.machines(model):
        x = vectors - vectors.sum(axis=0) / max(len(vectors), 1)
        total = np.zeros(x.shape[1])
        for start in range(0, len(x), _BAND):
            band = slice(start, start + _BAND)
            pull = a[band, None] * rbf_kernel(x[band], x, gamma=gamma) * a
            # (x_i - x_j)^2 expands, and by symmetry its two squares sum alike.
            total += 2 * (pull.sum(axis=1) @ x[band] ** 2 - (x[band] * (pull @ x)).sum(axis=0))
        weights.append(np.abs(total))
    return list(np.sum(weights, axis=0).tolist())
