"""Where a catalogue file comes from: WORTHIT_DATA_DIR, then the download cache, then its source."""

import hashlib
import io
import json
import os
import tempfile
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from ...errors import DataError
from ...paths import cache_dir
from .. import limits
from ..files.content import plain_or_packed

if TYPE_CHECKING:
    import requests

GITHUB = "https://raw.githubusercontent.com"
HUB = "https://huggingface.co"
# Our own, because the Hub library's timeouts follow the environment, where they may be hours.
PATIENCE_SECONDS = 8.0
_CHUNK_BYTES = 1 << 16


@dataclass(frozen=True)
class RemoteFile:
    path: str  # under WORTHIT_DATA_DIR and under the cache
    address: str  # under the host
    on_hub: bool = False
    sha256: str | None = None

    @property
    def url(self) -> str:
        return _hub_url(self.address) if self.on_hub else f"{GITHUB}/{self.address}"


class DownloadError(Exception):
    """Why a download failed, as a phrase."""

    def __init__(self, phrase: str, status: int | None = None) -> None:
        super().__init__(phrase)
        self.status = status


def data_dir() -> Path | None:
    folder = os.environ.get("WORTHIT_DATA_DIR")
    return Path(folder).expanduser() if folder else None


def find_local(paths: list[str]) -> list[Path] | None:
    """The user's own copies, if all are there. They are trusted as they are."""
    folder = data_dir()
    found = [local for path in paths if folder and (local := plain_or_packed(folder / path))]
    return found if len(found) == len(paths) else None


def fetch(name: str, files: list[RemoteFile]) -> list[Path]:
    """All from one place, so that a folder of line-aligned files stays together."""
    if local := find_local([file.path for file in files]):
        return local
    targets = [cache_dir() / "datasets" / file.path for file in files]
    for file, target in zip(files, targets, strict=True):
        if _is_intact(target, file):
            continue
        try:
            _download(file, target)
        except DownloadError as error:
            raise DataError(_how_to_supply(name, files, f"{file.url} {error}")) from error
        except OSError as error:
            raise DataError(
                f"The dataset {name} cannot be saved in {target.parent}: {error.strerror}. "
                "Free some space, or set WORTHIT_HOME to a folder you can write to."
            ) from error
    return targets


def ask_hub(address: str, headers: dict[str, str]) -> object:
    """The JSON that the Hub's API answers with."""
    _refuse_offline()
    answer = io.BytesIO()
    _stream(_hub_url(address), answer, headers)
    try:
        return json.loads(answer.getvalue())
    except ValueError as error:
        raise DownloadError("did not answer in JSON") from error


def _hub_url(address: str) -> str:
    return f"{(os.environ.get('HF_ENDPOINT') or HUB).rstrip('/')}/{address}"


def _refuse_offline() -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise DownloadError("was not asked, as HF_HUB_OFFLINE is set")


def _is_intact(path: Path, file: RemoteFile) -> bool:
    if not file.sha256:  # the files without a known checksum are Parquet
        return is_parquet(path)
    try:
        with path.open("rb") as stored:
            return hashlib.file_digest(stored, "sha256").hexdigest() == file.sha256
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


def _download(file: RemoteFile, target: Path) -> None:
    if file.on_hub:
        _refuse_offline()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".download-") as scratch:
        partial = Path(scratch) / target.name
        with partial.open("wb") as sink:
            _stream(file.url, sink, {})
        if not _is_intact(partial, file):
            raise DownloadError("sent other bytes than expected (wrong checksum or format)")
        partial.replace(target)


def _stream(url: str, sink: IO[bytes], headers: dict[str, str]) -> None:
    import requests

    try:
        with _connect(url, headers) as response:
            if response.status_code != 200:
                raise DownloadError(f"answered with HTTP {response.status_code}", response.status_code)
            for chunk in response.iter_content(_CHUNK_BYTES):
                sink.write(chunk)
                if sink.tell() > limits.MAX_FILE_BYTES:
                    raise DownloadError(f"sent more than {limits.MAX_FILE_BYTES:,} bytes")
    except (requests.Timeout, TimeoutError) as error:
        raise DownloadError("did not answer in time") from error
    except requests.RequestException as error:
        raise DownloadError("could not be reached, or broke off") from error


def _connect(url: str, headers: dict[str, str]) -> "requests.Response":
    """In a thread, because a socket timeout skips the name look-up and starts anew for each address."""
    import requests

    answer: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            answer.set_result(requests.get(url, headers=headers, stream=True, timeout=PATIENCE_SECONDS))
        except Exception as error:  # raised again in the caller
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return answer.result(PATIENCE_SECONDS)


def _how_to_supply(name: str, files: list[RemoteFile], cause: str) -> str:
    folder = data_dir()
    where = f"in {folder} (WORTHIT_DATA_DIR)" if folder else "in a folder, and set WORTHIT_DATA_DIR to it"
    wanted = "".join(f"\n  {file.path}  from {file.url}" for file in files)
    return (
        f"The dataset {name} cannot be downloaded: {cause}. Put these files, gzipped or not, {where}:{wanted}"
    )
