"""Errors and warnings whose messages name options.

Python says ``max_features=3`` where the command line says ``--max-features 3``. So a message marks
its options, and the code that shows it chooses their spelling.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_OPTION = re.compile(r"`([^`=]+)(?:=([^`]*))?`")

#: Spells an option, with any value, as Python or the command line does.
Spell = Callable[[str, str | None], str]


class AboutOptions(Exception):
    """A message whose `template` has each option in backticks, with or without a value.

    The `values` fill the template's ``{}`` fields. A user's own text must come as such a value, so
    that it is never taken for an option.

    Examples
    --------
    >>> print(OptionError("`max_features={}` is below the {} columns in `keep`", 3, 5))
    max_features=3 is below the 5 columns in keep
    """

    def __init__(self, template: str, *values: Any) -> None:
        self.template, self.values = template, values
        super().__init__(self.spelled(as_in_python))

    def spelled(self, spell: Spell) -> str:
        """Return the message with ``spell(name, value)`` in place of each option."""
        template = _OPTION.sub(lambda option: spell(option[1], option[2]), self.template)
        return template.format(*self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.template, *self.values), vars(self)


class OptionError(AboutOptions, ValueError):
    """An option has a value that cannot be used."""


class OptionWarning(AboutOptions, UserWarning):
    """The options or the data give a result that the user may not expect."""


def as_in_python(name: str, value: str | None) -> str:
    return name if value is None else f"{name}={value}"


@contextmanager
def hide_warnings(quiet: bool) -> Iterator[None]:
    """Hide warnings about the data or convergence if `quiet`, and never those of deprecation."""
    if not quiet:
        yield
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("ignore", RuntimeWarning)
        yield
