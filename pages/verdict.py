"""What should be used on this dataset, what does that give up, and what does it save?"""

import streamlit as st

from core.analysis.decision import Decision, Terms
from core.analysis.verdict import DEFAULT_MARGIN
from core.display import decision_words as words
from core.ui import controls, shipping, url, verdict_controls, verdict_sections
from core.ui.shell import current_study

study = current_study()

top = st.empty()
with st.container(horizontal=True, gap="small", vertical_alignment="bottom"):
    margin = url.amount(
        "margin",
        "Margin (points)",
        DEFAULT_MARGIN,
        most=100,
        step=0.5,
        width=140,
        help="The least gain that would pay for a slower model.",
    )
    budget = verdict_controls.pick_budget(study)
    score = controls.pick_score(study, clears=["target"], compact=True)
    st.space("stretch")
    download = st.container(width="content", horizontal=True)

decision = Decision(study, Terms(margin, score, budget=budget))
top.html(words.banner(decision))
verdict_sections.first_charts(decision)
verdict_controls.offer_next_steps(decision)
decision = verdict_sections.folded(decision)
with download:
    shipping.offer_model(decision)
    verdict_controls.offer_report(decision, verdict_sections.cost_axis(decision))
