"""How long the pages take in Chromium on a study with 100,000 test rows: all, or those that are named.

It needs the test requirements.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from core import api
from core.paths import BUNDLED
from core.store.read import Study

from .dashboard import dashboard
from .enlarged import enlarge
from .watched import empty_home

_TEST_ROWS = 100_000
_COPIES = 3
_FINISHED = "document.querySelector('[data-test-script-state=notRunning]')"
_SHOWN = "[...document.querySelectorAll('.wi h1, .wi-meta')].map(each => each.innerText).join()"
_TYPED = {
    "Slicing by a pattern": ("Text matches", r"\b(not|never|n't)\b.*(funny|good|bad)"),
    "Searching the text": ("Text contains", "funny"),
}
_PAGES = {
    "review": ".wi-card",
    "verdict": ".vega-embed",
    "curves": ".vega-embed",
    "slices": ".vega-embed",
    "examples": ".wi-card",
}


def make_studies(home: Path) -> list[str]:
    """Copies of the reference study of SST, with its test rows drawn again and again."""
    bundled = BUNDLED / "studies" / "sst"
    if not Study(bundled).has_text:
        api.attach(bundled)
    first = enlarge(Study(bundled), _TEST_ROWS, home / "studies" / "large-0")
    return [
        first.name,
        *(shutil.copytree(first, first.with_name(f"large-{n}")).name for n in range(1, _COPIES)),
    ]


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


def seconds_to_filter(page: Page) -> dict[str, float]:
    took = {
        f"Choosing {name}": seconds_to_change(
            page, partial(page.get_by_role("radio", name=name).dispatch_event, "click")
        )
        for name in ("Ambiguity", "Unseen words", "Complexity", "More complex")
    }
    page.get_by_role("button", name="Pattern or column").click()
    for what, (name, typed) in _TYPED.items():
        box = page.get_by_role("textbox", name=name)
        box.fill(typed)
        took[what] = seconds_to_change(page, partial(box.press, "Enter"))
    return took


def seconds_to_act(page: Page, url: str) -> dict[str, float]:
    if url.endswith("review"):
        return {"Keeping a row": seconds_to_change(page, partial(page.keyboard.press, "k"))}
    return seconds_to_filter(page) if url.endswith("examples") else {}


def time_page(page: Page, url: str, shows: str, studies: list[str]) -> dict[str, list[float]]:
    # The sample loads the code, so that what follows is the cost of a study never seen before.
    took = {"The server's first page, on the sample": [seconds_to_open(page, f"{url}?study=sample", shows)]}
    for study in studies:
        page.wait_for_timeout(1000)
        found = {"First view of the study": seconds_to_open(page, f"{url}?study={study}", shows)}
        for what, seconds in (found | seconds_to_act(page, url)).items():
            took.setdefault(what, []).append(seconds)
    return took


def main() -> None:
    home = empty_home("pages")
    studies = make_studies(home)
    chromium = shutil.which(os.environ.get("WORTHIT_BROWSER", "chromium"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        for name, shows in _PAGES.items():
            if sys.argv[1:] and name not in sys.argv:
                continue
            with dashboard(home=home) as address, browser.new_page() as page:
                for what, seconds in time_page(page, f"{address}/{name}", shows, studies).items():
                    print(f"{name:9}{median(seconds):5.2f} s, at most {max(seconds):.2f}  {what}", flush=True)


if __name__ == "__main__":
    main()
