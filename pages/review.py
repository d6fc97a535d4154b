"""Which labels are wrong, and what should they be?"""

import streamlit as st

from core.analysis.review import ReviewState
from core.dashboard.widgets import buttons, review, texts, url
from core.dashboard.widgets.shell import current_study
from core.data.wording import counted
from core.paths import read_only
from core.reporting import review as words
from core.reporting.markup import html
from core.shipping.serving.saved import with_models

study = current_study()
texts.require(study)
state = ReviewState(study, review.settled(study))
top = st.empty()

counts = {"copies": len(state.copies), "classes": len(state.twins), "decided": len(state.decided)}
titles = {"copies": "Conflicts", "classes": "Twin classes", "decided": "Decided"}
parts = {"rows": "Suspects"} | {key: f"{titles[key]} ({count:,})" for key, count in counts.items() if count}
if with_models(study) and not read_only():
    parts["next"] = "Label next"
with buttons.row():
    part = url.segments("show", "Show", parts, clears=["row"], label_visibility="collapsed")
    st.space("stretch")
    if not read_only():
        review.onward(state)

if part == "next":
    lede = "Those that the best model doubts, spread over its answers. Copies of rows that you have are left out."
    top.html(html.headline(study.dataset.title, "Which new rows are most worth labelling?", lede))
    review.label_next(study)
    st.stop()

question = f"{study.dataset.title} · Which labels are wrong?"
findings = {
    "copies": f"{counted(counts['copies'], 'text')} came with more than one label.",
    "classes": f"{counted(counts['classes'], 'pair')} of classes may be one.",
}
lede = words.tally(state) or (words.basis(state) if part == "rows" else "")
top.html(html.headline(question, findings.get(part) or words.finding(state), lede))
review.PARTS[part](state)
