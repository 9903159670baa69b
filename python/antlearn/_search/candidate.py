"""What passes between a colony and an evaluator, and what a search must know to record it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from typing import Any, Protocol

from antlearn._prediction.folds import FoldPredictions

#: The `fold` of a context that holds no rows out.
ALL_ROWS = -1


@dataclass(frozen=True, slots=True)
class Candidate:
    """What one ant built.

    Parameters
    ----------
    items : tuple of int
        The chosen features or classifiers. A colony gives them in ascending order.
    params : dict, optional
        The chosen level of each parameter.
    """

    items: tuple[int, ...]
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Evaluation:
    """What an evaluator says of a candidate.

    Parameters
    ----------
    score : float
        Higher is better. A score that is not finite marks a failure, which never wins and
        never touches a trail.
    weights : sequence of float, optional
        How much each of the candidate's items mattered, on any scale from 0 up. Heavier items
        get more of the deposit.
    error : Exception, optional
        Why the candidate failed.
    predictions : sequence, optional
        What the score was computed from. antlearn's evaluators give one record for each fold,
        with its test ``rows``, the model's ``classes``, and ``outputs``: a dict from the name of
        a method, such as "predict", to what it returned for those rows.
    """

    score: float
    weights: Sequence[float] | None = None
    _: KW_ONLY
    error: Exception | None = field(default=None, compare=False)
    predictions: Sequence[FoldPredictions] | None = field(default=None, compare=False, repr=False)


class Evaluator(Protocol):
    """Any object that scores candidates."""

    def evaluate(self, candidates: Sequence[Candidate], /) -> Sequence[Evaluation | float]:
        """Give one result for each candidate, in order. A bare number is a score."""


def as_evaluations(results: Iterable[Evaluation | float]) -> list[Evaluation]:
    """Check what an evaluator returned, and wrap each bare score in an `Evaluation`."""
    if not isinstance(results, Iterable):
        raise TypeError(f"expected a list of one Evaluation for each candidate, got {results!r}")
    wrapped = [each if isinstance(each, Evaluation) else Evaluation(each) for each in results]
    for each in wrapped:
        if not isinstance(each.score, float | Real):
            raise TypeError(
                f"a result must be a number or an Evaluation of one, got {each.score!r}"
            )
    return wrapped


@dataclass(frozen=True, slots=True)
class LossEvaluation(Evaluation):
    """An ant's evaluation, with the loss that its fitness comes from."""

    #: The loss in nats: the negated log of a likelihood, summed over the rows.
    loss: float = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class EvaluationContext:
    """An evaluator, with all that a `Recorder` needs to know to call it and record its results.

    `stage` and `fold` name the context in `history_` and in a checkpoint, so the pair is unique.
    """

    evaluator: Evaluator
    stage: str = "search"
    #: The fold whose test rows are held out.
    fold: int = ALL_ROWS
    #: Gives the fitness, which a colony is told in place of the score.
    fitness: Callable[[Candidate, Evaluation], float] | None = None
    #: Gives a candidate as `history_` shows it: with input columns, and the model's parameters.
    describe: Callable[[Candidate], Candidate] | None = None
    #: Called for a candidate whose score comes from a checkpoint, in place of the evaluator.
    on_replay: Callable[[Candidate], None] | None = None
    #: Whether the evaluator gains from several candidates in one call even on a single worker.
    is_native: bool = False
    #: The number of models that one evaluation fits.
    n_fits: int = 1
    #: Whether its evaluations are candidates of the search. Others stay out of `history_`, and
    #: their failures are not reported.
    is_candidate: bool = True
    #: Names the method in a checkpoint, so that a score of an earlier method is never taken for it.
    method: str = ""
