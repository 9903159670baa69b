"""Held-out predictions inside a checkpoint, so that a resumed fit need not make them again."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from antlearn._prediction.folds import FoldPredictions
from antlearn._types import Array


def write_folds(folds: Sequence[FoldPredictions]) -> tuple[list[dict[str, Any]], bytes]:
    """Where each array lies in one file, and the content of that file."""
    content = bytearray()

    def add(values: Array | None) -> list[Any] | None:
        if values is None:
            return None
        values = np.asarray(values)
        # Labels that are Python objects are always text.
        stored = np.ascontiguousarray(values, dtype=str if values.dtype == object else None)
        content.extend(stored.tobytes())
        return [stored.dtype.str, stored.shape, len(content) - stored.nbytes]

    described = [
        {
            "rows": add(fold.rows),
            "classes": add(fold.classes),
            "outputs": {method: add(values) for method, values in fold.outputs.items()},
            "margins": add(fold.margins),
        }
        for fold in folds
    ]
    return described, bytes(content)


def read_folds(described: list[dict[str, Any]], content: bytes) -> list[FoldPredictions]:
    def take(place: list[Any]) -> Array:
        dtype, shape, start = place
        return np.frombuffer(content, dtype, int(np.prod(shape)), start).reshape(shape)

    return [
        FoldPredictions(
            take(fold["rows"]),
            fold["classes"] and take(fold["classes"]),
            {method: take(place) for method, place in fold["outputs"].items()},
            fold["margins"] and take(fold["margins"]),
        )
        for fold in described
    ]
