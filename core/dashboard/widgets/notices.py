"""Errors shown where they arise, and news that outlives a rerun."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Literal, NoReturn, ParamSpec

import streamlit as st

from ...errors import DataError, Finding, WorthitError
from ...paths import read_only
from ...reporting.wording import plain, plain_lines
from .setup.words import for_page

P = ParamSpec("P")


def open_page() -> None:
    """The navigation leaves these pages out when read-only. This holds even if one is run by itself."""
    if read_only():
        raise WorthitError("This dashboard is read-only, so studies cannot be made or changed here.")
    st.session_state["dialog"] = False
    if news := st.session_state.pop("news", None):
        st.toast(plain(news), icon=":material/check_circle:")


def error(problem: WorthitError | Finding) -> None:
    """A message may name this machine's files, which are not for the visitors of a read-only dashboard."""
    said = for_page(problem.finding if isinstance(problem, WorthitError) else problem)
    if read_only() and not isinstance(problem, DataError):  # which is about what the visitor typed
        said = "That needs a file or a model that this read-only dashboard does not have."
    st.error(plain_lines(said), icon=":material/error:")


@contextmanager
def shown_errors() -> Iterator[None]:
    try:
        yield
    except WorthitError as raised:
        error(raised)


def done(news: str) -> NoReturn:
    st.session_state["news"] = news
    st.rerun()


def dialog(
    title: str, width: Literal["small", "medium", "large"] = "small"
) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """As `st.dialog`, but it shows its errors, and the page holds still while it is open."""

    def decorate(draw: Callable[P, None]) -> Callable[P, None]:
        @wraps(draw)
        def opened(*args: P.args, **kwargs: P.kwargs) -> None:
            st.session_state["dialog"] = True
            with shown_errors():
                draw(*args, **kwargs)

        return st.dialog(title, width=width, on_dismiss="rerun")(opened)

    return decorate


def refresh() -> None:
    if not st.session_state.get("dialog"):  # which a rerun would close
        st.rerun()
