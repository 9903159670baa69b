"""Matching the column names that the user gives against those of the file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from antlearn._text import folded, quote_names
from antlearn.cli._files import TableError

USUAL_TARGETS = {"class", "target", "label"}


def require_columns(
    option: str, wanted: Iterable[str], names: Sequence[str], file: str = "the data"
) -> None:
    """Refuse a name that the file lacks, and suggest the nearest."""
    known = set(names)
    for name in wanted:
        if name not in known:
            lowered = {other.casefold(): other for other in names}
            close = get_close_matches(name.casefold(), lowered, n=1)
            hint = (
                f"did you mean {lowered[close[0]]!r}?" if close else f"it has {quote_names(names)}"
            )
            raise TableError(f"{option} {name!r} is not a column of {file}; {hint}")


def respelled(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """Replace each absent name by the file's one match, ignoring case and the form of accents."""
    present = set(names)
    counts = Counter(map(folded, present.symmetric_difference(wanted)))
    spare = {folded(name): name for name in present.difference(wanted)}
    return [
        name if name in present or counts[folded(name)] != 2 else spare.get(folded(name), name)
        for name in wanted
    ]


def default_target(names: Sequence[str]) -> str:
    """Return the only column named class, target or label, or else the last."""
    usual = [name for name in names if name.casefold() in USUAL_TARGETS]
    return usual[0] if len(usual) == 1 else names[-1]
