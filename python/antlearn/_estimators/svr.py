"""AntSVR."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sklearn.base import RegressorMixin

from antlearn._estimators.docstrings import with_shared_docs
from antlearn._estimators.svm_base import BaseSVM
from antlearn._search.settings import Progress
from antlearn._svm.builder import SVRBuilder


@with_shared_docs
class AntSVR(RegressorMixin, BaseSVM):
    """An RBF support vector regressor whose columns, C, gamma and epsilon are chosen by ants.

    It takes a raw frame, with missing values and categories, and both predicts and transforms. The
    target needs no scaling: the values of C and epsilon that are tried follow its spread.

    Parameters
    ----------
    strategy : {"robust", "classic"}, default="robust"
        "robust" runs a colony for each fold, and lets rows that it never saw decide how far to
        trust it. "classic" runs one colony, whose best ant wins.
    engine : {"auto", "native", "sklearn"}, default="auto"
        What cross-validates candidates. "sklearn" fits `sklearn.svm.SVR`, and "native" gives its
        answers much faster. "auto" is native unless `scoring` is a plain callable.
    preprocess : bool, default=True
        Whether to impute, standardise and one-hot encode. A categorical column is kept or dropped
        whole. Without it X must be finite numbers, and is used as given.
    cache_size : float, default=1024
        The most megabytes of kernel, over all threads.
    scoring : str or callable, optional
        Any scorer. R^2 by default.
    max_samples : int or None, default=2000
        The most rows of the search, as a random sample. The final fit has all rows.
    $subset_options
    $search_options

    Attributes
    ----------
    estimator_ : SVR
        Fitted on all rows, and on y as it was given.
    preprocessor_ : transformer or None
        Turns the chosen columns into what `estimator_` takes. It whitens them if y follows a small
        difference between nearly equal ones, as in spectra.
    $subset_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(200, n_features=12, random_state=0)
    >>> AntSVR(random_state=0).fit(X, y).get_support(indices=True)
    array([0, 1, 2, 3, 4])
    """

    _BUILDER = SVRBuilder

    def __init__(
        self,
        *,
        strategy: Literal["robust", "classic"] = "robust",
        engine: Literal["auto", "native", "sklearn"] = "auto",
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
