"""Writes that either happen whole or not at all, even if the process is killed, and one writer at a time."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import StudyError
from .layout import LOCK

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


def lock_on(folder: Path, fix: str, wait: bool = True) -> AbstractContextManager[object]:
    """The system frees the lock of a process that dies."""
    try:
        return FileLock(folder / LOCK).acquire(blocking=wait)
    except Timeout:
        raise StudyError(f"Another process is writing the study {folder}. Wait for it, or stop it.") from None
    except OSError as error:
        raise StudyError(f"Cannot write to {folder}: {error.strerror}. {fix}") from error


def remove_partial_writes(folder: Path) -> None:
    """Clears what a killed process left. Call it only while holding the folder's lock."""
    for leftover in list(folder.rglob(f"{PARTIAL}*")):
        _remove(leftover)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink()
