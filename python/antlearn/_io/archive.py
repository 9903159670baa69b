"""The zip file of a saved model, and reading a panel from it without scikit-learn."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from typing import Any, get_args

from antlearn._data.schema import FileSettings, Schema
from antlearn._io import former_records
from antlearn._io.plain import by_name, read_plain
from antlearn._panel.panel import Panel, Ranges
from antlearn._panel.shapley import Background
from antlearn._panel.terms import Terms
from antlearn._prediction.calibration import Calibration, DecisionRule
from antlearn._prediction.periods import Periods
from antlearn._prediction.ranges import HeldOutErrors
from antlearn._prediction.steps import Part, Step
from antlearn._targets.likelihoods import LIKELIHOODS

FORMAT, VERSION = "antlearn model", 4
METADATA_FILE = "antlearn.json"

#: The classes that a `Panel` is made of. Renaming one, or one of its fields, needs a migration.
PANEL_RECORDS = by_name(
    Panel,
    Schema,
    Terms,
    Part,
    Calibration,
    DecisionRule,
    Ranges,
    Background,
    Periods,
    HeldOutErrors,
    *get_args(Step),
    *LIKELIHOODS,
)


def model_file(path: Path) -> Path:
    return path / "model.skops" if path.is_dir() else path


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """Open a saved model, and yield its archive and its metadata.

    An error in the block becomes a ValueError. Unless it is a `Refusal`, it reports a damaged file.
    """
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
    """The reason that an undamaged file is not loaded. The message is shown after its path."""


def load_panel(path: Path) -> tuple[Panel | None, FileSettings]:
    """Return the panel, unless the file holds another kind of model, and its file settings."""
    with opened(path) as (archive, metadata):
        panel = read_panel(archive, metadata) if holds_panel(archive) else None
        return panel, file_settings(metadata)


def read_panel(archive: zipfile.ZipFile, metadata: dict[str, Any]) -> Panel:
    if metadata["version"] == 3:
        former: former_records.FormerPanel = read_plain(archive, "panel", former_records.BY_TAG)
        return former.upgraded(metadata)
    panel: Panel = read_plain(archive, "panel", PANEL_RECORDS)
    return panel


def file_settings(metadata: dict[str, Any]) -> FileSettings:
    names = [each.name for each in fields(FileSettings)]
    settings = FileSettings(**{name: metadata[name] for name in names if name in metadata})
    return settings if metadata["version"] > 3 else former_records.upgraded_settings(settings)


def holds_panel(archive: zipfile.ZipFile) -> bool:
    return "panel.json" in archive.namelist()
