"""WEKA's ARFF format, dense and sparse. As in WEKA, commas and spaces alike separate values."""

import re
from datetime import datetime, timedelta
from typing import Any

import pandas as pd

from antlearn._data.checks import check_cells
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.table import FileTable

_TOKEN = re.compile(r"""%.*|([{}]|'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|[^\0- ,{}%]+)""")
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f",
    "a": "%p", "EEE": "%a", "Z": "%z", "XXX": "%z",
}  # fmt: skip


def read_arff(text: str, options: ReadOptions) -> FileTable:
    """Read ARFF text. Nominal attributes keep their declared categories and order."""
    lines = enumerate(text.split("\n"), start=1)
    records = (
        (n, found) for n, line in lines if (found := list(filter(None, _TOKEN.findall(line))))
    )
    attributes: list[_Attribute] = []
    for number, (keyword, *rest) in records:
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            attributes.append(_Attribute(rest, number))
        elif keyword.startswith("@") and keyword.lower() != "@relation":
            raise TableError(f"line {number}: {keyword!r} is no ARFF keyword; fix it")
    else:
        raise TableError("the ARFF file has no @data line; add one above the rows")
    check_cells(text.count("\n") - number, len(attributes))
    if not (rows := {number: _row(tokens, number, attributes) for number, tokens in records}):
        raise TableError("the file is empty below @data; it needs rows")
    columns = zip(attributes, zip(*rows.values(), strict=True), strict=True)
    return FileTable(
        [(each.name, each.column(cells, list(rows))) for each, cells in columns], options
    )


class _Attribute:
    def __init__(self, tokens: list[str], number: int) -> None:
        if len(tokens) < 2 or (tokens[1] == "{" and "}" not in tokens):
            raise TableError(f"line {number} is incomplete; write @attribute NAME TYPE")
        # A number may have a range after it, such as [1,10], which is ignored.
        self.name, self.kind = _unquote(tokens[0]), re.split(r"[\[(%]", tokens[1].lower())[0]
        self.values = tokens[2 : tokens.index("}")] if self.kind == "{" else []
        self.form = " ".join(map(_unquote, tokens[2:])) or "yyyy-MM-dd'T'HH:mm:ss"
        where = f"line {number}: attribute {self.name!r}"
        if self.kind == "relational":
            raise TableError(f"{where} is relational; flatten it to one value in each cell")
        if self.kind not in ("{", "numeric", "real", "integer", "string", "date"):
            kinds = "numeric, string, date or {a, b}"
            raise TableError(f"{where} has the unknown type {tokens[1][:40]!r}; use {kinds}")

    def column(self, cells: tuple[str, ...], lines: list[int]) -> "pd.Series[Any]":
        declared, values = dict.fromkeys(map(_unquote, self.values)), {"?": None}
        for cell in dict.fromkeys(cells).keys() - {"?"}:
            try:
                values[cell] = self._value(_unquote(cell), declared)
            except (ValueError, re.error) as error:
                problem = {
                    "{": f"{cell!r}, which its attribute does not declare",
                    "date": f"{cell!r}, which is not a date of the form {self.form!r}",
                }.get(self.kind, "a word in a numeric attribute (a missing value is written ?)")
                line = lines[cells.index(cell)]
                raise TableError(f"line {line} holds {problem}; correct {self.name!r}") from error
        found = list(map(values.__getitem__, cells))
        if self.kind in ("{", "string"):
            return pd.Series(pd.Categorical(found, list(declared) or None))
        return pd.Series(found, dtype="datetime64[us]" if self.kind == "date" else float)

    def _value(self, text: str, declared: dict[str, None]) -> Any:
        if self.kind == "{" and text not in declared:
            raise ValueError(text)
        if self.kind != "date":
            return text if self.kind in ("{", "string") else float(text)
        if text == "0":  # What a sparse row omits is zero, and WEKA counts dates from 1970.
            return datetime(1970, 1, 1)
        fields = r"'([^']*)'|([A-Za-z])\2*"
        form = re.sub(fields, lambda f: f[1] or _JAVA_DATE_FIELDS.get(f[0], f[0]), self.form)
        date = datetime.strptime(text, form)
        return (date - (date.utcoffset() or timedelta())).replace(tzinfo=None)


def _row(tokens: list[str], number: int, attributes: list[_Attribute]) -> list[str]:
    if "{" in tokens[1:]:
        raise TableError(f"line {number} has a weight in braces, which is not supported; remove it")
    if tokens[0] != "{":
        if len(tokens) != len(attributes):
            raise TableError(
                f"line {number} does not hold {len(attributes)} values, one for each attribute; "
                "values with spaces need quotes, and a missing value is written ?"
            )
        return tokens
    row, places = [each.values[0] if each.values else "0" for each in attributes], tokens[1:-1:2]
    is_known = all(place.isdecimal() and int(place) < len(row) for place in places)
    if tokens[-1] != "}" or len(tokens) % 2 or not is_known:
        raise TableError(f"line {number} is no sparse row of the form {{0 1.5, 3 yes}}; correct it")
    for place, value in zip(places, tokens[2:-1:2], strict=True):
        row[int(place)] = value
    return row


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    escapes = {"n": "\n", "t": "\t", "r": "\r"}
    return re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), token[1:-1])
