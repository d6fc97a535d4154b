"""The command that starts the dashboard."""

import errno
import ipaddress
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import psutil
import typer
from typer import Argument, Option

from .. import paths
from ..errors import WorthitError
from ..store.library import open_study

_LOOPBACK = "127.0.0.1"
_EVERY_INTERFACE = ("0.0.0.0", "::")


def app(
    studies: Annotated[list[str] | None, Argument(help="Studies to show first, by folder or name.")] = None,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default 8501 or the next free one.")
    ] = None,
    browser: Annotated[bool, Option(help="Open it in a browser.")] = True,
    read_only: Annotated[
        bool, Option("--read-only", help="Offer no path, upload, training or deletion.")
    ] = False,
    host: Annotated[
        str, Option(help="The address to listen on. Beyond loopback, it needs --read-only.")
    ] = _LOOPBACK,
) -> None:
    """Start the dashboard."""
    read_only = read_only or paths.read_only()
    command = server_command(host, port, browser, read_only)
    folders = [str(open_study(study).path.resolve()) for study in studies or ()]
    _require_free(host, port)
    if folders:
        os.environ[paths.EXTRA_STUDIES] = os.pathsep.join(folders)
    if read_only:
        os.environ[paths.READ_ONLY] = "1"
    if os.name == "posix":
        os.execv(command[0], command)  # so that stopping this process stops the server
    raise typer.Exit(subprocess.call(command))


def server_command(host: str, port: int | None, browser: bool, read_only: bool) -> list[str]:
    if not read_only and not _is_loopback(host):
        raise WorthitError(
            f"--host {host} would let anyone on the network read this machine's files and train on it. "
            "Add --read-only, or drop --host."
        )
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(Path(__file__).parents[2] / "app.py")]
    command.append(f"--server.address={host}")
    if host not in (_LOOPBACK, "localhost"):
        command += [f"--server.allowedHosts={name}" for name in _names_of(host)]
    if port is not None:
        command.append(f"--server.port={port}")
    if not browser:
        command.append("--server.headless=true")
    if read_only:
        command.append("--client.showErrorDetails=none")  # a traceback shows paths
    return command


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _names_of(host: str) -> list[str]:
    """What a visitor may have typed. A list, not a wildcard, keeps out pages that rebind their own name."""
    names = ["localhost", _LOOPBACK, host]
    if not _is_loopback(host):
        names += [socket.gethostname(), f"{socket.gethostname().partition('.')[0]}.local"]
    if host in _EVERY_INTERFACE:
        names += [
            entry.address.partition("%")[0]
            for entries in psutil.net_if_addrs().values()
            for entry in entries
            if entry.family in (socket.AF_INET, socket.AF_INET6)
        ]
    return list(dict.fromkeys(name.lower() for name in names))


def _require_free(host: str, port: int | None) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except (OSError, TypeError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise WorthitError(f"Port {port} is in use. Give another --port, or none.") from None
        raise WorthitError(
            f"Cannot listen on {host}{f' port {port}' if port else ''}: {getattr(error, 'strerror', error)}. "
            "Give --host one of this machine's addresses, and --port a number above 1023."
        ) from error
