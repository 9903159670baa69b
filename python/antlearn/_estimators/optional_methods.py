"""A method that some models lack, and that says why."""

from collections.abc import Callable
from functools import update_wrapper
from types import MethodType
from typing import Any


def available_unless(obstacle: Callable[[Any], str | None]) -> Callable[[Callable[..., Any]], Any]:
    """Like scikit-learn's `available_if`, but the error is what `obstacle` says of the model."""

    class Descriptor:
        def __init__(self, method: Callable[..., Any]) -> None:
            self._method = method
            update_wrapper(self, method)  # type: ignore[arg-type]

        def __get__(self, model: Any, owner: type | None = None) -> Callable[..., Any]:
            if model is None:
                return self._method
            if reason := obstacle(model):
                raise AttributeError(reason)
            return MethodType(self._method, model)

    return Descriptor
