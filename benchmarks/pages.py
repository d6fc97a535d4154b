"""How long the pages take in Chromium on a study with 100,000 test rows. It needs the test requirements."""

import argparse
import os
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from core import api
from core.paths import BUNDLED
from core.store.read import Study

from .dashboard import dashboard
from .enlarged import enlarge
from .watched import empty_home

_TEST_ROWS = 100_000
_FINISHED = "document.querySelector('[data-test-script-state=notRunning]')"
_SHOWN = "[...document.querySelectorAll('.wi h1, .wi-meta')].map(each => each.innerText).join()"
_PAGES = {"verdict": ".vega-embed", "curves": ".vega-embed", "slices": ".vega-embed", "examples": ".wi-card"}


def make_study(home: Path) -> Path:
    """The reference study of SST, with its test rows drawn again and again."""
    bundled = BUNDLED / "studies" / "sst"
    if not Study(bundled).has_text:
        api.attach(bundled)
    return enlarge(Study(bundled), _TEST_ROWS, home / "studies" / "enlarged")


def seconds_to_open(page: Page, url: str, shows: str) -> float:
    started = time.perf_counter()
    page.goto(url)
    page.wait_for_function(f"{_FINISHED} && document.querySelector('{shows}')")
    return time.perf_counter() - started


def seconds_to_change(page: Page, act: Callable[[], object]) -> float:
    """Until the headline or the cards differ, and the page has finished."""
    page.wait_for_timeout(1000)
    before, started = page.evaluate(_SHOWN), time.perf_counter()
    act()
    page.wait_for_function(f"before => {_FINISHED} && {_SHOWN} != before", arg=before)
    return time.perf_counter() - started


def time_filters(page: Page) -> None:
    for name in ("Ambiguity", "Unseen words", "Complexity", "More complex"):
        click = partial(page.get_by_role("radio", name=name).dispatch_event, "click")
        print(f"Choosing {name}: {seconds_to_change(page, click):.2f} s")
    box = page.get_by_label("Text contains")
    box.fill("funny")
    print(f"Searching the text: {seconds_to_change(page, partial(box.press, 'Enter')):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pages", description=__doc__)
    parser.add_argument("study", nargs="?", type=Path, help="a study's folder, in place of making one")
    given, home = parser.parse_args().study, empty_home("pages")
    study: Path = (given or make_study(home)).resolve()
    chromium = shutil.which(os.environ.get("WORTHIT_BROWSER", "chromium"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        for name, shows in _PAGES.items():
            with dashboard(study, home=home) as address, browser.new_page() as page:
                # The sample loads the code, so that what follows is the cost of a study never seen before.
                first = seconds_to_open(page, f"{address}/{name}?study=sample", shows)
                page.wait_for_timeout(1000)
                cold = seconds_to_open(page, f"{address}/{name}?study={study.name}", shows)
                print(f"{name}: {cold:.2f} s cold; the server's first page, on the sample, {first:.2f} s")
                if name == "examples":
                    time_filters(page)


if __name__ == "__main__":
    main()
