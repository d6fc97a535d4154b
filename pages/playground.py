"""What does each model make of a text of your own?"""

import streamlit as st

from core.display import live_cards, markup, wording
from core.paths import is_bundled
from core.serving import live
from core.serving.saved import with_models
from core.store.library import bundled_name
from core.ui import controls, playground_controls, texts, url, views
from core.ui.setup import notices
from core.ui.shell import current_study

study = current_study()
question = f"{study.dataset.title} · What do the models make of your text?"
available, tested = with_models(study), views.in_url(study)
keys = [key for key in live.usual_models(study) if key in available and available[key].role != "floor"]
if not keys and is_bundled(study.path):
    lede = "Try the sample, or train this study here with the command below."
    st.html(markup.headline(question, "The reference studies are bundled without their models.", lede))
    st.page_link(
        controls.page_file("playground"),
        label="Play with the sample",
        icon=":material/arrow_forward:",
        query_params={"study": bundled_name("sample")},
    )
    st.code(f"worthit run {study.dataset.name}", language="bash")
    st.stop()
texts.require(study)
if not keys:
    st.html(
        markup.headline(
            question, "This study has no full-size model yet.", "Finish it, or extend it to all the rows."
        )
    )
    st.stop()

top = st.empty()
top.html(
    markup.headline(
        question, "Type a text, or change this test example.", "The models load when you first ask."
    )
)
number = min(url.number("example") or 1, len(tested.rows("test")))
(original,) = tested.examples(tested.rows("test")[number - 1 : number])
example = playground_controls.pick_example(tested, original)
study = study.view(available[key] for key in keys)

found, failed = ({}, {}) if example is None else playground_controls.explain(study, example)
if example is not None and found:
    heading, wrong = "Your text", dict[str, bool]()
    if example is original:
        gold, wrong = live.judge(tested, number - 1, example, found)
        heading = (
            f"Test example #{number} · Gold: {live_cards.answer_text(study, gold)} · A filled square is wrong"
        )
    top.html(markup.headline(question, live_cards.live_finding(study, found)))
    st.html(live_cards.live_card(study, found, wrong, heading))
    learned = any(available[key].cross_validated for key in keys) and tested.folds.in_folds(
        tested.rows("test")[number - 1]
    )
    seen = (
        " The linear models were refitted on every fold, so they have seen this row."
        if learned and example is original
        else ""
    )
    st.html(markup.note(live_cards.live_note(found) + seen))
for name, error in failed.items():
    st.caption(wording.plain(f"{name} could not answer:"))
    notices.error(error)
