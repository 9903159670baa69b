"""The interface of a kind of target: classification, regression or survival."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from antlearn._data.columns import is_survival
from antlearn._data.ranks import RankRanges
from antlearn._data.schema import FileSettings
from antlearn._errors import OptionError
from antlearn._prediction.calibration import Calibration
from antlearn._prediction.folds import FoldPredictions
from antlearn._prediction.likelihood import Likelihood
from antlearn._types import Array, Estimator, Floats, Indices, Table


class ScoredRows(NamedTuple):
    """The rows from which a `NamedScorer` computes its score."""

    #: The true y, or the position of each row's class.
    truth: Array
    #: The predictions, in the form of `truth` or with a value for each row and class.
    output: Array
    weights: Floats
    task: "Task"
    positive: int


@dataclass(frozen=True)
class NamedScorer:
    """A scorer that antlearn computes itself, with what a search must know to serve it well."""

    name: str
    compute: Callable[[ScoredRows], float]
    #: The kind of prediction that it reads. A ranking is decision values, or else probabilities.
    needs: Literal["numbers", "labels", "ranking", "probabilities", "risks", "survival"]
    #: The search weights a row by ``class_share ** -balance``, so at 1 all classes count alike. The
    #: best threshold for F1 and similar metrics lies between that one and accuracy's.
    balance: float = 0.0
    #: Whether it judges one class against the rest.
    is_binary: bool = False
    #: Whether to average the scores of the folds, instead of scoring all their rows together.
    is_by_fold: bool = False
    #: The position of the positive class, once that is known.
    positive: int | None = None

    def __repr__(self) -> str:
        return repr(self.name)


class TargetCells(NamedTuple):
    """The target of a file, as the command line has read it."""

    values: "pd.Series[Any]"
    #: The classes of the fitted model that is to be scored on these rows, if there is one.
    classes: list[Any] | None = None
    #: For survival: the column of the event, and whether each of its labels means an event.
    events: "pd.Series[Any] | None" = None
    coding: Mapping[str, bool] = {}
    #: The labels that mean a competing event.
    competing: Sequence[str] = ()


class Task(ABC):
    """A kind of target. An instance also knows what was learned of one y, such as its classes."""

    #: The name of the task on the command line, and the estimator type in scikit-learn's tags.
    name: ClassVar[str]
    estimator_type: ClassVar[str]
    #: scikit-learn's mixin for an estimator of this kind.
    mixin: ClassVar[Any]
    #: The scorer that `score` uses, its name in a sentence, and the kinds of prediction that a
    #: named scorer may ask for.
    default_scoring: ClassVar[str]
    score_name: ClassVar[str]
    predicts: ClassVar[tuple[str, ...]]
    #: The scorers that antlearn computes itself, and whether scikit-learn's suit the task too.
    scorers: ClassVar[tuple[NamedScorer, ...]]
    takes_sklearn_scorers: ClassVar[bool] = True
    #: The words that messages use for a model's output, and for a trivial model's prediction.
    output_name: ClassVar[str]
    trivial_name: ClassVar[str]
    #: The fewest strata that a model can be fitted on, and the fewest rows that can be scored.
    fewest_strata: ClassVar[int]
    fewest_test_rows: ClassVar[int]
    #: The fewest rows of a stratum that the command line needs for a score, and the rule in words.
    fewest_to_score: ClassVar[tuple[int, str]]
    #: scikit-learn's splitters for single rows and for groups.
    splitters: ClassVar[tuple[Any, Any]]
    #: A fold's rows train the other folds' models, so its optimism leaks into their scores. A
    #: choice made without the fold therefore removes the fold's effect on the loss, and then this
    #: share of that effect again. A regression needs none, since its estimate on few rows is
    #: low already. On 40 to 60 rows this share lowers the claimed accuracy by half a point. The
    #: bootstrap bias correction (Tsamardinos et al., 2018) claimed 1.5 points more than we do.
    shared_optimism: ClassVar[float] = 0.0
    #: Whether even the best model leaves most of y to chance, so that a search soon overfits.
    is_noisy: ClassVar[bool] = False
    #: Whether new intercepts, or weights, can correct a model of a sample that favours a stratum.
    offsets_undo_sampling: ClassVar[bool] = True

    #: The sorted labels, as `FoldPredictions` and `classes_` hold them, if y has labels.
    classes: Array | None = None
    #: The longest time in training, if y has times.
    follow_up: float = math.inf

    # Checking y

    @classmethod
    def as_array(cls, y: Any) -> Array:
        """Return y as a one-dimensional array, and refuse missing or infinite values."""
        if is_survival(y):
            raise OptionError(
                "`y` holds times to an event, which a {} cannot learn: use AntPanelSurvival",
                cls.estimator_type,
            )
        if len(shape := np.asarray(y).shape) == 2 and shape[1] > 1:
            raise OptionError(
                "`y` has {} columns, and antlearn takes one target: fit a model for each target",
                shape[1],
            )
        labels: Array = column_or_1d(y, warn=True)
        if (missing := np.flatnonzero(pd.isna(labels))).size:
            raise OptionError(
                "`y` is missing (NaN) in {} rows, first row {}", missing.size, missing[0]
            )
        if labels.dtype == object and not all(isinstance(label, str) for label in labels):
            if any(isinstance(label, str) for label in labels):
                raise OptionError("`y` mixes text and numbers: make all labels one kind")
            labels = np.array(labels.tolist())
        if labels.dtype.kind == "f" and np.isinf(labels).any():
            raise OptionError("`y` contains infinity")
        return labels

    @classmethod
    def as_read_by(cls, model: Estimator, y: Any) -> Any:
        """Return a y of the user's as a model's options say to read it."""
        return y

    @classmethod
    @abstractmethod
    def parse(cls, cells: TargetCells) -> Array:
        """Return y from the cells of a file, or refuse them in the command line's words."""

    @classmethod
    @abstractmethod
    def of(cls, y: Array, weights: Floats | None, *, for_training: bool) -> Self:
        """Check y and return its task. y is known to have one value per row, and none missing."""

    @classmethod
    @abstractmethod
    def of_model(cls, model: Estimator) -> Self: ...

    def file_settings(self, given: Any) -> FileSettings:
        """Return how to find y in a file, for a model that was `given` it in Python."""
        name = getattr(given, "name", None)
        return FileSettings(name if isinstance(name, str) and name else "prediction")

    def widened(self, y: Array) -> Self:
        """Return the task for new rows, whose y may hold values that the training rows did not."""
        return self

    def set_attributes(self, model: Estimator) -> None:  # noqa: B027
        """Set the attributes, such as `classes_`, that a fitted model of this kind must have."""

    def warn_of_rare_values(self, given: Any, y: Array) -> None:  # noqa: B027
        """Warn of values of y that are too rare to learn. `given` is y as the user passed it."""

    @abstractmethod
    def describe(self) -> str:
        """Describe what y holds in a few words, such as "3 classes"."""

    @abstractmethod
    def counts(self, y: Array) -> str:
        """Say for a paper how often each outcome occurs in y, or how y is spread."""

    def positive(self, pos_label: Any) -> int | None:
        """Return the position of the class that `pos_label` names, or None if it is None."""
        if pos_label is not None:
            raise OptionError(
                "`pos_label={!r}` names a class, and this is a {}", pos_label, self.name
            )
        return None

    def default_pos_label(self) -> Any:
        return None

    def positive_label(self, pos_label: Any) -> Any:
        """Return `pos_label`, or the default positive label if it is None."""
        return self.default_pos_label() if pos_label is None else pos_label

    @abstractmethod
    def reported_scorers(self, positive: int | None) -> list[str]:
        """Return the names of the scorers that a summary shows."""

    @classmethod
    def named_scorer(cls, name: str) -> NamedScorer | None:
        return next((each for each in cls.scorers if each.name == name), None)

    def checked_scorer(self, scorer: NamedScorer, positive: int | None) -> NamedScorer:
        """Return the scorer adapted to this y, or raise if it does not apply."""
        return scorer

    def scorer_for_rare(self, y: Array) -> str | None:
        """Return a scorer to report first if y is so imbalanced that the default says little."""
        return None

    # Splits and samples

    @abstractmethod
    def strata(self, y: Array) -> Indices:
        """Return each row's stratum, from 0. Folds and samples keep the strata in proportion."""

    @property
    def n_strata(self) -> int:
        return 1

    def for_splitters(self, y: Array) -> Array:
        """Return y in the form that a user's splitter is given."""
        return y

    def strata_to_score(self, y: Array) -> Indices:
        """Return the strata present in y. If any is absent, the rows may have no score."""
        return np.unique(self.strata(y))

    # Measures of the columns

    @abstractmethod
    def as_numbers(self, y: Array) -> Floats:
        """Return y as a matrix, such as one-hot classes, whose expected value a model predicts."""

    @abstractmethod
    def outputs(self, expected: Floats) -> dict[str, Array]:
        """Return the output of each method of a model that predicts `expected` for `as_numbers`."""

    @abstractmethod
    def bins(self, y: Array) -> Indices:
        """Return each row's bin, out of a few bins of similar y."""

    @abstractmethod
    def explained_squares(self, X: Table, y: Array) -> Floats:
        """Return the part of each column's sum of squares about its mean that y explains."""

    @abstractmethod
    def disorder(self, y: Array, orders: Indices, fewest_rows: int) -> Floats:
        """Return how much y differs between neighbouring rows in each column of `orders`.

        A random order gives 1. All results are 1 if too few rows differ from the rest to tell.
        """

    @abstractmethod
    def rank_ranges(self, y: Array, weights: Floats) -> list[RankRanges]:
        """Return y as one or more independent orders of some rows, which together say all of it."""

    def without_outliers(self, y: Array) -> Array:
        return y

    def without_isolated_outliers(self, y: Array, codes: Floats, categorical: list[int]) -> Array:
        """Clip only the isolated outliers of y that no column of the table `codes` explains."""
        return y

    def spread(self, y: Array) -> float:
        """Return the scale of y, or 1 if it has none."""
        return 1.0

    # Predictions

    def methods_of(self, model: Estimator) -> list[str]:
        """Return the names of the outputs that `output_of` can get from a model."""
        names = "predict", "decision_function", "predict_proba"
        return [name for name in names if hasattr(model, name)]

    def output_of(self, model: Estimator, method: str, X: Table) -> Array:
        """Call a model's method on X, and return the result as `FoldPredictions` holds it."""
        said = np.asarray(getattr(model, method)(X))
        # CatBoost gives its labels as a column.
        return said.ravel() if method == "predict" and said.shape[1:] == (1,) else said

    @abstractmethod
    def scored(self, y: Array, fold: FoldPredictions, method: str) -> tuple[Array, Array]:
        """Return a fold's true y and its output of `method`, as a `NamedScorer` takes them."""

    @abstractmethod
    def expected(self, model: Estimator, X: Table, output: Floats | None = None) -> Floats:
        """Return a fitted model's predictions in the shape of `as_numbers`, for a meta-learner.

        `output` is its `predict` or `decision_function`, if that is known already.
        """

    @abstractmethod
    def expected_in(self, fold: FoldPredictions) -> Floats:
        """Return a support vector machine's held-out predictions in the shape of `as_numbers`."""

    def margins(self, model: Estimator, X: Table, outputs: dict[str, Array]) -> Floats | None:
        """Return `FoldPredictions.margins` from whichever methods the model has, or None."""
        return None

    def clipped(self, fold: FoldPredictions, y: Array) -> FoldPredictions | None:
        """Return the fold with predictions clipped to the range of y, or None if none changes."""
        return None

    @abstractmethod
    def by_row(self, folds: Sequence[FoldPredictions], n_rows: int) -> tuple[Array, Floats | None]:
        """Return each row's prediction and probabilities, from the first fold that held it out."""

    # Models of our own

    @abstractmethod
    def likelihoods(self, y: Array) -> list[Likelihood]:
        """Return the likelihoods that a model of y may use. The first does not transform y."""

    @abstractmethod
    def rescaled(
        self, fold: FoldPredictions, by: Sequence[FoldPredictions], y: Array, weights: Floats
    ) -> tuple[Calibration, dict[str, Array]]:
        """Fit a calibration on the folds in `by`, and return it with `fold`'s outputs under it."""

    # Losses and intervals

    @abstractmethod
    def row_losses(self, fold: FoldPredictions, y: Array, weights: Floats) -> Floats:
        """Return a loss that is smooth in the model's output, with a column for each row.

        An output that has no natural scale is judged at several scales, one in each row of the
        result. The losses are not yet multiplied by the fold's `weights`.
        """

    @abstractmethod
    def nats(self, error: float, shares: Floats) -> float:
        """Convert a model's error to a negated log likelihood per row.

        `error` is relative to a trivial model's, and `shares` are the shares of the strata.
        """

    def flawless_outputs(self, y: Array) -> dict[str, Array]:
        return self.outputs(self.as_numbers(y))

    def wrong_outputs(self, y: Array) -> dict[str, Array] | None:
        """Return the worst possible predictions of y, or None if there is no worst."""
        return None
