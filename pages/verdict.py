"""Does this dataset need BERT, what should be used, and what does that save?"""

import streamlit as st

from core.analysis.decision import Decision
from core.dashboard.widgets import shipping, verdict_controls, verdict_sections
from core.dashboard.widgets.shell import current_study
from core.reporting.decision_words import banner
from core.reporting.markup import html

study = current_study()

top = st.empty()
with st.container(horizontal=True, gap="small", vertical_alignment="bottom"):
    decision = Decision(study, verdict_controls.pick_terms(study))
    top.html(html.banner(banner(decision)))
    st.space("stretch")
    with st.container(width="content", horizontal=True):
        shipping.offer_model(decision)
        verdict_controls.offer_report(decision)

verdict_sections.charts(decision)
verdict_controls.offer_next_steps(decision)
verdict_sections.folded(decision)
