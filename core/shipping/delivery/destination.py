"""The place that a model is shipped to. A folder that exists is filled and never replaced, as a shell may be in it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from ...errors import Option, WorthitError
from ...store.atomic import PARTIAL
from ...store.outputs import study_of

_SCRATCH = f"{PARTIAL}ship-"  # and the id of the process that writes it


def require_free(out: Path) -> None:
    """`out` is resolved."""
    what = Option("out", str(out))
    if study := study_of(out):
        raise WorthitError(f"is part of the study {study.name}.", "Give another folder.", what=what)
    with _explained(out):
        for folder in (out, out.parent):
            _remove_abandoned(folder)
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise WorthitError("is taken.", "Give a new or an empty folder.", what=what)


@contextmanager
def delivered_to(out: Path) -> Iterator[Path]:
    """Yields a free path. The folder made there reaches `out` only if the block ends well."""
    scratch = (out if out.is_dir() else out.parent) / f"{_SCRATCH}{os.getpid()}-{os.urandom(4).hex()}"
    try:
        with _explained(out):
            yield scratch
            if not out.exists():
                scratch.rename(out)
                return
            if any(each != scratch for each in out.iterdir()):
                raise WorthitError("was taken meanwhile.", "Give a new folder.", what=Option("out", str(out)))
            for file in sorted(scratch.iterdir(), key=lambda file: file.name == "predict.py"):
                file.rename(out / file.name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _remove_abandoned(folder: Path) -> None:
    """What a killed `ship` left."""
    for scratch in folder.glob(f"{_SCRATCH}*"):
        owner = scratch.name.removeprefix(_SCRATCH).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WorthitError(
            f"Cannot write {out}: {error.strerror or error}.", "Free some space, or choose another place."
        ) from error
