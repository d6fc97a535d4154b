"""The dashboard's pages without a server or a browser."""

from urllib.parse import parse_qs, urlsplit

from bs4 import BeautifulSoup
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash


def dashboard():
    from app import main

    main()


def open_page(link):
    """As a visitor who follows the link, such as `slices?study=sample`. The page must not raise."""
    page, address = AppTest.from_function(dashboard, default_timeout=300), urlsplit(link)
    page._bidi_component_manager = BidiComponentManager()  # or it searches every installed package for some
    page.query_params.update(parse_qs(address.query))
    return go_to(page, address.path)


def go_to(page, path):
    # AppTest.switch_page takes a file and not a path in the URL, and only after a run of the home page.
    page._page_hash = calc_hash(path) if path else ""
    return rerun(page)


def shown_path(page):
    """An unknown path would lead to the home page."""
    return page._registered_pages[page._finished_page_script_hash]["url_pathname"]


def rerun(widget):
    page = widget.run()
    assert [each.stack_trace for each in page.exception] == []
    return page


def press(page, label):
    return rerun(next(button for button in page.button if button.label == label).click())


def select(page, selector):
    """The page's own HTML, as a list of elements."""
    markup = "".join(element.proto.body for element in page.main.get("html"))
    return BeautifulSoup(markup, "html.parser").select(selector)


def text(page, selector=".wi"):
    return " ".join(element.get_text() for element in select(page, selector))


def headline(page):
    return text(page, ".wi h1")


def charts(page):
    return page.get("vega_lite_chart")
