"""Writes that either happen whole or not at all, even if the process is killed."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import StudyError

PARTIAL = ".partial-"


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yields a free path beside `target`. The file or folder made there is renamed into place last."""
    scratch = target.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        for file in [scratch] if scratch.is_file() else scratch.rglob("*"):
            if file.is_file():
                with file.open("r+b") as written:
                    os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise StudyError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Free some space or choose another place, then try again; finished work is kept."
        ) from error
    finally:
        _remove(scratch)


def remove_partial_writes(folder: Path) -> None:
    """Clears what a killed process left. Call it only while holding the folder's lock."""
    for leftover in list(folder.rglob(f"{PARTIAL}*")):
        _remove(leftover)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink()
