"""The reference engine: scikit-learn's own SVC and SVR, which are also the delivered models."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, SVR

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._data.predictions import FoldPredictions
from antlearn._data.types import Estimator, Floats, Indices
from antlearn._evaluation.failures import failure
from antlearn._evaluation.svm_task import SVMTask, spread_of, step_limit
from antlearn._evaluation.workers import Workers, count_threads

#: The kernel rows held at once while weighing columns.
_BAND = 512


class ReferenceEngine:
    def __init__(self, X: Floats, cache_size: float, n_jobs: int | None) -> None:
        self._X = X
        self._cache_size = cache_size / count_threads(n_jobs)
        self._workers = Workers(n_jobs)

    def evaluate(self, task: SVMTask, candidates: Sequence[Candidate]) -> list[Evaluation]:
        jobs = [(candidate, self._cache_size) for candidate in candidates]
        return list(self._workers.map(_cross_validate, (self._X, task), jobs))


def fit_svm(
    task: SVMTask, X: Floats, train: Indices, params: Mapping[str, Any], cache_size: float
) -> Estimator:
    """Fit on some rows of X, which holds only the chosen columns."""
    y, weights = task.target.y[train], task.target.weights_of(train)
    if task.target.classes is None:
        tolerance = 1e-3 * spread_of(task.target.y)
        svr = SVR(tol=tolerance, max_iter=step_limit(len(X)), cache_size=cache_size)
        # SVR takes no seed, and would draw one that it never uses from the global generator.
        svr.random_state = 0
        return svr.set_params(**params).fit(X[train], y, sample_weight=weights)
    # A fixed seed keeps SVC, which needs none here, from drawing one from the global generator.
    svc = SVC(max_iter=step_limit(len(X)), cache_size=cache_size, random_state=0)
    svc.set_params(**params)
    present = np.unique(y).tolist()
    if task.one_vs_rest and len(present) > 2:
        # Its machines see 0 and 1 as labels, so class weights must reach them as row weights.
        with config_context(enable_metadata_routing=True):
            model = OneVsRestClassifier(svc.set_fit_request(sample_weight=True))
            return model.fit(X[train], y, sample_weight=task.costs(train))
    if isinstance(task.class_weight, dict) and any(map(_is_number_as_text, present)):
        # scikit-learn would look such a label up as a number, and not find it.
        return svc.fit(X[train], y, sample_weight=task.costs(train))
    svc.class_weight = task.class_weight
    if isinstance(task.class_weight, dict):
        svc.class_weight = {c: w for c, w in task.class_weight.items() if c in present}
    return svc.fit(X[train], y, sample_weight=weights)


def _is_number_as_text(label: Any) -> bool:
    return isinstance(label, str) and label.strip().lstrip("+-").replace("_", "").isdecimal()


def _cross_validate(table: Floats, task: SVMTask, job: tuple[Candidate, float]) -> Evaluation:
    candidate, cache_size = job
    X = table[:, list(candidate.items)]
    scores: list[float] = []
    folds, weights = [], None
    try:
        for train, test in task.splits:
            model = fit_svm(task, X, train, candidate.params, cache_size)
            if task.weigh and not scores:
                weights = _column_weights(model, candidate.params)
            if task.needs_probabilities:
                score = task.score(fold := _predict_fold(model, X[test], test))
            else:
                fold, score = task.metric.predict_and_score(model, X[test], test)
                fold = _predict_fold(model, X[test], test) if task.detailed else fold
            folds.append(fold)
            scores.append(score)
    except Exception as error:
        return failure(error)
    result = Evaluation(round(float(np.mean(scores)), 14), weights, predictions=folds)
    return task.with_losses(result)


def _predict_fold(model: Estimator, X: Floats, rows: Indices) -> FoldPredictions:
    """All that the native engine gives for a fold."""
    outputs = {"predict": model.predict(X)}
    if isinstance(model, SVR):
        return FoldPredictions(rows, None, outputs)
    outputs["decision_function"] = model.decision_function(X)
    return FoldPredictions(rows, model.classes_, outputs, class_margins(model, X))


def class_margins(model: Estimator, X: Floats) -> Floats:
    """For each row and class, the least decision value in that class's favour."""
    if not isinstance(model, SVC):
        return np.asarray(model.decision_function(X))
    n_classes = len(model.classes_)
    values = copy.copy(model).set_params(decision_function_shape="ovo").decision_function(X)
    # With two classes scikit-learn turns the sign, so that the second class is positive.
    values = -values[:, None] if n_classes == 2 else values
    margins = np.full((len(X), n_classes), np.inf)
    for (first, second), value in zip(combinations(range(n_classes), 2), values.T, strict=True):
        margins[:, first] = np.minimum(margins[:, first], value)
        margins[:, second] = np.minimum(margins[:, second], -value)
    return margins


def _column_weights(model: Estimator, params: Mapping[str, Any]) -> list[float] | None:
    """|sum_ij a_i a_j K_ij (x_if - x_jf)^2| for each column f, summed over the machines."""
    gamma = params.get("gamma", "scale")
    if isinstance(gamma, str) or params.get("kernel", "rbf") != "rbf":
        return None
    weights = []
    for vectors, a in _machines(model):
        x = vectors - vectors.sum(axis=0) / max(len(vectors), 1)
        total = np.zeros(x.shape[1])
        for start in range(0, len(x), _BAND):
            band = slice(start, start + _BAND)
            pull = a[band, None] * rbf_kernel(x[band], x, gamma=gamma) * a
            # (x_i - x_j)^2 expands, and by symmetry its two squares sum alike.
            total += 2 * (pull.sum(axis=1) @ x[band] ** 2 - (x[band] * (pull @ x)).sum(axis=0))
        weights.append(np.abs(total))
    return list(np.sum(weights, axis=0).tolist())


def _machines(model: Estimator) -> Iterator[tuple[Floats, Floats]]:
    """The support vectors and signed coefficients of each binary machine."""
    if isinstance(model, SVR):
        yield model.support_vectors_, model.dual_coef_[0]
        return
    for svc in getattr(model, "estimators_", [model]):
        rows = np.split(np.arange(len(svc.support_)), np.cumsum(svc.n_support_)[:-1])
        for i, j in combinations(range(len(rows)), 2):
            a = np.concatenate([svc.dual_coef_[j - 1, rows[i]], svc.dual_coef_[i, rows[j]]])
            yield svc.support_vectors_[np.concatenate([rows[i], rows[j]])], a
