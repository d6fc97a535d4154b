"""Widgets whose value lives in the URL, as a stable key and never as its label, so that links keep working."""

import json
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from ...reporting.wording import plain

PAGE_SIZE = 12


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


def example_links(place: Mapping[str, str]) -> Callable[[str, int], str]:
    """Gives the address of an example on a page, in the present view. `place` leads to its rows."""
    names = ("study", "fraction", "seed", "metric", "unit", "models")
    kept = {name: st.query_params.get_all(name) for name in names} | dict(place)
    return lambda page, number: f"{page}?{urlencode(kept | {'example': number}, doseq=True)}"


def bound(
    param: str, value: object, clears: Sequence[str] = (), then: Callable[[Any], object] | None = None
) -> dict[str, Any]:
    """The arguments of a widget that shows `value`. A new one goes into the URL, or else to `then`."""
    st.session_state[key := f"url:{param}"] = value
    write = then or (lambda new: update(**dict.fromkeys(clears), **{param: new}))
    return {"key": key, "on_change": lambda: write(st.session_state[key])}


def value(param: str, options: Iterable[str], default: str | None = None) -> str:
    """An absent or unknown value reads as the default, or else as the first option."""
    given = st.query_params.get(param, "")
    return given if given in options else default or next(iter(options))


def select(
    param: str,
    label: str,
    options: Mapping[str, str],
    clears: Sequence[str] = (),
    default: str | None = None,
    **style: Any,
) -> str:
    """Shown only where there is a choice."""
    chosen = value(param, options, default)
    if len(options) > 1:
        st.selectbox(
            label, [*options], format_func=options.__getitem__, **bound(param, chosen, clears), **style
        )
    return chosen


def segments(
    param: str,
    label: str,
    options: Mapping[str, str],
    clears: Sequence[str] = (),
    default: str | None = None,
    **style: Any,
) -> str:
    """Likewise."""
    chosen, style = value(param, options, default), {"format_func": lambda key: plain(options[key]), **style}
    if len(options) > 1:
        st.segmented_control(label, [*options], required=True, **bound(param, chosen, clears), **style)
    return chosen


def slider(param: str, label: str, stops: Sequence[str], default: str) -> str:
    st.select_slider(label, stops, **bound(param, chosen := value(param, stops, default)))
    return chosen


def several(param: str, label: str, options: Mapping[str, str], chosen: list[str] | None = None) -> list[str]:
    chosen = chosen or [key for key in options if key in st.query_params.get_all(param)]
    style = {
        "selection_mode": "multi",
        "format_func": lambda key: plain(options[key]),
        **bound(param, chosen),
    }
    st.pills(label, [*options], **style)
    return chosen


def switch(param: str, label: str) -> bool:
    st.toggle(label, **bound(param, on := st.query_params.get(param) == "true"))
    return on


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


def box(
    param: str, label: str, shown: float | None, most: float, step: float, then: Any = None, **style: Any
) -> None:
    """For an `amount`. It has no default of its own, so that it can be emptied."""
    style = {"format": "%g", **bound(param, shown, then=then), **style}
    st.number_input(label, 0.0, float(most), None, float(step), **style)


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
