"""The report's charts and sections, as the Verdict page draws them."""

from collections.abc import Callable

import streamlit as st

from ...analysis.decision import Decision
from ...reporting.sections import Block, Charts, as_html, first_charts, sections
from ...reporting.wording import plain
from . import controls, drawing, verdict_controls

# The inputs that open a section, and the parameters of theirs that unfold it.
_INPUTS: dict[str, tuple[Callable[[Decision], None], tuple[str, ...]]] = {
    "ladder": (verdict_controls.cost_inputs, ("cost",)),
    "labels": (verdict_controls.label_inputs, ("target", "label_price", "hour_price", "monthly_rows")),
}


def charts(decision: Decision) -> None:
    _draw(first_charts(decision, verdict_controls.cost_axis(decision)), decision)


def folded(decision: Decision) -> None:
    for key, title, blocks in sections(decision, "page"):
        inputs, params = _INPUTS.get(key, (None, ()))
        asked = any(param in st.query_params for param in params)
        panel = st.expander(plain(title), asked, key=key, bind="query-params", on_change="rerun")
        if panel.open:
            with panel:
                if inputs:
                    inputs(decision)
                for block in blocks:
                    _draw(block, decision)


def _draw(block: Block, decision: Decision) -> None:
    if isinstance(block, Charts):
        places = st.columns(len(block.makers), gap="medium")
        for place, (description, make) in zip(places, block.makers.items(), strict=True):
            drawing.draw(make(), description, place)
    else:
        st.html(as_html(block, controls.examples_page(decision.few_on_the_pairs_rows, decision.fraction)))
