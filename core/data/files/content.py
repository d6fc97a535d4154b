"""A file's bytes, unpacked, within the size limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from ...errors import DataError
from .. import limits

ZIP_MAGIC = b"PK\x03\x04"
_PACKERS: dict[bytes, tuple[str, Callable[[io.BytesIO], io.BufferedIOBase]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"BZh[1-9]1AY": ("bzip2", bz2.open),
    b"\xfd7zXZ": ("xz", lzma.open),
}
_PACKED = (".gz", ".bz2", ".xz")
_CHUNK_BYTES = 1 << 22
_EXTENSIONS = {
    *(*_PACKED, ".zip", ".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods", ".parquet"),
    *(".json", ".jsonl", ".ndjson", ".yml", ".yaml", ".conll", ".conllu", ".bio", ".iob", ".iob2"),
    *(".all", ".annotated", ".data", ".ann"),
}
_NOT_DATA = {".py", ".pyc", ".md", ".sh", ".ipynb", ".log", ".yaml", ".yml", ".toml", ".pdf", ".png", ".lock"}
_LITTER = (".", "~$", "readme", "licen", "__macosx", "thumbs.db", "desktop.ini")


def read_bytes(path: Path) -> bytes:
    try:
        limits.refuse_past(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
        with path.open("rb") as file:
            data = file.read(limits.MAX_FILE_BYTES + 1) if not path.is_file() else file.read()
    except OSError as error:
        raise DataError(
            f"It cannot be opened: {error.strerror}.", "Check the path and its permissions."
        ) from error
    limits.refuse_past(len(data), limits.MAX_FILE_BYTES, "bytes")  # a pipe has no size to ask for
    return _unpacked(data)


def _unpacked(data: bytes) -> bytes:
    """Packing is known by content, because browsers and mail programs rename files."""
    for magic, (kind, opener) in _PACKERS.items():
        if re.match(magic, data):
            unpacked = io.BytesIO()
            with _unpacking(kind), opener(io.BytesIO(data)) as file:
                while chunk := file.read(_CHUNK_BYTES):  # a stream states no size that can be trusted
                    unpacked.write(chunk)
                    limits.refuse_past(unpacked.tell(), limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
            return unpacked.getvalue()
    return data


def zip_members(data: bytes) -> dict[str, Callable[[], bytes]]:
    """How to read each file that may be data. None is unpacked yet, and none will exceed its stated size."""
    with _unpacking("zip"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(member.file_size for member in archive.infolist())
    limits.refuse_past(size, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")

    def read(member: zipfile.ZipInfo) -> bytes:
        with _unpacking("zip"), archive.open(member) as file:
            return _unpacked(file.read(member.file_size))

    return {
        member.filename: partial(read, member)
        for member in archive.infolist()
        if member.file_size and may_be_data(PurePosixPath(member.filename))
    }


@contextmanager
def _unpacking(kind: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DataError(f"It is a damaged {kind} file ({error}).", "Download or save it again.") from error
    except RuntimeError as error:
        cause = "It needs a password, or is packed in a way that cannot be read here."
        raise DataError(cause, "Unpack it first.") from error


def may_be_data(path: PurePath) -> bool:
    is_rasa = path.name in ("nlu.yml", "nlu.yaml")
    return is_rasa or not (path.name.lower().startswith(_LITTER) or extension(path) in _NOT_DATA)


def unpacked_name(path: PurePath) -> str:
    return path.stem if path.suffix.lower() in _PACKED else path.name


def extension(path: PurePath) -> str:
    """'.csv' for both a.csv and a.CSV.gz."""
    return PurePath(unpacked_name(path)).suffix.lower()


def clean_stem(path: Path) -> str:
    name = Path(path.name)
    while name.suffix.lower() in _EXTENSIONS:
        name = Path(name.stem)
    return name.name


def plain_or_packed(path: Path) -> Path | None:
    return next((found for found in (path, path.with_name(path.name + ".gz")) if found.is_file()), None)


def folder_contents(folder: Path) -> list[Path]:
    try:
        paths = set(folder.iterdir())
    except OSError as error:
        raise DataError(f"{folder} cannot be listed: {error.strerror}.", "Check its permissions.") from error
    # A file that was unpacked beside its archive counts once.
    packed_twins = {path for path in paths if path.suffix in _PACKED and path.with_suffix("") in paths}
    return sorted(filter(may_be_data, paths - packed_twins))
