"""Checks of single options, so that all their error messages have the same form."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

T = TypeVar("T")


def check_integer(name: str, value: Any, low: int, high: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name}={value!r} must be an integer")
    if int(value) < low:
        raise ValueError(f"{name}={value} must be at least {low}")
    if int(value) > high:
        raise ValueError(f"{name}={value} must be at most {high}")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name}={value!r} must be a number")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name}={value} must be {allowed}")
    return float(value)


def check_choice(name: str, value: T, choices: Collection[T]) -> T:
    if value not in list(choices):
        raise ValueError(f"{name}={value!r} must be one of {', '.join(map(repr, choices))}")
    return value
