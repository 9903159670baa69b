"""What a kind of model must be able to do, for a search to choose its columns and parameters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from antlearn._data.splits import rows_of
from antlearn._data.target import Target
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.named_scorers import resolve_scoring
from antlearn._search.candidate import Candidate, Evaluator
from antlearn._search.space import Space
from antlearn._selection.encoded import EncodedTable
from antlearn._selection.fitted import FittedPanel
from antlearn._selection.items import Partition
from antlearn._types import Estimator, Floats, Indices, Split, Table

if TYPE_CHECKING:
    from antlearn._selection.problem import Problem
    from antlearn._selection.proposer import Fitness, FoldData


class SharedEvaluator(Evaluator, Protocol):
    """It cross-validates columns. The steps of one fit share its data."""

    @property
    def is_native(self) -> bool: ...

    def with_splits(
        self, splits: list[Split], *, with_importances: bool, detailed: bool
    ) -> Evaluator:
        """`detailed` asks for every kind of prediction, and not only what the scorer needs."""


class Family(ABC):
    """A kind of model, with a selector's options and its target."""

    #: Whether each fit may take long, so that a search should make few.
    is_slow: ClassVar[bool]
    #: Our scorers round the last digit otherwise, and a classic history must not change.
    classic_scores_by_sklearn: ClassVar[bool] = True
    #: Whether the model of all columns needs its parameters tuned, to be a fair baseline.
    tunes_baseline: ClassVar[bool] = True
    #: Whether several folds may start their colonies, and be scored, side by side on threads.
    works_on_threads: ClassVar[bool] = False
    #: Whether its models can learn from a sample in which a rare class is nearly a common one.
    favours_rare_rows: ClassVar[bool] = False
    #: Whether its colonies may differ in their fitness, so that one misses what the others find.
    checks_delivered_subset: ClassVar[bool] = False
    #: With no bound, how much more luck its folds share than the task's `shared_luck` says.
    luck_factor: ClassVar[float] = 1.0
    #: The levels of its parameters.
    space: Space
    #: How much a row of each class counts in the search, unless all count alike.
    class_factors: Floats | None = None
    #: How much better its final fit is than those of the search, in doublings of the rows.
    final_doublings = 0.0
    #: Whether `calibrated` may change a score that reads no probabilities.
    calibrates_scores = False
    #: Whether `class_factors` only help its model to learn, and the classes count as they are.
    is_evened = False
    #: Whether it can give its model whitened columns.
    may_whiten = False

    def __init__(self, options: Estimator, target: Target, seed: int) -> None:
        self.options, self.target, self.seed = options, target, seed
        self.is_classic = options.strategy == "classic"
        prefer_sklearn = self.is_classic and self.classic_scores_by_sklearn
        self.scoring = resolve_scoring(
            options.scoring, options.pos_label, target, prefer_sklearn=prefer_sklearn
        )

    @abstractmethod
    def accepts_weights(self) -> bool:
        """Whether weights can make up for a sample that favours rare classes."""

    def check(self, X: Table) -> None:  # noqa: B027
        """Refuse, or warn of, what the model can make no use of."""

    def encode(self, X: Table, items: Partition) -> EncodedTable:
        """X standardised, for the heuristic. That happens once, on all rows, and never sees y."""
        return EncodedTable.of(X, items, clip=not self.is_classic)

    def measured_target(self) -> Target:
        """y as the heuristic and the evidence should see it."""
        return self.target.without_outliers()

    def heuristic(self, problem: "Problem", rows: Indices) -> Floats:
        """The belief in each item, learned from these rows alone."""
        return problem.heuristic(rows)

    def rows_of(self, problem: "Problem", fold: int, splits: list[Split]) -> Indices:
        """Those that a colony learns from."""
        return problem.target.without_copies(rows_of(splits))

    @abstractmethod
    def table(self, problem: "Problem") -> EncodedTable | None:
        """The numbers that the evidence works on, if there can be any."""

    @abstractmethod
    def evaluator(self, problem: "Problem") -> SharedEvaluator: ...

    def partition(self, problem: "Problem") -> Partition:
        """The item of each of the evaluator's columns."""
        return problem.items.partition

    def params(self, candidate: Candidate, problem: "Problem") -> Mapping[str, Any]:
        """The model's parameters at a candidate's levels."""
        return candidate.params

    def leading_scorer(self) -> str | None:
        """One that says more of the model than `scoring` does, if there is any."""
        return None

    def variants(self, levels: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
        """Other levels, by name, whose scores a user would compare with that of these."""
        return {}

    @abstractmethod
    def fitness(self, fold: "FoldData") -> "Fitness":
        """Where one robust colony starts, and what scores its ants."""

    @abstractmethod
    def fit(
        self,
        X: Table,
        columns: Indices,
        params: Mapping[str, Any],
        rows: Indices | None = None,
        calibration: dict[str, Any] | None = None,
    ) -> FittedPanel:
        """Fit on some columns of X, and on some rows or all."""

    def calibrated(self, held_out: HeldOut) -> tuple[HeldOut, dict[str, Any] | None]:
        """A model that gives only margins gets probabilities here, and a panel's `calibration`."""
        return held_out, None
