"""Where a catalogue file comes from: WORTHIT_DATA_DIR, then the download cache, then its source."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ...downloads import DownloadError, download
from ...errors import DataError
from ...paths import cache_dir
from .. import limits
from ..files.content import plain_or_packed
from .checksums import SHA256

GITHUB = "https://raw.githubusercontent.com"
HUB = "https://huggingface.co"


def hub_host() -> str:
    return (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")


def data_dir() -> Path | None:
    folder = os.environ.get("WORTHIT_DATA_DIR")
    return Path(folder).expanduser() if folder else None


def find_local(paths: list[str]) -> list[Path] | None:
    """The user's own copies, if all are there. They are trusted as they are."""
    folder = data_dir()
    found = [local for path in paths if folder and (local := plain_or_packed(folder / path))]
    return found if len(found) == len(paths) else None


def fetch(name: str, urls: Mapping[str, str]) -> list[Path]:
    """The cached copy of each path in `urls`, downloaded where it is missing or damaged."""
    cache = cache_dir() / "datasets"
    for path, url in urls.items():
        if _is_intact(target := cache / path, SHA256.get(path)):
            continue
        try:
            with saving(name, target.parent), scratch_beside(target) as partial:
                with partial.open("wb") as sink:
                    download(url, sink, {}, limits.MAX_FILE_BYTES)
                if not _is_intact(partial, SHA256.get(path)):
                    raise DownloadError("sent other bytes than expected (wrong checksum or format)")
                partial.replace(target)
        except DownloadError as error:
            folder = data_dir()
            where = f"{folder} (WORTHIT_DATA_DIR)" if folder else "a folder, and set WORTHIT_DATA_DIR to it"
            wanted = "".join(f"\n  {file}  from {source}" for file, source in urls.items())
            cause = f"The dataset {name} cannot be downloaded: {url} {error}."
            raise DataError(cause, f"Put these files, gzipped or not, in {where}:{wanted}") from error
    return [cache / path for path in urls]


@contextmanager
def saving(name: str, folder: Path) -> Iterator[None]:
    """Makes the folder, and explains any failure to write to it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = f"The dataset {name} cannot be saved in {folder}: {error.strerror}."
        fix = "Free some space, or set WORTHIT_HOME to a folder you can write to."
        raise DataError(cause, fix) from error


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """A path to make `target` at. Whatever is not moved from there is deleted."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".download-") as scratch:
        yield Path(scratch, target.name)


def _is_intact(path: Path, sha256: str | None) -> bool:
    if not sha256:  # the files without a known checksum are Parquet
        return is_parquet(path)
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() == sha256
    except OSError:
        return False


def is_parquet(path: Path) -> bool:
    """A whole Parquet file opens and closes with its mark."""
    try:
        with path.open("rb") as stored:
            opening = stored.read(4)
            stored.seek(-4, os.SEEK_END)
            return opening == stored.read() == b"PAR1"
    except OSError:
        return False
