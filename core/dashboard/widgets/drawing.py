"""Charts and headlines. Altair's schema checks would take most of a page's time, so only the tests make them."""

from collections.abc import Callable, Mapping
from typing import Any

import altair as alt
import streamlit as st
from altair.utils.schemapi import disable_debug_mode
from streamlit.delta_generator import DeltaGenerator

from ...reporting.chart_parts import PICK
from ...reporting.markup import Charts, html

disable_debug_mode()


def _spec(chart: alt.LayerChart) -> dict[str, Any]:
    spec = chart.to_dict(validate=False)
    spec["config"].pop("view", None)  # Altair's fixed size
    return spec


def draw(chart: alt.LayerChart, description: str, place: DeltaGenerator | None = None) -> None:
    (place or st).vega_lite_chart(_spec(chart), alt=description)


def side_by_side(charts: Charts) -> None:
    places = st.columns(len(charts.makers), gap="medium")
    for place, (description, make) in zip(places, charts.makers.items(), strict=True):
        draw(make(), description, place)


def clicked(chart: alt.LayerChart, description: str) -> Mapping[str, Any]:
    """The mark that was just clicked, if any. The chart then gets a new key, so a click counts only once."""
    clicks = st.session_state.get("clicks", 0)
    key = f"{description}:{clicks}"
    picked = st.vega_lite_chart(_spec(chart), key=key, on_select="rerun", alt=description).selection.get(PICK)
    st.session_state["clicks"] = clicks + bool(picked)
    return picked[0] if picked else {}


def headline(question: str) -> Callable[..., object]:
    """Keeps the top of the page for the answer and its lede, which may depend on the controls under it."""
    place = st.empty()
    return lambda *answer: place.html(html.headline(question, *answer))
