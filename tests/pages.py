"""The dashboard's pages without a server or a browser."""

from urllib.parse import parse_qs, urlsplit

from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash


def dashboard():
    from app import main

    main()


def open_page(link):
    """As a visitor who follows the link, such as `slices?study=sample`. The page must not raise."""
    page, address = AppTest.from_function(dashboard, default_timeout=300), urlsplit(link)
    page.query_params.update(parse_qs(address.query))
    # AppTest.switch_page takes a file and not a path in the URL, and only after a run of the home page.
    page._page_hash = calc_hash(address.path) if address.path else ""
    page.run()
    assert [each.stack_trace for each in page.exception] == []
    return page


def shown_path(page):
    """An unknown path would lead to the home page."""
    return page._registered_pages[page._finished_page_script_hash]["url_pathname"]


def html(page):
    return "\n".join(element.proto.body for element in page.main.get("html"))
