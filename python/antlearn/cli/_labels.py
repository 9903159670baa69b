"""Matching what a file or an option writes against the values that a model was fitted on."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from antlearn.cli._columns import quote_names

if TYPE_CHECKING:
    from antlearn._tasks import Task


def match_values(texts: Iterable[str], values: Sequence[Any]) -> dict[str, Any]:
    """The value that each text stands for, if any. They may be numbers or bools."""
    spelled = {str(value): value for value in values}
    truths = {text.lower(): v for text, v in spelled.items() if text.lower() in ("true", "false")}
    numbers = {value: value for value in values if not isinstance(value, str)}
    plain = {_plain(text): value for text, value in spelled.items()}
    found = {}
    for text in texts:
        if text in spelled or text.lower() in truths:
            found[text] = spelled[text] if text in spelled else truths[text.lower()]
            continue
        if _plain(text) in plain:
            found[text] = plain[_plain(text)]
            continue
        with suppress(ValueError, KeyError):
            found[text] = numbers[float(text.replace(",", "."))]
    return found


def _plain(text: str) -> str:
    """pandas writes the code 1 as 1.0 beside an empty cell, and macOS writes accents apart."""
    return re.sub(r"^(-?\d+)[.,]0\Z", r"\1", normalize("NFC", text))


def class_list(task: "Task") -> list[Any] | None:
    """The classes as plain values. A regression has none."""
    return None if task.classes is None else list(task.classes.tolist())


def positive_class(text: str, classes: list[Any] | None) -> Any:
    """The class that ``--positive`` names."""
    if not classes:
        raise ValueError("--positive names a class, and this is a regression")
    if not (found := match_values([text], classes)):
        known = quote_names(list(map(str, classes)))
        raise ValueError(f"--positive {text!r} is not one of the classes {known}")
    return found[text]
