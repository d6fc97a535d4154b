"""Buttons and links whose labels stay plain text, with Material icons by their names."""

from collections.abc import Mapping
from mimetypes import guess_type
from pathlib import Path
from typing import Any, NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ...reporting.wording import plain

_PAGES = Path(__file__).parents[3] / "pages"


def row() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center")


def press(label: str, icon: str = "", **style: Any) -> bool:
    return st.button(plain(label), icon=f":material/{icon}:" if icon else None, **style)


def download(label: str, data: Any, name: str, **style: Any) -> None:
    """`data` may be a function, which is called on the click."""
    icon = None if style.get("type") == "tertiary" else ":material/download:"
    st.download_button(plain(label), data, name, guess_type(name)[0], icon=icon, on_click="ignore", **style)


def link(page: str, label: str, icon: str = "arrow_forward", query: Mapping[str, Any] | None = None) -> None:
    st.page_link(_PAGES / f"{page}.py", label=plain(label), icon=f":material/{icon}:", query_params=query)


def go_to(page: str, **query: Any) -> NoReturn:
    st.switch_page(_PAGES / f"{page}.py", query_params=query)
