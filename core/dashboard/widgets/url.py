"""Widgets whose value lives in the URL, as a stable key and never as its label, so that links keep working."""

import json
import math
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from ...reporting.wording import plain

PAGE_SIZE = 12


def update(**params: str | Sequence[str] | None) -> None:
    """Changing anything else leads back to the first page of results. `browser.js` makes one history entry of it."""
    boxes = {key: value for key, value in st.session_state.items() if str(key).startswith(key_of(""))}
    st.session_state["received"] = json.dumps({"receipt": uuid.uuid4().hex, **boxes})
    for name, value in {"page": None, **params}.items():
        if value:
            st.query_params[name] = value
        elif name in st.query_params:
            del st.query_params[name]


def acknowledge() -> None:
    """Tells `browser.js` what the boxes held at the last change that reached the server."""
    received = st.session_state.setdefault("received", json.dumps({"receipt": uuid.uuid4().hex}))
    st.html(f'<style data-received="{escape(received)}">.wi {{}}</style>')


def start_over(**params: str) -> None:
    st.query_params.from_dict(params)


def example_links(place: Mapping[str, str]) -> Callable[[str, int], str]:
    """Gives the address of an example on a page, in the present view. `place` leads to its rows."""
    given = st.query_params.to_dict()
    kept: list[tuple[str, str]] = [
        (name, given[name]) for name in ("study", "fraction", "seed", "metric", "unit") if name in given
    ]
    kept += [*place.items(), *(("models", key) for key in st.query_params.get_all("models"))]
    return lambda page, number: f"{page}?{urlencode([*kept, ('example', number)])}"


def key_of(param: str) -> str:
    return f"url:{param}"


def _bind(param: str, value: object, clears: Sequence[str] = ()) -> dict[str, Any]:
    key = key_of(param)
    st.session_state[key] = value
    return {
        "key": key,
        "on_change": lambda: update(**dict.fromkeys(clears), **{param: st.session_state[key]}),
    }


def value(param: str, options: Mapping[str, object], default: str | None = None) -> str:
    """An absent or unknown value reads as the default, or else as the first option."""
    given = st.query_params.get(param, "")
    return given if given in options else default or next(iter(options))


def select(
    param: str,
    label: str,
    options: Mapping[str, str],
    default: str | None = None,
    clears: Sequence[str] = (),
    **style: Any,
) -> str:
    chosen = value(param, options, default)
    st.selectbox(
        label, list(options), format_func=options.__getitem__, **_bind(param, chosen, clears), **style
    )
    return chosen


def select_afresh(
    param: str, label: str, options: Mapping[str, str], chosen: str, keeps: Sequence[str]
) -> None:
    """A choice on which the rest of the URL depends, and which therefore clears it."""
    key, kept = key_of(param), {name: st.query_params[name] for name in keeps if name in st.query_params}
    st.session_state[key] = chosen
    st.selectbox(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        on_change=lambda: start_over(**{param: st.session_state[key]}, **kept),
    )


def segments(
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
        st.segmented_control(
            label,
            list(options),
            required=True,
            format_func=_as_text(options),
            **_bind(param, chosen, clears),
            **style,
        )
    return chosen


def slider(param: str, label: str, stops: Iterable[str], default: str) -> str:
    options = dict.fromkeys(stops)
    chosen = value(param, options, default)
    st.select_slider(label, list(options), **_bind(param, chosen))
    return chosen


def several(
    param: str, label: str, options: Mapping[str, str], chosen: list[str] | None = None, **style: Any
) -> list[str]:
    chosen = chosen or [key for key in options if key in st.query_params.get_all(param)]
    st.pills(
        label,
        list(options),
        selection_mode="multi",
        format_func=_as_text(options),
        **_bind(param, chosen),
        **style,
    )
    return chosen


def switch(param: str, label: str, **style: Any) -> bool:
    on, key = st.query_params.get(param) == "true", key_of(param)
    st.session_state[key] = on
    st.toggle(label, key=key, on_change=lambda: update(**{param: "true" * st.session_state[key]}), **style)
    return on


def text(param: str, label: str, default: str = "", **style: Any) -> str:
    typed = st.query_params.get(param, default)[: style.get("max_chars")]
    st.text_input(label, **_bind(param, typed), **style)
    return typed


def given_amount(param: str, most: float) -> float | None:
    try:
        given = float(st.query_params.get(param, ""))
    except ValueError:
        return None
    return given if 0 <= given <= most else None


def limit(param: str, label: str, stored: float | None, typed: Callable[[str], None], **style: Any) -> float:
    """A number above 0, or infinity for an empty box. 0 in the URL lifts the `stored` limit."""
    given, key = given_amount(param, 1e9), key_of(param)
    chosen = st.session_state[key] = (stored if given is None else given) or None

    def changed() -> None:
        update(**{param: f"{st.session_state[key] or 0:.12g}"})
        typed(param)

    st.number_input(label, 0.0, 1e9, None, 1.0, "%g", key, placeholder="No limit", on_change=changed, **style)
    return chosen or math.inf


def amount(
    param: str,
    label: str,
    default: float,
    most: float,
    step: float,
    typed: Callable[[str], None] = lambda _: None,
    **style: Any,
) -> float:
    """A number from 0 to `most`. An emptied box goes back to the default."""
    given = given_amount(param, most)
    chosen, key = float(default if given is None else given), key_of(param)
    st.session_state[key] = chosen
    style.setdefault("format", "%g")

    def changed() -> None:
        number = st.session_state[key]
        update(**{param: None if number is None else f"{number:.12g}"})
        typed(param)

    st.number_input(label, 0.0, float(most), None, float(step), key=key, on_change=changed, **style)
    return chosen


def number(param: str) -> int | None:
    given = st.query_params.get(param, "")
    return int(given) if given.isascii() and given.isdigit() and len(given) < 10 else None


def page_of(results: int) -> slice:
    start = (_page(results)[0] - 1) * PAGE_SIZE
    return slice(start, start + PAGE_SIZE)


def pager(results: int, place: str) -> None:
    page, pages = _page(results)
    if pages > 1:
        key = f"page:{place}:{page}"
        st.pagination(pages, default=page, key=key, on_change=lambda: update(page=str(st.session_state[key])))


def _page(results: int) -> tuple[int, int]:
    pages = max(1, -(-results // PAGE_SIZE))
    return min(number("page") or 1, pages), pages


def _as_text(options: Mapping[str, str]) -> Callable[[str], str]:
    return lambda key: plain(options[key])
