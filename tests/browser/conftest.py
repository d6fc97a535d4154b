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
def browser(tmp_path_factory):
    """A profile on disk, so that Streamlit's scripts are compiled once and not for every visit."""
    names = [os.environ.get("WORTHIT_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("browser tests need Chromium: install it, or set WORTHIT_BROWSER to its path")
    expect.set_options(timeout=TIMEOUT_MS)
    settings = {"executable_path": executable, "args": QUIET, "viewport": {"width": 1440, "height": 1200}}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"), reduced_motion="reduce", **settings
        ) as context,
    ):
        context.set_default_timeout(TIMEOUT_MS)
        yield context


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        yield page
        browser.set_offline(False)
        if page.url.startswith("http"):
            page.evaluate("localStorage.clear()")


@pytest.fixture(scope="module")
def serve(browser):
    """Starts the dashboard, and returns its address."""
    with ExitStack() as servers:
        yield lambda *arguments, **where: servers.enter_context(dashboard(*arguments, **where))
