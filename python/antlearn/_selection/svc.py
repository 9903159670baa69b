"""AntSVC."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import ClassifierMixin

from antlearn._data.encoder import TableEncoder
from antlearn._data.inputs import Target
from antlearn._data.types import Estimator, Floats, Table
from antlearn._evaluation.svc_reference import fit_svc
from antlearn._evaluation.svc_task import SVCTask
from antlearn._search.docstrings import with_shared_docs
from antlearn._search.settings import ColonySize, Progress, Settings
from antlearn._selection.base import BaseSelector
from antlearn._selection.items import Items
from antlearn._selection.problem import Problem
from antlearn._selection.svc_problem import SVCProblem


@with_shared_docs
class AntSVC(ClassifierMixin, BaseSelector):
    """An RBF support vector classifier whose columns, C and gamma are chosen by ants.

    It takes a raw frame, with missing values and categories, and both predicts and transforms.

    Parameters
    ----------
    strategy : {"robust", "classic"}, default="robust"
        "robust" runs a colony for each fold, and lets rows that it never saw decide how far to
        trust it. "classic" is ACO-SVM (Huang 2009): one colony, whose best ant wins.
    engine : {"auto", "native", "sklearn"}, default="auto"
        What cross-validates candidates: see `antlearn.evaluators.SVCEvaluator`.
    multiclass : {"ovo", "ovr"}, default="ovo"
        One-against-one or one-against-all.
    class_weight : dict or "balanced", optional
        As in `sklearn.svm.SVC`.
    preprocess : bool, default=True
        Whether to impute, standardise and one-hot encode. A categorical column is kept or dropped
        whole. Without it X must be finite numbers, and is used as given.
    cache_size : float, default=1024
        The most megabytes of kernel, over all threads.
    scoring : str or callable, optional
        Any scorer of labels or decision values. Accuracy by default.
    max_samples : int or None, default=2000
        The most rows of the search, as a stratified sample. The final fit has all rows.
    $subset_options
    $search_options

    Attributes
    ----------
    estimator_ : SVC
        Fitted on all rows. With ``multiclass="ovr"`` and several classes, a
        `OneVsRestClassifier` of them.
    preprocessor_ : transformer or None
        Turns the chosen columns into what `estimator_` takes.
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = AntSVC(max_features=2, random_state=0).fit(X, y)
    >>> "petal width (cm)" in model.get_feature_names_out()
    True
    """

    _COLONY_SIZES: ClassVar = {"robust": ColonySize(16, 20), "classic": ColonySize(30, 30)}

    def __init__(
        self,
        *,
        strategy: Literal["robust", "classic"] = "robust",
        engine: Literal["auto", "native", "sklearn"] = "auto",
        multiclass: Literal["ovo", "ovr"] = "ovo",
        class_weight: Any = None,
        preprocess: bool = True,
        cache_size: float = 1024,
        heuristic: Any = "auto",
        min_features: int = 1,
        max_features: int | None = None,
        keep: Any = None,
        feature_groups: Any = None,
        feature_costs: Any = None,
        max_cost: float | None = None,
        max_samples: int | None = 2000,
        n_ants: int | None = None,
        max_iter: int | None = None,
        evaporation: float = 0.1,
        cv: Any = 5,
        scoring: Any = None,
        n_iter_no_change: int | None = None,
        max_time: float | None = None,
        callback: Callable[[Progress], object] | None = None,
        checkpoint: str | Path | None = None,
        error_score: float | Literal["raise"] = np.nan,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.strategy = strategy
        self.engine = engine
        self.multiclass = multiclass
        self.class_weight = class_weight
        self.preprocess = preprocess
        self.cache_size = cache_size
        self.heuristic = heuristic
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.feature_groups = feature_groups
        self.feature_costs = feature_costs
        self.max_cost = max_cost
        self.max_samples = max_samples
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.evaporation = evaporation
        self.cv = cv
        self.scoring = scoring
        self.n_iter_no_change = n_iter_no_change
        self.max_time = max_time
        self.callback = callback
        self.checkpoint = checkpoint
        self.error_score = error_score
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def decision_function(self, X: Table) -> Floats:
        """Give the SVC's decision values, from the chosen columns of X."""
        X = self._prepare(X)
        return np.asarray(self.estimator_.decision_function(X))

    def _problem(self, X: Table, target: Target, items: Items, settings: Settings) -> Problem:
        return SVCProblem(self, X, target, items, settings)

    def _fit_model(
        self, X: Table, target: Target, params: Mapping[str, Any], seed: int
    ) -> dict[str, Estimator]:
        encoder = TableEncoder() if self.preprocess else None
        X = np.asarray(X, dtype=float) if encoder is None else encoder.fit_transform(X)
        task = SVCTask(target, [], None, self.multiclass == "ovr", self.class_weight, weigh=False)
        rows = np.arange(len(X)) if target.weights is None else np.flatnonzero(target.weights)
        svc = fit_svc(task, X, rows, params, self.cache_size)
        return {"preprocessor_": encoder, "estimator_": svc}

    def _prepare(self, X: Table) -> Table:
        X = super()._prepare(X)
        if self.preprocessor_ is None:
            return np.asarray(X, dtype=float)
        return self.preprocessor_.transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.preprocess
        return tags
