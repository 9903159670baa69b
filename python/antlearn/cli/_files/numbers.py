"""Numbers as they are written: with either decimal mark, a sign such as $ or %, or a limit."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow.compute as pc

from antlearn.cli._files.options import ReadOptions, TableError

#: The minus sign, a dash, two spaces that do not break, and the curly apostrophe.
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u00a0\u202f\u2019", "--  '")
#: The lead in votes that settles the decimal mark, and the most votes of one column.
_DECISIVE_LEAD, _MOST_VOTES = 100, 2000
_GROUPING = {".": ", '", ",": ". '"}
_NUMBER = {
    decimal: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{decimal}]\d*)?"
        rf"|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    )
    for decimal, grouping in _GROUPING.items()
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", grouping) for mark, grouping in _GROUPING.items()}
_SIGN = (
    "%|[A-Z]{0,2}[$]|[€£¥₹₩₽₺₪]|EUR|USD|GBP|CHF|SEK|NOK|DKK|PLN|CZK|JPY|CNY|INR|AUD|kr[.]?|zł|Kč"
)
_SIGNED = [re.compile(rf"([-+( ]*)({_SIGN})(.*)"), re.compile(rf"(.*?)({_SIGN})([-) ]*)")]
_LIMIT = re.compile("([<>]=?|[≤≥])?(.*)", re.DOTALL)
#: Accountants write a negative amount in brackets, or with the minus last.
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-|-(.+)")
#: Stands for the sign of a workbook's column that stores fractions, and shows them as percentages.
SHOWN_AS_PERCENT = "shown as %"


class Amount(NamedTuple):
    """A cell such as 12.5, ($1,200), 7% or <0.26."""

    number: float
    #: A currency or the percent sign, and the sign of a limit. Either may be empty.
    sign: str
    limit: str

    @property
    def value(self) -> float:
        """The number, or for a percentage the fraction, which is what a workbook stores."""
        return float(Decimal(repr(self.number)) / 100) if self.sign == "%" else self.number


def parse_amount(text: str, decimal: str) -> Amount | None:
    """Read a number with whatever is written around it, or return None."""
    if (number := parse_number(text, decimal)) is not None:
        return Amount(number, "", "")
    limit, rest = _LIMIT.findall(text.translate(_TYPOGRAPHY))[0]
    sign, rest = "", rest.strip()
    if found := _SIGNED[0].fullmatch(rest) or _SIGNED[1].fullmatch(rest):
        sign, rest = found[2], (found[1] + found[3]).strip()
    if sign and rest == "-":
        # This is how a spreadsheet's accounting format shows zero.
        return Amount(0.0, sign, limit)
    if found := _NEGATIVE.fullmatch(rest):
        rest = "-" + "".join(found.groups("")).strip()
    number = parse_number(rest, decimal)
    return None if number is None else Amount(number, sign, limit)


def parse_number(text: str, decimal: str) -> float | None:
    """Read a number, which may have thousands separators as in 1.234,5, or return None."""
    text = text.translate(_TYPOGRAPHY)
    return float(text.translate(_TO_PYTHON[decimal])) if _NUMBER[decimal].fullmatch(text) else None


def is_number(text: str) -> bool:
    """Return whether the text is an amount, with either decimal mark."""
    return bool(parse_amount(text, ".") or parse_amount(text, ","))


def find_decimal(
    columns: Iterable[Any], delimiter: str, unused: Iterable[Any], options: ReadOptions
) -> str:
    """Choose the decimal mark by the cells that can be read in only one way.

    If there are only ambiguous cells, such as 1.234, use the mark on which the file's `unused`
    columns and the training file agree. Failing that, assume a decimal point, but raise an error if
    anything suggests a decimal comma.
    """
    training_decimal, has_limits = options.training_decimal, options.below_limit is not None
    mark, ambiguous = _vote(columns, delimiter, has_limits)
    if mark or not ambiguous:
        return mark or "."
    unused_mark, _ = _vote(unused, delimiter, has_limits)
    if unused_mark and unused_mark == training_decimal:
        return unused_mark
    # With semicolons or euros, a decimal comma is usual, and 1.234 may mean 1234.
    if {",", "€"} & {*ambiguous} or delimiter == ";" or "," in (unused_mark, training_decimal):
        raise TableError(
            f"{ambiguous!r} may have a decimal mark or a thousands separator; "
            "pass --decimal . or --decimal , to name the decimal mark"
        )
    return "."


def _with_marks(column: Any) -> list[str]:
    """Return the first cells of an Arrow column that have a point or a comma."""
    has_mark = pc.or_(pc.match_substring(column, "."), pc.match_substring(column, ","))
    return [cell.strip() for cell in column.filter(has_mark)[:_MOST_VOTES].to_pylist()]


def _vote(columns: Iterable[Any], delimiter: str, has_limits: bool) -> tuple[str | None, str]:
    """Return the mark of most unambiguous cells, and an ambiguous cell, with a comma if any has."""
    votes, ambiguous = {".": 0, ",": 0}, ""
    for cell in (cell for column in columns for cell in _with_marks(column)):
        point, comma = parse_amount(cell, "."), parse_amount(cell, ",")
        # In a comma-delimited file, a point is never a thousands separator, nor is a comma the
        # decimal mark of dollars or pounds.
        if delimiter == "," and ("," not in cell or (point and point.sign in ("$", "£"))):
            comma = None
        if point and comma:
            is_first = not ambiguous or ("," in cell and "," not in ambiguous)
            # Unless limits were announced, one may be the name of a category.
            ambiguous = cell if is_first and (has_limits or not point.limit) else ambiguous
        elif point or comma:
            votes["." if point else ","] += 1
            if abs(votes["."] - votes[","]) > _DECISIVE_LEAD:
                break
    return (max(votes, key=votes.__getitem__) if any(votes.values()) else None), ambiguous
