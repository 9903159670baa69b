"""Records and arrays as JSON and NumPy files. docs/formats.md describes the form."""

import datetime
import json
import math
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

#: The classes that a file may hold, by the names that it knows them by.
Records = Mapping[str, Any]


def _interval(stored: list[Any]) -> Any:
    left, right, closed = stored
    # A date keeps only its offset from UTC, which summer time changes. Both ends need the same.
    zone = getattr(left, "tz", None)
    return pd.Interval(left, right.tz_convert(zone) if zone else right, closed)


#: The types that JSON lacks. For each tag: the type, a function to a simpler form, and its inverse.
OTHERS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, str, float),
    "tuple": (tuple, list, tuple),
    "dict": (Mapping, lambda each: [list(pair) for pair in each.items()], dict),
    "objects": (np.ndarray, list, lambda each: np.fromiter(each, object)),
    "interval": (pd.Interval, lambda i: [i.left, i.right, i.closed], _interval),
    "timestamp": (datetime.datetime, lambda each: each.isoformat(), pd.Timestamp),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, lambda each: pd.Timedelta(each).isoformat(), pd.Timedelta),
    "period": (pd.Period, lambda each: [str(each), each.freqstr], lambda each: pd.Period(*each)),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}


def by_name(*kinds: type) -> dict[str, type]:
    return {kind.__name__: kind for kind in kinds}


def fields_of(value: Any, records: Records) -> dict[str, Any] | None:
    """Return the fields of a dataclass or a named tuple, or None if it is none of the records."""
    if records.get(type(value).__name__) is not type(value):
        return None
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value)}
    return dict(value._asdict())


def plain_files(name: str, value: Any, records: Records) -> dict[str, bytes]:
    """Return a JSON file, and a NumPy file for each array. Any other object raises a TypeError."""
    files: dict[str, bytes] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.number | np.bool | np.str_):
            value = value.item()
        if isinstance(value, str | int | None) or (
            isinstance(value, float) and math.isfinite(value)
        ):
            return value
        if isinstance(value, list):
            return [plain(each) for each in value]
        if (own := fields_of(value, records)) is not None:
            return {type(value).__name__: {field: plain(each) for field, each in own.items()}}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            np.save(content := BytesIO(), value)
            files[path := f"{name}/{len(files)}.npy"] = content.getvalue()
            return {"array": path}
        for tag, (kind, simpler, _) in OTHERS.items():
            if isinstance(value, kind):
                return {tag: plain(simpler(value))}
        raise TypeError(f"it holds {value!r}, and a {type(value).__name__} is not plain data")

    text = json.dumps(plain(value))
    return {f"{name}.json": text.encode(), **files}


def read_plain(archive: zipfile.ZipFile, name: str, records: Records) -> Any:
    def restored(stored: Any) -> Any:
        if isinstance(stored, list):
            return [restored(each) for each in stored]
        if not isinstance(stored, dict):
            return stored
        [(tag, value)] = stored.items()
        if tag == "array":
            return np.load(BytesIO(archive.read(value)), allow_pickle=False)
        if tag in records:
            return records[tag](**{field: restored(each) for field, each in value.items()})
        return OTHERS[tag][2](restored(value))

    return restored(json.loads(archive.read(f"{name}.json")))
