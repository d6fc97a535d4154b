"""Which linguistic phenomena do an MNLI study's models handle?"""

import shlex

import streamlit as st

from core.analysis.cards import diagnostic_cards
from core.analysis.diagnostic import diagnosable
from core.dashboard.widgets import controls, drawing, texts, url
from core.dashboard.widgets.shell import current_study
from core.reporting import cards, charts, markup, tables, wording
from core.store import parts
from core.store.library import bundled_name

study = parts.held_out(current_study())
question = f"{study.dataset.title} · Which phenomena do the models handle?"

if study.diagnostic is None:
    if diagnosable(study):
        st.html(
            markup.headline(
                question,
                "This study's models have not met the GLUE diagnostic set yet.",
                "Run this, then reload:",
            )
        )
        st.code(f"worthit diagnose {shlex.quote(st.query_params['study'])}", language="bash")
    else:
        st.html(
            markup.headline(
                question,
                "The GLUE diagnostic set needs a study of MNLI.",
                "Open the bundled one, or make your own with these commands.",
            )
        )
        st.page_link(
            controls.page_file("diagnostic"),
            label="The bundled study of MNLI",
            icon=":material/arrow_forward:",
            query_params={"study": bundled_name("mnli-subset")},
        )
        st.code("worthit run mnli --max-train 5000\nworthit diagnose mnli", language="bash")
    st.stop()

diagnostic, scores = controls.diagnostic_scores(study)
finding = wording.diagnostic_finding(study, scores)
st.html(markup.headline(question, finding, "MCC is shown times 100: 0 is chance and 100 is perfect."))
drawing.draw(charts.diagnostic_bars(study, scores), finding)

st.header("MCC by category", help="The paper's Table 3. A pair can be in several categories.", anchor=False)
st.html(tables.diagnostic_table(study, scores, None).html())
st.caption(
    "Accuracy stands beside each MCC because the paper's Overall row is higher than all of its categories, "
    "and so is probably not an MCC."
)

st.header("MCC by phenomenon", anchor=False)
category = url.segments(
    "category", "Category", {name: name for name in diagnostic.categories}, clears=["phenomenon"]
)
st.html(tables.diagnostic_table(study, scores, category).html())

st.header("Examples", anchor=False)
if "text" not in diagnostic.table.column_names:
    texts.offer(study)
    st.stop()
with st.container(horizontal=True, gap="small"):
    phenomena = {"": "All"} | {name: name for name in diagnostic.phenomena(category)}
    phenomenon = url.select("phenomenon", "Phenomenon", phenomena, width=260)
    right, wrong = controls.pick_outcomes(study)
rows = diagnostic.examples(category, phenomenon or None, right, wrong)
if len(rows):
    st.html(
        cards.legend(study, "wrong", f"{len(rows):,} pairs, premise first. Grey words are in both texts.")
    )
    st.html(cards.cards_html(study, diagnostic_cards(diagnostic, rows[url.page_of(len(rows))])))
    url.pager(len(rows), "bottom")
else:
    st.info("No pair matches. Loosen the Right and Wrong filters.")
