"""The one gate for files that a command writes for the user.

An input cannot be told by its name, since files and studies move, and older studies kept no record of theirs. So the
rule is turned round: a file is replaced only by a newer output of the same kind. Each output leaves a receipt, by its
inode and content, which lapses when the file is edited or a study is made from it.
"""

import hashlib
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import permutations
from os.path import expanduser, isfile
from pathlib import Path
from typing import Literal

from ..errors import DataError
from ..paths import data_dir
from . import layout
from .atomic import staged
from .library import is_study

# pathlib's own tests raise on a long text, and its expanduser() on an unknown ~user.
# ruff: noqa: PTH111, PTH113

OutputKind = Literal["report", "export", "examples", "corrected", "changes", "answers", "next"]
REPORT_TITLE_END = ": does it need BERT?</title>"
_HEAD_BYTES, _PLACEHOLDER_BYTES = 4096, 100


@dataclass(frozen=True)
class Output:
    """A place that `checked_output` has found safe."""

    path: Path
    kind: OutputKind

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Yields a free path. What is written there replaces the file whole, or not at all."""
        with staged(self.path) as scratch:
            yield scratch
            release_outputs(self.path)
        with suppress(OSError):  # without its receipt, the file is only safer
            receipt = _receipt(self.path)
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.write_text(_stamp(self.path, self.kind))

    def write(self, content: bytes) -> None:
        with self.staged() as scratch:
            scratch.write_bytes(content)


def checked_output(file: str | Path, kind: OutputKind, *read: Path) -> Output:
    """Raises DataError where writing could lose something. `read` are the files that this command reads."""
    path = _resolved(file)
    try:
        fault = _fault(path, kind, [_resolved(each) for each in read])
    except OSError as error:
        fault = f"cannot be written: {error.strerror}. Choose another place."
    if fault:
        raise DataError(f"'{file}' {fault}")
    return Output(path, kind)


def check_outputs(files: Mapping[OutputKind, Path | None]) -> None:
    """For a command with several outputs, before it writes the first."""
    given = {kind: checked_output(file, kind).path for kind, file in files.items() if file}
    for (kind, path), (_, other) in permutations(given.items(), 2):
        # Some file systems take two spellings for one name.
        if Path(str(path).casefold()).is_relative_to(str(other).casefold()):
            raise DataError(f"'{files[kind]}' is where another output goes. Give each a name of its own.")


def release_outputs(*inputs: str | Path | None) -> None:
    """Files and folders that a study is made from are the user's from now on, whoever wrote them."""
    for path in map(_resolved, filter(None, inputs)):
        with suppress(OSError):
            for file in filter(Path.is_file, (path, *path.glob("*"), *path.glob("*/*"))):
                _receipt(file).unlink(missing_ok=True)


def study_of(path: Path) -> Path | None:
    """The study that has this resolved path as one of its own files or folders, now or later."""
    own = (layout.MANIFEST, layout.LOCK, *layout.PARTS)
    places = (each for each in (path, *path.parents) if each.name.casefold() in own)
    return next((each.parent for each in places if is_study(each.parent)), None)


def names_a_file(text: str) -> bool:
    return isfile(expanduser(text))


def _resolved(file: str | Path) -> Path:
    return Path(os.path.realpath(expanduser(file)))


def _fault(path: Path, kind: OutputKind, read: list[Path]) -> str | None:
    if study := study_of(path):
        return f"is part of the study {study.name}. Give another name."
    if not path.exists():
        holder = next(folder for folder in path.parents if folder.exists())
        return None if holder.is_dir() else f"lies under {holder.name}, which is a file. Give another name."
    if not path.is_file():
        return f"is {'a folder' if path.is_dir() else 'a device or a pipe'}. Give the name of a file."
    if any(each.exists() and each.samefile(path) for each in read):
        return "is the file that is read. Give another name."
    if _is_replaceable(path, kind):
        return None
    return (
        "already exists and may be your data. Only an unedited earlier output of the same kind is replaced, "
        "unless a study was made from it. Give another name, or delete the file first."
    )


def _is_replaceable(path: Path, kind: OutputKind) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if len(head) < _PLACEHOLDER_BYTES and len(head.splitlines()) <= 1:  # it has no rows to lose
        return True
    # A report and an export are no dataset, so they need no receipt.
    if kind == "report":
        return head.startswith(b"<!doctype html>") and REPORT_TITLE_END.encode() in head
    if kind == "export":
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return {layout.MANIFEST, layout.EXAMPLES} <= {*archive.namelist()}
    receipt = _receipt(path)
    return receipt.exists() and receipt.read_text() == _stamp(path, kind)


def _receipt(file: Path) -> Path:
    """The inode follows a file that is moved, and tells it from an input with the same bytes."""
    return data_dir() / "outputs" / str(file.stat().st_ino)


def _stamp(file: Path, kind: OutputKind) -> str:
    with file.open("rb") as stream:
        return f"{kind} {hashlib.file_digest(stream, 'sha256').hexdigest()}"
