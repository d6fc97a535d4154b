"""Widgets whose value lives in the URL, as a stable key, so that links keep working.

Streamlit's own `bind` would write an option's label there, and would keep a click or a chip from changing it.
"""

import json
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any, TypeVar

import streamlit as st

from ...reporting.wording import plain

PAGE_SIZE = 12
T = TypeVar("T")


def update(**params: str | float | Sequence[str] | None) -> None:
    """Changing anything else leads back to the first page of results. `browser.js` makes one history entry of it."""
    boxes = {key: value for key, value in st.session_state.items() if str(key).startswith("url:")}
    st.session_state["received"] = json.dumps({"receipt": uuid.uuid4().hex, **boxes})
    for name, value in {"page": None, **params}.items():
        if isinstance(value, float | int):
            value = "true" * value if isinstance(value, bool) else f"{value:.12g}"
        if value:
            st.query_params[name] = value
        elif name in st.query_params:
            del st.query_params[name]


def acknowledge() -> None:
    """Tells `browser.js` what the boxes held at the last change that reached the server."""
    received = st.session_state.setdefault("received", json.dumps({"receipt": uuid.uuid4().hex}))
    st.html(f'<style data-received="{escape(received)}">.wi {{}}</style>')


def showing(key: str, value: object, then: Callable[[Any], object]) -> dict[str, Any]:
    """The arguments of a widget that shows `value`, and hands a new one to `then`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: then(st.session_state[key])}


def bound(
    param: str, value: object, clears: Sequence[str] = (), then: Callable[[Any], object] | None = None
) -> dict[str, Any]:
    """Likewise, and by default the new value goes into the URL."""
    write = then or (lambda new: update(**dict.fromkeys(clears), **{param: new}))
    return showing(f"url:{param}", value, write)


def value(param: str, options: Iterable[T], default: T | None = None) -> T:
    """An absent or unknown value reads as the default, or else as the first option."""
    given = st.query_params.get(param, "")
    return next((each for each in options if str(each) == given), default or next(iter(options)))


def select(
    param: str,
    label: str,
    options: Mapping[T, str],
    clears: Sequence[str] = (),
    default: T | None = None,
    widget: Callable[..., object] = st.selectbox,
    **style: Any,
) -> T:
    """Shown only where there is a choice."""
    chosen, titles = value(param, options, default), {str(key): title for key, title in options.items()}
    if len(options) > 1:
        widget(label, [*titles], format_func=titles.__getitem__, **bound(param, str(chosen), clears), **style)
    return chosen


def segments(param: str, label: str, options: Mapping[T, str], **rest: Any) -> T:
    titles = {key: plain(title) for key, title in options.items()}
    return select(param, label, titles, widget=st.segmented_control, required=True, **rest)


def several(param: str, label: str, options: Mapping[str, str], chosen: list[str] | None = None) -> list[str]:
    chosen = chosen or [key for key in options if key in st.query_params.get_all(param)]
    titles = {key: plain(title) for key, title in options.items()}
    st.pills(label, [*titles], selection_mode="multi", format_func=titles.__getitem__, **bound(param, chosen))
    return chosen


def text(param: str, label: str, default: str = "", **style: Any) -> str:
    typed = st.query_params.get(param, default)[: style.get("max_chars")]
    st.text_input(label, **bound(param, typed), **style)
    return typed


def amount(param: str, most: float, default: float | None = None) -> float | None:
    """The number from 0 to `most` that the URL gives."""
    try:
        given = float(st.query_params.get(param, ""))
    except ValueError:
        return default
    return given if 0 <= given <= most else default


def number(param: str) -> int | None:
    given = st.query_params.get(param, "")
    return int(given) if given.isascii() and given.isdigit() and len(given) < 10 else None


def paged(results: int, draw: Callable[[slice], object]) -> None:
    """Draws one page of the results, and the way to the others."""
    pages = max(1, -(-results // PAGE_SIZE))
    page = min(number("page") or 1, pages)
    draw(slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE))
    if pages > 1:
        key = f"page:bottom:{page}"
        st.pagination(pages, default=page, key=key, on_change=lambda: update(page=st.session_state[key]))
