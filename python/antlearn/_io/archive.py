"""The file of a saved model, and the plain form of a panel in it. See docs/formats.md."""

import datetime
import json
import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from decimal import Decimal
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from antlearn._panel.blend import Blend
from antlearn._panel.panel import Panel
from antlearn._panel.terms import Terms
from antlearn._prediction.likelihood import Cox, Logistic, Softmax, Squared
from antlearn._prediction.ranges import Errors
from antlearn._prediction.steps import KernelModel, LinearModel, TreeModel

FORMAT, VERSION = "antlearn model", 3
METADATA_FILE = "antlearn.json"

#: Files know these by their tags and the names of their fields, so neither may change.
_RECORDS: dict[str, Any] = {
    **{"panel": Panel, "terms": Terms, "blend": Blend, "errors": Errors},
    **{"linear": LinearModel, "trees": TreeModel, "kernel": KernelModel},
    **{"squared": Squared, "logistic": Logistic, "softmax": Softmax, "cox": Cox},
}
_TAGS = {kind: tag for tag, kind in _RECORDS.items()}
#: What JSON lacks. For each tag: the type, its simpler form, and the way back.
OTHERS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, str, float),
    "tuple": (tuple, list, tuple),
    "dict": (Mapping, lambda each: [list(pair) for pair in each.items()], dict),
    "objects": (np.ndarray, list, lambda each: np.fromiter(each, object)),
    "interval": (pd.Interval, lambda i: [i.left, i.right, i.closed], lambda i: pd.Interval(*i)),
    "timestamp": (datetime.datetime, lambda each: each.isoformat(), pd.Timestamp),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "duration": (datetime.timedelta, lambda each: pd.Timedelta(each).isoformat(), pd.Timedelta),
    "period": (pd.Period, lambda each: [str(each), each.freqstr], lambda each: pd.Period(*each)),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}


def model_file(path: Path) -> Path:
    return path / "model.skops" if path.is_dir() else path


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The archive and its metadata. Any failure within, but a `Refusal`, means a damaged file."""
    content = (path := model_file(path)).read_bytes()
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            metadata = json.loads(archive.read(METADATA_FILE))
            if (version := metadata["version"]) not in range(1, VERSION + 1):
                raise Refusal(f"has version {version}, from a later release: upgrade antlearn")
            yield archive, metadata
    except Refusal as error:
        raise ValueError(f"{path} {error}") from None
    except Exception as error:
        raise ValueError(
            f"{path} is damaged, or is not a model that --out saved, or save_model ({error})"
        ) from error


class Refusal(Exception):
    """Why a whole file is not read. The words follow its path."""


def read_panel(path: Path) -> tuple[Panel | None, dict[str, Any]]:
    """The panel, unless the file holds another kind of model, and the metadata."""
    with opened(path) as (archive, metadata):
        return read_plain(archive, "panel") if holds_panel(archive) else None, metadata


def holds_panel(archive: zipfile.ZipFile) -> bool:
    return "panel.json" in archive.namelist()


def plain_files(name: str, value: Any) -> dict[str, bytes]:
    """A JSON file, and a NumPy file for each array. It raises a TypeError for any other object."""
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
        if type(value) in _TAGS:
            own = {field.name: plain(getattr(value, field.name)) for field in fields(value)}
            return {_TAGS[type(value)]: own}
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


def read_plain(archive: zipfile.ZipFile, name: str) -> Any:
    def restored(stored: Any) -> Any:
        if isinstance(stored, list):
            return [restored(each) for each in stored]
        if not isinstance(stored, dict):
            return stored
        [(tag, value)] = stored.items()
        if tag == "array":
            return np.load(BytesIO(archive.read(value)), allow_pickle=False)
        if tag in _RECORDS:
            return _RECORDS[tag](**{field: restored(each) for field, each in value.items()})
        return OTHERS[tag][2](restored(value))

    return restored(json.loads(archive.read(f"{name}.json")))
