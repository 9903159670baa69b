"""Writing a file so that a full disk or a kill leaves the old one or the new, and never a part."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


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
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
