import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.dashboard import dashboard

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
    with ExitStack() as servers:
        yield lambda *arguments, **where: servers.enter_context(dashboard(*arguments, **where))
