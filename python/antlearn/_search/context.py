"""An evaluator, with what the search must know to record its results."""

from collections.abc import Callable
from dataclasses import dataclass, field

from antlearn._search.candidate import Candidate, Evaluation, Evaluator

#: The `fold` of a context that holds no rows out.
ALL_ROWS = -1


@dataclass(frozen=True, slots=True)
class LossEvaluation(Evaluation):
    """An ant's evaluation, with the loss that its fitness comes from."""

    #: In nats: the negated log of a likelihood, summed over the rows.
    loss: float = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class EvaluationContext:
    """`stage` and `fold` name the context in `history_` and in a checkpoint, so they are unique."""

    evaluator: Evaluator
    stage: str = "search"
    #: The fold whose test rows are held out.
    fold: int = ALL_ROWS
    #: What a colony is told in place of the score.
    fitness: Callable[[Candidate, Evaluation], float] | None = None
    #: A candidate as `history_` should show it: with input columns, and the model's parameters.
    describe: Callable[[Candidate], Candidate] | None = None
    #: Called for a candidate whose score comes from a checkpoint, in place of the evaluator.
    on_replay: Callable[[Candidate], None] | None = None
    #: Whether the evaluator gains from several candidates in one call even on a single worker.
    is_native: bool = False
    #: The models that one evaluation fits.
    n_fits: int = 1
    #: Whether its evaluations are candidates of the search. Others stay out of `history_`, and
    #: their failures are not reported.
    is_candidate: bool = True
    #: Names the method in a checkpoint, so that a score of an earlier method is never taken for it.
    method: str = ""
