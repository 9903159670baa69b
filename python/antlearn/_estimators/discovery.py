"""AntDiscovery."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from antlearn._data.checks import check_cells, check_choice, check_integer, check_number
from antlearn._data.columns import is_survival
from antlearn._data.inputs import check_table, take_columns
from antlearn._data.likely_codes import warn_of_likely_codes
from antlearn._data.suspects import warn_of_text
from antlearn._data.target import Target, check_target
from antlearn._data.task import Task
from antlearn._discovery.findings import COVERAGE, MOST_MEMBERS, credible_sets, q_values
from antlearn._discovery.rows import distinct_rows
from antlearn._discovery.search import TOLERANCE, Walk, WalkOptions, discover
from antlearn._errors import OptionError, OptionWarning
from antlearn._search.executor import count_workers
from antlearn._search.process import one_thread
from antlearn._search.settings import seed_of
from antlearn._selection.items import Items
from antlearn._targets.classification.task import Classification
from antlearn._targets.kinds import TASKS
from antlearn._targets.regression.task import Regression
from antlearn._targets.survival.task import Survival
from antlearn._text import quote_names
from antlearn._types import Floats, Indices, Mask, Table

#: Whole numbers are taken for classes if there are at most so many different ones.
_MOST_CLASSES = 20
#: After fewer iterations, ants agree because they started alike. The core waits as long.
_FEWEST_ITERATIONS = 64
#: The bounds of the run for a panel's report. benches/discovery.py --part report gives its cost.
_BRIEF_ROWS, _BRIEF_COLUMNS, _BRIEF_EFFORT = 2000, 500, 0.02


class _Disagreement(OptionWarning, ConvergenceWarning):
    pass


class AntDiscovery(SelectorMixin, BaseEstimator):
    """Which columns are real: for each, the probability that it tells of y what no other does.

    Ants walk among subsets of the columns in proportion to their evidence, and their trails settle
    on those probabilities. They see straight effects, curves, steps, categories, missing values and
    pairs. A real column need not be a cause. X may be a raw frame, and y classes, numbers or times
    to an event.

    Parameters
    ----------
    fdr : float, default=0.1
        The highest expected share of false ones among the selected columns.
    task : {"auto", "classification", "regression", "survival"}, default="auto"
        "auto" takes text, categories and up to 20 different whole numbers for classes.
    keep : list of columns, optional
        Columns to adjust for, such as age, sex or batch. They are in every model and are selected,
        with a probability of 1. They are not tested, and do not count towards `fdr`.
    feature_groups : list of lists of columns, optional
        The columns of a group are tested together, and share one probability.
    max_samples : int or None, default=20000
        The most rows to use. A sample keeps up to 100 rows of each class.
    n_ants : int, default=8
        The ants, each of which keeps trails of its own to check the others'.
    max_iter : int, optional
        The most iterations, of 32 steps for each ant. They stop sooner once they agree. By default
        it is 1,000, or fewer where steps are slow, as with dozens of classes.
    n_jobs : int, optional
        The threads that weigh the columns. The result does not depend on it.
    random_state : int or RandomState, optional
        Fixes the ants' steps, and any sample.

    Attributes
    ----------
    inclusion_probabilities_ : ndarray of shape (n_features,)
        The probability that each column is real.
    q_values_ : ndarray of shape (n_features,)
        The lowest `fdr` that selects each column: the expected share of false ones among it and all
        that are likelier. Below a probability of 2/3, it is the column's own chance of being false.
    credible_sets_ : list of lists
        Each holds a real column with a chance of at least 95%. It has at most ten columns or
        groups that stand in for one another, from the likeliest down: names, or else positions.
    support_ : ndarray of shape (n_features,)
        Whether each column is selected.
    standard_error_ : float
        The largest standard error of a trail, from how much the ants disagree. Above 0.02 there is
        a warning. All ants share one pool of shapes, so two seeds can differ by more.
    trails_ : dict
        The ``columns`` among which the ants walked at last, by position, and their
        ``probabilities`` after each iteration.
    n_iter_ : int
        The iterations of that last walk.
    n_samples_ : int
        The rows that were used.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(300, n_features=100, noise=1, random_state=0)
    >>> AntDiscovery(random_state=0).fit(X, y).get_support(indices=True)
    array([0, 1, 2, 3, 4])
    """

    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}

    def __init__(
        self,
        fdr: float = 0.1,
        *,
        task: str = "auto",
        keep: Any = None,
        feature_groups: Any = None,
        max_samples: int | None = 20_000,
        n_ants: int = 8,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.fdr = fdr
        self.task = task
        self.keep = keep
        self.feature_groups = feature_groups
        self.max_samples = max_samples
        self.n_ants = n_ants
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Find the probability that each column is real.

        Parameters
        ----------
        X : array-like or frame of shape (n_samples, n_features)
            The table. Copies of a row count once, unless chance would give as many.
        y : array-like of shape (n_samples,)
            Classes, numbers, or times to an event as `AntPanelSurvival` takes them.
        groups : array-like of shape (n_samples,), optional
            What the rows of a group share counts once, as for the samples of one patient.
        sample_weight : array-like of shape (n_samples,), optional
            Only the ratios matter, unless they are the counts of a cross table.

        Returns
        -------
        self
        """
        self.__dict__.pop("support_", None)
        fdr = check_number("fdr", self.fdr, 0, 1)
        count_workers(self.n_jobs)
        options = WalkOptions(
            check_integer("n_ants", self.n_ants, 2, 1000),
            None if self.max_iter is None else check_integer("max_iter", self.max_iter, 1),
            seed_of(self.random_state),
            self.n_jobs,
        )
        with one_thread():
            X = check_table(self, X, reset=True)
            target = check_target(
                X.shape[0], y, self._kind(y), groups=groups, sample_weight=sample_weight
            )
            target.task.warn_of_rare_values(y, target.y)
            X, target = distinct_rows(X, target, self.max_samples, options.seed)
            check_cells(*X.shape)
            owners = self._owners()
            self._set_findings(discover(X, target, owners, options), owners)
            warn_of_likely_codes(X, target)
            warn_of_text(X)
        self.support_, self.n_samples_ = self.q_values_ <= fdr, len(target.y)
        is_in_doubt = (np.abs(self.inclusion_probabilities_ - 0.5) < 0.45).any()
        if self.standard_error_ > TOLERANCE or (self.n_iter_ < _FEWEST_ITERATIONS and is_in_doubt):
            message = (
                "The ants did not agree within {} iterations: a probability has a standard error "
                "of {:.3f}, so another seed may differ on a close call. Raise `max_iter`"
            )
            warnings.warn(_Disagreement(message, self.n_iter_, self.standard_error_), stacklevel=2)
        return self

    def transform(self, X: Table) -> Table:
        """Keep the selected columns of X, as they are."""
        check_is_fitted(self)
        return take_columns(check_table(self, X, reset=False), np.flatnonzero(self.support_))

    def _kind(self, y: Any) -> type[Task]:
        kinds = {each.name: each for each in TASKS}
        if check_choice("task", self.task, ["auto", *kinds]) != "auto":
            return kinds[self.task]
        if y is None or is_survival(y):
            return Survival
        if (values := Task.as_array(y)).dtype.kind in "mM":
            raise OptionError("`y` holds dates or durations: make it a number, such as their days")
        if values.dtype.kind not in "iuf" or isinstance(
            getattr(y, "dtype", 0), pd.CategoricalDtype
        ):
            return Classification
        is_quantity = (values % 1).any() or len(np.unique(values)) > _MOST_CLASSES
        return Regression if is_quantity else Classification

    def _owners(self) -> Indices:
        """Return the column's or its group's number for each column, or -1 if it is kept."""
        items = Items(
            self.n_features_in_,
            getattr(self, "feature_names_in_", None),
            feature_groups=self.feature_groups,
            keep=self.keep,
            min_features=1,
            max_features=None,
        )
        is_kept = np.isin(items.partition.owners, items.keep)
        owners = np.full(len(is_kept), -1)
        owners[~is_kept] = np.unique(items.partition.owners[~is_kept], return_inverse=True)[1]
        return owners

    def _set_findings(self, walk: Walk, owners: Indices) -> None:
        # The owner -1 of a kept column takes the value that is appended.
        self.inclusion_probabilities_ = np.append(walk.probabilities, 1.0)[owners]
        self.q_values_ = np.append(q_values(walk.probabilities), 0.0)[owners]
        names = getattr(self, "feature_names_in_", np.arange(len(owners)))
        self.credible_sets_ = [
            [name for member in members for name in names[owners == member].tolist()]
            for members in credible_sets(walk)
        ]
        leaders = np.append(walk.leaders, -1)[owners]
        columns = np.flatnonzero(np.isin(leaders, walk.in_pool))
        trails = walk.trails[:, walk.in_pool.searchsorted(leaders[columns])]
        trails = trails / walk.n_twins[owners[columns]]
        is_crowded = (walk.n_twins > MOST_MEMBERS) & (walk.probabilities * walk.n_twins >= COVERAGE)
        if len(crowded := names[np.append(is_crowded, False)[owners]]):
            warnings.warn(
                f"{quote_names(crowded.tolist(), 3)} tell of y, but have too many copies to be a "
                "discovery or a set: drop the copies, or make them one of the feature_groups",
                stacklevel=3,
            )
        self.trails_ = {"columns": columns, "probabilities": trails}
        self.standard_error_, self.n_iter_ = walk.error, len(trails)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return "support_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def brief_probabilities(X: Table, target: Target, order: Indices, seed: int) -> tuple[Floats, int]:
    """Return each column's probability from a short run, and the number of rows that it saw.

    It takes the first columns of `order`, and gives NaN for any others.
    """
    columns, found = np.sort(order[:_BRIEF_COLUMNS]), np.full(X.shape[1], np.nan)
    options = WalkOptions(n_ants=8, max_iter=None, seed=seed, n_jobs=None, effort=_BRIEF_EFFORT)
    with one_thread():
        X, target = distinct_rows(take_columns(X, columns), target, _BRIEF_ROWS, seed)
        walk = discover(X, target, np.arange(len(columns)), options, len(found) - len(columns))
    found[columns] = walk.probabilities
    return found, len(target.y)
