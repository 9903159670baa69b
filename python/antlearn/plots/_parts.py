"""Asking a model for the part of its result that a plot needs."""

from typing import TypeVar

from antlearn._types import Estimator

T = TypeVar("T")


def needed(part: T | None, attribute: str, model: Estimator) -> T:
    """Return a part of a model's result. If it is None, raise an error that names `attribute`."""
    if part is None:
        raise ValueError(f"this plot needs {attribute}, which this {type(model).__name__} lacks")
    return part
