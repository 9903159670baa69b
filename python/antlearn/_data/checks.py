"""Checks of single options, so that all their error messages have the same form."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

from antlearn._errors import OptionError

T = TypeVar("T")


def check_integer(name: str, value: Any, low: int, high: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name}={value!r} must be an integer")
    if int(value) < low:
        raise _refusal(name, value, f"at least {low}")
    if int(value) > high:
        raise _refusal(name, value, f"at most {high}")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name}={value!r} must be a number")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise _refusal(name, value, allowed)
    return float(value)


def check_choice(name: str, value: T, choices: Collection[T]) -> T:
    if value not in list(choices):
        raise _refusal(name, repr(value), f"one of {', '.join(map(repr, choices))}")
    return value


def _refusal(name: str, value: object, allowed: str) -> OptionError:
    return OptionError(f"`{name}={{}}` must be {{}}", value, allowed)
