"""Fetching models on first use: from the Hub by revision, or from conda-forge by checksum."""

import asyncio
import hashlib
import importlib.util
import logging
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from filelock import FileLock

from ...downloads import DownloadError, conda_forge_channel, retried
from ...errors import ModelError
from ...paths import cache_dir, read_only, require_writable
from .pipelines import SPACY_PACKAGES, SPACY_VERSION

log = logging.getLogger("worthit")


def hub_snapshot(repo: str, revision: str | None, patterns: Sequence[str], *formats: Sequence[str]) -> Path:
    """The repository's folder in the Hub cache, with `patterns` and the first of the `formats` that it has.

    The folder's name is the commit. A pinned revision that is already cached is used without the network.
    """
    from huggingface_hub import constants, snapshot_download

    wanted = partial(snapshot_download, repo, revision=revision, local_files_only=read_only())

    def holds(folder: Path, weights: Sequence[str]) -> bool:
        return any(any(folder.glob(pattern)) for pattern in weights)

    marker = cache_dir() / "models" / "fetched" / f"{repo.replace('/', '--')}-{revision}"
    cached = Path(constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}", "snapshots", str(revision))
    if marker.exists() and any(holds(cached, weights) for weights in formats):
        return cached
    for weights in formats:
        try:
            folder = Path(retried(partial(wanted, allow_patterns=[*patterns, *weights])))
        except DownloadError as error:
            raise ModelError(f"the Hub {error}") from error
        except Exception as error:  # the Hub client raises its own, its HTTP library's and the system's
            cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else first_line(error)
            raise ModelError(f"huggingface.co did not give it ({cause})") from error
        if holds(folder, weights):
            if folder == cached and not read_only():
                # A snapshot folder exists as soon as its first file lands, so only this says that all did.
                marker.parent.mkdir(parents=True, exist_ok=True)
                marker.touch()
            return folder
    raise ModelError(f"its repository has no {' or '.join(weights[0] for weights in formats)}")


def spacy_model(name: str, check: Callable[[Path], object], instead: str) -> Path:
    """The first copy of a spaCy model that passes `check`: installed, downloaded before, or conda-forge's."""
    # Resolved, since what is loaded from it is remembered by its path.
    unpacked = (cache_dir() / "models").resolve() / f"{name}-{SPACY_VERSION}"
    had_copy = unpacked.is_dir()
    sources: dict[str, Callable[[], Path | None]] = {
        "the installed package": lambda: _installed(name),
        str(unpacked): lambda: unpacked if had_copy else None,
        "conda-forge": lambda: _from_conda_forge(name, unpacked, replace=had_copy),
    }
    causes = []
    for source, fetch in sources.items():
        try:
            if folder := fetch():
                check(folder)
                return folder
        except Exception as error:  # whatever is wrong with one source, the next may serve
            causes.append(f"{source}: {first_line(error)}")
    raise ModelError(
        f"Cannot get spaCy's {name} {SPACY_VERSION}. Tried {'; '.join(causes)}. "
        f"Check the connection, install it with `python -m spacy download {name}`, or {instead}."
    )


def file_digest(files: Sequence[Path]) -> str:
    """Stands in for a revision where the user gives local files."""
    total = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            total.update(hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()[:40]


def first_line(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__


def _installed(name: str) -> Path | None:
    spec = importlib.util.find_spec(name)
    return next(Path(spec.origin).parent.glob(f"{name}-*"), None) if spec and spec.origin else None


def _from_conda_forge(name: str, target: Path, replace: bool) -> Path:
    """`replace` is for a copy that failed its check. Any other was just fetched by another process."""
    require_writable("download a model")
    checksum, megabytes = SPACY_PACKAGES[name]
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if replace or not target.is_dir():
            channel = conda_forge_channel()
            log.info("Downloading %s (%d MB) from conda-forge, once", name, megabytes)
            # Its own thread, because a notebook already runs an event loop on this one.
            with ThreadPoolExecutor(1) as pool:
                pool.submit(
                    asyncio.run, _download(channel, name, bytes.fromhex(checksum), Path(scratch))
                ).result()
            shutil.rmtree(target, ignore_errors=True)
            Path(scratch, "package", "site-packages", name, target.name).rename(target)
    return target


async def _download(channel: str, name: str, checksum: bytes, scratch: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    wanted = f"spacy-model-{name} =={SPACY_VERSION}"
    found = await Gateway(scratch / "index").query([channel], ["noarch"], [wanted], recursive=False)
    record = next((record for records in found for record in records if record.sha256 == checksum), None)
    if record is None:
        raise ModelError("no package there has the pinned checksum")
    await download_and_extract(Client(), record.url, scratch / "package", checksum)
