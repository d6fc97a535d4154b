"""A file's bytes, unpacked, within the size limits."""

import gzip
import io
import zlib
from pathlib import Path

from ...errors import DataError
from .. import limits

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 22
_EXTENSIONS = {
    *(".gz", ".csv", ".tsv", ".tab", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet"),
    *(".conll", ".conllu", ".bio", ".iob", ".iob2", ".all", ".annotated", ".data"),
}


def read_bytes(path: Path) -> bytes:
    """Gzip is known by its content, because browsers and mail programs rename files."""
    try:
        limits.refuse_past(path.stat().st_size, limits.MAX_FILE_BYTES, "bytes")
        with path.open("rb") as file:
            data = file.read(limits.MAX_FILE_BYTES + 1) if not path.is_file() else file.read()
    except OSError as error:
        raise DataError(
            f"It cannot be opened: {error.strerror}. Check the path and its permissions."
        ) from error
    limits.refuse_past(len(data), limits.MAX_FILE_BYTES, "bytes")  # a pipe has no size to ask for
    return _unpack(data) if data.startswith(_GZIP_MAGIC) else data


def _unpack(packed: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(packed)) as file:
            while chunk := file.read(_CHUNK_BYTES):
                unpacked.write(chunk)
                limits.refuse_past(unpacked.tell(), limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"It is a damaged gzip file ({error}). Download or pack it again.") from error
    return unpacked.getvalue()


def extension(path: Path) -> str:
    """'.csv' for both a.csv and a.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def clean_stem(path: Path) -> str:
    name = Path(path.name)
    while name.suffix.lower() in _EXTENSIONS:
        name = Path(name.stem)
    return name.name


def plain_or_packed(path: Path) -> Path | None:
    return next((found for found in (path, path.with_name(path.name + ".gz")) if found.is_file()), None)
