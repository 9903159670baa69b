"""What passes between a colony and an evaluator."""

import math
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol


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
    """

    score: float
    weights: Sequence[float] | None = None
    _: KW_ONLY
    error: Exception | None = field(default=None, compare=False)


class Evaluator(Protocol):
    """Any object that scores candidates."""

    def evaluate(self, candidates: Sequence[Candidate], /) -> Sequence[Evaluation | float]:
        """Give one result for each candidate, in order. A bare number is a score."""


def failure(error: Exception) -> Evaluation:
    return Evaluation(math.nan, error=without_frames(error))


def without_frames(error: Exception) -> Exception:
    # The frames of a traceback would keep each failed fit's copy of the data alive.
    traceback.clear_frames(error.__traceback__)
    return error
