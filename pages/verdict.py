"""Does this dataset need BERT, what should be used, and what does that save?"""

import streamlit as st

from core.analysis.decision import Decision
from core.dashboard.widgets import controls, drawing, shipping, verdict_controls
from core.dashboard.widgets.shell import current_study
from core.reporting.decision_words import banner
from core.reporting.markup import Charts, as_html, html
from core.reporting.sections import first_charts, sections
from core.reporting.wording import plain

# The inputs that open a section, and the parameters of theirs that unfold it.
INPUTS = {"ladder": verdict_controls.cost_inputs, "labels": verdict_controls.label_inputs}
UNFOLDED_BY = {"ladder": ["cost"], "labels": ["target", *verdict_controls.PRICES]}

study = current_study()

top = st.empty()
with st.container(horizontal=True, gap="small", vertical_alignment="bottom"):
    decision = Decision(study, verdict_controls.pick_terms(study))
    top.html(html.banner(banner(decision)))
    st.space("stretch")
    with st.container(width="content", horizontal=True):
        shipping.offer_model(decision)
        verdict_controls.offer_report(decision)

drawing.side_by_side(first_charts(decision, verdict_controls.cost_axis(decision)))
verdict_controls.offer_next_steps(decision)

for key, title, blocks in sections(decision, "page"):
    asked = any(param in st.query_params for param in UNFOLDED_BY.get(key, ()))
    panel = st.expander(plain(title), asked, key=key, bind="query-params", on_change="rerun")
    if not panel.open:
        continue
    with panel:
        if key in INPUTS:
            INPUTS[key](decision)
        for block in blocks:
            if isinstance(block, Charts):
                drawing.side_by_side(block)
            else:
                examples = controls.examples_page(decision.few_on_the_pairs_rows, decision.fraction)
                st.html(as_html(block, examples))
