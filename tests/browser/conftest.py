import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
TIMEOUT_MS = 60_000
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("WORTHIT_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("browser tests need Chromium: install it, or set WORTHIT_BROWSER to its path")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1440, "height": 1200}) as context:
        context.set_default_timeout(TIMEOUT_MS)
        yield context.new_page()


@pytest.fixture(scope="module")
def serve(browser):
    """Starts the dashboard, and returns its address."""
    servers = []

    def start(*arguments, home, program=("-m", "core"), cwd=ROOT):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        command = [sys.executable, *program, "app", "--no-browser", "--port", port, *arguments]
        environment = {**os.environ, "WORTHIT_HOME": str(home)}
        servers.append(subprocess.Popen(list(map(str, command)), cwd=cwd, env=environment))
        address = f"http://127.0.0.1:{port}"
        for _ in range(600):
            assert servers[-1].poll() is None, "the dashboard exited"
            try:
                requests.get(f"{address}/_stcore/health", timeout=5).raise_for_status()
                return address
            except requests.RequestException:
                time.sleep(0.2)
        pytest.fail("the dashboard did not start")

    yield start
    for server in servers:
        server.kill()
        server.wait()
