"""Bad candidates, and models that fail."""

import math
import traceback
from collections.abc import Sequence

from antlearn._colony.candidate import Candidate, Evaluation


def check_items(candidates: Sequence[Candidate], n_items: int) -> None:
    for candidate in candidates:
        items = candidate.items
        if not len(items) or min(items) < 0 or max(items) >= n_items:
            raise ValueError(f"a candidate needs items from 0 to {n_items - 1}, got {items}")


def failure(error: Exception) -> Evaluation:
    return Evaluation(math.nan, error=without_frames(error))


def without_frames(error: Exception) -> Exception:
    # The frames of a traceback would keep each failed fit's copy of the data alive.
    traceback.clear_frames(error.__traceback__)
    return error


class RecordedError(Exception):
    """A failure that a checkpoint remembers by its description."""


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, RecordedError) else f"{type(error).__name__}: {error}"
