"""Errors shown where they arise, and news that outlives a rerun."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import streamlit as st

from ...display.wording import plain, plain_lines
from ...errors import Finding, WorthitError
from ...paths import read_only
from .words import for_page

_STYLE = Path(__file__).with_name("style.css")


def open_page() -> None:
    """The navigation leaves these pages out when read-only. This holds even if one is run by itself."""
    if read_only():
        raise WorthitError("This dashboard is read-only, so studies cannot be made or changed here.")
    st.html(_STYLE)
    if news := st.session_state.pop("news", None):
        st.toast(plain(news), icon=":material/check_circle:")


def error(problem: Finding | str) -> None:
    st.error(
        plain_lines(for_page(problem) if isinstance(problem, Finding) else problem), icon=":material/error:"
    )


@contextmanager
def shown_errors() -> Iterator[None]:
    """Dialogs and fragments rerun without the shell, which would otherwise show these."""
    try:
        yield
    except WorthitError as raised:
        error(raised.finding)


def done(news: str) -> NoReturn:
    st.session_state["news"] = news
    st.rerun()
