"""A running dashboard, for the page benchmark and the browser tests."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from .watched import ROOT

_START_SECONDS = 120


@contextmanager
def dashboard(
    *arguments: object, home: Path, program: Sequence[object] = ("-m", "core"), cwd: Path = ROOT
) -> Iterator[str]:
    """Gives its address once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, *program, "app", "--no-browser", "--port", port, *arguments]
    environment = {**os.environ, "WORTHIT_HOME": str(home)}
    with subprocess.Popen(
        list(map(str, command)), cwd=cwd, env=environment, stdout=subprocess.DEVNULL
    ) as server:
        try:
            yield _when_healthy(server, f"http://127.0.0.1:{port}")
        finally:
            server.kill()


def _when_healthy(server: "subprocess.Popen[bytes]", address: str) -> str:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(requests.RequestException):
            requests.get(f"{address}/_stcore/health", timeout=5).raise_for_status()
            return address
        time.sleep(0.1)
    raise RuntimeError("The dashboard did not start.")
