"""Do the paper's findings hold when we run it, and where does your study stand?"""

import streamlit as st

from core.dashboard.widgets import url
from core.dashboard.widgets.benchmarks import SECTIONS
from core.paper.profiles import references
from core.reporting.markup import html

top = st.empty()
titles = {key: title for key, (title, _) in SECTIONS.items()}
title, show = SECTIONS[url.segments("section", "Section", titles, label_visibility="collapsed")]
with st.sidebar:
    st.caption("Contextual Embeddings: When Are They Worth It? Arora, May, Zhang and Ré, ACL 2020.")
    st.caption("Its published figures stand in shaded columns. All else is measured or computed by worthit.")
top.html(html.headline(f"The paper, reproduced · {title}", *show(references())))
