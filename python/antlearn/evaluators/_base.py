"""What the evaluators share."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence

from antlearn._candidate import Candidate, Evaluation


class BaseEvaluator(ABC):
    """An evaluator that can hand over results one by one, so that a search can stop between."""

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        """Cross-validate each candidate.

        A candidate whose model raises gets a NaN score, with the exception in ``error``.
        """
        return list(self._stream(candidates))

    @abstractmethod
    def _stream(self, candidates: Sequence[Candidate]) -> Generator[Evaluation, None, None]: ...

    def _recall(self, candidate: Candidate) -> None:  # noqa: B027
        """Catch up on whatever scoring would have left behind, when a checkpoint has the score."""

    def _resolve(self, candidate: Candidate) -> Candidate:
        """The candidate as the user would state it."""
        return candidate


def check_items(candidates: Sequence[Candidate], n_items: int) -> None:
    for candidate in candidates:
        items = candidate.items
        if not len(items) or min(items) < 0 or max(items) >= n_items:
            raise ValueError(f"a candidate needs items from 0 to {n_items - 1}, got {items}")
