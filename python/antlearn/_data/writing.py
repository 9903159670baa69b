"""Writing a file so that a full disk or a kill leaves the old one or the new, and never a part."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

#: Windows replaces no file that a program has open, and a virus scanner opens each new one for a
#: moment. These are the seconds to wait after each refusal.
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0, 1.0)


@contextmanager
def replacing(path: Path, *, draft_suffix: str = "") -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` if the block ends without an error.

    A link stays, and its target is replaced. A pipe or a device is written to as it is.
    """
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        unique = f".{target.name}.{secrets.token_hex(4)}.tmp"
        draft = target.with_name(target.name + draft_suffix if draft_suffix else unique)
        try:
            with draft.open("wb") as file:
                # The only mode on Windows is read-only, and such a draft could not be deleted.
                if target.exists() and sys.platform != "win32":
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _replace(draft: Path, target: Path) -> None:
    """Put `draft` in the place of `target`, and try again for a while if that is refused."""
    for pause in _PAUSES:
        try:
            draft.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    try:
        draft.replace(target)
    except PermissionError as error:
        advice = "close any program that has the file open, and check that it is not read-only"
        raise PermissionError(error.errno, f"{error.strerror} ({advice})") from error


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
