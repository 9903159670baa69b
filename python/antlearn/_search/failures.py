"""Bad candidates, and models that fail."""

import math
import pickle
import traceback
from collections.abc import Sequence
from contextvars import ContextVar

from joblib import wrap_non_picklable_objects

from antlearn._search.candidate import Candidate, Evaluation

IN_A_WORKER = ContextVar("in_a_worker", default=False)


def check_items(candidates: Sequence[Candidate], n_items: int) -> None:
    for candidate in candidates:
        items = candidate.items
        if not len(items) or min(items) < 0 or max(items) >= n_items:
            raise ValueError(f"a candidate needs items from 0 to {n_items - 1}, got {items}")


def failure(error: Exception) -> Evaluation:
    return Evaluation(math.nan, error=without_frames(error))


def without_frames(error: Exception) -> Exception:
    """Return the error in a form that can be kept, and that a worker can send back."""
    # The frames of a traceback would keep each failed fit's copy of the data alive.
    traceback.clear_frames(error.__traceback__)
    try:
        if IN_A_WORKER.get():
            pickle.loads(pickle.dumps(wrap_non_picklable_objects(error, keep_wrapper=False)))
    except Exception:
        return RecordedError(describe(error))
    return error


class RecordedError(Exception):
    """A failure that is known only by its description, from a checkpoint or from a worker."""


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, RecordedError) else f"{type(error).__name__}: {error}"
