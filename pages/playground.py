"""What does each model make of a text of your own?"""

import streamlit as st

from core.dashboard.widgets import buttons, drawing, notices, playground_controls, terms, texts, url
from core.dashboard.widgets.shell import current_view
from core.paths import is_bundled
from core.reporting import live_cards, wording
from core.reporting.markup import html
from core.shipping.serving import live
from core.shipping.serving.saved import with_models
from core.store.library import bundled_name

study = current_view()
say = drawing.headline(f"{study.dataset.title} · What do the models make of your text?")
saved = with_models(study)
models = [each for each in study.manifest.trained if each.key in saved and each.role != "floor"]
if not models and is_bundled(study.path):
    lede = "Try the sample, or train this study here with the command below."
    say("The reference studies are bundled without their models.", lede)
    buttons.link("playground", "Play with the sample", query={"study": bundled_name("sample")})
    st.code(f"worthit run {study.dataset.name}", language="bash")
    st.stop()
texts.require(study)
if not models:
    say("This study has no full-size model yet.", "Finish it, or extend it.")
    st.stop()

say("Type a text, or change this test example.")
tested = study.rows("test")
number = min(url.number("example") or 1, len(tested))
example = playground_controls.pick_example(study, study.examples(tested[number - 1 : number])[0])

found, failed = ({}, {}) if example is None else playground_controls.explain(study.view(models), example)
if example is not None and found:
    heading, wrong, note = "Your text", dict[str, bool](), ""
    if (row := playground_controls.row_of(study, example, number - 1)) is not None:
        gold, found, wrong = live.as_scored(study, row, found)
        filled = f"A filled square: {study.task.wrong_means(study.gold('test'))}"
        heading = f"Test example #{row + 1} · Gold: {live_cards.answer_text(study, gold)} · {filled}"
        note = "These are the answers that were scored, before any model learned from this row. "
    decision, models_in_view = terms.decision(study), playground_controls.loaded(study, found)
    ruled = live.as_recommended(decision, models_in_view, example, None if row is None else tested[row])
    say(live_cards.live_finding(study, found), live_cards.ruling(decision, *ruled) if ruled else "")
    st.html(live_cards.live_card(study, found, wrong, heading))
    st.html(html.note(note + live_cards.live_note(found)))
for name, error in failed.items():
    st.caption(wording.plain(f"{name} could not answer:"))
    notices.error(error)
