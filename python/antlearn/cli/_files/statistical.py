"""Stata, SAS and SPSS files, through pyreadstat."""

import re
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from antlearn._data.checks import MAX_CELLS, check_cells
from antlearn._types import Array, Floats
from antlearn.cli._files.cells import as_label
from antlearn.cli._files.missing import missing_codes
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.table import FileTable

#: By the file's suffix: the name of the program, and pyreadstat's function.
PROGRAMS = {
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
}
#: By program: the day that dates count from, and the unit of each format of a date or a duration.
#: pyreadstat knows only some of these, and cuts a duration down to a time of day.
_CALENDARS = {
    "Stata": (
        "1960-01-01",
        {
            "%-?t[cC].*": "milliseconds",
            "%-?t?d.*": "days",
            "%-?tw.*": "weeks",
            "%-?tm.*": "months",
            "%-?tq.*": "quarters",
            "%-?th.*": "halves",
            "%-?ty.*": "years",
        },
    ),
    "SAS": (
        "1960-01-01",
        {
            "DATETIME|(DATE|MDY)AMPM|DT[A-Z]+|NLDATM|TOD|(B|E|IS)8601(D[NTXZ]|LX)": "seconds",
            "(NL)?DATE|(DDMM|MMDD|MM)YY.?|YY(MM|MMDD|Q|QR).?|(B|E|IS)8601DA": "days",
            "(JUL|WEEK)?DAY|(DOW|MON)NAME|MONTH|MONYY|YYMON|QTRR?|YEAR|WEEKV|JULIAN": "days",
            "(WEEK|WORD)DAT.|NENGO|MINGUO": "days",
            "TIME|TIMEAMPM|HHMM|HOUR|MMSS|(B|E|IS)8601TM": "duration",
        },
    ),
    "SPSS": (
        "1582-10-14",
        {"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR": "seconds", "[DM]?TIME": "duration"},
    ),
}
_MICROSECONDS = {"milliseconds": 1e3, "seconds": 1e6, "days": 86_400e6}
_MONTHS = {"months": 1, "quarters": 3, "halves": 6}
#: A transport file is made of records of this many bytes. Each of its tables starts with this one.
_RECORD, _MEMBER = 80, re.compile(rb"HEADER RECORD\*{7}MEMB(?:ER|V8)  HEADER RECORD")
#: Stata files are in UTF-8 from release 118 on, and before that in the writer's code page.
_UNICODE_STATA = re.compile(rb"<stata_dta><header><release>(?!117)")


def read_statistical(content: bytes, suffix: str, options: ReadOptions) -> FileTable:
    """Read a file. Its declared missing codes become NaN, and its value labels are kept."""
    import pyreadstat

    (program, function), encoding = PROGRAMS[suffix], options.encoding
    if suffix == ".xpt":
        content = _one_table(content, options)
    if options.is_version_3 and program == "Stata":
        encoding = None if _UNICODE_STATA.match(content) else "iso-8859-1"
    elif options.is_version_3 and program == "SAS":
        encoding = encoding or "utf-8"

    def read(**how: Any) -> Any:
        return getattr(pyreadstat, function)(BytesIO(content), encoding=encoding, **how)

    try:
        declared = read(metadataonly=True, **{"user_missing": True} if program == "SPSS" else {})[1]
        n_columns = max(declared.number_columns, 1)
        frame, about = read(disable_datetime_conversion=True, row_limit=MAX_CELLS // n_columns + 1)
    except Exception as error:
        if "encoding" in str(error) or isinstance(error, UnicodeError):
            message = (
                f"its text cannot be read ({error}); name its encoding, as in --encoding cp1252"
            )
        else:
            message = f"the file is damaged, or is not one of {program} ({error})"
        raise TableError(message) from error
    if frame.empty:
        raise TableError("the file is empty; it needs columns and rows")
    check_cells(*frame.shape)
    columns = []
    for name, column in frame.items():
        if about.readstat_variable_types[name] == "string":
            cells = pa.array(column.fillna(""), pa.string())
        else:
            cells = _numbers(name, column, program, about.original_variable_types[name], options)
        columns.append((name, cells))
    table = FileTable(columns, options)
    for name, labels in () if options.transpose else about.variable_value_labels.items():
        table.value_labels[name] = {
            as_label(value): text for value, text in labels.items() if text or options.is_version_3
        }
    for name, ranges in declared.missing_ranges.items():
        table.own_codes[name] = [as_label(e["lo"]) for e in ranges if e["lo"] == e["hi"]]
    return table


def _one_table(content: bytes, options: ReadOptions) -> bytes:
    """Return a transport file of one table. pyreadstat takes those that follow for more rows."""
    starts = [found.start() for found in _MEMBER.finditer(content) if not found.start() % _RECORD]
    if starts and len(content) % _RECORD:
        raise TableError("the SAS transport file is cut short; fetch it again")
    if len(starts) < 2:
        return content
    tables = {}
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        # The name follows "SAS" in the third record, and may be longer in version 8.
        width = 32 if b"MEMBV8" in content[start : start + _RECORD] else 8
        name = content[start + 2 * _RECORD + 8 :][:width].decode(errors="replace").strip()
        tables[name] = content[: starts[0]] + content[start:end]
    chosen = options.sheet or (next(iter(tables)) if options.is_version_3 else None)
    if chosen not in tables:
        raise TableError(f"the file has the tables {list(tables)}; choose one with --sheet")
    return tables[chosen]


def _numbers(
    name: str, column: "pd.Series[Any]", program: str, form: str | None, options: ReadOptions
) -> Any:
    """Return a stored column as numbers, or as dates or days if its display format says so."""
    origin, units = _CALENDARS[program]
    without_width = (form or "").rstrip("0123456789.")
    unit = next((units[each] for each in units if re.fullmatch(each, without_width)), None)
    # pandas knew no durations, and no dates in a transport file.
    was_number = name in options.numeric or (name in options.categorical and program == "SAS")
    if unit is None or (options.is_version_3 and was_number):
        # As text, an integer that is a label or an ID keeps all its digits.
        return (
            pa.array(column).cast(pa.string()) if column.dtype.kind == "i" else column.astype(float)
        )
    values = missing_codes(options, name).blanked(column.to_numpy(dtype=float))
    return pd.Series(values / 86_400 if unit == "duration" else _dates(values, unit, origin))


def _dates(values: Floats, unit: str, origin: str) -> Array:
    start, months, days = np.datetime64(origin, "us"), np.floor(values), 0 * values
    if unit in _MICROSECONDS:
        return np.asarray(start + np.round(values * _MICROSECONDS[unit]).astype("m8[us]"))
    if unit == "weeks":
        # Stata gives each year 52 weeks, from the first of January.
        months, days = values // 52 * 12, values % 52 * 7
    else:
        months = (months - 1960) * 12 if unit == "years" else months * _MONTHS[unit]
    first = start.astype("M8[M]") + months.astype("m8[M]")
    return np.asarray(first.astype("M8[us]") + days.astype("m8[D]"))
