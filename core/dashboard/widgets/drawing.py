"""Putting a chart on a page. Altair's schema checks would take most of a page's time, so only the tests make them."""

from collections.abc import Callable, Mapping
from typing import Any

import altair as alt
import streamlit as st
from altair.utils.schemapi import disable_debug_mode
from streamlit.delta_generator import DeltaGenerator

from ...reporting.chart_parts import PICK

disable_debug_mode()


def _spec(chart: alt.LayerChart) -> dict[str, Any]:
    spec = chart.to_dict(validate=False)
    spec["config"].pop("view", None)  # Altair's fixed size
    return spec


def draw(chart: alt.LayerChart, description: str, place: DeltaGenerator | None = None) -> None:
    (place or st).vega_lite_chart(_spec(chart), alt=description)


def clickable(
    chart: alt.LayerChart, name: str, description: str, on_click: Callable[[Mapping[str, Any]], None]
) -> None:
    """Each click is handled once. The chart then gets a new key, so that it holds no selection of its own."""
    key = f"{name}:{st.session_state.get('clicks', 0)}"

    def handle() -> None:
        for picked in st.session_state[key].selection.get(PICK, [])[:1]:
            st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1
            on_click(picked)

    st.vega_lite_chart(_spec(chart), key=key, on_select=handle, alt=description)
