"""Files that are written for the user, and never over the ones that were read."""

import shlex
from os.path import expanduser, isfile
from pathlib import Path

from ..errors import DataError, Option
from .atomic import staged
from .read import Study


def names_a_file(text: str) -> bool:
    return isfile(expanduser(text))  # noqa: PTH111, PTH113, as pathlib raises on a long text


def input_files(study: Study) -> list[Path]:
    """Those that its first command names."""
    return [Path(word) for word in shlex.split(study.manifest.commands[0])[2:] if names_a_file(word)]


def apart_from_input(out: Path, *read: Path, option: str = "out") -> Path:
    if any(out.expanduser().resolve() == file.expanduser().resolve() for file in read):
        raise DataError("is the file that is read.", "Give another name.", what=Option(option, str(out)))
    return out.expanduser()


def write_output(file: str | Path, content: bytes) -> None:
    with staged(Path(file).expanduser()) as scratch:
        scratch.write_bytes(content)
