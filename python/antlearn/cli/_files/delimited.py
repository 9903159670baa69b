"""Delimited text. The `csv` module reads the first rows for the layout, and pyarrow the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from antlearn.cli._files.layout import (
    COMMENT,
    SAMPLE_ROWS,
    Row,
    find_header,
    is_lone_comment,
    name_columns,
)
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.portion import Portion
from antlearn.cli._files.table import FileTable

# The comma is last because it also occurs inside numbers, and so should lose a tie.
DELIMITERS = "\t;|,"
#: The length of the longest cell that can be read, in bytes.
_LONGEST_CELL = 2**26


def read_delimited(
    content: bytes, options: ReadOptions, more: Iterable[bytes] = (), n_lines: int | None = None
) -> FileTable:
    """Read delimited text. `content` is UTF-8, and its lines end in a line feed.

    A large file, of `n_lines` in all, goes on in `more` pieces of whole rows.
    """
    first = options.header_line or _first_line(content)
    content = b"".join(content.split(b"\n", first - 1)[first - 1 :])
    given = options.delimiter or _find_delimiter(content)
    delimiter = given if given.isascii() else "\x1f"

    def plain(text: bytes, line: int) -> bytes:
        text = text if given == delimiter else text.replace(given.encode(), delimiter.encode())
        return _with_plain_quotes(text, delimiter, line)

    content = plain(content, first)
    header, body = find_header(_first_rows(content, delimiter, first), options)
    # A delimiter that ends every row is harmless. In only some rows, it may mean shifted cells.
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    if any(header.cells[width:]) or any(any(row.cells[len(header.cells) :]) for row in body):
        width = len(header.cells)
    start = sum(map(len, islice(io.BytesIO(content), body[0].line - first)))
    columns, lines = _read_body(content, start, body[0].line, delimiter, header, width)
    if n_lines is None:
        return name_columns(header, columns, lines, options, delimiter)

    def pieces() -> Iterator[tuple[list[Any], Any]]:
        yield columns, lines
        line = first + content.count(b"\n")
        for text in more:
            yield _read_body(plain(text, line), 0, line, delimiter, header, width)
            line += text.count(b"\n")

    portion = Portion.of(names := header.cells[:width], n_lines, options)
    kept, places, n_rows = _portion_of(pieces(), portion)
    own = header._replace(cells=[names[at] for at in portion.columns])
    table = name_columns(own, kept, places, options, delimiter)
    table.n_file_rows = n_rows if portion.share < 1 else None
    return table


def _portion_of(
    pieces: Iterable[tuple[list[Any], Any]], portion: Portion
) -> tuple[list[Any], Any, int]:
    """Join what a portion keeps of each result of `_read_body`, and count the rows of them all."""
    tables, places, n_rows = [], [], 0
    for columns, lines in pieces:
        rows, n_rows = portion.next_rows(len(lines[0])), n_rows + len(lines[0])
        tables.append(pa.table({str(at): columns[at].take(rows) for at in portion.columns}))
        places.append(np.array(lines)[:, rows])
    return pa.concat_tables(tables).columns, np.hstack(places), n_rows


def _first_line(content: bytes) -> int:
    """Return the line at which to start: past the opening comments, unless one may be the header.

    They may outnumber the rows that show the layout. The last stays, so that it is warned of.
    """
    comments: dict[int, str] = {}
    for number, line in enumerate((each.decode().strip("\n") for each in io.BytesIO(content)), 1):
        if line and not COMMENT.match(line):
            delimiter = max(DELIMITERS, key=line.count)
            wide = (at for at in comments if comments[at].count(delimiter) == line.count(delimiter))
            return next(wide, max(comments, default=1))
        comments |= {number: line} if line else {}
    return 1


def _find_delimiter(content: bytes) -> str:
    """Find the delimiter that gives most rows one width. `csv.Sniffer` is misled by titles."""

    def agreeing_rows(delimiter: str) -> int:
        widths = Counter(len(row.cells) for row in _first_rows(content, delimiter, 1))
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max(DELIMITERS, key=agreeing_rows)
    return best if agreeing_rows(best) else ","


def _first_rows(content: bytes, delimiter: str, first: int) -> list[Row]:
    rows: list[Row] = []
    texts = (line.decode() for line in io.BytesIO(content))
    reader, line = csv.reader(texts, delimiter=delimiter, skipinitialspace=True), first
    # The limit belongs to the process, and is put back.
    limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        for cells in reader:
            rows += [Row(line, cells)] if any(cells := [cell.strip() for cell in cells]) else []
            line = first + reader.line_num
            if len(rows) == SAMPLE_ROWS:
                break
    except csv.Error as error:
        raise TableError(f"line {line} cannot be split ({error}); check its quotes") from error
    finally:
        csv.field_size_limit(limit)
    return rows


def _with_plain_quotes(content: bytes, delimiter: str, first: int) -> bytes:
    """Remove padding before quotes, and refuse an unclosed quote. pyarrow misreads both."""
    if b'"' not in content:
        return content
    inside, quoted = f"[^{re.escape(delimiter)}\n]", '"(?:[^"]*+"")*+[^"]*+"'
    if b' "' in content:
        content = re.sub(f"(?<!{inside}) *+({quoted})".encode(), rb"\1", content)
    sound = f'(?:[^"]*+(?:(?<!{inside}){quoted} *(?!{inside})|(?<={inside})"))*+[^"]*+'
    if (found := re.match(sound.encode(), content)) and found.end() < len(content):
        line = first + content.count(b"\n", 0, found.end())
        raise TableError(f"line {line} cannot be split; check its quotes, or pass --delimiter")
    return content


def _read_body(
    content: bytes, start: int, first: int, delimiter: str, header: Row, width: int
) -> tuple[list[Any], Any]:
    """Read the rows from the byte `start` on, which is line `first` of the file.

    Return the columns, and for the rows their line numbers and the line breaks inside them.
    """
    odd: list[Any] = []

    def skip(row: Any) -> str:
        odd.append(row)
        cells = [cell.strip(' "\t') for cell in row.text.split(delimiter)]
        return (
            "skip" if is_lone_comment(cells) or not any(cells) or cells == header.cells else "error"
        )

    # A row must not be longer than a block.
    names, block_size = list(map(str, range(width))), min(max(_LONGEST_CELL, 1000 * width), 2**30)
    reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block_size)
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, invalid_row_handler=skip)
    parsing.newlines_in_values, parsing.ignore_empty_lines = b'"' in content, False
    types = dict.fromkeys(names, pa.string())
    as_text = pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types)
    try:
        body = pa.BufferReader(pa.py_buffer(content)[start:])
        columns = pyarrow.csv.read_csv(body, reading, parsing, as_text).columns
    except pa.ArrowInvalid as error:
        if not odd:
            raise TableError(f"the file cannot be split into rows ({error})") from error
        at = re.compile(b"(?m)^" + re.escape(odd[-1].text.encode()) + b"$").search(content, start)
        line = first + content.count(b"\n", start, at.start() if at else start)
        raise TableError(
            f"line {line} should have {width} cells but has {odd[-1].actual_columns}; correct or "
            "remove that row, or pass --header-line or --delimiter if the layout is another"
        ) from error
    lines = np.delete(first + np.arange(len(columns[0]) + len(odd)), [r.number - 1 for r in odd])
    breaks: Any = np.zeros(len(lines), dtype=int)
    if content.count(b"\n", start) > len(lines) + len(odd) - (not content.endswith(b"\n")):
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
    return columns, (lines + np.cumsum(breaks) - breaks, breaks)
