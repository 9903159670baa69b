"""The checkpoint: a journal of finished evaluations. docs/formats.md describes the file.

A search is a function of its seed and its scores. So to resume, it simply starts again, and takes
from the journal every score that is there. No state of a colony or a strategy needs to be stored.
"""

import hashlib
import json
import math
import os
import time
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from antlearn._data.writing import replacing
from antlearn._errors import OptionError
from antlearn._prediction.folds import FoldPredictions
from antlearn._search.candidate import Candidate, Evaluation, EvaluationContext, LossEvaluation
from antlearn._search.failures import RecordedError, describe
from antlearn._search.space import Space
from antlearn._types import Array, Floats

_FORMAT, _VERSION = "antlearn checkpoint", 1
#: The file is written again after this many times as long as the last write took.
_WRITE_INTERVAL = 20


@dataclass
class Checkpoint:
    """The journal of one search in memory, which reads and writes its own file."""

    #: None for a checkpoint that is kept only in memory.
    path: Path | None
    #: None until the file has been read or the search has begun.
    seed: int | None = None
    fingerprint: dict[str, str] = field(default_factory=dict)
    #: The entries of the journal, and the content of the files that they name.
    evaluations: dict[str, dict[str, Any]] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    #: For a stack: each member's stored predictions, or its error.
    members: dict[str, Floats | Exception] = field(default_factory=dict)
    _space: Space = field(default_factory=lambda: Space(None))
    _changed: bool = False
    _due: float = 0.0

    @classmethod
    def open(cls, path: Any) -> "Checkpoint":
        """Read the checkpoint at `path`, or return an empty one if there is no file yet."""
        if isinstance(path, Checkpoint):
            return path
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"checkpoint={path!r} must be a path")
        path = Path(path)
        if not path.exists():
            if not path.parent.is_dir():
                raise OptionError("`checkpoint={!r}` is in a folder that does not exist", str(path))
            return cls(path)
        try:
            with zipfile.ZipFile(path) as archive:
                content = json.loads(archive.read("journal.json"))
                if content["format"] != _FORMAT:
                    raise ValueError(f"its format is {content['format']!r}")
                if content["version"] == _VERSION:
                    return cls._read(path, content, archive)
        except Exception as error:
            raise ValueError(
                f"checkpoint {str(path)!r} is truncated, damaged or no checkpoint "
                f"({describe(error)}). It was left as it is: delete it, or use another path"
            ) from error
        raise ValueError(
            f"checkpoint {str(path)!r} has version {content['version']}, and this release reads "
            f"up to {_VERSION}: upgrade antlearn"
        )

    @classmethod
    def _read(cls, path: Path, content: dict[str, Any], archive: zipfile.ZipFile) -> "Checkpoint":
        def member(entry: dict[str, Any]) -> Floats | Exception:
            if "error" in entry:
                return RecordedError(entry["error"])
            return np.frombuffer(archive.read(entry["file"]), "<f8").reshape(entry["shape"])

        evaluations = dict(content["evaluations"])
        names = [
            each["predictions"]["file"] for each in evaluations.values() if "predictions" in each
        ]
        return cls(
            path,
            int(content["seed"]),
            dict(content["fingerprint"]),
            evaluations,
            {name: archive.read(name) for name in names},
            {name: member(entry) for name, entry in content["members"].items()},
        )

    def claim(
        self, seed: int, fingerprint: dict[str, str], space: Space, *, is_users_space: bool
    ) -> None:
        """Mark a new journal as this search's own, or raise if it comes from another search."""
        self._space = space
        if self.seed is None:
            self.seed, self.fingerprint, self._changed = seed, fingerprint, True
            self.save()
            return
        ours = {"random_state": str(seed)} | fingerprint
        theirs = {"random_state": str(self.seed)} | self.fingerprint
        differing = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
        if differing == ["param_space"] and not is_users_space:
            # A release gave the search another parameter, so no stored key can match.
            self.fingerprint, self._changed = fingerprint, True
            self._warn_of_a_new_start()
        elif differing:
            # A name with spaces, such as "the estimator", is not that of an option.
            changed = ", ".join(f"`{name}`" if name.isidentifier() else "{}" for name in differing)
            raise OptionError(
                f"checkpoint {{!r}} comes from a search with other data or settings: {changed} "
                "changed. It was left as it is: use another path",
                str(self.path),
                *(name for name in differing if not name.isidentifier()),
            )

    def key(self, context: EvaluationContext, candidate: Candidate) -> str:
        """Return the key of a candidate's entry in `evaluations`."""
        items = hashlib.sha256(np.array(candidate.items, "<i8").data).hexdigest()[:24]
        flags = [name for name in candidate.params if name not in self._space.levels]
        levels = ",".join(map(str, [*self._space.positions(candidate.params), *flags]))
        return f"{context.method} {context.stage} {context.fold} {items} {levels}".lstrip()

    def warn_if_not_of(self, method: str) -> None:
        """Warn if all the stored scores come from another method than `method`."""
        keys = [*self.evaluations, *self.members]
        if keys and not any(key.startswith(method) for key in keys):
            self._warn_of_a_new_start()

    def _warn_of_a_new_start(self) -> None:
        warnings.warn(
            f"checkpoint {str(self.path)!r} comes from an earlier release, whose search scored "
            f"candidates in another way. Its {len(self.evaluations) + len(self.members)} entries "
            "stay in the file but are not used, so the search starts again",
            stacklevel=3,
        )

    def evaluation(self, key: str) -> Evaluation | None:
        if (entry := self.evaluations.get(key)) is None:
            return None
        if "error" in entry:
            return Evaluation(math.nan, error=RecordedError(entry["error"]))
        if entry["losses"] is not None:
            return LossEvaluation(entry["score"], loss=entry["losses"][0])
        stored = entry.get("predictions")
        folds = stored and _read_folds(stored["folds"], self.files[stored["file"]])
        return Evaluation(entry["score"], entry["weights"], predictions=folds)

    def add_evaluation(self, key: str, result: Evaluation) -> None:
        losses = [result.loss] if isinstance(result, LossEvaluation) else None
        entry: dict[str, Any] = {"score": result.score, "weights": result.weights, "losses": losses}
        if result.predictions:
            name = f"predictions/{len(self.evaluations)}"
            described, self.files[name] = _write_folds(result.predictions)
            entry["predictions"] = {"file": name, "folds": described}
        self.evaluations[key] = {"error": describe(result.error)} if result.error else entry
        self._save_if_due()

    def add_members(self, found: dict[str, Floats | Exception]) -> None:
        self.members |= found
        self._save_if_due()

    def _save_if_due(self) -> None:
        """Note a new entry, and save unless that would take a real share of the time."""
        self._changed = True
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """Write the file if it has changed. The draft's name is fixed, so kills leave no litter."""
        if not self._changed or self.path is None:
            return
        started = time.monotonic()
        with (
            replacing(self.path, draft_suffix=".tmp") as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            self._write(archive)
        self._changed = False
        self._due = time.monotonic() + _WRITE_INTERVAL * (time.monotonic() - started)

    def _write(self, archive: zipfile.ZipFile) -> None:
        members: dict[str, Any] = {}
        for at, (name, found) in enumerate(self.members.items()):
            if isinstance(found, Exception):
                members[name] = {"error": describe(found)}
            else:
                members[name] = {"file": f"members/{at}", "shape": found.shape}
                archive.writestr(f"members/{at}", found.astype("<f8").tobytes(), zipfile.ZIP_STORED)
        for name, predictions in self.files.items():
            archive.writestr(name, predictions, zipfile.ZIP_STORED)
        content = {
            "format": _FORMAT,
            "version": _VERSION,
            "seed": self.seed,
            "fingerprint": self.fingerprint,
            "evaluations": self.evaluations,
            "members": members,
        }
        archive.writestr("journal.json", json.dumps(content))


def _write_folds(folds: Sequence[FoldPredictions]) -> tuple[list[dict[str, Any]], bytes]:
    """Pack the folds' arrays into one file. Return where each array lies, and the content."""
    content = bytearray()

    def add(values: Array | None) -> list[Any] | None:
        if values is None:
            return None
        values = np.asarray(values)
        # Labels that are Python objects are always text.
        stored = np.ascontiguousarray(values, dtype=str if values.dtype == object else None)
        content.extend(stored.tobytes())
        return [stored.dtype.str, stored.shape, len(content) - stored.nbytes]

    described = [
        {
            "rows": add(fold.rows),
            "classes": add(fold.classes),
            "outputs": {method: add(values) for method, values in fold.outputs.items()},
            "margins": add(fold.margins),
        }
        for fold in folds
    ]
    return described, bytes(content)


def _read_folds(described: list[dict[str, Any]], content: bytes) -> list[FoldPredictions]:
    def take(place: list[Any]) -> Array:
        dtype, shape, start = place
        return np.frombuffer(content, dtype, int(np.prod(shape)), start).reshape(shape)

    return [
        FoldPredictions(
            take(fold["rows"]),
            fold["classes"] and take(fold["classes"]),
            {method: take(place) for method, place in fold["outputs"].items()},
            fold["margins"] and take(fold["margins"]),
        )
        for fold in described
    ]
