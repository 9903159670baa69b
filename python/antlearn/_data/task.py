"""What a kind of target must be able to do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from antlearn._data.columns import is_survival
from antlearn._data.schema import FileSettings
from antlearn._errors import OptionError
from antlearn._prediction.calibration import Calibration
from antlearn._prediction.folds import FoldPredictions
from antlearn._prediction.likelihood import Likelihood
from antlearn._types import Array, Estimator, Floats, Indices, Table


class ScoredRows(NamedTuple):
    """What a named scorer is computed from."""

    #: y, or the position of each row's class.
    truth: Array
    #: The same as predicted, or else a value for each row and class.
    output: Array
    weights: Floats
    task: "Task"
    positive: int


@dataclass(frozen=True)
class NamedScorer:
    """A scorer that antlearn computes itself, with what a search must know to serve it well."""

    name: str
    compute: Callable[[ScoredRows], float]
    #: A ranking is decision values, or else probabilities.
    needs: Literal["numbers", "labels", "ranking", "probabilities", "risks", "survival"]
    #: A row counts in the search as its class's share to the minus this power. At 1 all classes
    #: count alike. The best threshold for F1 and its kin lies between that and accuracy's.
    balance: float = 0.0
    #: Whether it judges one class against the rest.
    is_binary: bool = False
    #: Whether to average the folds' own scores, and not to score all their rows as one.
    is_by_fold: bool = False
    #: The position of the positive class, once that is known.
    positive: int | None = None

    def __repr__(self) -> str:
        return repr(self.name)


class TargetCells(NamedTuple):
    """The target of a file, as the command line has read it."""

    values: "pd.Series[Any]"
    #: If a fitted model is to be scored on these rows, any classes that it has.
    classes: list[Any] | None = None
    #: For survival: the column of the event, and whether each of its labels means an event.
    events: "pd.Series[Any] | None" = None
    coding: Mapping[str, bool] = {}


class Task(ABC):
    """A kind of target. An instance also knows what was learned of one y, such as its classes."""

    #: As the command line and scikit-learn's tags call it.
    name: ClassVar[str]
    estimator_type: ClassVar[str]
    #: scikit-learn's mixin for an estimator of this kind.
    mixin: ClassVar[Any]
    #: The scorer that `score` uses, its name in a sentence, and the kinds of prediction that a
    #: named scorer may ask for.
    default_scoring: ClassVar[str]
    score_name: ClassVar[str]
    predicts: ClassVar[tuple[str, ...]]
    #: The scorers that it computes itself, and whether scikit-learn's suit it too.
    scorers: ClassVar[tuple[NamedScorer, ...]]
    takes_sklearn_scorers: ClassVar[bool] = True
    #: What a model predicts, in a word, and what one predicts that knows nothing of X.
    output_name: ClassVar[str]
    trivial_name: ClassVar[str]
    #: The fewest strata that a model can be fitted on, and the fewest rows that can be scored.
    fewest_strata: ClassVar[int]
    fewest_test_rows: ClassVar[int]
    #: The rows of a stratum that the command line needs for a score, and that need in words.
    fewest_to_score: ClassVar[tuple[int, str]]
    #: scikit-learn's splitters for single rows and for groups.
    splitters: ClassVar[tuple[Any, Any]]
    #: A fold's rows train the other folds' models, so what is lucky on it tends to be lucky on
    #: them. A choice without the fold therefore takes away the difference that it makes, and then
    #: this share of it again. benches/truth.py measures the optimism that is left.
    shared_optimism: ClassVar[float]
    #: A panel's delivered trees and kernel take more time than those of the search, and err less:
    #: by up to a tenth in squared error, and by far less in accuracy or C. Its interval reaches as
    #: much higher as if the rows had doubled so many times. See benches/truth.py.
    final_fit_gain: ClassVar[float]
    #: Whether even the best model leaves most of y to chance, so that a search soon overfits.
    is_noisy: ClassVar[bool] = False
    #: Whether a model of a sample that favours a stratum needs only other intercepts, or weights.
    offsets_undo_sampling: ClassVar[bool] = True

    #: The sorted labels, as `FoldPredictions` and `classes_` hold them, if y has labels.
    classes: Array | None = None
    #: The longest time in training, if y has times.
    follow_up: float = math.inf

    # Checking y

    @classmethod
    def as_array(cls, y: Any) -> Array:
        """y with one dimension, and no value missing."""
        if is_survival(y):
            raise OptionError(
                "`y` holds times to an event, which a {} cannot learn: use AntPanelSurvival",
                cls.estimator_type,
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
    @abstractmethod
    def parse(cls, cells: TargetCells) -> Array:
        """Return y from the cells of a file, or refuse them in the command line's words."""

    @classmethod
    @abstractmethod
    def of(cls, y: Array, weights: Floats | None, *, for_training: bool) -> Self:
        """Check y, which is known to have one value for each row and none missing."""

    @classmethod
    @abstractmethod
    def of_model(cls, model: Estimator) -> Self: ...

    def file_settings(self, given: Any) -> FileSettings:
        """Return how to find y in a file, for a model that was `given` it in Python."""
        name = getattr(given, "name", None)
        return FileSettings(name if isinstance(name, str) and name else "prediction")

    def widened(self, y: Array) -> Self:
        """The same task for new rows, whose y may hold what the training rows did not."""
        return self

    def set_attributes(self, model: Estimator) -> None:  # noqa: B027
        """Give a fitted model what scikit-learn expects of its kind."""

    def warn_of_rare_values(self, given: Any, y: Array) -> None:  # noqa: B027
        """`given` is y as the user passed it."""

    @abstractmethod
    def describe(self) -> str:
        """What y holds, in a few words."""

    def positive(self, pos_label: Any) -> int | None:
        """The position of the class that `pos_label` names."""
        if pos_label is not None:
            raise OptionError(
                "`pos_label={!r}` names a class, and this is a {}", pos_label, self.name
            )
        return None

    def default_pos_label(self) -> Any:
        return None

    def positive_label(self, pos_label: Any) -> Any:
        """Return the label that the option names, or else the default one."""
        return self.default_pos_label() if pos_label is None else pos_label

    @abstractmethod
    def reported_scorers(self, positive: int | None) -> list[str]:
        """Those that a summary shows."""

    @classmethod
    def named_scorer(cls, name: str) -> NamedScorer | None:
        return next((each for each in cls.scorers if each.name == name), None)

    def checked_scorer(self, scorer: NamedScorer, positive: int | None) -> NamedScorer:
        """Return one of its scorers as it applies to this y, or refuse one that does not."""
        return scorer

    def scorer_for_rare(self, y: Array) -> str | None:
        """The scorer to lead with, if y is so uneven that the default says little."""
        return None

    # Splits and samples

    @abstractmethod
    def strata(self, y: Array) -> Indices:
        """Numbers from 0. Folds and samples keep the rows of each in proportion."""

    @property
    def n_strata(self) -> int:
        return 1

    def for_splitters(self, y: Array) -> Array:
        """What a user's splitter gets as y."""
        return y

    def strata_to_score(self, y: Array) -> Indices:
        """Those that these rows have. If any is lacking, the rows may have no score."""
        return np.unique(self.strata(y))

    # Measures of the columns

    @abstractmethod
    def as_numbers(self, y: Array) -> Floats:
        """A matrix with a row for each of y, whose expected value is all that a model predicts."""

    @abstractmethod
    def outputs(self, expected: Floats) -> dict[str, Array]:
        """What each method of a model returns that expects these values of `as_numbers`."""

    @abstractmethod
    def bins(self, y: Array) -> Indices:
        """A few groups of rows whose y is alike."""

    @abstractmethod
    def explained_squares(self, X: Table, y: Array) -> Floats:
        """The part of each column's sum of squares about its mean that y explains."""

    @abstractmethod
    def disorder(self, y: Array, orders: Indices, fewest_rows: int) -> Floats:
        """For each column of `orders`, how much y differs between neighbours, where chance is 1.

        It is 1 throughout if too few rows differ from the rest to tell.
        """

    def without_outliers(self, y: Array) -> Array:
        return y

    def without_isolated_outliers(self, y: Array) -> Array:
        """Less strict than that, for a model that must predict the mean of a long tail."""
        return y

    def spread(self, y: Array) -> float:
        """The unit of y."""
        return 1.0

    # Predictions

    def output_of(self, model: Estimator, method: str, X: Table) -> Array:
        """What one of a model's methods gives, as `FoldPredictions` holds it."""
        said = np.asarray(getattr(model, method)(X))
        # CatBoost gives its labels as a column.
        return said.ravel() if method == "predict" and said.shape[1:] == (1,) else said

    @abstractmethod
    def scored(self, y: Array, fold: FoldPredictions, method: str) -> tuple[Array, Array]:
        """The truth of a fold's rows and one of its outputs, as the named scorers take them."""

    @abstractmethod
    def expected(self, model: Estimator, X: Table, output: Floats | None = None) -> Floats:
        """A fitted model's predictions in the shape of `as_numbers`, for a meta-learner.

        `output` is its `predict` or `decision_function`, if that is known already.
        """

    @abstractmethod
    def expected_in(self, fold: FoldPredictions) -> Floats:
        """The same from what a support vector machine predicted."""

    def margins(self, model: Estimator, X: Table, outputs: dict[str, Array]) -> Floats | None:
        """For `FoldPredictions.margins`, from whatever a model offers."""
        return None

    def clipped(self, fold: FoldPredictions, y: Array) -> FoldPredictions | None:
        """The fold without predictions that lie beyond every y, or None if it has none."""
        return None

    @abstractmethod
    def by_row(self, folds: Sequence[FoldPredictions], n_rows: int) -> tuple[Array, Floats | None]:
        """Each row's prediction and probabilities, from the first fold that held it out."""

    # Models of our own

    @abstractmethod
    def likelihoods(self, y: Array) -> list[Likelihood]:
        """The ways in which a model may explain y. The first takes y as it is."""

    @abstractmethod
    def rescaled(
        self, fold: FoldPredictions, by: Sequence[FoldPredictions], y: Array, weights: Floats
    ) -> tuple[Calibration, dict[str, Array]]:
        """Return the calibration that the folds `by` teach, and a fold's outputs under it."""

    # Losses and intervals

    @abstractmethod
    def row_losses(self, fold: FoldPredictions, y: Array) -> Floats:
        """A loss that is smooth in the model's output, with a column for each of the fold's rows.

        An output that has no natural scale is judged at several, and each has a row.
        """

    @abstractmethod
    def nats(self, error: float, shares: Floats) -> float:
        """A row's negated log likelihood under a model with this share of a trivial one's error.

        `shares` are those of the strata.
        """

    @abstractmethod
    def pseudo_observations(
        self, fold: FoldPredictions, y: Array, positive: int | None, unit_size: int
    ) -> list[FoldPredictions]:
        """A few more predictions, of the kinds that a small sample may lack by luck.

        An interval counts them as further observations, so that it is never certain for want of an
        error. The fold has about `unit_size` rows for each independent one.
        """

    def flawless_outputs(self, y: Array) -> dict[str, Array]:
        return self.outputs(self.as_numbers(y))

    def wrong_outputs(self, y: Array) -> dict[str, Array] | None:
        """The worst predictions that there can be, unless there is no worst."""
        return None
