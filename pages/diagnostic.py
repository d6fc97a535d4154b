"""Which linguistic phenomena do an MNLI study's models handle?"""

import shlex

import streamlit as st

from core.analysis.cards import diagnostic_cards
from core.analysis.curves import text_readers
from core.analysis.diagnostic import diagnosable
from core.dashboard.widgets import buttons, controls, drawing, texts, url
from core.dashboard.widgets.shell import current_study
from core.reporting import cards, charts, tables, wording
from core.reporting.markup import html
from core.reporting.palette import named_colours
from core.store import parts
from core.store.library import bundled_name

study = parts.held_out(current_study())
say = drawing.headline(f"{study.dataset.title} · Which phenomena do the models handle?")

if study.diagnostic is None:
    if diagnosable(study):
        say("These models have not met the GLUE diagnostic set.", "Run this, and reload:")
        st.code(f"worthit diagnose {shlex.quote(st.query_params['study'])}", language="bash")
    else:
        say("The GLUE diagnostic set needs a study of MNLI.")
        buttons.link("diagnostic", "The bundled one", query={"study": bundled_name("mnli-subset")})
    st.stop()

diagnostic, scores = controls.diagnostic_scores(study)
finding = wording.diagnostic_finding(study, scores)
say(finding, "MCC is shown times 100: 0 is chance and 100 is perfect.")
st.html(html.legend(named_colours(study, text_readers(study))))
drawing.draw(charts.diagnostic_bars(study, scores), finding)

st.header("MCC by category", help="The paper's Table 3. A pair can be in several categories.", anchor=False)
st.html(tables.diagnostic_table(study, scores, None).html())

st.header("MCC by phenomenon", anchor=False)
categories = {each: each for each in diagnostic.categories}
category = url.segments("category", "Category", categories, clears=["phenomenon"])
st.html(tables.diagnostic_table(study, scores, category).html())

st.header("Examples", anchor=False)
if "text" not in diagnostic.table.column_names:
    texts.offer(study)
    st.stop()
phenomena = {"": "All"} | {name: name for name in diagnostic.phenomena(category)}
phenomenon = url.select("phenomenon", "Phenomenon", phenomena, width=260)
right, wrong = controls.pick_outcomes(study)
rows = diagnostic.examples(category, phenomenon or None, right, wrong)
if not len(rows):
    st.info("No pair matches. Loosen the Right and Wrong filters.")
    st.stop()
st.html(html.key("wrong", f"{len(rows):,} pairs, premise first. Grey words are in both texts."))
url.paged(len(rows), lambda page: st.html(cards.cards_html(study, diagnostic_cards(diagnostic, rows[page]))))
