"""Rewriting an ARFF header into the part of the format that liac-arff reads correctly."""

import re
from dataclasses import dataclass

from antlearn.cli._files.table import TableError

_ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)\s*(\S.*)""", re.IGNORECASE
)
_NOMINAL = re.compile(r"(\{.*\})\s*(?:%.*)?")
_ISO_DATE = "yyyy-MM-dd'T'HH:mm:ss"


@dataclass(frozen=True)
class Attribute:
    """One declared column."""

    name: str
    date_format: str | None = None


def simplify_header(lines: list[str]) -> list[Attribute]:
    """Rewrite the header in place, line for line so that errors keep their line numbers."""
    attributes: list[Attribute] = []
    for index, line in enumerate(map(str.strip, lines)):
        keyword = line[:10].lower()
        if keyword.startswith("@data"):
            lines[index] = "@data"
            return attributes
        if keyword.startswith("@relation"):
            lines[index] = "@relation table"
        elif keyword == "@attribute":
            attribute, kind = _parse_attribute(line, index + 1)
            # liac-arff can mistake where a quoted name ends, so it is given a plain one.
            lines[index] = f"@attribute a{len(attributes)} {kind}"
            attributes.append(attribute)
        elif line.startswith("@"):
            raise TableError(f"line {index + 1}: {line.split()[0]!r} is no ARFF keyword; fix it")
    raise TableError("the ARFF file has no @data line; add one above the rows")


def _parse_attribute(line: str, number: int) -> tuple[Attribute, str]:
    match = _ATTRIBUTE.fullmatch(line)
    if match is None:
        raise TableError(f"line {number}: {line!r} is incomplete; write @attribute NAME TYPE")
    name, declared = _unquote(match[1]), match[2]
    if nominal := _NOMINAL.fullmatch(declared):
        return Attribute(name), nominal[1].replace("{\t", "{").replace("\t}", "}")

    kind = re.split(r"[\s\[(%]", declared)[0].lower()
    # This drops ranges such as [1,10], and keeps liac-arff from truncating an "integer" of 1.5.
    if kind in {"numeric", "real", "integer"}:
        return Attribute(name), "numeric"
    if kind == "string":
        return Attribute(name), "string"
    if kind == "date":
        date_format = declared.removeprefix(declared[: len(kind)]).partition("%")[0].strip()
        return Attribute(name, _unquote(date_format) or _ISO_DATE), "string"
    if kind == "relational":
        raise TableError(
            f"line {number}: attribute {name!r} is relational, which is not supported; "
            "flatten it to one value in each cell"
        )
    raise TableError(
        f"line {number}: attribute {name!r} has the unknown type {declared[:40]!r}; "
        "use numeric, string, date or {a, b}"
    )


def _unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text.startswith(("'", '"')) else text
