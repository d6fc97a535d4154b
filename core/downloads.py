"""What every download shares: offline and mirror settings, a bounded wait, and a refusal with its cause."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

log = logging.getLogger("worthit")
Result = TypeVar("Result")

# Our own, because the Hub library's timeouts follow the environment, where they may be hours.
PATIENCE_SECONDS = 8.0
TOO_MANY_REQUESTS = 429
_RETRIES = 3
_LONGEST_WAIT_SECONDS = 60
_CHUNK_BYTES = 1 << 16
# Later files win, as in conda.
_CONDA_SETTINGS = ("/etc/conda/.condarc", "$CONDA_PREFIX/.condarc", "~/.condarc", "~/.mambarc", "$CONDARC")


class DownloadError(Exception):
    """Why a download failed, as a phrase that follows the name of its source."""

    def __init__(self, phrase: str, status: int | None = None) -> None:
        super().__init__(phrase)
        self.status = status


def retried(ask: Callable[[], Result]) -> Result:
    """Asks again after a 429. Any HTTP refusal becomes a DownloadError, however a library wrapped it."""
    attempt = 0
    while True:
        try:
            return ask()
        except Exception as error:
            if (response := _response_behind(error)) is None:
                raise
            if response.status_code != TOO_MANY_REQUESTS or attempt == _RETRIES:
                raise DownloadError(_cause(response), response.status_code) from error
        asked = response.headers.get("Retry-After", "")
        seconds = min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else 4 * 2**attempt
        log.warning("The download was refused for too many requests. Trying again in %d s.", seconds)
        time.sleep(seconds)
        attempt += 1


def _response_behind(error: BaseException | None) -> Any:
    while error is not None and getattr(error, "response", None) is None:
        error = error.__cause__
    return getattr(error, "response", None)


def _cause(response: Any) -> str:
    status = response.status_code
    if response.headers.get("X-Error-Code") == "GatedRepo":
        return f"keeps it gated (HTTP {status}): accept the terms on its page, and set HF_TOKEN"
    if status == TOO_MANY_REQUESTS:
        return f"still refuses too many requests (HTTP {status}): wait a few minutes, or set HF_TOKEN"
    if response.headers.get("X-Error-Code") == "RepoNotFound" or status == 401:
        return f"has no such repository, or keeps it private (HTTP {status}): a private one needs HF_TOKEN"
    return f"answered with HTTP {status}"


def download(url: str, sink: IO[bytes], headers: dict[str, str], most_bytes: int) -> None:
    import requests

    _refuse_offline("HF_HUB_OFFLINE")
    try:
        with retried(lambda: _connect(url, headers)) as response:
            for chunk in response.iter_content(_CHUNK_BYTES):
                sink.write(chunk)
                if sink.tell() > most_bytes:
                    raise DownloadError(f"sent more than {most_bytes:,} bytes")
    except (requests.Timeout, TimeoutError) as error:
        raise DownloadError("did not answer in time") from error
    except requests.RequestException as error:
        raise DownloadError("could not be reached, or broke off") from error


def _connect(url: str, headers: dict[str, str]) -> Any:
    """In a thread, because a socket timeout skips the name look-up and starts anew for each address."""
    import requests

    answer: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            answer.set_result(requests.get(url, headers=headers, stream=True, timeout=PATIENCE_SECONDS))
        except Exception as error:  # raised again in the caller
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    if not (response := answer.result(PATIENCE_SECONDS)).ok:
        response.close()
    response.raise_for_status()
    return response


def conda_forge_channel() -> str:
    """The mirror that conda or mamba is set to use, or else the channel's plain name."""
    import yaml

    settings: dict[str, Any] = {}
    for file in _CONDA_SETTINGS:
        with suppress(OSError):
            settings |= yaml.safe_load(Path(os.path.expandvars(file)).expanduser().read_bytes()) or {}
    _refuse_offline("HF_HUB_OFFLINE", "CONDA_OFFLINE", "MAMBA_OFFLINE")
    if settings.get("offline") is True:
        raise DownloadError("was not asked, as conda's settings say offline")
    listed = [
        *(settings.get("mirrored_channels") or {}).get("conda-forge", ()),
        *(settings.get("channels") or ()),
    ]
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or os.environ.get("MAMBA_CHANNEL_ALIAS")
    hosts = (alias, (settings.get("custom_channels") or {}).get("conda-forge"), settings.get("channel_alias"))
    mirrors = [f"{host.rstrip('/')}/conda-forge" for host in hosts if host]
    mirrors += [url for url in listed if "://" in url and "conda-forge" in url]
    return os.path.expandvars(mirrors[0]) if mirrors else "conda-forge"


def _refuse_offline(*variables: str) -> None:
    for variable in variables:
        if os.environ.get(variable, "").lower() in ("1", "true", "yes", "on"):
            raise DownloadError(f"was not asked, as {variable} is set")
