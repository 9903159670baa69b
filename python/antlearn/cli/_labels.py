"""Matching what a file or an option writes against the values that a model was fitted on."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from antlearn._data.columns import spelling
from antlearn.cli._columns import quote_names

if TYPE_CHECKING:
    from antlearn._data.task import Task


def match_values(texts: Iterable[str], values: Sequence[Any]) -> dict[str, Any]:
    """The value that each text stands for, if any. They may be numbers or bools."""
    spelled = {str(value): value for value in values}
    alike = {spelling(value): value for value in values} | spelled
    numbers = {value: value for value in values if not isinstance(value, str)}
    found = {}
    for text in texts:
        if (key := text if text in spelled else spelling(text)) in alike:
            found[text] = alike[key]
            continue
        with suppress(ValueError, KeyError):
            found[text] = numbers[float(text.replace(",", "."))]
    return found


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
