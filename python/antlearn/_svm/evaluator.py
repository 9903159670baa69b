"""Cross-validation of an RBF support vector machine, by either engine."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.utils import check_array

from antlearn._data.checks import check_choice, check_number
from antlearn._data.splits import make_splits
from antlearn._data.target import check_target
from antlearn._search.candidate import Candidate, Evaluation, Evaluator, as_evaluations
from antlearn._search.failures import check_items
from antlearn._svm.native import NativeEngine, native_obstacle
from antlearn._svm.reference import ReferenceEngine
from antlearn._svm.setup import SVMSetup
from antlearn._svm.svc_setup import SVCSetup
from antlearn._targets.classification.task import Classification
from antlearn._types import Estimator, Floats, Split

#: A candidate with this among its parameters asks for whitened columns.
WHITEN = "whiten"


class SVCEvaluator:
    """Score subsets of columns, with ``C`` and ``gamma``, by cross-validating an RBF SVC.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Finite numbers, used as given: scale them first.
    y : array-like of shape (n_samples,)
        The labels.
    cv : int, splitter or iterable of splits, default=5
        A number means shuffled folds that are stratified and keep groups whole.
    scoring : str or callable, optional
        Accuracy by default.
    engine : {"auto", "native", "sklearn"}, default="auto"
        "sklearn" fits `sklearn.svm.SVC`, and is the reference. "native" gives its answers much
        faster. "auto" is native unless a candidate has other parameters than ``C`` and a numeric
        ``gamma``, or `scoring` is a plain callable, which might look inside the model.
    multiclass : {"ovo", "ovr"}, default="ovo"
        One-against-one or one-against-all.
    class_weight : dict or "balanced", optional
        As in `SVC`.
    groups, sample_weight : array-like of shape (n_samples,), optional
        Groups go to the splitter, and weights to the fits and the scorer.
    feature_weights : bool, default=False
        Whether to say how much each column mattered to the first fold's model.
    cache_size : float, default=1024
        The most megabytes of kernel, over all threads.
    n_jobs : int, optional
        The candidates evaluated at once.
    random_state : int, default=0
        Shuffles the folds when `cv` is a number.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from antlearn import Candidate
    >>> evaluator = SVCEvaluator(*load_iris(return_X_y=True))
    >>> [result] = evaluator.evaluate([Candidate((2, 3), {"C": 4.0, "gamma": 0.1})])
    >>> result.score > 0.9
    True
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        cv: Any = 5,
        scoring: Any = None,
        engine: Literal["auto", "native", "sklearn"] = "auto",
        multiclass: Literal["ovo", "ovr"] = "ovo",
        class_weight: Any = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        feature_weights: bool = False,
        cache_size: float = 1024,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        table = check_array(X, dtype=float, input_name="X")
        target = check_target(
            len(table), y, Classification, groups=groups, sample_weight=sample_weight
        )
        setup = SVCSetup(
            target=target,
            splits=make_splits(cv, table, target, random_state),
            scoring=scoring,
            one_vs_rest=check_choice("multiclass", multiclass, ("ovo", "ovr")) == "ovr",
            class_weight=class_weight,
            with_importances=feature_weights,
        )
        self._start(table, setup, engine, cache_size, n_jobs)

    def _start(
        self, X: Floats, setup: SVMSetup, engine: str, cache_size: float, n_jobs: int | None
    ) -> None:
        self._engine = check_choice("engine", engine, ("auto", "native", "sklearn"))
        self._setup, self._obstacle = setup, native_obstacle(setup)
        if engine == "native" and self._obstacle:
            raise ValueError(f"engine='native' cannot be used: {self._obstacle}")
        cache_size = check_number("cache_size", cache_size, 1e-3, 1e9)
        self._X = np.require(X, requirements=["F", "A"])
        self._native = NativeEngine(self._X, cache_size, n_jobs)
        self._reference = ReferenceEngine(self._X, cache_size, n_jobs)

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        """Cross-validate each candidate.

        A candidate whose model raises gets a NaN score, with the exception in ``error``.
        """
        check_items(candidates, self._X.shape[1])
        foreign = [candidate for candidate in candidates if not self._is_plain(candidate)]
        if foreign and self._engine == "native":
            raise ValueError(
                f"engine='native' needs a number for gamma and for C, and no other parameter; "
                f"got {dict(foreign[0].params)}: use engine='auto'"
            )
        if self._engine == "sklearn" or self._obstacle:
            return self._reference.evaluate(self._setup, candidates)
        if not foreign:
            return self._native.evaluate(self._setup, candidates)
        native = iter(self._native.evaluate(self._setup, list(filter(self._is_plain, candidates))))
        reference = iter(self._reference.evaluate(self._setup, foreign))
        return [next(native if self._is_plain(each) else reference) for each in candidates]

    def _is_plain(self, candidate: Candidate) -> bool:
        """Return whether a candidate has only parameters that the native engine knows."""
        params, known = candidate.params, set(self._setup.PARAMETERS)
        numbers = all(isinstance(value, float | Real) for value in params.values())
        return numbers and {"gamma"} <= params.keys() <= known


class SharedSVMEvaluator(SVCEvaluator):
    """An evaluator of an SVC or SVR, whose data and kernel memory all steps of one fit share."""

    def __init__(
        self, X: Floats, setup: SVMSetup, engine: str, cache_size: float, n_jobs: int | None
    ) -> None:
        self._start(X, setup, engine, cache_size, n_jobs)
        self._cache_size = cache_size

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        plain = iter(super().evaluate([each for each in candidates if WHITEN not in each.params]))
        on_table = partial(type(self), engine=self._engine, cache_size=self._cache_size, n_jobs=1)
        return [
            _cross_validate_whitened(self._X, self._setup, each, on_table)
            if WHITEN in each.params
            else next(plain)
            for each in candidates
        ]

    @property
    def is_native(self) -> bool:
        return self._engine != "sklearn" and not self._obstacle

    def with_splits(self, splits: list[Split], *, with_importances: bool, detailed: bool) -> Self:
        view: Self = copy.copy(self)
        view._setup = replace(
            self._setup, splits=splits, with_importances=with_importances, detailed=detailed
        )
        return view


def whitener() -> Estimator:
    """Return a whitening PCA, which drops directions of mere rounding, such as a one-hot sum."""
    return PCA(1 - 1e-10, whiten=True, svd_solver="full").set_output(transform="default")


def machine_params(params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if name != WHITEN}


def _cross_validate_whitened(
    X: Floats,
    setup: SVMSetup,
    candidate: Candidate,
    evaluator: Callable[[Floats, SVMSetup], Evaluator],
) -> Evaluation:
    """Cross-validate a candidate on its columns, as whitened on each fold's training rows."""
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
